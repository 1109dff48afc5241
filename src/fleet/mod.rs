//! A whole host with its tenants, read one object at a time and indexed, for the audit and the drain.
//!
//! The scheduler's [`Snapshot`] has the nodes, and the pods that take room on them. Beside it lie all [`Pod`]s with what
//! else is asked of them, and the [`Budget`]s. Objects refer to each other by their positions in these lists.

mod budget;
mod index;
mod placing;
mod pod;
mod reader;
mod repulsion;
mod steering;

use std::{collections::BTreeSet, ops::Range};

pub use self::{
    budget::{Budget, Count, Stall},
    index::LabelIndex,
    pod::{Phase, Pod},
    reader::Reader,
    repulsion::Repulsion,
    steering::{HOSTNAME, Steering, zone_of},
};
use crate::scheduling::{
    affinity::Term,
    snapshot::{Node, Snapshot},
    wire::Str,
};

/// Every list is in order of namespace and name.
#[derive(Debug, Default)]
pub struct Fleet<'a> {
    pub snapshot: Snapshot<'a>,
    /// With those that are pending or finished.
    pub pods: Vec<Pod<'a>>,
    pub budgets: Vec<Budget<'a>>,
    /// The `apiVersion` and `kind` of objects that were not read.
    pub passed_over: BTreeSet<(Str<'a>, Str<'a>)>,
    /// The distinct ones, which pods share.
    steerings: Vec<Steering<'a>>,
    repulsions: Vec<Repulsion>,
    by_label: LabelIndex,
    /// Positions in the snapshot.
    with_host_ports: Vec<usize>,
    /// Positions in the snapshot.
    with_storage: Vec<usize>,
}

impl<'a> Fleet<'a> {
    /// Each as `NAMESPACE/NAME`.
    pub fn tenants(&self) -> BTreeSet<&str> {
        let owners = self.pods.iter().map(|pod| &*pod.tenant).chain(self.budgets.iter().map(|budget| &*budget.tenant));
        owners.filter(|tenant| !tenant.is_empty()).collect()
    }

    /// The pods at these positions.
    pub fn pods_at<'s>(&'s self, positions: &'s [usize]) -> impl Iterator<Item = &'s Pod<'a>> + Clone {
        positions.iter().filter_map(|&position| self.pods.get(position))
    }

    /// The budgets that select `pod`.
    pub fn budgets_of<'s>(&'s self, pod: &'s Pod<'_>) -> impl Iterator<Item = &'s Budget<'a>> + Clone {
        pod.budgets.iter().filter_map(|&position| self.budgets.get(position))
    }

    /// The node that an unfinished pod is on, if that was sent.
    pub fn node_of(&self, pod: &Pod<'_>) -> Option<&Node<'a>> {
        self.snapshot.node_of(self.snapshot.pods.get(pod.resident?)?)
    }

    pub fn node_named(&self, name: &str) -> Option<&Node<'a>> {
        let nodes = &self.snapshot.nodes;
        nodes.get(nodes.binary_search_by(|node| (*node.name).cmp(name)).ok()?)
    }

    pub fn steering_of(&self, pod: &Pod<'_>) -> Option<&Steering<'a>> {
        self.steerings.get(pod.steering)
    }

    /// The positions of a namespace's pods.
    fn span_of(&self, namespace: &str) -> Range<usize> {
        let start = self.pods.partition_point(|pod| *pod.namespace < *namespace);
        start..self.pods.partition_point(|pod| *pod.namespace <= *namespace)
    }

    /// The positions of all pods that a term of a pod in `home` could match, and of few others.
    fn candidates_of(&self, term: &Term<'_>, home: &str) -> Vec<usize> {
        let Some(selector) = &term.selector else { return Vec::new() };
        let span = match (&term.namespace_selector, &*term.namespaces) {
            (None, []) => self.span_of(home),
            (None, [only]) => self.span_of(only),
            _ => 0..self.pods.len(),
        };
        self.by_label.candidates(&selector.0, span)
    }
}
