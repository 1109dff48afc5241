//! A host's StorageClass.

use super::{HostKind, Kind, Metadata, Node};
use crate::{
    error::Result,
    object::View,
    scheduling::{
        volumes::driver_of_provisioner,
        wire::{Keep, Name, Read, Str, fields},
    },
    selector::{Requirement, Selector},
};

#[derive(Debug)]
pub struct StorageClass<'a> {
    pub name: Str<'a>,
    /// The CSI driver that makes its volumes. `None` if someone has to make them.
    pub driver: Option<Str<'a>>,
    /// Whether a claim is bound only when its first pod is placed.
    pub waits_for_pod: bool,
    pub is_default: bool,
    /// In UTC, so the later time is the greater text.
    pub created: Str<'a>,
    /// The terms of `allowedTopologies`.
    pub topologies: Vec<Selector<'a>>,
}

fields! {
    struct Fields<'a> {
        r#"metadata.annotations["storageclass.kubernetes.io/is-default-class"]"# is_default: Str<'a>,
        r#"metadata.annotations["storageclass.beta.kubernetes.io/is-default-class"]"# was_default: Str<'a>,
        "metadata.creationTimestamp" created: Name<'a>,
        "provisioner" provisioner: Name<'a>,
        "volumeBindingMode" binding_mode: Str<'a>,
        "allowedTopologies" topologies: Vec<Topology<'a>>,
    }

    struct Topology<'a> {
        "matchLabelExpressions" requirements: Vec<OneOf<'a>>,
    }
}

impl<'a> Kind<'a> for StorageClass<'a> {
    const HOST_KIND: HostKind = HostKind {
        api_version: "storage.k8s.io/v1",
        kind: "StorageClass",
        fields: &[
            "metadata.name",
            "metadata.annotations",
            "metadata.creationTimestamp",
            "provisioner",
            "volumeBindingMode",
            "allowedTopologies",
        ],
    };

    fn read<'n>(metadata: Metadata<'a>, object: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Option<Self>> {
        let Fields { is_default, was_default, created, provisioner, binding_mode, topologies } =
            Fields::read(object, keep)?;
        let selector = |term: Topology<'a>| term.requirements.into_iter().map(|each| each.0).collect();
        Ok(Some(Self {
            name: metadata.name,
            driver: driver_of_provisioner(provisioner.0),
            waits_for_pod: binding_mode == "WaitForFirstConsumer",
            is_default: is_default == "true" || was_default == "true",
            created: created.0,
            topologies: topologies.into_iter().map(selector).collect(),
        }))
    }

    fn key(&self) -> (&str, &str) {
        ("", &self.name)
    }
}

impl StorageClass<'_> {
    /// Whether it can make a volume for a pod on this node. An empty term matches no node.
    pub fn provisions_for(&self, node: &Node<'_>) -> bool {
        let holds = |term: &Selector<'_>| !term.is_empty() && term.matches(|key| node.labels.text(key));
        self.driver.is_some() && (self.topologies.is_empty() || self.topologies.iter().any(holds))
    }

    /// What it costs to ask that.
    pub fn price(&self) -> usize {
        self.topologies.iter().map(|term| 1 + term.price()).sum()
    }
}

#[derive(Debug)]
struct OneOf<'a>(Requirement<'a>);

impl<'a> Read<'a> for OneOf<'a> {
    fn read<'n>(view: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self> {
        let requirement = Requirement::new(keep(view.text("key")?), "In", Vec::read(&view.at("values")?, keep)?);
        requirement.map(Self).map_err(|(field, message)| view.invalid(field, message))
    }
}
