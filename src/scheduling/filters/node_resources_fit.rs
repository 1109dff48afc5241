//! Requests against what a node has left.

use std::cmp::Reverse;

use super::{Constraint, Constraints, Explanation, Filter, Round, Scene};
use crate::{
    error::Result,
    scheduling::{
        quantity::Quantity,
        resources::Resources,
        snapshot::{Node, PerNode, Pod, Snapshot},
        wire::shortened,
    },
};

pub(super) const FILTER: Filter = Filter { name: "NodeResourcesFit", prepare };

/// A place among a node's pods, which every pod takes.
const PODS: Resource<'static> = Resource("pods");

#[derive(Clone, Copy, PartialEq)]
struct Resource<'s>(&'s str);

impl Resource<'_> {
    /// The scheduler passes over other names without a domain.
    fn is_counted(self) -> bool {
        self.0 == "cpu" || self.is_in_bytes() || self.0.contains('/') || self.0.starts_with("attachable-volumes-")
    }

    fn is_in_bytes(self) -> bool {
        matches!(self.0, "memory" | "ephemeral-storage") || self.0.starts_with("hugepages-")
    }

    fn among(self, amounts: &Resources<'_>) -> i64 {
        amounts.get(self.0).map_or(0, |amount| if self.0 == "cpu" { amount.millis() } else { amount.units() })
    }

    fn taken_by(self, pod: &Pod<'_>) -> i64 {
        if self == PODS { 1 } else { self.among(&pod.requests) }
    }

    fn left_on(self, node: &Node<'_>, snapshot: &Snapshot<'_>) -> i64 {
        snapshot.pods_on(node).fold(self.among(&node.allocatable), |left, pod| left.saturating_sub(self.taken_by(pod)))
    }

    /// An amount as people write it.
    fn show(self, amount: i64) -> String {
        if self.0 == "cpu" { Quantity::of_millis(amount) } else { Quantity::of_units(amount) }.shown(self.0)
    }
}

struct Fit<'s> {
    snapshot: &'s Snapshot<'s>,
    resource: Resource<'s>,
    /// Above zero: a pod fits on an overcommitted node if it asks for nothing.
    request: i64,
    free: PerNode<i64>,
}

fn prepare(scene: Scene<'_>) -> Result<Constraints<'_>> {
    let Scene { pod, snapshot, caller, .. } = scene;
    let named = pod.requests.iter().map(|(name, _)| Resource(name)).filter(|resource| resource.is_counted());
    let requests = named.map(|resource| (resource, resource.among(&pod.requests))).filter(|&(_, request)| request > 0);
    let mut constraints = Constraints::new();
    for (resource, request) in std::iter::once((PODS, 1)).chain(requests) {
        caller.is_waiting()?;
        let free = snapshot.table(resource.0, |node| resource.left_on(node, snapshot));
        constraints.push(Box::new(Fit { snapshot, resource, request, free }));
    }
    Ok(constraints)
}

/// How empty each node is: the thousandths that are free of its CPU, memory and places for pods, added up.
pub fn room(snapshot: &Snapshot<'_>) -> PerNode<i64> {
    snapshot.table("", |node| {
        let share = |resource: Resource<'_>| {
            resource.left_on(node, snapshot).max(0).saturating_mul(1000).checked_div(resource.among(&node.allocatable))
        };
        [Resource("cpu"), Resource("memory"), PODS].into_iter().filter_map(share).fold(0, i64::saturating_add)
    })
}

impl<'s> Constraint<'s> for Fit<'s> {
    fn admits(&self, node: &Node<'_>) -> bool {
        self.free[node] >= self.request
    }

    fn reason(&self) -> String {
        if self.resource == PODS {
            "Too many pods".to_owned()
        } else {
            format!("Insufficient {}", shortened(self.resource.0))
        }
    }

    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>> {
        let resource = self.resource;
        let advice = if resource == PODS {
            "they run as many pods as their status.allocatable allows".to_owned()
        } else {
            let most_free = nodes.iter().map(|node| self.free[node]).fold(0, i64::max);
            let (request, most_free) = (resource.show(self.request), resource.show(most_free));
            format!("the pod requests {request}, and none of them has more than {most_free} left")
        };
        // No pod is in the way on a node that is too small even when empty.
        let crowded = nodes.iter().copied().filter(|node| resource.among(&node.allocatable) >= self.request);
        let takers = self.snapshot.witnesses(crowded).map(|pod| (resource.taken_by(pod), pod));
        let mut takers: Vec<_> = takers.filter(|&(taken, _)| taken > 0).collect();
        // Equals stay in the snapshot's order, which is by name.
        takers.sort_by_key(|&(taken, _)| Reverse(taken));
        vec![Explanation { nodes, advice, blockers: takers.into_iter().map(|(_, pod)| pod).collect() }]
    }

    fn place(&mut self, node: &Node<'_>, replicas: u32) {
        self.free[node] = self.free[node].saturating_sub(self.request.saturating_mul(replicas.into()));
    }

    fn repeats(&self, round: Round<'_, 's>) -> u32 {
        let rounds =
            round.iter().filter_map(|&(node, replicas)| (self.free[node] / self.request).checked_div(replicas.into()));
        rounds.min().map_or(u32::MAX, |rounds| rounds.max(0).try_into().unwrap_or(u32::MAX))
    }

    fn is_one_of_many(&self) -> bool {
        true
    }
}
