//! What a claim asks for, and a volume offers.

use crate::{
    error::Result,
    kinds::persistent_volume_claim::CLASS_ANNOTATION,
    object::View,
    scheduling::{
        affinity::LabelSelector,
        quantity::Quantity,
        resources::Resources,
        wire::{Keep, Name, Read, fields},
    },
};

fields! {
    /// Of a PersistentVolumeClaim, or a template for one.
    pub struct ClaimSpec<'a> {
        "" traits: Traits<'a>,
        "spec.resources.requests" requests: Resources<'a>,
        "spec.selector" selector: Option<LabelSelector<'a>>,
        "spec.volumeName" volume_name: Name<'a>,
    }
}

impl ClaimSpec<'_> {
    pub fn size(&self) -> Quantity {
        self.requests.get("storage").copied().unwrap_or_default()
    }
}

/// The fields that a claim and a volume both have.
#[derive(Debug, Default)]
pub struct Traits<'a> {
    /// A new claim with `None` gets the default class. An empty name asks for no class.
    pub class: Option<Name<'a>>,
    pub attributes_class: Name<'a>,
    pub access: AccessModes,
    pub is_block: bool,
}

impl Traits<'_> {
    pub fn class_name(&self) -> &str {
        self.class.as_deref().unwrap_or_default()
    }
}

impl<'a> Read<'a> for Traits<'a> {
    fn read<'n>(object: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self> {
        let annotated = Option::read(&object.at(CLASS_ANNOTATION)?, keep)?;
        let spec = object.at("spec")?;
        Ok(Self {
            class: annotated.or(Option::read(&spec.at("storageClassName")?, keep)?),
            attributes_class: Name::read(&spec.at("volumeAttributesClassName")?, keep)?,
            access: AccessModes::named(&spec.texts("accessModes")?),
            is_block: spec.text("volumeMode")? == "Block",
        })
    }
}

/// A set of access modes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct AccessModes(u8);

impl AccessModes {
    pub const ONE_NODE: Self = Self(1);
    pub const ONE_POD: Self = Self(2);

    fn named(names: &[&str]) -> Self {
        let bit = |name: &&str| match *name {
            "ReadWriteOnce" => Self::ONE_NODE.0,
            "ReadWriteOncePod" => Self::ONE_POD.0,
            "ReadOnlyMany" => 4,
            "ReadWriteMany" => 8,
            _ => 16,
        };
        Self(names.iter().map(bit).fold(0, |set, bit| set | bit))
    }

    pub fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn count(self) -> u32 {
        self.0.count_ones()
    }
}
