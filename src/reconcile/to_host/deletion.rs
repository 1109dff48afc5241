//! When one side is deleted or replaced.

use crate::{
    context::{Cluster, Lookup, Need, Related},
    error::{Error, Reason, Result},
    object::{Map, Node, Object, ObjectRef},
    reconcile::{
        Action, Answer, Request, Side, Write,
        ownership::{self, is_of_earlier_object},
        plan::{Plan, delete, grace_seconds},
    },
    tenant::{Tenant, keys},
    translate::{Coverage, Kind, Lifecycle, TOKENS_OF, token_secret_name},
};

/// The answer for a host object whose virtual object is gone.
pub fn source_is_gone<'a>(tenant: &Tenant, related: Related<'_>, current: &'a Object<'a>) -> Result<Answer<'a>> {
    let coverage = Coverage::of(tenant, current)?;
    if let Some(pod) = pod_of_token_secret(tenant, current).map(Need::from) {
        return match related.get(&pod)? {
            Lookup::Found(_) => Ok(Answer::only(Action::Skip)),
            Lookup::Absent => delete(Side::Host, current, None),
            Lookup::Unknown => Ok(Answer::needing(pod)),
        };
    }
    let is_ours = coverage.kind.lifecycle != Lifecycle::Workload
        && ownership::original_of(&tenant.id, coverage.naming, current).is_some();
    if is_ours { delete(Side::Host, current, None) } else { Ok(Answer::only(Action::Skip)) }
}

/// A token Secret has no virtual object of its own, and lives as long as its pod.
fn pod_of_token_secret(tenant: &Tenant, secret: &Object<'_>) -> Option<ObjectRef> {
    let (pod, namespace) = (secret.annotation(TOKENS_OF)?, secret.label(keys::NAMESPACE)?);
    let is_ours = secret.is("", "Secret")
        && !pod.is_empty()
        && secret.label(keys::MANAGED_BY) == Some(tenant.id.name())
        && secret.namespace == tenant.id.namespace()
        && secret.name == token_secret_name(&tenant.id, pod, namespace);
    is_ours.then(|| ObjectRef::new("v1", "Pod", namespace, pod))
}

/// The answer for an object that the host makes for itself: a copy from when it did not must go.
pub fn stale_copy<'a>(
    tenant: &Tenant,
    coverage: Coverage<'_>,
    source: &Object<'_>,
    current: Option<&'a Object<'a>>,
) -> Result<Answer<'a>> {
    match current.filter(|current| ownership::check(&tenant.id, coverage.naming, source, current).is_ok()) {
        Some(copy) => delete(Side::Host, copy, None),
        None => Ok(Answer::only(Action::Skip)),
    }
}

/// The answer where the copy is neither made nor updated. `current` is known to be the copy of `source`.
pub fn instead_of_writing<'a>(
    tenant: &Tenant,
    request: &Request<'_>,
    lifecycle: Lifecycle,
    source: &'a Object<'a>,
    current: Option<&'a Object<'a>>,
) -> Result<Option<Answer<'a>>> {
    let Some(current) = current else {
        // Without `cluster` the caller is no syncer, and only wants to see the pod.
        let is_syncer = request.cluster.is_some_and(|cluster| *cluster != Cluster::default());
        return match lifecycle {
            Lifecycle::Pod if is_syncer => pod_without_copy(tenant, source),
            // The host would provision storage that nobody wants.
            Lifecycle::Claim | Lifecycle::Volume if source.is_terminating() => Ok(Some(Answer::only(Action::Skip))),
            _ => Ok(None),
        };
    };
    let outlives_its_object = matches!(lifecycle, Lifecycle::Service | Lifecycle::Claim | Lifecycle::Volume);
    let answer = if is_of_earlier_object(source, current) && !outlives_its_object {
        delete(Side::Host, current, None)
    } else if lifecycle == Lifecycle::Pod && source.is_terminating() {
        delete(Side::Host, current, grace_seconds(source)?)
    } else if lifecycle == Lifecycle::Pod && current.is_terminating() {
        delete(Side::Virtual, source, grace_seconds(current)?)
    } else if current.is_terminating() {
        Ok(Answer::only(Action::Wait))
    } else {
        return Ok(None);
    };
    answer.map(Some)
}

/// A pod runs once: when its copy is gone, it ends too, and its controller makes another.
fn pod_without_copy<'a>(tenant: &Tenant, pod: &'a Object<'a>) -> Result<Option<Answer<'a>>> {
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

/// Refuses to hand the data of an earlier claim or volume to a new one, unless that asks for it, as a restored one does.
pub fn check_same_volume(kind: &Kind, source: &Object<'_>, wanted: &Node<'_>, current: &Object<'_>) -> Result<()> {
    let is_same = match kind.lifecycle {
        _ if !is_of_earlier_object(source, current) => true,
        Lifecycle::Claim => wanted
            .find("spec.volumeName")
            .is_some_and(|name| name.as_text() != Some("") && Some(name) == current.tree.find("spec.volumeName")),
        Lifecycle::Volume => {
            let fields = wanted.get("spec").and_then(Node::as_map).into_iter().flat_map(Map::iter);
            let mut fixed = fields.map(|(key, value)| (format!("spec.{key}"), value));
            fixed.all(|(path, value)| kind.mutable.contains(&path.as_str()) || current.tree.find(&path) == Some(value))
        }
        _ => true,
    };
    if is_same {
        return Ok(());
    }
    let message = format!(
        "the host's {} holds the data of an earlier object of this name; name the same volume to take it over, \
         or have the host's deleted",
        current.kind,
    );
    Err(Error::new(Reason::ClaimReplaced, format!("{}.spec", source.origin), message))
}
