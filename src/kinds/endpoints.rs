//! Endpoints and EndpointSlice. Only those that the tenant writes itself are synced.

use crate::{
    context::{Lookup, Related},
    error::Result,
    kinds::{Demand, Kind, Presence},
    object::{Edit, Map, Object, ObjectRef},
    reconcile::Deletion,
    tenant::{
        Naming, TenantId,
        keys::{self, SERVICE_NAME},
    },
    translate::{
        Pass, dns_names,
        references::{self, Target},
    },
};

pub static ENDPOINTS: Kind = Kind {
    api_version: "v1",
    name: "Endpoints",
    naming: Naming::Service,
    demand: |_| Some(Demand::Used),
    presence: |endpoints, related| presence(&endpoints.name, endpoints, related),
    rewrite: rewrite_endpoints,
    withheld_annotations: &["control-plane.alpha.kubernetes.io/leader"],
    mutable: &["subsets"],
    deletion: Deletion { is_leftover, ..Deletion::PLAIN },
    ..Kind::PLAIN
};

pub static ENDPOINT_SLICE: Kind = Kind {
    api_version: "discovery.k8s.io/v1",
    name: "EndpointSlice",
    // Those change with every pod, and are never copied.
    watched: "endpointslice.kubernetes.io/managed-by notin \
              (endpointslice-controller.k8s.io,endpointslicemirroring-controller.k8s.io)",
    presence: |slice, related| match (slice.label(SERVICE_NAME), slice.label("endpointslice.kubernetes.io/managed-by"))
    {
        // The host mirrors the synced Endpoints itself, and would delete a second slice under its controller's name.
        (_, Some("endpointslicemirroring-controller.k8s.io")) => Ok(Presence::MadeByHost),
        (None | Some(""), _) => Ok(Presence::Skipped),
        (Some(service), _) => presence(service, slice, related),
    },
    rewrite: rewrite_slice,
    withheld_annotations: &["control-plane.alpha.kubernetes.io/leader"],
    mutable: &["endpoints", "ports"],
    immutable: |_, _| &["addressType"],
    ..Kind::PLAIN
};

fn presence(service: &str, object: &Object<'_>, related: Related<'_>) -> Result<Presence> {
    if Naming::Service.is_api_service(service, &object.namespace) {
        return Ok(Presence::Skipped);
    }
    let wanted = ObjectRef::new("v1", "Service", &object.namespace, service).into();
    Ok(match related.get(&wanted)? {
        Lookup::Found(service) if service.view().map("spec.selector")?.is_none_or(Map::is_empty) => Presence::Copied,
        Lookup::Found(_) => Presence::MadeByHost,
        Lookup::Absent => Presence::Skipped,
        Lookup::Unknown => Presence::Needs(wanted),
    })
}

/// The host's controller leaves its Endpoints behind when a Service loses its selector. They have that Service's labels.
fn is_leftover(tenant: &TenantId, endpoints: &Object<'_>) -> bool {
    let is_controllers = endpoints.label("endpoints.kubernetes.io/managed-by") == Some("endpoint-controller")
        // Before Kubernetes 1.33 there is no such label.
        || endpoints.annotation("endpoints.kubernetes.io/last-change-trigger-time").is_some();
    is_controllers
        && endpoints.namespace == tenant.namespace()
        && endpoints.label(keys::MANAGED_BY) == Some(tenant.name())
        && endpoints.annotation(keys::OBJECT_NAME).is_none()
}

fn rewrite_endpoints<'a>(pass: &mut Pass<'a>, endpoints: &mut Edit<'_, 'a>) -> Result<()> {
    pass.rule("references", endpoints, |pass, endpoints| {
        for path in ["subsets[*].addresses[*].targetRef", "subsets[*].notReadyAddresses[*].targetRef"] {
            endpoints.each(path, |target| rename_pod(pass, target))?;
        }
        Ok(())
    })
}

fn rewrite_slice<'a>(pass: &mut Pass<'a>, slice: &mut Edit<'_, 'a>) -> Result<()> {
    pass.rule("references", slice, |pass, slice| {
        slice.each("endpoints[*].targetRef", |target| rename_pod(pass, target))?;
        if slice.view().text("addressType")? == "FQDN" {
            slice.rewrite_text("endpoints[*].addresses[*]", |name| dns_names::on_host(pass.tenant, name))?;
        }
        let Some(service) = pass.source.label(SERVICE_NAME) else { return Ok(()) };
        let on_host = references::host_name(pass, Target::core("Service"), service, pass.namespace());
        slice.insert("metadata.labels", SERVICE_NAME, on_host)
    })
}

/// Any other target is only a note for people.
fn rename_pod<'a>(pass: &mut Pass<'a>, target: &mut Edit<'_, 'a>) -> Result<()> {
    if target.view().text("kind")? != "Pod" {
        return Ok(());
    }
    references::rename(pass, target, Target::core("Pod"), "name", Some("namespace"))?;
    target.remove("uid")?;
    target.remove("resourceVersion")?;
    target.set("namespace", pass.tenant.id.namespace())
}
