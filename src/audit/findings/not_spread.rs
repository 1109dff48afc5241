//! Replicas that share one node or one zone, although there is another that they could use.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::{Entry, Subject};
use crate::{
    fleet::{HOSTNAME, Pod, zone_of},
    scheduling::{Quantity, listed, snapshot::Node},
};

/// The kinds whose pods stand in for each other.
const REPLICATED: [&str; 4] = ["Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"];

pub fn find(subject: Subject<'_>) -> Vec<Entry> {
    let fleet = subject.fleet;
    let mut workloads = BTreeMap::<_, Vec<_>>::new();
    for pod in fleet.pods.iter().filter(|pod| !pod.tenant.is_empty() && pod.is_live()) {
        let workload = pod.workload.as_ref().filter(|it| REPLICATED.contains(&&*it.kind) && !it.name.is_empty());
        if let Some((workload, node)) = workload.zip(fleet.node_of(pod)) {
            let key = (&pod.tenant, pod.virtual_namespace(), &workload.kind, &workload.name);
            workloads.entry(key).or_default().push((pod, node));
        }
    }
    let (mut choices, mut entries) = (HashMap::default(), Vec::new());
    let zones = fleet.snapshot.nodes.iter().filter_map(zone_of);
    let has_zones = zones.clone().min() != zones.max();
    for ((tenant, namespace, kind, name), replicas) in workloads {
        let [(pod, node), _, ..] = *replicas else { continue };
        if kind == "Deployment" && is_one_replica_in_rollout(&replicas) {
            continue;
        }
        let on_one_node = replicas.iter().all(|(_, other)| other.index == node.index);
        let zone = zone_of(node).filter(|&zone| has_zones && replicas.iter().all(|(_, it)| zone_of(it) == Some(zone)));
        if !on_one_node && zone.is_none() {
            continue;
        }
        let resident = pod.resident.and_then(|position| fleet.snapshot.pods.get(position));
        let requests: Vec<_> =
            resident.into_iter().flat_map(|it| it.requests.iter()).map(|(k, v)| (&**k, *v)).collect();
        let choice = choices
            .entry((tenant, pod.steering, requests.clone()))
            .or_insert_with(|| Choice::of(pod, &requests, subject, has_zones));
        let (place, key) = match zone {
            _ if on_one_node && choice.nodes.iter().any(|&other| other != node.index) => {
                (format!("on the node {}", node.name), HOSTNAME)
            }
            Some(zone) if choice.zones.iter().any(|&other| other != zone) => {
                (format!("in the zone {zone}"), "topology.kubernetes.io/zone")
            }
            _ => continue,
        };
        let message = format!(
            "all {} replicas are {place} ({}), so one failure takes them all; \
             spread them with a topologySpreadConstraint over {key}, and lift any pin to this one",
            replicas.len(),
            listed(replicas.iter().map(|(pod, _)| &pod.name)),
        );
        // A tenant's workload exists only in its own cluster, so on the host one of its pods stands for it.
        let virtual_object = pod.is_copy.then(|| format!("{kind} {namespace}/{name}"));
        entries.push(Entry {
            virtual_object,
            node: on_one_node.then(|| node.name.to_string()),
            ..Entry::of_pod(pod, message).warning()
        });
    }
    entries
}

/// An old pod beside its successor is no pair of replicas.
fn is_one_replica_in_rollout(pods: &[(&Pod<'_>, &Node<'_>)]) -> bool {
    let revisions: BTreeSet<_> = pods.iter().map(|(pod, _)| pod.labels.text("pod-template-hash")).collect();
    revisions.len() == pods.len()
}

/// Up to two of the nodes, and of the zones, that a pod could use. One of two is always another than its own.
#[derive(Default)]
struct Choice<'s> {
    nodes: Vec<usize>,
    zones: Vec<&'s str>,
}

impl<'s> Choice<'s> {
    fn of(pod: &Pod<'_>, requests: &[(&str, Quantity)], subject: Subject<'s>, has_zones: bool) -> Self {
        let Subject { fleet, pools, .. } = subject;
        let is_usable = |node: &&Node<'_>| {
            !node.unschedulable
                && requests
                    .iter()
                    .all(|(name, amount)| *amount <= node.allocatable.get(name).copied().unwrap_or_default())
                && fleet.steering_of(pod).is_some_and(|steering| steering.reaches_unpinned(node))
                && pools.with(node).all(|pool| pool.owners.contains(&*pod.tenant))
        };
        let mut choice = Self::default();
        for node in fleet.snapshot.nodes.iter().filter(is_usable) {
            choice.nodes.extend((choice.nodes.len() < 2).then_some(node.index));
            choice.zones.extend(zone_of(node).filter(|zone| !choice.zones.contains(zone)));
            if choice.nodes.len() == 2 && (choice.zones.len() == 2 || !has_zones) {
                break;
            }
        }
        choice
    }
}
