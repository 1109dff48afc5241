//! ConfigMap.

use crate::{
    kinds::{Demand, Kind},
    mirror::Mirroring,
    object::Node,
    reconcile::Replacement,
};

pub static CONFIG_MAP: Kind = Kind {
    api_version: "v1",
    name: "ConfigMap",
    demand: |_| Some(Demand::Used),
    rewrite: |_, config| config.view().flag("immutable").map(drop),
    mutable: &["data", "binaryData", "immutable"],
    immutable: |current, _| if is_sealed(current) { &["data", "binaryData", "immutable"] } else { &[] },
    replacement: Replacement::OnAnyConflict,
    // Each cluster's controller keeps its own in every namespace.
    mirroring: Mirroring { is_withheld: |_, config| config.name == "kube-root-ca.crt", ..Mirroring::PLAIN },
    ..Kind::PLAIN
};

/// Whether a ConfigMap or Secret is marked `immutable`.
pub fn is_sealed(object: &Node<'_>) -> bool {
    object.get("immutable") == Some(&Node::Bool(true))
}
