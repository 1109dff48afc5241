//! Host ports.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::{Constraint, Constraints, Explanation, Filter, Resident, Round, Scene};
use crate::{
    error::Result,
    scheduling::{
        listed,
        resources::HostPort,
        snapshot::{Node, PerNode},
        wire::shortened,
    },
};

pub(super) const FILTER: Filter = Filter { name: "NodePorts", prepare };

struct Ports<'s> {
    wanted: Wanted<'s>,
    holders: Vec<Resident<'s>>,
    is_taken: PerNode<bool>,
}

/// The addresses that the pod binds, by protocol and port.
struct Wanted<'s>(HashMap<(&'s str, i32), HashSet<Option<&'s str>>>);

impl Wanted<'_> {
    fn conflicts_with(&self, port: &HostPort<'_>) -> bool {
        self.0.get(&(&*port.protocol, port.number)).is_some_and(|addresses| {
            port.address.is_none() || addresses.contains(&None) || addresses.contains(&port.address.as_deref())
        })
    }
}

fn prepare(scene: Scene<'_>) -> Result<Constraints<'_>> {
    if scene.pod.host_ports.is_empty() {
        return Ok(Vec::new());
    }
    let mut wanted = Wanted(HashMap::default());
    for port in &scene.pod.host_ports {
        wanted.0.entry((&port.protocol, port.number)).or_default().insert(port.address.as_deref());
    }
    let holders = scene.residents_where(|pod| pod.host_ports.iter().any(|port| wanted.conflicts_with(port)))?;
    let mut is_taken = scene.snapshot.per_node(|_| false);
    for &(_, node) in &holders {
        is_taken[node] = true;
    }
    Ok(vec![Box::new(Ports { wanted, holders, is_taken })])
}

impl<'s> Constraint<'s> for Ports<'s> {
    fn admits(&self, node: &Node<'_>) -> bool {
        !self.is_taken[node]
    }

    fn reason(&self) -> String {
        "node(s) didn't have free ports for the requested pod ports".to_owned()
    }

    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>> {
        let names: HashSet<&str> = nodes.iter().map(|node| &*node.name).collect();
        let holders = self.holders.iter().filter(|(_, node)| names.contains(&*node.name)).map(|&(pod, _)| pod);
        let ports = holders.clone().flat_map(|pod| &pod.host_ports).filter(|port| self.wanted.conflicts_with(port));
        let ports: BTreeSet<_> = ports.map(|port| (port.number, shortened(&port.protocol))).collect();
        let ports = listed(ports.into_iter().map(|(number, protocol)| format!("{number}/{protocol}")));
        Explanation::single(nodes, format!("other pods hold the host port {ports}; use another, or a Service"), holders)
    }

    fn place(&mut self, node: &Node<'_>, _replicas: u32) {
        self.is_taken[node] = true;
    }

    fn repeats(&self, _round: Round<'_, 's>) -> u32 {
        0
    }
}
