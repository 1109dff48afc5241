//! One object of a snapshot, as far as it is read.

use serde_json::value::RawValue;

use super::{Node, Pod};
use crate::scheduling::{
    affinity::Terms,
    resources::{Container, ContainerStatus, Demand, Requirements, Resources},
    taints::Taint,
    wire::{Labels, Str, fields},
};

fields! {
    /// The fields of a Node, a Pod, a Namespace and a List together, so that one pass serves wherever `kind` stands.
    pub struct Item<'a> {
        "apiVersion" api_version: Str<'a>,
        "kind" kind: Str<'a>,
        "metadata" metadata: Metadata<'a>,
        "spec" spec: Spec<'a>,
        "status" status: Status<'a>,
        "items" items: Option<&'a RawValue>,
    }

    pub struct Metadata<'a> {
        "name" name: Str<'a>,
        "namespace" namespace: Str<'a>,
        "uid" uid: Str<'a>,
        "labels" labels: Labels<'a>,
        "deletionTimestamp" deletion_timestamp: Option<Str<'a>>,
    }

    pub struct Spec<'a> {
        "unschedulable" unschedulable: bool,
        "taints" taints: Vec<Taint<'a>>,
        "nodeName" node_name: Str<'a>,
        "hostNetwork" host_network: bool,
        "overhead" overhead: Resources<'a>,
        "resources" resources: Requirements<'a>,
        "affinity" affinity: Affinity<'a>,
        "containers" containers: Vec<Container<'a>>,
        "initContainers" init_containers: Vec<Container<'a>>,
    }

    pub struct Affinity<'a> {
        "podAntiAffinity" anti: Terms<'a>,
    }

    pub struct Status<'a> {
        "allocatable" allocatable: Option<Resources<'a>>,
        "capacity" capacity: Resources<'a>,
        "phase" phase: Str<'a>,
        "conditions" conditions: Vec<Condition<'a>>,
        "containerStatuses" containers: Vec<ContainerStatus<'a>>,
        "initContainerStatuses" init_containers: Vec<ContainerStatus<'a>>,
    }

    pub struct Condition<'a> {
        "type" name: Str<'a>,
        "reason" reason: Str<'a>,
    }
}

impl<'a> Item<'a> {
    pub fn into_node(self) -> Node<'a> {
        let Self { metadata, spec, status, .. } = self;
        Node {
            index: 0,
            name: metadata.name,
            labels: metadata.labels,
            unschedulable: spec.unschedulable,
            taints: spec.taints.into_iter().filter(Taint::keeps_pods_off).collect(),
            allocatable: status.allocatable.unwrap_or(status.capacity),
        }
    }

    /// `None` for a pod that holds nothing of a node: it has none yet, or has finished.
    pub fn into_pod(self) -> Option<Pod<'a>> {
        let Self { metadata, spec, status, .. } = self;
        if spec.node_name.is_empty() || matches!(&*status.phase, "Succeeded" | "Failed") {
            return None;
        }
        let mut statuses = status.containers;
        statuses.extend(status.init_containers);
        statuses.sort_by(|a, b| a.name.cmp(&b.name));
        let resize = status.conditions.iter().find(|condition| condition.name == "PodResizePending");
        let demand = Demand {
            containers: &spec.containers,
            init_containers: &spec.init_containers,
            pod_level: &spec.resources,
            overhead: &spec.overhead,
            statuses: &statuses,
            resize_is_infeasible: resize.is_some_and(|condition| condition.reason == "Infeasible"),
        };
        Some(Pod {
            name: metadata.name,
            namespace: if metadata.namespace.is_empty() { "default".into() } else { metadata.namespace },
            uid: metadata.uid,
            labels: metadata.labels,
            is_terminating: metadata.deletion_timestamp.is_some(),
            requests: demand.requests(),
            host_ports: demand.host_ports(spec.host_network),
            anti_affinity: spec.affinity.anti.required,
            node_name: spec.node_name,
            node: None,
        })
    }
}
