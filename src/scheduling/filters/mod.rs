//! kube-scheduler's filter plugins, as of Kubernetes 1.34.
//!
//! A filter makes a pass over the snapshot and leaves [`Constraint`]s, which judge a node in constant time and keep
//! count of the replicas that are placed.

mod admitted;
mod bound_volumes;
mod domains;
mod fixed;
mod inter_pod_affinity;
mod node_affinity;
mod node_name;
mod node_ports;
pub mod node_resources_fit;
mod node_unschedulable;
mod node_volume_limits;
mod pod_topology_spread;
mod price;
mod taint_toleration;
mod volume_binding;
mod volume_claims;
mod volume_restrictions;
mod volume_zone;

use std::collections::BTreeMap;

pub use inter_pod_affinity::repelling_terms;

use super::{
    Caller,
    candidate::Candidate,
    snapshot::{Node, Pod, Snapshot},
};
use crate::error::Result;

/// In the scheduler's order: a node is reported under the first that refuses it.
const FILTERS: [Filter; 13] = [
    volume_claims::FILTER,
    node_unschedulable::FILTER,
    node_name::FILTER,
    taint_toleration::FILTER,
    node_affinity::FILTER,
    node_ports::FILTER,
    node_resources_fit::FILTER,
    volume_restrictions::FILTER,
    node_volume_limits::FILTER,
    volume_binding::FILTER,
    volume_zone::FILTER,
    pod_topology_spread::FILTER,
    inter_pod_affinity::FILTER,
];

struct Filter {
    /// The plugin's name.
    name: &'static str,
    prepare: for<'s> fn(Scene<'s>) -> Result<Constraints<'s>>,
}

/// What a filter looks at.
#[derive(Clone, Copy)]
pub struct Scene<'s> {
    pub pod: &'s Candidate<'s>,
    pub snapshot: &'s Snapshot<'s>,
    /// Whether each replica is tied to one node, as a DaemonSet's are.
    pub is_pinned: bool,
    pub caller: Caller<'s>,
}

type Constraints<'s> = Vec<Box<dyn Constraint<'s> + 's>>;

/// How many replicas each of some nodes has just taken.
pub type Round<'r, 's> = &'r [(&'s Node<'s>, u32)];

/// One reason for which a node may refuse the pod.
pub trait Constraint<'s> {
    /// Whether the node would take one more replica.
    fn admits(&self, node: &Node<'_>) -> bool;

    /// The reason in the scheduler's words.
    fn reason(&self) -> String;

    /// What to tell a tenant about nodes that this refuses.
    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>>;

    /// Counts replicas that were put on a node.
    fn place(&mut self, _node: &Node<'_>, _replicas: u32) {}

    /// Gives up on the next replica, which exists but has no node. Returns whether the one after it may fare better.
    fn pass_over(&mut self) -> bool {
        false
    }

    /// How many more times it would surely admit the placements of `round`, one at a time in the same order.
    fn repeats(&self, _round: Round<'_, 's>) -> u32 {
        u32::MAX
    }

    /// Whether placing replicas elsewhere can make it admit a node that it refuses now.
    fn may_relent(&self) -> bool {
        false
    }

    /// The group of nodes in which this one's replicas are counted, if they should be dealt out to the groups in turn.
    fn domain(&self, _node: &Node<'_>) -> Option<usize> {
        None
    }

    /// Whether the scheduler goes on to its filter's next constraint after this one has refused a node.
    fn is_one_of_many(&self) -> bool {
        false
    }

    /// Whether the scheduler gives its reason for the pod as a whole, and counts no nodes.
    fn is_about_pod(&self) -> bool {
        false
    }
}

/// Why some nodes are refused.
pub struct Explanation<'s> {
    pub nodes: Vec<&'s Node<'s>>,
    /// The particulars, and the way out.
    pub advice: String,
    /// The pods in the way, the most important first.
    pub blockers: Vec<&'s Pod<'s>>,
}

impl<'s> Explanation<'s> {
    /// One for the nodes of each piece of advice.
    fn by_advice(nodes: Vec<&'s Node<'s>>, advice: impl Fn(&Node<'_>) -> Option<String>) -> Vec<Self> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for node in nodes {
            groups.entry(advice(node).unwrap_or_default()).or_default().push(node);
        }
        groups.into_iter().map(|(advice, nodes)| Self { nodes, advice, blockers: Vec::new() }).collect()
    }

    /// For blockers of equal weight, which are put in order of name.
    fn single(nodes: Vec<&'s Node<'s>>, advice: String, blockers: impl Iterator<Item = &'s Pod<'s>>) -> Vec<Self> {
        let mut blockers: Vec<_> = blockers.collect();
        blockers.sort_unstable_by_key(|pod| (&pod.namespace, &pod.name));
        blockers.dedup_by_key(|pod| (&pod.namespace, &pod.name));
        vec![Self { nodes, advice, blockers }]
    }
}

/// A constraint with the name of the filter that it comes from.
pub struct Prepared<'s> {
    pub filter: &'static str,
    pub constraint: Box<dyn Constraint<'s> + 's>,
}

/// The constraints of all filters, in order.
pub fn prepare(scene: Scene<'_>) -> Result<Vec<Prepared<'_>>> {
    price::pay(scene)?;
    let mut prepared = Vec::new();
    for filter in &FILTERS {
        let constraints = (filter.prepare)(scene)?;
        prepared.extend(constraints.into_iter().map(|constraint| Prepared { filter: filter.name, constraint }));
    }
    prepared.extend(scene.pod.refusal.as_ref().map(admitted::prepare));
    Ok(prepared)
}

impl<'s> Scene<'s> {
    /// The pods on the snapshot's nodes for which `wanted` holds.
    fn residents_where(&self, wanted: impl Fn(&Pod<'_>) -> bool) -> Result<Vec<Resident<'s>>> {
        let mut found = Vec::new();
        for (pod, node) in self.snapshot.residents() {
            self.caller.is_waiting()?;
            if wanted(pod) {
                found.push((pod, node));
            }
        }
        Ok(found)
    }
}

type Resident<'s> = (&'s Pod<'s>, &'s Node<'s>);
