//! A host's PriorityClass.

use super::{HostKind, Kind, Metadata};
use crate::{
    error::Result,
    object::View,
    scheduling::wire::{Keep, Read, Str, fields},
};

fields! {
    pub struct PriorityClass<'a> {
        "metadata.name" name: Str<'a>,
        "value" value: i32,
        "globalDefault" is_default: bool,
        "preemptionPolicy" preemption_policy: Option<Str<'a>>,
    }
}

impl<'a> Kind<'a> for PriorityClass<'a> {
    const HOST_KIND: HostKind = HostKind {
        api_version: "scheduling.k8s.io/v1",
        kind: "PriorityClass",
        fields: &["metadata.name", "value", "globalDefault", "preemptionPolicy"],
    };

    fn read<'n>(_: Metadata<'a>, object: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Option<Self>> {
        Read::read(object, keep).map(Some)
    }

    fn key(&self) -> (&str, &str) {
        ("", &self.name)
    }
}
