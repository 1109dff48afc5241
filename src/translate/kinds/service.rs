//! Service. The host allocates its addresses and ports.

use std::collections::HashSet;

use serde::Deserialize;

use crate::{
    error::Result,
    object::{Edit, Map, Node, Object, View},
    rules::SelectorForm,
    tenant::keys::FIELD_MANAGER,
    translate::{Kind, Lifecycle, Pass, Presence, selectors::selector},
};

pub static SERVICE: Kind = Kind {
    api_version: "v1",
    name: "Service",
    lifecycle: Lifecycle::Service,
    presence: |service, _| {
        let is_api = is_api_service(&service.kind, &service.namespace, &service.name);
        Ok(if is_api { Presence::Skipped } else { Presence::Copied })
    },
    selectors: &[selector("spec.selector", SelectorForm::Labels)],
    rewrite,
    withheld_annotations: &["field.cattle.io/publicEndpoints"],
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
    ..Kind::PLAIN
};

/// `default/kubernetes` stands for the host Service that owns everything of the tenant's, which we must never write.
pub fn is_api_service(kind: &str, namespace: &str, name: &str) -> bool {
    matches!(kind, "Service" | "Endpoints") && namespace == "default" && name == "kubernetes"
}

fn immutable(current: &Node<'_>, wanted: &Node<'_>) -> &'static [&'static str] {
    match [current, wanted].map(|service| service.find("spec.type").and_then(Node::as_text)) {
        [Some("ExternalName"), _] | [_, Some("ExternalName")] => &[],
        [Some("LoadBalancer"), Some("LoadBalancer")] => &["spec.clusterIP", "spec.loadBalancerClass"],
        _ => &["spec.clusterIP"],
    }
}

fn rewrite<'a>(pass: &mut Pass<'a>, service: &mut Edit<'_, 'a>) -> Result<()> {
    let chosen = chosen_node_ports(pass.source)?;
    pass.rule("services.allocations", service, |_, service| {
        service.each("spec", |spec| {
            // No selector means that the tenant manages the endpoints; markers alone would select every pod.
            spec.view().map("selector")?;
            spec.prune("selector")?;
            if spec.view().text("clusterIP")? != "None" {
                spec.remove("clusterIP")?;
            }
            for field in ["clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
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

/// How `managedFields` names an item of `spec.ports`.
#[derive(Deserialize, PartialEq, Eq, Hash)]
struct PortKey {
    port: i64,
    protocol: String,
}

/// The protocol of one of a Service's ports.
pub fn port_protocol<'n>(port: &View<'_, 'n>) -> Result<&'n str> {
    Ok(port.optional_text("protocol")?.unwrap_or("TCP"))
}

/// The node ports that the tenant wrote, as opposed to those that an API server allocated.
///
/// Allocation comes after field management, so no manager lists an allocated port. An object without a uid has not
/// been through either.
pub fn chosen_node_ports(service: &Object<'_>) -> Result<HashSet<i64>> {
    let (view, unstored) = (service.view(), service.uid.is_empty());
    let (mut managed_ports, mut manages_health_check) = (HashSet::new(), false);
    for entry in view.items("metadata.managedFields")? {
        if entry.text("manager")? != FIELD_MANAGER {
            manages_health_check |= entry.get("fieldsV1.f:spec.f:healthCheckNodePort")?.is_some();
            let ports = entry.map("fieldsV1.f:spec.f:ports")?.into_iter().flat_map(Map::iter);
            let with_node_port = ports.filter(|(_, fields)| fields.get("f:nodePort").is_some());
            let keys =
                with_node_port.filter_map(|(key, _)| serde_json::from_str::<PortKey>(key.strip_prefix("k:")?).ok());
            managed_ports.extend(keys);
        }
    }
    let mut chosen = HashSet::new();
    chosen.extend(view.integer("spec.healthCheckNodePort")?.filter(|_| unstored || manages_health_check));
    for port in view.items("spec.ports")? {
        let protocol = port_protocol(&port)?.to_owned();
        let key = PortKey { port: port.integer("port")?.unwrap_or_default(), protocol };
        chosen.extend(port.integer("nodePort")?.filter(|_| unstored || managed_ports.contains(&key)));
    }
    chosen.remove(&0);
    Ok(chosen)
}
