//! The state of a virtual Service on its way to a new address: an `ExternalName` whose spec is in an annotation.
//! Both directions see through it, so a failure at any point can be resumed.

use super::{addresses::ADDRESS_FIELDS, ports::NodePorts};
use crate::{
    error::Result,
    object::{Map, Node, Object, Trail, View, node},
};

pub const SAVED: &str = "vtranslate/saved-spec";
const SOURCE_RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";
const INTERIM_NAME: &str = "address-change.vtranslate.invalid";

/// The Service as the tenant wrote it, if `service` is in the interim state. Edits made since are kept.
pub fn without_interim_state<'a>(service: &Object<'a>) -> Result<Option<Object<'a>>> {
    let is_interim = service.tree.text_at("spec.type") == "ExternalName"
        && service.tree.text_at("spec.externalName") == INTERIM_NAME;
    let Some(saved) = service.annotation(SAVED).filter(|_| is_interim) else { return Ok(None) };
    let origin = format!("{}.metadata.annotations[{SAVED:?}]", service.origin);
    let saved = Node::parse(saved.as_bytes(), &origin)?.to_static();
    let saved_view = View::new(&saved, Trail::root(&origin));
    let node_ports = NodePorts::of(&saved_view.at("spec")?)?;

    let mut tree = service.tree.clone();
    let mut edit = service.edit(&mut tree);
    edit.each("spec", |spec| {
        spec.remove("type")?;
        spec.remove("externalName")?;
        spec.each("ports[*]", |port| port.set("nodePort", node_ports.for_port(&port.view())?))?;
        let live = std::mem::take(spec.map()?);
        let saved: Map<'a> = saved.get("spec").and_then(Node::as_map).cloned().unwrap_or_default();
        spec.replace(saved.into_iter().chain(live).collect::<Map<'a>>());
        Ok(())
    })?;
    edit.each("metadata.annotations", |annotations| {
        let annotations = annotations.map()?;
        annotations.remove(SAVED);
        annotations.extend(saved.get("sourceRanges").map(|ranges| (SOURCE_RANGES.into(), ranges.clone())));
        Ok(())
    })?;
    Ok(Some(Object { tree, ..service.clone() }))
}

/// The patch to `ExternalName`. That type allows no addresses and no source ranges.
pub fn detour<'a>(service: &'a Object<'a>) -> Node<'a> {
    let saved = node!({"sourceRanges": service.annotation(SOURCE_RANGES), "spec": service.tree.get("spec").cloned()});
    let mut annotations = Map::default();
    annotations.insert(SAVED, saved.to_string());
    annotations.insert(SOURCE_RANGES, Node::Null);
    let cleared = ADDRESS_FIELDS.into_iter().chain(["loadBalancerSourceRanges", "healthCheckNodePort"]);
    let mut spec: Map<'a> = cleared.map(|field| (field.into(), Node::Null)).collect();
    spec.insert("type", "ExternalName");
    spec.insert("externalName", INTERIM_NAME);
    node!({"metadata": node!({"annotations": annotations}), "spec": spec})
}
