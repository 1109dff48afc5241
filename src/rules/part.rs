//! Fields that the host's operator copies into the pods, claims and other objects that it makes.

use serde::{Deserialize, Serialize};

use crate::object::Path;

/// One such field.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    /// What it becomes.
    #[serde(rename = "as")]
    pub role: PartRole,
    /// The field, or with `at` the object that holds it.
    pub path: Path,
    /// The field, below `path`. It is made if the rules have something to put there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Path>,
}

/// What a [`Part`] becomes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PartRole {
    /// Any object's labels and annotations.
    Metadata,
    /// A pod's, which gain the markers.
    PodMetadata,
    /// A map of labels.
    Labels,
    /// One label's key.
    LabelKey,
    /// A container's image.
    Image,
    /// A pod's field of that name, as are the next six.
    Tolerations,
    NodeSelector,
    PodAffinity,
    PodAntiAffinity,
    TopologySpreadConstraints,
    PriorityClassName,
    ServiceAccountName,
    /// A claim's `spec`.
    ClaimSpec,
    /// A claim's class.
    StorageClassName,
}

impl PartRole {
    /// As the rules file spells them.
    pub(super) const NAMES: &[&str] = &[
        "metadata",
        "podMetadata",
        "labels",
        "labelKey",
        "image",
        "tolerations",
        "nodeSelector",
        "podAffinity",
        "podAntiAffinity",
        "topologySpreadConstraints",
        "priorityClassName",
        "serviceAccountName",
        "claimSpec",
        "storageClassName",
    ];
}
