//! What the host allocates for a Service.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use crate::{
    error::Result,
    object::{Map, Object, View},
    tenant::keys::FIELD_MANAGER,
};

/// Whether Services of this type can have node ports.
pub fn has_node_ports(service_type: &str) -> bool {
    matches!(service_type, "NodePort" | "LoadBalancer")
}

/// The node ports of one Service.
#[derive(Default)]
pub struct NodePorts {
    by_name: HashMap<String, i64>,
    by_number: HashMap<(Option<i64>, String), i64>,
}

impl NodePorts {
    /// Reads `ports` of a Service's spec.
    pub fn of(spec: &View<'_, '_>) -> Result<Self> {
        let mut found = Self::default();
        for port in spec.items("ports")? {
            if let Some(node_port) = port.integer("nodePort")? {
                found.by_name.insert(port.text("name")?.to_owned(), node_port);
                found.by_number.insert((port.integer("port")?, port_protocol(&port)?.to_owned()), node_port);
            }
        }
        Ok(found)
    }

    /// The node port of the same port: by name, as an API server keeps them, or else by number, for a renamed one.
    pub fn for_port(&self, port: &View<'_, '_>) -> Result<Option<i64>> {
        let number = (port.integer("port")?, port_protocol(port)?.to_owned());
        Ok(self.by_name.get(port.text("name")?).or_else(|| self.by_number.get(&number)).copied())
    }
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

/// Those of these fields of the spec that the tenant wrote, as opposed to those that an API server allocated.
///
/// Allocation comes after field management, so no manager lists an allocated value. An object without a uid has not
/// been through either.
pub fn chosen_fields<const N: usize>(service: &Object<'_>, fields: [&'static str; N]) -> Result<Vec<&'static str>> {
    let mut is_chosen = [service.uid.is_empty(); N];
    for entry in service.view().items("metadata.managedFields")? {
        if entry.text("manager")? != FIELD_MANAGER
            && let Some(managed) = entry.map("fieldsV1.f:spec")?
        {
            for (is_chosen, field) in is_chosen.iter_mut().zip(fields) {
                *is_chosen |= managed.get(&["f:", field].concat()).is_some();
            }
        }
    }
    Ok(fields.into_iter().zip(is_chosen).filter_map(|(field, is_chosen)| is_chosen.then_some(field)).collect())
}

/// Likewise, the node ports that it wrote.
pub fn chosen_node_ports(service: &Object<'_>) -> Result<HashSet<i64>> {
    let (view, unstored) = (service.view(), service.uid.is_empty());
    let mut managed_ports = HashSet::new();
    for entry in view.items("metadata.managedFields")? {
        if entry.text("manager")? != FIELD_MANAGER {
            let ports = entry.map("fieldsV1.f:spec.f:ports")?.into_iter().flat_map(Map::iter);
            let with_node_port = ports.filter(|(_, fields)| fields.get("f:nodePort").is_some());
            let keys =
                with_node_port.filter_map(|(key, _)| serde_json::from_str::<PortKey>(key.strip_prefix("k:")?).ok());
            managed_ports.extend(keys);
        }
    }
    let mut chosen = HashSet::new();
    let has_health_check = !chosen_fields(service, ["healthCheckNodePort"])?.is_empty();
    chosen.extend(view.integer("spec.healthCheckNodePort")?.filter(|_| has_health_check));
    for port in view.items("spec.ports")? {
        let protocol = port_protocol(&port)?.to_owned();
        let key = PortKey { port: port.integer("port")?.unwrap_or_default(), protocol };
        chosen.extend(port.integer("nodePort")?.filter(|_| unstored || managed_ports.contains(&key)));
    }
    chosen.remove(&0);
    Ok(chosen)
}
