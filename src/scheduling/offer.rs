//! One pod that the host has already admitted, offered to every node.

use super::{
    Caller,
    candidate::Candidate,
    caveats,
    filters::{self, Explanation, Scene, node_resources_fit},
    listed,
    rejections::Survey,
    snapshot::{CsiNode, Snapshot, find},
    volumes::Plan,
};
use crate::{allowance::Allowance, error::Result, object::View};

/// A refusal tells of this many filters.
const MOST_FILTERS: usize = 3;

/// What the nodes say to a pod.
#[derive(Debug, Clone)]
pub enum Offer {
    /// Some take it. `node` is the position of the emptiest, which is what the scheduler favours.
    Taken { node: usize, not_evaluated: Vec<&'static str> },
    /// None does, for these reasons.
    Refused(String),
}

/// Runs the filters on `pod`, which was read from `view`.
pub fn offer(pod: &Candidate<'_>, view: &View<'_, '_>, snapshot: &Snapshot<'_>, caller: Caller<'_>) -> Result<Offer> {
    caller.pay(snapshot.nodes.len().saturating_mul(4 * Allowance::STEP))?;
    let scene = Scene { pod, snapshot, is_pinned: false, caller };
    let constraints = filters::prepare(scene)?;
    let survey = Survey::of_all(&constraints, snapshot);
    let room = node_resources_fit::room(snapshot);
    // Of equals, the last is the greatest.
    let offer = match survey.feasible.iter().rev().max_by_key(|node| room[node]) {
        Some(node) => {
            let not_evaluated = caveats::not_evaluated(scene, view, Plan::of(scene)?.as_ref())?;
            Offer::Taken { node: node.index, not_evaluated }
        }
        None => Offer::Refused(in_words(&survey)),
    };
    caller.pay(snapshot.take_work().saturating_mul(Allowance::STEP)).map(|()| offer)
}

fn in_words(survey: &Survey<'_, '_>) -> String {
    // The summary says all there is to say of a cordon, unless nothing else is in the way.
    let closest =
        survey.closest().enumerate().filter(|(place, (filter, _))| *place == 0 || *filter != "NodeUnschedulable");
    let told = closest.take(MOST_FILTERS).map(|(_, (filter, Explanation { advice, blockers, .. }))| {
        let named = listed(blockers.iter().map(|pod| format!("{}/{}", pod.namespace, pod.name)));
        if blockers.is_empty() {
            format!(" {filter}: {advice}.")
        } else {
            format!(" {filter}: {advice} (in the way: {named}).")
        }
    });
    std::iter::once(survey.summary()).chain(told).collect()
}

/// The positions of the pods on those nodes where the volumes of `pod` might pass a driver's limit.
pub fn rivals_for_attachments(pod: &Candidate<'_>, snapshot: &Snapshot<'_>) -> Vec<usize> {
    let count = |volumes: usize| i64::try_from(volumes).unwrap_or(i64::MAX);
    let spare = snapshot.table("attachments to spare", |node| {
        let limit = find(&snapshot.csi_nodes, ("", &node.name)).and_then(CsiNode::fewest_volumes);
        limit.map_or(i64::MAX, |limit| {
            i64::from(limit) - count(snapshot.pods_on(node).map(|pod| pod.volumes.len()).sum())
        })
    });
    let wanted = count(pod.volumes.mounts.len() + pod.volumes.inline.len());
    snapshot
        .nodes
        .iter()
        .filter(|node| spare[node] < wanted)
        .flat_map(|node| snapshot.positions_on(node))
        .copied()
        .collect()
}
