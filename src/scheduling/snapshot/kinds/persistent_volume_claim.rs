//! A host's PersistentVolumeClaim.

use super::{HostKind, Kind, Metadata};
use crate::{
    error::Result,
    object::View,
    scheduling::{
        volumes::ClaimSpec,
        wire::{Keep, Name, Read, Str, fields},
    },
};

#[derive(Debug)]
pub struct PersistentVolumeClaim<'a> {
    pub name: Str<'a>,
    pub namespace: Str<'a>,
    pub uid: Str<'a>,
    pub spec: ClaimSpec<'a>,
    pub is_terminating: bool,
    pub is_bound: bool,
    /// Whether its volume is gone.
    pub is_lost: bool,
    /// The node that its volume is being made for.
    pub selected_node: Option<Name<'a>>,
}

fields! {
    struct Fields<'a> {
        "metadata.deletionTimestamp" deletion_timestamp: Option<Str<'a>>,
        r#"metadata.annotations["pv.kubernetes.io/bind-completed"]"# bind_completed: Option<Str<'a>>,
        r#"metadata.annotations["volume.kubernetes.io/selected-node"]"# selected_node: Option<Name<'a>>,
        "" spec: ClaimSpec<'a>,
        "status.phase" phase: Str<'a>,
    }
}

impl<'a> Kind<'a> for PersistentVolumeClaim<'a> {
    const HOST_KIND: HostKind = HostKind {
        api_version: "v1",
        kind: "PersistentVolumeClaim",
        fields: &[
            "metadata.name",
            "metadata.namespace",
            "metadata.uid",
            "metadata.annotations",
            "metadata.deletionTimestamp",
            "spec.storageClassName",
            "spec.volumeAttributesClassName",
            "spec.accessModes",
            "spec.volumeMode",
            "spec.resources.requests",
            "spec.selector",
            "spec.volumeName",
            "status.phase",
        ],
    };

    fn read<'n>(metadata: Metadata<'a>, object: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Option<Self>> {
        let Fields { deletion_timestamp, bind_completed, selected_node, spec, phase } = Fields::read(object, keep)?;
        Ok(Some(Self {
            namespace: metadata.home(),
            name: metadata.name,
            uid: metadata.uid,
            is_terminating: deletion_timestamp.is_some(),
            // The scheduler goes by the annotation, which every claim in phase Bound has unless it was written by hand.
            is_bound: !spec.volume_name.is_empty() && (bind_completed.is_some() || phase == "Bound"),
            is_lost: phase == "Lost",
            selected_node,
            spec,
        }))
    }

    fn key(&self) -> (&str, &str) {
        (&self.namespace, &self.name)
    }
}
