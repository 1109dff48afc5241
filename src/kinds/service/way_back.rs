//! A virtual Service takes on the addresses and ports that the host allocated.
//!
//! Cluster IPs are immutable, except on the way through the type `ExternalName`. So the Service goes there and back,
//! and is never deleted.

use std::collections::HashSet;

use super::{
    addresses,
    interim::{SAVED, detour, without_interim_state},
    ports::{NodePorts, chosen_node_ports, has_node_ports, port_protocol},
};
use crate::{
    context::Related,
    error::Result,
    object::{Edit, Map, Node, Object, node, patch},
    reconcile::{
        WayBack,
        ledger::{Ledger, Place},
        plan::Plan,
    },
    rules::Tenant,
    tenant::keys::FIELD_MANAGER,
    translate,
};

pub fn take_allocations_and_status(back: &mut WayBack<'_>) -> Result<()> {
    take_allocations(back)?;
    // An API server refuses a load balancer's addresses on any other type, which may be on its way to the host.
    let is_balanced = back.plan.state().text_at("spec.type") == "LoadBalancer";
    back.take_status(|_, status| if is_balanced { Ok(()) } else { status.remove("loadBalancer.ingress").map(drop) })
}

/// Adds the patches. The one that sets the host's values also takes its labels and annotations.
fn take_allocations(back: &mut WayBack<'_>) -> Result<()> {
    let mirror = back.keys_mirror();
    let (tenant, related, host, current, plan) =
        (back.tenant, back.request.related, back.host, back.current, &mut back.plan);
    let restored = without_interim_state(current)?;
    let service = restored.as_ref().unwrap_or(current);
    let mut target = service.tree.clone();
    let mut edit = current.edit(&mut target);
    mirror(&mut edit)?;
    // Left over when a tenant's own write ended the interim state.
    edit.each("metadata.annotations", |annotations| annotations.map().map(|map| drop(map.remove(SAVED))))?;
    let pending = pending_node_ports(tenant, related, host, service)?;
    // The host's families would undo the tenant's.
    let waits = restored.is_none() && addresses::is_policy_pending(host, service)?;
    let mut needs_detour = false;
    edit.each("spec", |spec| {
        needs_detour = !waits && take_addresses(host, spec)?;
        take_node_ports(host, &pending, spec)
    })?;

    if restored.is_some() || needs_detour {
        if restored.is_none() {
            plan.send("", detour(current))?;
        }
        let mut back = patch::diff(plan.state(), &target).unwrap_or_else(|| Map::default().into());
        // The whole spec: the API server cleared more than the first patch says.
        let mut spec = target.get("spec").and_then(Node::as_map).cloned().unwrap_or_default();
        spec.insert("externalName", spec.get("externalName").cloned());
        current.edit(&mut back).set("spec", spec)?;
        plan.send("", back)?;
        return release_fields(current, plan).and_then(|()| restore_status(host, current, plan));
    }
    let changes_spec = target.get("spec") != current.tree.get("spec");
    plan.step("", |service| {
        service.replace(target);
        Ok(())
    })?;
    if changes_spec || owns_spec_fields(current)? { release_fields(current, plan) } else { Ok(()) }
}

/// Sets the host's addresses, and tells whether that changes one that is immutable.
///
/// A side without an address is headless or an `ExternalName`, or a change of type is on its way to the host.
fn take_addresses<'a>(host: &'a Object<'a>, spec: &mut Edit<'_, 'a>) -> Result<bool> {
    let host = host.view();
    let host = host.at("spec")?;
    let own = spec.view();
    if matches!(host.text("clusterIP")?, "" | "None")
        || own.text("clusterIP")? == "None"
        || own.text("type")? == "ExternalName"
    {
        return Ok(false);
    }
    let port_changes =
        host.integer("healthCheckNodePort")?.zip(own.integer("healthCheckNodePort")?).is_some_and(|(a, b)| a != b);
    let has_health_check = own.text("type")? == "LoadBalancer" && own.text("externalTrafficPolicy")? == "Local";
    let address_changes = addresses::take(&host, spec)?;
    if let Some(port) = host.integer("healthCheckNodePort")?.filter(|_| has_health_check) {
        spec.set("healthCheckNodePort", port)?;
    }
    Ok(address_changes || port_changes)
}

/// The node ports that the tenant chose and the host has not been told of yet.
fn pending_node_ports(
    tenant: &Tenant,
    related: Related<'_>,
    host: &Object<'_>,
    service: &Object<'_>,
) -> Result<HashSet<i64>> {
    let chosen = chosen_node_ports(service)?;
    if chosen.is_empty() {
        return Ok(chosen);
    }
    let (wanted, _) = translate::preview(tenant, service, related)?;
    let place = Place::of_field(&["spec", "ports"]);
    let was_sent = wanted.find("spec.ports").is_some_and(|ports| Ledger::on(host, service).had_value(place, ports));
    Ok(if was_sent { HashSet::new() } else { chosen })
}

fn take_node_ports(host: &Object<'_>, pending: &HashSet<i64>, spec: &mut Edit<'_, '_>) -> Result<()> {
    // Until the host has the tenant's choice, its own ports could collide with that.
    if !has_node_ports(spec.view().text("type")?) || !pending.is_empty() {
        return Ok(());
    }
    let allocated = NodePorts::of(&host.view().at("spec")?)?;
    let (view, mut taken) = (spec.view(), HashSet::new());
    for port in view.items("ports")? {
        let number = allocated.for_port(&port)?.or(port.integer("nodePort")?);
        if number.is_some() && !taken.insert((number, port_protocol(&port)?)) {
            // The host has yet to see an edit of the ports.
            return Ok(());
        }
    }
    spec.each("ports[*]", |port| match allocated.for_port(&port.view())? {
        Some(number) => port.set("nodePort", number),
        None => Ok(()),
    })
}

fn owns_spec_fields(service: &Object<'_>) -> Result<bool> {
    for entry in service.view().items("metadata.managedFields")? {
        if entry.text("manager")? == FIELD_MANAGER && entry.get("fieldsV1.f:spec")?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Gives the fields back to the managers that had them. Were they ours, the tenant's next `helm upgrade` would conflict.
fn release_fields<'a>(service: &'a Object<'a>, plan: &mut Plan<'a>) -> Result<()> {
    let entries = service.view().list("metadata.managedFields")?.iter();
    let mut others: Vec<_> = entries.filter(|entry| entry.text_at("manager") != FIELD_MANAGER).cloned().collect();
    if others.is_empty() {
        // An API server ignores an empty list; one empty entry clears it.
        others.push(Map::default().into());
    }
    plan.send("", node!({"metadata": node!({"managedFields": others})}))
}

/// The detour also clears a load balancer's status, which the patches do not show.
fn restore_status<'a>(host: &'a Object<'a>, service: &Object<'_>, plan: &mut Plan<'a>) -> Result<()> {
    match host.tree.find("status.loadBalancer") {
        Some(balancer)
            if plan.state().text_at("spec.type") == "LoadBalancer"
                && !service.tree.items_at("status.loadBalancer.ingress").is_empty() =>
        {
            plan.send("status", node!({"status": node!({"loadBalancer": balancer.clone()})}))
        }
        _ => Ok(()),
    }
}
