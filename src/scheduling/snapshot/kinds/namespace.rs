//! A host's Namespace, whose labels affinity terms select by.

use super::{HostKind, Kind, Metadata};
use crate::{
    error::Result,
    object::View,
    scheduling::wire::{Keep, Labels, Str},
};

#[derive(Debug)]
pub struct Namespace<'a> {
    pub name: Str<'a>,
    pub labels: Labels<'a>,
}

impl<'a> Kind<'a> for Namespace<'a> {
    const HOST_KIND: HostKind =
        HostKind { api_version: "v1", kind: "Namespace", fields: &["metadata.name", "metadata.labels"] };

    fn read<'n>(metadata: Metadata<'a>, _: &View<'_, 'n>, _: &impl Keep<'n, 'a>) -> Result<Option<Self>> {
        Ok(Some(Self { name: metadata.name, labels: metadata.labels }))
    }

    fn key(&self) -> (&str, &str) {
        ("", &self.name)
    }
}
