//! What the filters cost: each of a pod's lists meets the snapshot's nodes, pods or taints.
//!
//! What grows only with the snapshot is free. A filter that multiplies two lists needs a row in [`pay`].

use super::Scene;
use crate::{
    allowance::Allowance,
    error::{Error, Reason, Result},
    scheduling::affinity::{LabelSelector, Term},
};

const STEP: usize = Allowance::STEP;
/// Bounds the tables of the largest requests. At Kubernetes' own limit of 150,000 pods it allows a pod over 60 terms.
const MOST_PAIRS: usize = 10_000_000;

/// Refuses a pod and a snapshot that are each within their limits, but too much together.
pub(super) fn pay(Scene { pod, snapshot, is_pinned, caller }: Scene<'_>) -> Result<()> {
    let (nodes, pods) = (snapshot.nodes.len(), snapshot.pods.len());
    let tables = pod.affinity.len() + pod.anti_affinity.len() + pod.spread.len() + pod.requests.iter().len();
    if tables.saturating_mul(nodes + pods) > MOST_PAIRS {
        let message = format!(
            "{tables} terms, constraints and resources against {} nodes and pods are past the limit of {MOST_PAIRS} \
             pairs; simplify the pod, or send a part of the host",
            nodes + pods
        );
        return Err(Error::new(Reason::TooLarge, "host", message));
    }

    let terms: usize = pod.affinity.iter().chain(&pod.anti_affinity).map(Term::price).sum();
    let spread: usize = pod.spread.iter().map(|each| LabelSelector::price(each.selector.as_ref())).sum();
    // Spread constraints and a DaemonSet each ask again which nodes the pod selects and tolerates.
    let times = 1 + usize::from(!pod.spread.is_empty()) + usize::from(is_pinned);
    let taints = snapshot.nodes.iter().map(|node| node.taints.len()).sum();
    for (price, count) in [
        (tables * 4 * STEP, nodes),
        (tables * 2 * STEP + terms + spread, snapshot.pods_in_focus()),
        (times * (pod.node_selector.iter().len() + pod.node_affinity.size()) * STEP, nodes),
        (times * pod.tolerations.len() * STEP / 2, taints),
    ] {
        caller.pay(price.saturating_mul(count))?;
    }
    Ok(())
}

impl Scene<'_> {
    /// Pays for another offer of a replica to this many nodes. If that fails, counting ends and its result stands.
    ///
    /// The first is part of the tables' price, so that a pod which fits is never counted as none.
    pub fn affords_pass(&self, nodes: usize, constraints: usize) -> bool {
        let verdicts = nodes.saturating_mul(constraints + self.pod.affinity.len());
        let domains = self.snapshot.nodes.len().saturating_mul(self.pod.spread.len());
        self.caller.pay(verdicts.saturating_mul(STEP / 3).saturating_add(domains)).is_ok()
    }
}
