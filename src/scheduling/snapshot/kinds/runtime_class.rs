//! A host's RuntimeClass.

use super::{HostKind, Kind, Metadata};
use crate::{
    error::Result,
    object::View,
    scheduling::{
        resources::Resources,
        taints::{Taint, Toleration},
        wire::{Keep, Labels, Read, Str, fields},
    },
};

fields! {
    pub struct RuntimeClass<'a> {
        "metadata.name" name: Str<'a>,
        "overhead.podFixed" overhead: Resources<'a>,
        "scheduling.nodeSelector" node_selector: Labels<'a>,
        "scheduling.tolerations" tolerations: Vec<Toleration<'a>>,
    }
}

impl<'a> Kind<'a> for RuntimeClass<'a> {
    const HOST_KIND: HostKind = HostKind {
        api_version: "node.k8s.io/v1",
        kind: "RuntimeClass",
        fields: &["metadata.name", "overhead", "scheduling"],
    };

    fn read<'n>(_: Metadata<'a>, object: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Option<Self>> {
        Read::read(object, keep).map(Some)
    }

    fn key(&self) -> (&str, &str) {
        ("", &self.name)
    }
}

impl RuntimeClass<'_> {
    pub fn tolerates(&self, taint: &Taint<'_>) -> bool {
        self.tolerations.iter().any(|toleration| toleration.covers(taint))
    }
}
