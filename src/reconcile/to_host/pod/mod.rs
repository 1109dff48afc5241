//! The few things that can change on a running pod.
//!
//! The ledger follows the *virtual* pod's images, resources and node constraints, so a changed rule disturbs no pod.

mod containers;
mod gates;
mod tolerations;

use std::collections::HashSet;

use super::Update;
use crate::{
    error::Result,
    object::{Edit, Node, Object, View, node},
    reconcile::{Side, Verb, Write, ledger::Place, plan::Plan, readiness},
};
use containers::Resize;

const EPHEMERAL: &str = "spec.ephemeralContainers";
const DEADLINE: &str = "spec.activeDeadlineSeconds";

/// Draws up the ledger for a new pod.
pub fn record<'a>(update: &mut Update<'a>, wanted: &Node<'a>) -> Result<()> {
    update.source.view().integer(DEADLINE)?;
    containers::record(update)?;
    gates::record(update)?;
    tolerations::record(update, wanted);
    record_deadline(update, wanted);
    Ok(())
}

/// The writes that create `pod`. An API server takes ephemeral containers only once it exists.
pub fn creation<'a>(source: &Object<'_>, pod: &Node<'a>) -> Result<Vec<Write<'a>>> {
    if pod.items_at(EPHEMERAL).is_empty() {
        return Ok(vec![Write::to(Side::Host, Verb::Create, pod, None)]);
    }
    let mut without = pod.clone();
    let patch = node!({"spec": node!({"ephemeralContainers": source.edit(&mut without).remove(EPHEMERAL)?})});
    Ok(vec![
        Write::to(Side::Host, Verb::Create, pod, Some(without)),
        Write { subresource: "ephemeralcontainers", ..Write::to(Side::Host, Verb::Patch, pod, Some(patch)) },
    ])
}

/// Makes the changes that the main resource takes, and returns those for `resize`.
pub fn merge<'a>(
    update: &mut Update<'a>,
    wanted: &Node<'a>,
    current: &'a Object<'a>,
    copy: &mut Edit<'_, 'a>,
) -> Result<Vec<Resize<'a>>> {
    gates::merge(update, wanted, copy)?;
    tolerations::merge(update, wanted, &current.tree, copy)?;
    merge_deadline(update, wanted, copy)?;
    containers::merge(update, wanted, copy)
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
pub fn subresources<'a>(
    update: &mut Update<'a>,
    wanted: &Node<'a>,
    resizes: &[Resize<'a>],
    plan: &mut Plan<'a>,
) -> Result<()> {
    if !resizes.is_empty() {
        plan.step("resize", |pod| containers::resize(update, resizes, pod))?;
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
