//! A pod runs once, so its two sides end together.

use crate::{
    context::Cluster,
    object::Object,
    reconcile::{
        Action, Answer, Deletion, Instead, Request, Side, Write,
        plan::{Plan, delete, grace_seconds},
    },
    rules::Tenant,
};

/// A host's ReplicaSet adopts any pod that its selector matches, which must not keep that pod running.
pub const DELETION: Deletion = Deletion { without_copy, with_copy, overrules_host_controller: true, ..Deletion::PLAIN };

fn with_copy<'a>(pod: &'a Object<'a>, copy: &'a Object<'a>) -> Instead<'a> {
    if pod.is_terminating() {
        delete(Side::Host, copy, grace_seconds(pod)?).map(Some)
    } else if copy.is_terminating() {
        delete(Side::Virtual, pod, grace_seconds(copy)?).map(Some)
    } else {
        Ok(None)
    }
}

/// When a pod's copy is gone, the pod ends too, and its controller makes another.
fn without_copy<'a>(tenant: &Tenant, request: &Request<'_>, pod: &'a Object<'a>) -> Instead<'a> {
    // Without `cluster` the caller is no syncer, and only wants to see the pod.
    if request.cluster.is_none_or(|cluster| *cluster == Cluster::default()) {
        return Ok(None);
    }
    let view = pod.view();
    let phase = view.text("status.phase")?;
    if matches!(phase, "Succeeded" | "Failed") {
        return if pod.is_terminating() { delete(Side::Virtual, pod, Some(0)) } else { Ok(Answer::only(Action::Skip)) }
            .map(Some);
    }
    if pod.is_terminating() || phase == "Running" || view.get("status.startTime")?.is_some() {
        // A Job's finalizer holds the pod until it has finished.
        let mut plan = Plan::new(Side::Virtual, pod);
        plan.step("status", |pod| pod.set("status.phase", "Failed"))?;
        let mut writes = plan.into_writes();
        writes.push(Write::delete(Side::Virtual, pod, Some(0))?);
        return Ok(Some(Answer { writes, ..Answer::only(Action::Delete) }));
    }
    let is_unbound = tenant.rules.pods.virtual_scheduler && view.text("spec.nodeName")?.is_empty();
    Ok(is_unbound.then(|| Answer::only(Action::Wait)))
}
