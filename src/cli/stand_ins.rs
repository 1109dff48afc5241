//! What a cluster would have and manifests lack, so that answers mean something before anything is applied.

use super::{
    autoscaler,
    manifests::{Manifest, Manifests, to_proto},
    terminal::Level,
};
use crate::{
    api::proto,
    object::{Node, Object, node, patch},
    selector::Selector,
};

const WORKLOADS: [&str; 3] = ["Deployment", "StatefulSet", "ReplicaSet"];
const MAX_REPLICAS: i64 = 10_000;

/// The Namespace as an API server makes it, unless the input has it.
pub fn for_namespace(name: &str, input: &Manifests) -> Option<proto::Object> {
    let metadata = node!({"name": name, "labels": node!({"kubernetes.io/metadata.name": name})});
    let namespace = node!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
    input.find("Namespace", "", name).is_empty().then(|| to_proto(namespace.to_json().into()))
}

/// Ready pods, with their owners, for the workloads that `budget` selects and that no cluster has stored.
///
/// There are none if the input has a cluster's pods in that namespace. A chart's test pod is not one of those.
pub fn for_budget(budget: &Manifest, input: &Manifests) -> Vec<proto::Object> {
    let namespace = &budget.id.namespace;
    let is_unapplied = input.find("Pod", namespace, "").into_iter().all(Manifest::is_handwritten);
    let Some(object) = budget.object().filter(|_| is_unapplied) else { return vec![] };
    // The service refuses a bad selector, in better words.
    let Ok(Some(selector)) = Selector::read(&object.view(), "spec.selector") else { return vec![] };
    let workloads = WORKLOADS.iter().flat_map(|kind| input.find(kind, namespace, ""));
    let mut objects = Vec::new();
    for workload in workloads.filter(|workload| workload.id.uid.is_empty()) {
        if let Some(stand_ins) =
            autoscaler::at_rest(workload, input).object().and_then(|object| with_pods(budget, &object, &selector))
        {
            budget.say(
                Level::Note,
                format_args!("the input has no pods, so every replica of {workload} counts as ready"),
            );
            objects.extend(stand_ins);
        }
    }
    objects
}

fn with_pods(budget: &Manifest, workload: &Object<'_>, selector: &Selector<'_>) -> Option<Vec<proto::Object>> {
    let labels = workload.tree.find("spec.template.metadata.labels")?;
    if !selector.matches(|key| labels.get(key)?.as_text()) {
        return None;
    }
    let replicas = workload.view().integer("spec.replicas").ok().map(|replicas| replicas.unwrap_or(1));
    let Some(replicas) = replicas.filter(|replicas| (0..=MAX_REPLICAS).contains(replicas)) else {
        let (kind, name) = (&workload.kind, &workload.name);
        budget.say(
            Level::Warning,
            format_args!("{kind} {name} is not counted: spec.replicas must be a whole number from 0 to {MAX_REPLICAS}"),
        );
        return None;
    };
    let uid = format!("{}-{}", workload.kind, workload.name);
    let owner = node!({
        "apiVersion": &*workload.api_version, "kind": &*workload.kind, "name": &*workload.name,
        "uid": uid.as_str(), "controller": true,
    });
    let pods = (0..replicas).map(|index| {
        let metadata = node!({
            "name": format!("{uid}-{index}"), "namespace": &*workload.namespace,
            "labels": labels.clone(), "ownerReferences": [owner.clone()],
        });
        let status = node!({"conditions": [node!({"type": "Ready", "status": "True"})]});
        node!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "status": status})
    });
    let stored = patch::apply(&workload.tree, &node!({"metadata": node!({"uid": uid.as_str()})}));
    Some(pods.chain([stored]).map(|object: Node<'_>| to_proto(object.to_json().into())).collect())
}
