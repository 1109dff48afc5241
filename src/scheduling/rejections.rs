//! Which nodes refuse one more pod, and why.

use std::collections::BTreeMap;

use super::{
    Caller, MOST_NAMED,
    filters::{Explanation, Prepared},
    snapshot::{Node, Snapshot},
};
use crate::{error::Result, object::ObjectRef};

/// Nodes that refuse a pod for the same reason.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rejection {
    /// The name of kube-scheduler's plugin.
    pub filter: &'static str,
    /// The scheduler's reason, then the particulars and the way out.
    pub message: String,
    /// In order of name.
    pub nodes: Vec<String>,
    /// Up to ten of the pods that are in the way.
    pub blocking_pods: Vec<ObjectRef>,
}

impl Rejection {
    /// Its bytes, once here and once encoded.
    fn price(&self) -> usize {
        let nodes: usize = self.nodes.iter().map(|name| size_of::<String>() + name.len()).sum();
        let pod = |pod: &ObjectRef| size_of::<ObjectRef>() + pod.namespace.len() + pod.name.len() + pod.uid.len();
        2 * (self.message.len() + nodes + self.blocking_pods.iter().map(pod).sum::<usize>())
    }
}

/// The nodes, sorted by what stops one more pod there.
pub struct Survey<'p, 's> {
    pub feasible: Vec<&'s Node<'s>>,
    refused: Vec<(&'p Prepared<'s>, Vec<&'s Node<'s>>)>,
    total: usize,
}

impl<'p, 's> Survey<'p, 's> {
    pub fn of_all(constraints: &'p [Prepared<'s>], snapshot: &'s Snapshot<'s>) -> Self {
        Self::of(constraints, snapshot.nodes.iter())
    }

    /// As in the scheduler, a node is held against the first filter that refuses it.
    pub fn of(constraints: &'p [Prepared<'s>], nodes: impl ExactSizeIterator<Item = &'s Node<'s>>) -> Self {
        let refused = constraints.iter().map(|prepared| (prepared, Vec::new())).collect();
        let mut survey = Self { feasible: Vec::new(), refused, total: nodes.len() };
        for node in nodes {
            let mut refusing = survey.refused.iter_mut().filter(|(prepared, _)| !prepared.constraint.admits(node));
            let Some((first, nodes)) = refusing.next() else {
                survey.feasible.push(node);
                continue;
            };
            nodes.push(node);
            if first.constraint.is_one_of_many() {
                let same_filter = refusing.take_while(|(other, _)| other.filter == first.filter);
                same_filter.take(MOST_NAMED - 1).for_each(|(_, nodes)| nodes.push(node));
            }
        }
        survey.refused.retain(|(_, nodes)| !nodes.is_empty());
        survey
    }

    /// In the manner of a `FailedScheduling` event.
    pub fn summary(&self) -> String {
        let mut counts = BTreeMap::<_, usize>::new();
        for (prepared, nodes) in &self.refused {
            let counted = if prepared.constraint.is_about_pod() { 0 } else { nodes.len() };
            *counts.entry(prepared.constraint.reason()).or_default() += counted;
        }
        let phrase = |(reason, count)| if count == 0 { reason } else { format!("{count} {reason}") };
        let mut reasons: Vec<_> = counts.into_iter().map(phrase).collect();
        reasons.sort_unstable();
        let colon = if reasons.is_empty() { "" } else { ": " };
        format!("{}/{} nodes are available{colon}{}.", self.feasible.len(), self.total, reasons.join(", "))
    }

    /// For each filter that refuses nodes, why it refuses most of them. The last comes first: its nodes came closest.
    pub fn closest(&self) -> impl Iterator<Item = (&'static str, Explanation<'s>)> {
        self.refused.chunk_by(|(a, _), (b, _)| a.filter == b.filter).rev().filter_map(|same| {
            let (prepared, nodes) = same.iter().rev().max_by_key(|(_, nodes)| nodes.len())?;
            let explanations = prepared.constraint.explain(nodes.clone()).into_iter().rev();
            Some((prepared.filter, explanations.max_by_key(|explanation| explanation.nodes.len())?))
        })
    }

    pub fn rejections(self, caller: Caller<'_>) -> Result<Vec<Rejection>> {
        let explained = self.refused.into_iter().flat_map(|(Prepared { filter, constraint }, nodes)| {
            constraint.explain(nodes).into_iter().map(|explanation| Rejection {
                filter,
                message: format!("{}: {}", constraint.reason(), explanation.advice),
                nodes: names(&explanation.nodes),
                blocking_pods: explanation.blockers.iter().take(MOST_NAMED).map(|pod| pod.reference()).collect(),
            })
        });
        explained.map(|rejection| caller.pay(rejection.price()).map(|()| rejection)).collect()
    }
}

pub fn names(nodes: &[&Node<'_>]) -> Vec<String> {
    nodes.iter().map(|node| node.name.to_string()).collect()
}
