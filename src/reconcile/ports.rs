//! What the host allocates for a Service.

use std::collections::HashMap;

use crate::{error::Result, object::View, translate::port_protocol};

/// The fields of a Service's spec that go with its cluster IP.
pub const ADDRESS_FIELDS: [&str; 4] = ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"];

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
