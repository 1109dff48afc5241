//! A host's CSINode: what the storage drivers say of one node.

use super::{HostKind, Kind, Metadata};
use crate::{
    error::Result,
    object::View,
    scheduling::wire::{Keep, Read, Str, fields},
};

#[derive(Debug)]
pub struct CsiNode<'a> {
    /// That of its Node.
    pub name: Str<'a>,
    /// In order of name.
    drivers: Vec<Driver<'a>>,
}

fields! {
    pub struct Driver<'a> {
        "name" name: Str<'a>,
        "allocatable.count" most_volumes: Option<i32>,
        /// The node's labels that tell where a volume made for it can be reached.
        "topologyKeys" topology_keys: Vec<Str<'a>>,
    }
}

impl<'a> Kind<'a> for CsiNode<'a> {
    const HOST_KIND: HostKind = HostKind {
        api_version: "storage.k8s.io/v1",
        kind: "CSINode",
        fields: &[
            "metadata.name",
            "spec.drivers[*].name",
            "spec.drivers[*].allocatable",
            "spec.drivers[*].topologyKeys",
        ],
    };

    fn read<'n>(metadata: Metadata<'a>, object: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Option<Self>> {
        let mut drivers = Vec::<Driver<'a>>::read(&object.at("spec.drivers")?, keep)?;
        drivers.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Some(Self { name: metadata.name, drivers }))
    }

    fn key(&self) -> (&str, &str) {
        ("", &self.name)
    }
}

impl<'a> CsiNode<'a> {
    /// The lowest of its drivers' limits.
    pub fn fewest_volumes(&self) -> Option<i32> {
        self.drivers.iter().filter_map(|driver| driver.most_volumes).min()
    }

    pub fn driver(&self, name: &str) -> Option<&Driver<'a>> {
        self.drivers.get(self.drivers.binary_search_by(|driver| (*driver.name).cmp(name)).ok()?)
    }
}
