//! A host's PersistentVolume.

use super::{HostKind, Kind, Metadata, Node};
use crate::{
    allowance::Allowance,
    error::Result,
    object::View,
    scheduling::{
        node_selector::NodeSelector,
        quantity::Quantity,
        volumes::{Attachment, ClaimSpec, Traits},
        wire::{Keep, Labels, Name, Read, Str, fields},
    },
};

/// The labels that tie a volume to zones, each with the one that a node may have in its place.
const ZONE_LABELS: [(&str, &str); 4] = [
    ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
    ("topology.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("topology.kubernetes.io/region", "topology.kubernetes.io/region"),
];

#[derive(Debug)]
pub struct PersistentVolume<'a> {
    pub name: Str<'a>,
    pub labels: Labels<'a>,
    pub is_terminating: bool,
    /// Whether any claim may take it.
    pub is_available: bool,
    pub capacity: Quantity,
    pub traits: Traits<'a>,
    /// The claim that it is bound to, or kept for.
    pub claim: Option<ClaimRef<'a>>,
    pub node_affinity: Option<NodeSelector<'a>>,
    pub attachment: Option<Attachment<'a>>,
}

fields! {
    struct Fields<'a> {
        "metadata.deletionTimestamp" deletion_timestamp: Option<Str<'a>>,
        "" traits: Traits<'a>,
        "spec.capacity.storage" capacity: Quantity,
        "spec.claimRef" claim: Option<ClaimRef<'a>>,
        "spec.nodeAffinity.required" node_affinity: Option<NodeSelector<'a>>,
        "status.phase" phase: Str<'a>,
    }

    pub struct ClaimRef<'a> {
        "namespace" namespace: Name<'a>,
        "name" name: Name<'a>,
        "uid" uid: Name<'a>,
    }
}

impl<'a> Kind<'a> for PersistentVolume<'a> {
    const HOST_KIND: HostKind = HostKind {
        api_version: "v1",
        kind: "PersistentVolume",
        fields: &[
            "metadata.name",
            "metadata.labels",
            "metadata.annotations",
            "metadata.deletionTimestamp",
            "spec.storageClassName",
            "spec.volumeAttributesClassName",
            "spec.accessModes",
            "spec.volumeMode",
            "spec.capacity",
            "spec.claimRef",
            "spec.nodeAffinity",
            "spec.csi.driver",
            "spec.csi.volumeHandle",
            "spec.awsElasticBlockStore.volumeID",
            "spec.azureDisk.diskURI",
            "spec.cinder.volumeID",
            "spec.gcePersistentDisk.pdName",
            "spec.portworxVolume.volumeID",
            "status.phase",
        ],
    };

    fn read<'n>(metadata: Metadata<'a>, object: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Option<Self>> {
        let Fields { deletion_timestamp, traits, capacity, claim, node_affinity, phase } = Fields::read(object, keep)?;
        let is_terminating = deletion_timestamp.is_some();
        Ok(Some(Self {
            name: metadata.name,
            labels: metadata.labels,
            is_terminating,
            // A manifest has no phase, and a new volume is pending only for a moment.
            is_available: claim.is_none() && !is_terminating && matches!(&*phase, "Available" | "Pending" | ""),
            capacity,
            traits,
            claim,
            node_affinity,
            attachment: Attachment::of_persistent_volume(&object.at("spec")?, keep)?,
        }))
    }

    fn key(&self) -> (&str, &str) {
        ("", &self.name)
    }
}

impl PersistentVolume<'_> {
    /// What even a volume that is kept for a claim must have.
    pub fn can_hold(&self, claim: &ClaimSpec<'_>) -> bool {
        !self.is_terminating
            && self.capacity >= claim.size()
            && self.traits.is_block == claim.traits.is_block
            && self.traits.attributes_class == claim.traits.attributes_class
    }

    /// Whether a claim of its class would take it.
    pub fn suits(&self, claim: &ClaimSpec<'_>) -> bool {
        self.can_hold(claim)
            && self.traits.access.includes(claim.traits.access)
            && claim.selector.as_ref().is_none_or(|selector| selector.selects(&self.labels))
    }

    /// Whether its node affinity admits the node.
    pub fn reaches(&self, node: &Node<'_>) -> bool {
        self.node_affinity.as_ref().is_none_or(|selector| selector.admits_labels(node))
    }

    /// What it costs to ask that.
    pub fn price(&self) -> usize {
        self.node_affinity.as_ref().map_or(0, |selector| 1 + selector.price())
    }

    /// Its zone or region label that the node does not match. A node without any such label is in every zone.
    pub fn foreign_zone(&self, node: &Node<'_>) -> Option<(&'static str, &str)> {
        let mismatch = ZONE_LABELS.into_iter().find_map(|(key, stand_in)| {
            let value = self.labels.text(key)?;
            let mut zones = value.split("__").map(str::trim);
            let own = node.labels.text(key).or_else(|| node.labels.text(stand_in));
            // The scheduler passes over a list with an empty entry.
            (!zones.clone().any(str::is_empty) && !zones.any(|zone| Some(zone) == own)).then_some((key, value))
        });
        mismatch.filter(|_| ZONE_LABELS.iter().any(|(key, _)| node.labels.get(key).is_some()))
    }

    /// What it costs to ask that.
    pub fn zone_price(&self) -> usize {
        ZONE_LABELS
            .iter()
            .filter_map(|(key, _)| self.labels.get(key))
            .map(|zones| 4 * Allowance::STEP + zones.len())
            .sum()
    }
}
