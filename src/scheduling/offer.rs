//! One pod that the host has already admitted, offered to every node.

use super::{
    Caller, Rejection,
    candidate::Candidate,
    caveats,
    filters::{self, Scene, node_resources_fit},
    rejections::Survey,
    snapshot::{CsiNode, Snapshot, find},
    volumes::Plan,
};
use crate::{allowance::Allowance, error::Result, object::View};

/// What the nodes say to a pod.
#[derive(Debug, Clone)]
pub enum Offer {
    /// Some take it. `node` is the position of the emptiest, which is what the scheduler favours.
    Taken { node: usize, not_evaluated: Vec<&'static str> },
    /// No node takes it.
    Refused { summary: String, rejections: Vec<Rejection> },
}

/// Runs the filters on `pod`, which was read from `view`.
pub fn offer(pod: &Candidate<'_>, view: &View<'_, '_>, snapshot: &Snapshot<'_>, caller: Caller<'_>) -> Result<Offer> {
    caller.pay(snapshot.nodes.len().saturating_mul(4 * Allowance::STEP))?;
    let scene = Scene { pod, snapshot, is_pinned: false, caller };
    let constraints = filters::prepare(scene)?;
    let survey = Survey::of_all(&constraints, snapshot);
    let room = node_resources_fit::room(snapshot);
    // Of equals, the last is the greatest.
    let Some(node) = survey.feasible.iter().rev().max_by_key(|node| room[node]) else {
        return Ok(Offer::Refused { summary: survey.summary(), rejections: survey.rejections(caller)? });
    };
    Ok(Offer::Taken {
        node: node.index,
        not_evaluated: caveats::not_evaluated(scene, view, Plan::of(scene)?.as_ref())?,
    })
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
