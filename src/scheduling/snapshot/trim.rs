//! Cutting a host object down to the fields that a prediction reads.

use crate::object::{Node, Step};

/// By kind, the paths that are read besides `apiVersion` and `kind`. `docs/scheduling.md` lists the same.
pub(super) const FIELDS: [(&str, &[&str]); 3] = [
    ("Namespace", &["metadata.name", "metadata.labels"]),
    (
        "Node",
        &[
            "metadata.name",
            "metadata.labels",
            "spec.unschedulable",
            "spec.taints",
            "status.allocatable",
            "status.capacity",
        ],
    ),
    (
        "Pod",
        &[
            "metadata.name",
            "metadata.namespace",
            "metadata.uid",
            "metadata.labels",
            "metadata.deletionTimestamp",
            "spec.nodeName",
            "spec.hostNetwork",
            "spec.overhead",
            "spec.resources",
            "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution",
            "spec.containers[*].name",
            "spec.containers[*].ports",
            "spec.containers[*].resources",
            "spec.initContainers[*].name",
            "spec.initContainers[*].ports",
            "spec.initContainers[*].resources",
            "spec.initContainers[*].restartPolicy",
            "status.phase",
            "status.conditions[*].type",
            "status.conditions[*].reason",
            "status.containerStatuses[*].name",
            "status.containerStatuses[*].resources",
            "status.containerStatuses[*].allocatedResources",
            "status.initContainerStatuses[*].name",
            "status.initContainerStatuses[*].resources",
            "status.initContainerStatuses[*].allocatedResources",
        ],
    ),
];

/// Only the fields of a host's Node, Pod or Namespace that a prediction reads; `None` for any other object.
pub fn trim<'a>(object: &Node<'a>) -> Option<Node<'a>> {
    let kind = object.get("kind")?.as_text()?;
    let (_, fields) = FIELDS.iter().find(|(name, _)| *name == kind)?;
    let paths = [&["apiVersion", "kind"], *fields].concat();
    (object.get("apiVersion")?.as_text()? == "v1").then(|| keep(object, &paths))
}

fn keep<'a>(node: &Node<'a>, paths: &[&str]) -> Node<'a> {
    let below = |step: Step<'_>| -> Vec<&str> {
        paths
            .iter()
            .filter_map(|path| Step::split(path))
            .filter(|(first, _)| *first == step)
            .map(|(_, rest)| rest)
            .collect()
    };
    match node.plain() {
        whole if paths.contains(&"") => whole.clone(),
        Node::Map(entries) => {
            let kept = entries.iter().filter_map(|(key, value)| {
                let paths = below(Step::Key(key));
                (!paths.is_empty()).then(|| (key.clone(), keep(value, &paths)))
            });
            Node::Map(kept.collect())
        }
        Node::List(items) => {
            let paths = below(Step::Every);
            items.iter().map(|item| keep(item, &paths)).collect()
        }
        // A wrong type stays, for the reader to name.
        other => other.clone(),
    }
}
