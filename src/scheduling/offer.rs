//! One pod that the host has already admitted, offered to every node.

use super::{
    Caller, Rejection,
    candidate::Candidate,
    filters::{self, Scene, node_resources_fit},
    rejections::Survey,
    snapshot::Snapshot,
};
use crate::{allowance::Allowance, error::Result};

/// What the nodes say to a pod.
#[derive(Debug, Clone)]
pub enum Offer {
    /// The position of the emptiest node that takes it, which is what the scheduler favours.
    Taken(usize),
    /// No node takes it.
    Refused { summary: String, rejections: Vec<Rejection> },
}

/// Runs the filters on `pod`.
pub fn offer<'s>(pod: &'s Candidate<'s>, snapshot: &'s Snapshot<'s>, caller: Caller<'s>) -> Result<Offer> {
    caller.pay(snapshot.nodes.len().saturating_mul(4 * Allowance::STEP))?;
    let constraints = filters::prepare(Scene { pod, snapshot, is_pinned: false, caller })?;
    let survey = Survey::of_all(&constraints, snapshot);
    let room = node_resources_fit::room(snapshot);
    // Of equals, the last is the greatest.
    Ok(match survey.feasible.iter().rev().max_by_key(|node| room[node]) {
        Some(node) => Offer::Taken(node.index),
        None => Offer::Refused { summary: survey.summary(), rejections: survey.rejections(caller)? },
    })
}
