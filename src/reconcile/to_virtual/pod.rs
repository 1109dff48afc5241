//! A pod's status and node.

use std::collections::HashSet;

use crate::{
    error::Result,
    object::{Edit, Object, ObjectRef, node},
    reconcile::{plan::Plan, readiness},
    translate::{Notes, Reference},
};

/// Drops what the host's status says of containers that the tenant does not have, and keeps the tenant's readiness gates.
pub fn adapt_status<'a>(pod: &'a Object<'a>, status: &mut Edit<'_, 'a>) -> Result<()> {
    for (statuses, containers) in [
        ("containerStatuses", "spec.containers"),
        ("initContainerStatuses", "spec.initContainers"),
        ("ephemeralContainerStatuses", "spec.ephemeralContainers"),
    ] {
        let own: HashSet<_> = pod.tree.names_at(containers).collect();
        status.each(statuses, |list| list.list().map(|list| list.retain(|it| own.contains(it.text_at("name")))))?;
        status.prune(statuses)?;
    }
    readiness::keep_own(pod, status)
}

/// Binds the virtual pod to the host's node, which must exist there first or the pod is garbage-collected.
pub fn bind<'a>(host: &'a Object<'a>, pod: &'a Object<'a>, plan: &mut Plan<'a>, notes: &mut Notes<'_>) -> Result<()> {
    let Some(node) = host.view().optional_text("spec.nodeName")? else { return Ok(()) };
    let reference = ObjectRef::new("v1", "Node", "", node);
    notes.references.push(Reference { virtual_object: reference.clone(), host_object: reference });

    let view = pod.view();
    if view.text("spec.nodeName")?.is_empty() && view.list("spec.schedulingGates")?.is_empty() && !pod.is_terminating()
    {
        let binding = node!({
            "apiVersion": "v1",
            "kind": "Binding",
            "metadata": node!({
                "name": pod.name.clone(), "namespace": pod.namespace.clone(), "uid": view.optional_text("metadata.uid")?,
            }),
            "target": node!({"apiVersion": "v1", "kind": "Node", "name": node}),
        });
        plan.post("binding", binding, &node!({"spec": node!({"nodeName": node})}));
    }
    Ok(())
}
