//! What a pod takes of its node: resources and host ports.

use std::collections::BTreeMap;

use super::{
    quantity::Quantity,
    wire::{Entries, Str, fields},
};

/// Amounts by resource name.
pub type Resources<'a> = Entries<'a, Quantity>;
type Totals<'a> = BTreeMap<Str<'a>, Quantity>;

fields! {
    /// The parts of a pod's spec that decide what it takes.
    pub struct Demand<'a> {
        "containers" containers: Vec<Container<'a>>,
        "initContainers" init_containers: Vec<Container<'a>>,
        "resources" pod_level: Requirements<'a>,
        "overhead" overhead: Resources<'a>,
        "hostNetwork" host_network: bool,
    }

    pub struct Container<'a> {
        "name" name: Str<'a>,
        "restartPolicy" restart_policy: Str<'a>,
        "resources" resources: Requirements<'a>,
        "ports" ports: Vec<Port<'a>>,
    }

    pub struct Requirements<'a> {
        "requests" requests: Resources<'a>,
        "limits" limits: Resources<'a>,
    }

    pub struct ContainerStatus<'a> {
        "name" name: Str<'a>,
        "resources" resources: Option<Actual<'a>>,
        "allocatedResources" allocated: Resources<'a>,
    }

    pub struct Actual<'a> {
        "requests" requests: Resources<'a>,
    }

    pub struct Port<'a> {
        "hostIP" host_ip: Str<'a>,
        "protocol" protocol: Str<'a>,
        "hostPort" on_host: i32,
        "containerPort" in_container: i32,
    }
}

/// A port of the node that a pod binds.
#[derive(Debug)]
pub struct HostPort<'a> {
    /// `None` is every address. To the scheduler, `::` is one address like any other.
    pub address: Option<Str<'a>>,
    pub protocol: Str<'a>,
    pub number: i32,
}

/// What the kubelet says of a pod's containers. A pod that has yet to be placed has none.
#[derive(Default)]
pub struct Statuses<'p, 'a> {
    by_name: BTreeMap<&'p str, &'p ContainerStatus<'a>>,
    resize_is_infeasible: bool,
}

impl<'a> Demand<'a> {
    /// What the scheduler sets aside for the pod, after an API server's defaulting.
    pub fn requests(&self, statuses: Statuses<'_, 'a>) -> Resources<'a> {
        let mut total = self.of_containers(statuses);
        let is_pod_level = |name: &str| matches!(name, "cpu" | "memory") || name.starts_with("hugepages-");
        for (name, limit) in self.pod_level.limits.iter().filter(|(name, _)| is_pod_level(name)) {
            // A missing request is the containers' if they have one, except for huge pages, which cannot be overcommitted.
            if name.starts_with("hugepages-") || !total.contains_key(name) {
                total.insert(name.clone(), *limit);
            }
        }
        total.extend(self.pod_level.requests.iter().filter(|(name, _)| is_pod_level(name)).cloned());
        add(&mut total, self.overhead.iter().cloned());
        total.into()
    }

    /// The more of what runs for good, and of the peak while an init container runs beside the sidecars before it.
    fn of_containers(&self, mut statuses: Statuses<'_, 'a>) -> Totals<'a> {
        let (mut running, mut peak) = (Totals::new(), Totals::new());
        for container in &self.init_containers {
            if container.is_sidecar() {
                statuses.add_running(&mut running, container);
            } else {
                let beside = |name: &Str<'a>| running.get(name).copied().unwrap_or_default();
                raise(&mut peak, container.requests().map(|(name, own)| (name.clone(), own + beside(&name))));
            }
        }
        for container in &self.containers {
            statuses.add_running(&mut running, container);
        }
        raise(&mut running, peak);
        running
    }

    /// The ports of containers and sidecars; other init containers are done before those start.
    pub fn host_ports(&self) -> Box<[HostPort<'a>]> {
        let lasting = self.init_containers.iter().filter(|container| container.is_sidecar()).chain(&self.containers);
        let bound = lasting.flat_map(|container| &container.ports).filter_map(|port| {
            let number = if self.host_network && port.on_host == 0 { port.in_container } else { port.on_host };
            (number > 0).then(|| HostPort {
                address: Some(port.host_ip.clone()).filter(|address| !matches!(&**address, "" | "0.0.0.0")),
                protocol: if port.protocol.is_empty() { "TCP".into() } else { port.protocol.clone() },
                number,
            })
        });
        bound.collect()
    }
}

impl<'p, 'a> Statuses<'p, 'a> {
    pub fn new(statuses: impl Iterator<Item = &'p ContainerStatus<'a>>, resize_is_infeasible: bool) -> Self {
        let mut by_name = BTreeMap::new();
        by_name.extend(statuses.map(|status| (&*status.name, status)));
        Self { by_name, resize_is_infeasible }
    }

    /// During a resize a container holds the most of what it asks for, was granted, and has.
    fn add_running(&mut self, total: &mut Totals<'a>, container: &Container<'a>) {
        // A status counts once, however many containers claim its name.
        let Some(ContainerStatus { resources: Some(actual), allocated, .. }) = self.by_name.remove(&*container.name)
        else {
            return add(total, container.requests());
        };
        if actual.requests == container.resources.requests
            && actual.requests == *allocated
            && !self.resize_is_infeasible
        {
            return add(total, container.requests());
        }
        let mut held = Totals::new();
        raise(&mut held, actual.requests.iter().chain(allocated.iter()).cloned());
        if !self.resize_is_infeasible {
            raise(&mut held, container.requests());
        }
        add(total, held);
    }
}

impl<'a> Container<'a> {
    fn is_sidecar(&self) -> bool {
        self.restart_policy == "Always"
    }

    /// A limit stands in for a missing request.
    fn requests(&self) -> impl Iterator<Item = (Str<'a>, Quantity)> {
        let Requirements { requests, limits } = &self.resources;
        requests.iter().chain(limits.iter().filter(|(name, _)| requests.get(name).is_none())).cloned()
    }
}

fn add<'a>(totals: &mut Totals<'a>, amounts: impl IntoIterator<Item = (Str<'a>, Quantity)>) {
    for (name, amount) in amounts {
        totals.entry(name).and_modify(|total| *total = *total + amount).or_insert(amount);
    }
}

fn raise<'a>(totals: &mut Totals<'a>, amounts: impl IntoIterator<Item = (Str<'a>, Quantity)>) {
    for (name, amount) in amounts {
        totals.entry(name).and_modify(|total| *total = amount.max(*total)).or_insert(amount);
    }
}
