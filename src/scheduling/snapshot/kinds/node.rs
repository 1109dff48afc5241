//! A host's Node.

use super::{HostKind, Kind, Metadata};
use crate::{
    error::Result,
    object::View,
    scheduling::{
        resources::Resources,
        taints::Taint,
        wire::{Keep, Labels, Read, Str, fields},
    },
};

#[derive(Debug)]
pub struct Node<'a> {
    /// Its position among the snapshot's nodes.
    pub index: usize,
    pub name: Str<'a>,
    pub labels: Labels<'a>,
    pub unschedulable: bool,
    /// Those that keep pods off.
    pub taints: Vec<Taint<'a>>,
    pub allocatable: Resources<'a>,
}

fields! {
    struct Fields<'a> {
        "spec.unschedulable" unschedulable: bool,
        "spec.taints" taints: Vec<Taint<'a>>,
        "status.allocatable" allocatable: Option<Resources<'a>>,
        "status.capacity" capacity: Resources<'a>,
    }
}

impl<'a> Kind<'a> for Node<'a> {
    const HOST_KIND: HostKind = HostKind {
        api_version: "v1",
        kind: "Node",
        fields: &[
            "metadata.name",
            "metadata.labels",
            "spec.unschedulable",
            "spec.taints",
            "status.allocatable",
            "status.capacity",
        ],
    };

    fn read<'n>(metadata: Metadata<'a>, object: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Option<Self>> {
        let Fields { unschedulable, mut taints, allocatable, capacity } = Fields::read(object, keep)?;
        taints.retain(Taint::keeps_pods_off);
        let (Metadata { name, labels, .. }, allocatable) = (metadata, allocatable.unwrap_or(capacity));
        Ok(Some(Self { index: 0, name, labels, unschedulable, taints, allocatable }))
    }

    fn key(&self) -> (&str, &str) {
        ("", &self.name)
    }
}
