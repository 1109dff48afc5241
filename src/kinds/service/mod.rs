//! Service. The host allocates the addresses and ports that the tenant did not choose.

mod addresses;
mod interim;
mod merge;
mod ports;
mod way_back;

pub use ports::port_protocol;

use self::{addresses::ADDRESS_FIELDS, ports::chosen_node_ports};
use super::ingress::alb;
use crate::{
    error::Result,
    exchange::Exchange,
    kinds::{Kind, Presence},
    mirror::Mirroring,
    object::{Edit, Map, Node, Object, ObjectRef},
    reconcile::Replacement,
    rules::SelectorForm,
    tenant::Naming,
    translate::{Pass, dns_names, selectors::selector},
};

pub static SERVICE: Kind = Kind {
    api_version: "v1",
    name: "Service",
    naming: Naming::Service,
    presence: |service, _| {
        let is_api = Naming::Service.is_api_service(&service.name, &service.namespace);
        Ok(if is_api { Presence::Skipped } else { Presence::Copied })
    },
    selectors: &[selector("spec.selector", SelectorForm::Labels)],
    rewrite,
    withheld_annotations: &["field.cattle.io/publicEndpoints"],
    annotation_key: alb::host_key,
    as_written: interim::without_interim_state,
    merge: merge::MERGE,
    mutable: &[
        "spec.type",
        "spec.ports",
        "spec.selector",
        "spec.externalIPs",
        "spec.externalName",
        "spec.loadBalancerIP",
        "spec.loadBalancerSourceRanges",
        "spec.publishNotReadyAddresses",
        "spec.externalTrafficPolicy",
        "spec.internalTrafficPolicy",
        "spec.trafficDistribution",
        "spec.sessionAffinity",
        "spec.sessionAffinityConfig",
    ],
    immutable,
    host_owned: &["spec.healthCheckNodePort"],
    replacement: Replacement::Never,
    way_back: way_back::take_allocations_and_status,
    // The host has a Service with that address already.
    mirroring: Mirroring { adapt: adapt_mirror, gets_a_copy: false, ..Mirroring::PLAIN },
    order: use_own_endpoints,
    ..Kind::PLAIN
};

fn immutable(current: &Node<'_>, wanted: &Node<'_>) -> &'static [&'static str] {
    match [current, wanted].map(|service| service.find("spec.type").and_then(Node::as_text)) {
        [Some("ExternalName"), _] | [_, Some("ExternalName")] => &[],
        [Some("LoadBalancer"), Some("LoadBalancer")] => &["spec.clusterIP", "spec.loadBalancerClass"],
        _ => &["spec.clusterIP"],
    }
}

fn rewrite<'a>(pass: &mut Pass<'a>, service: &mut Edit<'_, 'a>) -> Result<()> {
    pass.rule("references", service, |pass, service| {
        // Only the host's controllers read this. The tenant's pods ask their own DNS, which reads the virtual Service.
        service.rewrite_text("spec.externalName", |name| dns_names::on_host(pass.tenant, name))?;
        service.each("metadata.annotations", |annotations| alb::rewrite(pass, annotations))
    })?;
    let (chosen, sent) = (chosen_node_ports(pass.source)?, addresses::sent_fields(pass.source)?);
    pass.rule("services.allocations", service, |_, service| {
        service.each("spec", |spec| {
            // No selector means that the tenant manages the endpoints; markers alone would select every pod.
            spec.view().map("selector")?;
            spec.prune("selector")?;
            for field in ADDRESS_FIELDS.into_iter().filter(|field| !sent.contains(field)) {
                spec.remove(field)?;
            }
            let keep_if_chosen = |holder: &mut Edit<'_, '_>, field| match holder.view().integer(field)? {
                Some(port) if chosen.contains(&port) => Ok(()),
                _ => holder.remove(field).map(drop),
            };
            keep_if_chosen(spec, "healthCheckNodePort")?;
            spec.each("ports[*]", |port| keep_if_chosen(port, "nodePort"))
        })
    })
}

/// Without a selector, its Endpoints are the tenant's to write.
fn use_own_endpoints(exchange: &mut Exchange<'_>) -> Result<()> {
    let Some(service) = exchange.request.virtual_object() else { return Ok(()) };
    let is_copied =
        exchange.request.host_object().is_some() && !Naming::Service.is_api_service(&service.name, &service.namespace);
    if is_copied && service.view().map("spec.selector")?.is_none_or(Map::is_empty) {
        exchange.after.push(ObjectRef::new("v1", "Endpoints", &service.namespace, &service.name));
    }
    Ok(())
}

/// Only a name for the host's address, which the host's proxies serve.
fn adapt_mirror<'a>(service: &mut Edit<'_, 'a>, _: Option<&'a Object<'a>>) -> Result<()> {
    const KEPT: [&str; 9] = [
        "clusterIP",
        "clusterIPs",
        "externalName",
        "internalTrafficPolicy",
        "ipFamilies",
        "ipFamilyPolicy",
        "ports",
        "sessionAffinity",
        "sessionAffinityConfig",
    ];
    service.remove("status")?;
    service.each("spec", |spec| {
        let kind = if spec.view().text("type")? == "ExternalName" { "ExternalName" } else { "ClusterIP" };
        spec.map()?.retain(|key, _| KEPT.contains(&key));
        spec.each("ports[*]", |port| port.remove("nodePort").map(drop))?;
        spec.set("type", kind)
    })
}
