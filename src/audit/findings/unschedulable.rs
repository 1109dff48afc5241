//! A tenant's pending pod that no node takes.

use std::{collections::hash_map::Entry as Slot, rc::Rc};

use foldhash::HashMap;

use super::{Entry, Subject};
use crate::{
    error::Result,
    fleet::{Fleet, Pod},
    scheduling::{Caller, offer::Offer},
};

/// What the filters say of a pending pod.
pub struct Verdict {
    pod: usize,
    /// `None` if a node takes it, or there are no nodes to ask.
    refusal: Option<Rc<str>>,
}

/// Offers the pending pods to the nodes, those of one shape once. It comes first because it needs the fleet to itself.
pub fn try_pending(
    fleet: &mut Fleet<'_>,
    caller: Caller<'_>,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Vec<Verdict>> {
    let pending = (fleet.pods.iter().enumerate())
        .filter(|(_, pod)| !pod.tenant.is_empty() && pod.node_name.is_empty() && pod.is_live() && !pod.is_held);
    let pending: Vec<_> = pending.map(|(position, _)| position).collect();
    let (mut known, mut verdicts) = (HashMap::default(), Vec::new());
    for &pod in &pending {
        let refusal = match known.entry(fleet.pods.get(pod).map(Pod::shape)) {
            _ if fleet.snapshot.nodes.is_empty() => None,
            Slot::Occupied(same) => Option::clone(same.get()),
            Slot::Vacant(new) => Option::clone(new.insert(match fleet.offer(pod, caller)? {
                Offer::Refused(reasons) => Some(reasons.into()),
                Offer::Taken { .. } => None,
            })),
        };
        verdicts.push(Verdict { pod, refusal });
        progress(verdicts.len(), pending.len());
    }
    Ok(verdicts)
}

/// A pod that fits is only about to be scheduled, unless the host's scheduler has refused it.
pub fn find(Subject { fleet, verdicts, .. }: Subject<'_>) -> Vec<Entry> {
    let judge = |Verdict { pod, refusal }: &Verdict| {
        let pod = fleet.pods.get(*pod)?;
        if let Some(refusal) = refusal {
            return Some(Entry::of_pod(pod, format!("no node takes it: {refusal}")));
        }
        let message = format!(
            "the host's scheduler has refused it for a reason that these objects do not show; \
             include the host's volumes, claims and storage classes, or look again. It said: {}",
            pod.refusal.as_ref()?
        );
        Some(Entry::of_pod(pod, message).warning())
    };
    verdicts.iter().filter_map(judge).collect()
}
