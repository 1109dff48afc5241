//! Where one more pod fits, and how many replicas do.

use super::{
    count,
    filters::{self, Prepared, Scene},
    rejections::{Rejection, Survey, names},
    replicas::{self, Count},
    snapshot::Pod,
};
use crate::error::Result;

/// What the filters say of a snapshot with nodes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Placement {
    /// For people, in kube-scheduler's manner.
    pub summary: String,
    /// The nodes that would take one more pod.
    pub feasible_nodes: Vec<String>,
    /// Why the others would not.
    pub rejections: Vec<Rejection>,
    /// How many pods are wanted.
    pub replicas: u32,
    /// How many of them run or find a node.
    pub replicas_that_fit: u32,
    /// False if counting was cut short, so that more may fit.
    pub is_exact: bool,
}

/// `replicas` is `None` for one on every node that the pod targets.
pub fn evaluate(scene: Scene<'_>, replicas: Option<u32>, running: &[&Pod<'_>]) -> Result<Placement> {
    let Scene { snapshot, caller, .. } = scene;
    let mut constraints = filters::prepare(scene)?;
    let survey = Survey::of_all(&constraints, snapshot);
    let (mut summary, feasible_nodes, rejections) =
        (survey.summary(), names(&survey.feasible), survey.rejections(caller)?);

    let (replicas, fit, obstacle) = if let Some(replicas) = replicas {
        let running = count(running.len()).min(replicas);
        let (new, obstacle) = place_replicas(scene, &mut constraints, replicas - running)?;
        (replicas, Count { placed: running + new.placed, ..new }, obstacle)
    } else {
        place_daemons(scene, &mut constraints, running)?
    };

    if replicas != 1 {
        summary = format!("{summary} {} of {replicas} replicas fit.", fit.placed);
    }
    let refused = scene.pod.refusal.as_ref().map(|refusal| (refusal.replica(running.len()), &refusal.message));
    let is_first_refused = refused.is_some_and(|(replica, _)| replica == fit.placed.saturating_add(1));
    if let Some(obstacle) = obstacle.filter(|_| fit.is_exact && !feasible_nodes.is_empty() && !is_first_refused) {
        summary = format!("{summary} For the rest, {obstacle}");
    }
    if let Some((replica, message)) = refused.filter(|&(replica, _)| replica <= replicas) {
        let which = if replicas == 1 { "the pod".to_owned() } else { format!("replica {replica}") };
        summary = format!("{summary} The host refuses {which}: {message}.");
    }
    Ok(Placement {
        summary,
        feasible_nodes,
        rejections,
        replicas,
        replicas_that_fit: fit.placed,
        is_exact: fit.is_exact,
    })
}

/// How many of `wanted` replicas find a node, and what the nodes say to the first that finds none.
fn place_replicas<'s>(
    scene: Scene<'s>,
    constraints: &mut [Prepared<'s>],
    mut wanted: u32,
) -> Result<(Count, Option<String>)> {
    let (mut placed, mut obstacle) = (0, None);
    loop {
        let more = replicas::place(scene, constraints, wanted)?;
        (placed, wanted) = (placed + more.placed, wanted - more.placed);
        if wanted == 0 || !more.is_exact {
            return Ok((Count { placed, ..more }, obstacle));
        }
        obstacle.get_or_insert_with(|| Survey::of_all(constraints, scene.snapshot).summary());
        // A later replica has other claims, and may find a node all the same.
        let may_differ = constraints.iter_mut().fold(false, |differs, each| each.constraint.pass_over() | differs);
        wanted -= 1;
        let is_done = wanted == 0 || !may_differ || scene.pod.volumes.is_ordered;
        if is_done || !scene.affords_pass(scene.snapshot.nodes.len(), 4 * constraints.len()) {
            return Ok((Count { placed, is_exact: is_done }, obstacle));
        }
    }
}

/// The number of nodes that a DaemonSet targets, how many get its pod, and what the others say.
fn place_daemons<'s>(
    scene: Scene<'s>,
    constraints: &mut [Prepared<'s>],
    running: &[&Pod<'_>],
) -> Result<(u32, Count, Option<String>)> {
    let Scene { pod, snapshot, caller, .. } = scene;
    let mut has_one = snapshot.per_node(|_| false);
    for node in running.iter().filter_map(|pod| snapshot.node_of(pod)) {
        has_one[node] = true;
    }
    let (mut targets, mut waiting) = (0, Vec::new());
    for node in &snapshot.nodes {
        caller.is_waiting()?;
        if pod.may_be_bound_to(node) && pod.selects(node) && pod.untolerated(node).is_none() {
            targets += 1;
            waiting.extend((!has_one[node]).then_some(node));
        }
    }
    // Under a spread constraint, one node's pod can make room for another's.
    loop {
        caller.is_waiting()?;
        let before = waiting.len();
        waiting.retain(|node| !replicas::place_one(constraints, node));
        let is_exact = waiting.is_empty() || (waiting.len() == before && !caller.allowance.is_spent());
        if is_exact || !scene.affords_pass(waiting.len(), constraints.len()) {
            let obstacle = (!waiting.is_empty()).then(|| Survey::of(constraints, waiting.iter().copied()).summary());
            return Ok((targets, Count { placed: targets - count(waiting.len()), is_exact }, obstacle));
        }
    }
}
