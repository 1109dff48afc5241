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
        "resources" pod_level: Option<Requirements<'a>>,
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
        if let Some(pod) = &self.pod_level {
            pod.override_requests(&mut total);
        }
        add(&mut total, self.overhead.iter().cloned());
        total.into()
    }

    pub fn all_containers(&self) -> impl Iterator<Item = &Container<'a>> {
        self.containers.iter().chain(&self.init_containers)
    }

    pub fn has_pod_level_resources(&self) -> bool {
        let mut amounts = self.pod_level.iter().flat_map(|pod| pod.requests.iter().chain(pod.limits.iter()));
        amounts.any(|(name, _)| is_pod_level(name))
    }

    /// Writes down the requests that an API server fills in before admission adds anything.
    pub fn apply_defaults(&mut self) {
        for Container { resources, .. } in self.containers.iter_mut().chain(&mut self.init_containers) {
            resources.requests.fill(resources.limits.iter());
        }
        let mut total = self.of_containers(Statuses::default());
        if let Some(pod) = self.pod_level.as_mut().filter(|pod| !pod.limits.is_empty()) {
            total.retain(|name, _| matches!(&**name, "cpu" | "memory"));
            pod.override_requests(&mut total);
            pod.requests = total.into();
        }
    }

    /// The containers' requests and limits, each added up.
    pub fn of_containers_alone(&self) -> Requirements<'a> {
        let limits = self.add_up(|container| container.resources.limits.iter().cloned(), |_, _| false);
        Requirements { requests: self.of_containers(Statuses::default()).into(), limits: limits.into() }
    }

    /// Those of the pod as a whole, without its overhead.
    pub fn totals(&self) -> Requirements<'a> {
        let mut totals = Requirements::default();
        if let Some(pod) = &self.pod_level {
            totals.requests.fill(pod.requests.iter().filter(|(name, _)| is_pod_level(name)));
            totals.limits.fill(pod.limits.iter().filter(|(name, _)| is_pod_level(name)));
        }
        let containers = self.of_containers_alone();
        totals.requests.fill(containers.requests.iter());
        totals.limits.fill(containers.limits.iter());
        totals
    }

    fn of_containers(&self, mut statuses: Statuses<'_, 'a>) -> Totals<'a> {
        self.add_up(Container::requests, |total, container| statuses.add_resized(total, container))
    }

    /// The more of what runs for good, and of the peak while an init container runs beside the sidecars before it.
    ///
    /// `add_instead` may add a running container's amounts itself, and says whether it did.
    fn add_up<'d, I: Iterator<Item = (Str<'a>, Quantity)>>(
        &'d self,
        amounts: impl Fn(&'d Container<'a>) -> I,
        mut add_instead: impl FnMut(&mut Totals<'a>, &Container<'a>) -> bool,
    ) -> Totals<'a> {
        let (mut running, mut peak) = (Totals::new(), Totals::new());
        let init = self.init_containers.iter().map(|container| (container, container.is_sidecar()));
        for (container, lasts) in init.chain(self.containers.iter().map(|container| (container, true))) {
            if !lasts {
                let beside = |name: &Str<'a>| running.get(name).copied().unwrap_or_default();
                raise(&mut peak, amounts(container).map(|(name, own)| (name.clone(), own + beside(&name))));
            } else if !add_instead(&mut running, container) {
                add(&mut running, amounts(container));
            }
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
    fn add_resized(&mut self, total: &mut Totals<'a>, container: &Container<'a>) -> bool {
        // A status counts once, however many containers claim its name.
        let Some(ContainerStatus { resources: Some(actual), allocated, .. }) = self.by_name.remove(&*container.name)
        else {
            return false;
        };
        if actual.requests == container.resources.requests
            && actual.requests == *allocated
            && !self.resize_is_infeasible
        {
            return false;
        }
        let mut held = Totals::new();
        raise(&mut held, actual.requests.iter().chain(allocated.iter()).cloned());
        if !self.resize_is_infeasible {
            raise(&mut held, container.requests());
        }
        add(total, held);
        true
    }
}

impl<'a> Requirements<'a> {
    /// Lays a pod's own requests over its containers' `total`.
    fn override_requests(&self, total: &mut Totals<'a>) {
        for (name, limit) in self.limits.iter().filter(|(name, _)| is_pod_level(name)) {
            // A missing request is the containers' if they have one, except for huge pages, which cannot be overcommitted.
            if is_huge_pages(name) || !total.contains_key(name) {
                total.insert(name.clone(), *limit);
            }
        }
        total.extend(self.requests.iter().filter(|(name, _)| is_pod_level(name)).cloned());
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

pub fn is_huge_pages(resource: &str) -> bool {
    resource.starts_with("hugepages-")
}

/// Whether a device or an operator provides it, as for `example.com/gpu`.
pub fn is_extended(resource: &str) -> bool {
    resource.contains('/') && !resource.contains("kubernetes.io/")
}

fn is_pod_level(resource: &str) -> bool {
    matches!(resource, "cpu" | "memory") || is_huge_pages(resource)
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
