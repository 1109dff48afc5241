//! What becomes of each pod, for programs and in words.

use super::{Step, is_cut_off};
use crate::{
    fleet::{Budget, Count, Fleet, Pod},
    object::ObjectRef,
    scheduling::{listed, offer::Offer},
};

/// Two are enough to block a pod.
const MOST_BUDGETS: usize = 10;

/// The attempt to evict one pod.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Eviction {
    pub pod: ObjectRef,
    /// The virtual pod, if it is a copy.
    pub original: Option<ObjectRef>,
    /// `NAMESPACE/NAME`; empty for the host's own pod.
    pub tenant: String,
    pub node: String,
    pub outcome: Outcome,
    /// From 1; `None` if it is blocked.
    pub round: Option<u32>,
    /// The first few that select it.
    pub budgets: Vec<ObjectRef>,
    /// A node that takes its replacement.
    pub replacement_node: Option<String>,
    /// The filters that were taken to pass there.
    pub not_evaluated: Vec<&'static str>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// Evicted, and its replacement finds a node.
    Replaced,
    /// Evicted, and its replacement tolerates the cordon and finds a drained node best.
    Returned,
    /// Evicted, and its replacement stays pending, or a quota refuses it.
    NoNode,
    /// Evicted, and no controller replaces it.
    NotReplaced,
    /// It had finished or was terminating already.
    Cleared,
    /// The API server refuses to evict it, or its node cannot confirm that it has ended.
    Blocked,
}

impl Eviction {
    /// Its bytes, once here and once encoded.
    pub(super) fn price(&self) -> usize {
        let objects = self.budgets.iter().chain(&self.original).chain([&self.pod]);
        let names: usize =
            objects.map(|it| size_of::<ObjectRef>() + it.namespace.len() + it.name.len() + it.uid.len()).sum();
        2 * (self.message.len() + names)
    }

    fn new(fleet: &Fleet<'_>, pod: &Pod<'_>, outcome: Outcome, message: String) -> Self {
        Self {
            pod: pod.reference(),
            original: pod.original(),
            tenant: pod.tenant.to_string(),
            node: pod.node_name.to_string(),
            outcome,
            round: None,
            budgets: fleet.budgets_of(pod).take(MOST_BUDGETS).map(Budget::reference).collect(),
            replacement_node: None,
            not_evaluated: Vec::new(),
            message,
        }
    }

    pub(super) fn done(fleet: &Fleet<'_>, Step { pod, round, refusal, offer }: Step) -> Option<Self> {
        let (pod, mut replacement_node, mut assumed) = (fleet.pods.get(pod)?, None, Vec::new());
        let is_per_node = pod.workload.as_ref().is_some_and(|it| it.kind == "DaemonSet");
        let (outcome, sequel) = match (refusal, offer) {
            (Some(refusal), _) => (Outcome::NoNode, format!("the host refuses its replacement: {refusal}")),
            (None, Some(Offer::Taken { node, not_evaluated })) => {
                let node = fleet.snapshot.nodes.get(node)?;
                let name = replacement_node.insert(node.name.to_string());
                assumed = not_evaluated;
                let doubt = (!assumed.is_empty()).then(|| format!(" (not evaluated: {})", listed(assumed.iter())));
                let fits = format!("its replacement fits on {name}{}", doubt.unwrap_or_default());
                if node.unschedulable && !is_per_node {
                    (Outcome::Returned, format!("{fits}, since it tolerates the cordon; narrow its tolerations"))
                } else {
                    (Outcome::Replaced, fits)
                }
            }
            (None, Some(Offer::Refused(why))) => (Outcome::NoNode, format!("its replacement finds no node: {why}")),
            (None, None) if pod.is_live() => (
                Outcome::NotReplaced,
                "no controller replaces it, so kubectl needs --force; have its owner move it first".to_owned(),
            ),
            (None, None) => (Outcome::Cleared, "it is ending anyway".to_owned()),
        };
        let message = format!("evicted from {} in round {round}; {sequel}", pod.node_name);
        Some(Self {
            round: Some(round),
            replacement_node,
            not_evaluated: assumed,
            ..Self::new(fleet, pod, outcome, message)
        })
    }

    pub(super) fn refused(fleet: &Fleet<'_>, counts: &[Count], pod: usize) -> Option<Self> {
        let pod = fleet.pods.get(pod)?;
        let names = listed(fleet.budgets_of(pod).map(|budget| &budget.name).collect::<Vec<_>>().into_iter());
        let cause = match *pod.budgets {
            _ if is_cut_off(fleet, pod) => {
                "the node, which is unreachable and cannot confirm that the pod has ended; once the machine is off, \
                 give the node the taint node.kubernetes.io/out-of-service"
                    .to_owned()
            }
            [only] => format!("the budget {names}: {}", counts.get(only)?.explain(fleet.budgets.get(only)?)),
            _ => format!("the budgets {names}: a pod under two cannot be evicted; narrow their selectors"),
        };
        Some(Self::new(
            fleet,
            pod,
            Outcome::Blocked,
            format!("its eviction from {} is blocked by {cause}", pod.node_name),
        ))
    }
}
