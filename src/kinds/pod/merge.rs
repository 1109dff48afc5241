//! The few things that can change on a running pod.
//!
//! The ledger follows the *virtual* pod's images, resources and node constraints, so a changed rule disturbs no pod.

use std::collections::HashSet;

use super::{
    containers, gates, readiness,
    resize::{self, Resize},
    tolerations,
};
use crate::{
    error::Result,
    object::{Edit, Node, View, node},
    reconcile::{Merge, Side, Update, Verb, Write, ledger::Place, plan::Plan},
};

const EPHEMERAL: &str = "spec.ephemeralContainers";
const DEADLINE: &str = "spec.activeDeadlineSeconds";

pub const MERGE: Merge = Merge { record, create, update };

fn record<'a>(update: &mut Update<'a>, wanted: &Node<'a>) -> Result<()> {
    update.source.view().integer(DEADLINE)?;
    containers::record(update)?;
    resize::record_pod_level(update)?;
    gates::record(update)?;
    tolerations::record(update, wanted);
    record_deadline(update, wanted);
    Ok(())
}

/// The Secret with its tokens comes before the pod, and an API server takes ephemeral containers only after it.
fn create<'a>(update: &mut Update<'a>, pod: &Node<'a>) -> Result<Vec<Write<'a>>> {
    let secret = update.notes.token_secret.take();
    let mut writes: Vec<_> = secret.iter().map(|it| Write::to(Side::Host, Verb::Create, it, secret.clone())).collect();
    if pod.items_at(EPHEMERAL).is_empty() {
        writes.push(Write::to(Side::Host, Verb::Create, pod, None));
        return Ok(writes);
    }
    let mut without = pod.clone();
    let patch = node!({"spec": node!({"ephemeralContainers": update.source.edit(&mut without).remove(EPHEMERAL)?})});
    writes.extend([
        Write::to(Side::Host, Verb::Create, pod, Some(without)),
        Write { subresource: "ephemeralcontainers", ..Write::to(Side::Host, Verb::Patch, pod, Some(patch)) },
    ]);
    Ok(writes)
}

fn update<'a>(update: &mut Update<'a>, wanted: &Node<'a>, plan: &mut Plan<'a>) -> Result<()> {
    let (current, mut resizes) = (plan.object(), Vec::new());
    update.patch(wanted, plan, |update, copy| {
        gates::merge(update, wanted, copy)?;
        tolerations::merge(update, wanted, &current.tree, copy)?;
        merge_deadline(update, wanted, copy)?;
        let of_containers = containers::merge(update, wanted, copy)?;
        resize::plan(update, of_containers, wanted, copy.node()).map(|due| resizes = due)
    })?;
    subresources(update, wanted, &resizes, plan)
}

fn deadline_place() -> Place {
    Place::FIELDS.child("activeDeadlineSeconds")
}

fn record_deadline(update: &mut Update<'_>, wanted: &Node<'_>) -> bool {
    wanted.find(DEADLINE).is_some_and(|seconds| update.ledger.record(deadline_place(), seconds))
}

/// A deadline can be set or shortened.
fn merge_deadline<'a>(update: &mut Update<'a>, wanted: &Node<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    if record_deadline(update, wanted) {
        let seconds = View::new(wanted, *update.source.view().trail()).integer(DEADLINE)?;
        match copy.view().integer(DEADLINE)? {
            Some(held) if Some(held) < seconds => update.refuse_change(deadline_place(), DEADLINE),
            _ => copy.set(DEADLINE, seconds)?,
        }
    }
    Ok(())
}

/// Adds the patches that follow the main one.
fn subresources<'a>(
    update: &mut Update<'a>,
    wanted: &Node<'a>,
    resizes: &[Resize<'a>],
    plan: &mut Plan<'a>,
) -> Result<()> {
    if !resizes.is_empty() {
        plan.step("resize", |pod| resize::write(update, resizes, pod))?;
    }
    if !wanted.items_at(EPHEMERAL).is_empty() {
        plan.step("ephemeralcontainers", |pod| {
            let on_host: HashSet<_> = pod.node().names_at(EPHEMERAL).map(str::to_owned).collect();
            let mut new = wanted.items_at(EPHEMERAL).iter().filter(|it| !on_host.contains(it.text_at("name")));
            new.try_for_each(|container| pod.push(EPHEMERAL, container.clone()))
        })?;
    }
    if !resizes.is_empty() {
        // A subresource ignores annotations, and a ledger written earlier would hide a resize that failed.
        plan.step("", |pod| update.store_ledger(pod))?;
    }
    readiness::send_to_host(update.source, plan)
}
