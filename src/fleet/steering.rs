//! The nodes that a pod is open to, whatever runs there.

use crate::scheduling::{
    node_selector::NodeAffinity,
    snapshot::Node,
    taints::{Taint, Toleration},
    wire::{Labels, fields},
};

pub const HOSTNAME: &str = "kubernetes.io/hostname";
const ZONES: [&str; 2] = ["topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"];

fields! {
    /// A part of a pod's spec.
    pub struct Steering<'a> {
        "tolerations" tolerations: Vec<Toleration<'a>>,
        "nodeSelector" node_selector: Labels<'a>,
        "affinity.nodeAffinity" node_affinity: NodeAffinity<'a>,
    }
}

impl Steering<'_> {
    pub(super) const PATHS: [&'static str; 3] = ["tolerations", "nodeSelector", "affinity.nodeAffinity"];

    pub fn tolerates(&self, taint: &Taint<'_>) -> bool {
        self.tolerations.iter().any(|toleration| toleration.covers(taint))
    }

    /// Whether it tolerates this very taint, and not just all of its kind.
    pub fn names(&self, taint: &Taint<'_>) -> bool {
        self.tolerations.iter().any(|each| each.key == taint.key && each.value == taint.value && each.covers(taint))
    }

    pub fn names_key_of(&self, taint: &Taint<'_>) -> bool {
        self.tolerations.iter().any(|each| each.key == taint.key && each.covers(taint))
    }

    pub fn reaches(&self, node: &Node<'_>) -> bool {
        self.is_let_on(node, &[]) && self.node_affinity.admits(node)
    }

    /// Whether it would reach the node if it did not ask for certain nodes or zones by name.
    pub fn reaches_unpinned(&self, node: &Node<'_>) -> bool {
        let pins = [HOSTNAME, ZONES[0], ZONES[1]];
        self.is_let_on(node, &pins) && self.node_affinity.admits_ignoring(node, &pins)
    }

    fn is_let_on(&self, node: &Node<'_>, ignored: &[&str]) -> bool {
        self.node_selector.iter().all(|(key, value)| node.labels.get(key) == Some(value) || ignored.contains(&&**key))
            && node.taints.iter().all(|taint| self.tolerates(taint))
    }
}

pub fn zone_of<'n>(node: &'n Node<'_>) -> Option<&'n str> {
    ZONES.into_iter().find_map(|key| node.labels.text(key))
}
