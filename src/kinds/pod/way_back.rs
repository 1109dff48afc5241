//! A pod's status and node.

use std::collections::HashSet;

use super::conditions;
use crate::{
    error::Result,
    object::{Edit, Object, node},
    reconcile::WayBack,
    tenant::Naming,
};

pub fn take_status_and_node(back: &mut WayBack<'_>) -> Result<()> {
    back.mirror(|back, status| {
        // The host's LimitRange or a sidecar can change the class there, and the field is immutable.
        // Each cluster makes its own claims from templates, under names that the other does not have.
        back.keep_own(status, &["qosClass", "resourceClaimStatuses"])?;
        drop_hosts_containers(back.current, status)?;
        conditions::keep_own(back.current, back.host, status)
    })?;
    bind(back)
}

/// Drops what the host's status says of containers that the tenant does not have.
fn drop_hosts_containers<'a>(pod: &'a Object<'a>, status: &mut Edit<'_, 'a>) -> Result<()> {
    for (statuses, containers) in [
        ("containerStatuses", "spec.containers"),
        ("initContainerStatuses", "spec.initContainers"),
        ("ephemeralContainerStatuses", "spec.ephemeralContainers"),
    ] {
        let own: HashSet<_> = pod.tree.names_at(containers).collect();
        status.each(statuses, |list| list.list().map(|list| list.retain(|it| own.contains(it.text_at("name")))))?;
        status.prune(statuses)?;
    }
    Ok(())
}

/// Binds the virtual pod to the host's node, which must exist there first or the pod is garbage-collected.
fn bind(WayBack { tenant, host, current: pod, plan, notes, .. }: &mut WayBack<'_>) -> Result<()> {
    let Some(node) = host.view().optional_text("spec.nodeName")? else { return Ok(()) };
    notes.references.add(tenant.id.names(Naming::Unchanged), ["v1", "Node", "", node]);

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
