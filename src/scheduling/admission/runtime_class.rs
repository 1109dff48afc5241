//! The plugin `RuntimeClass`: a class's overhead, node selector and tolerations become the pod's.

use std::collections::BTreeSet;

use super::{Admission, Refusal, Spec};
use crate::{
    allowance::Allowance,
    error::Result,
    finding::Finding,
    object::ObjectRef,
    scheduling::{
        candidate::Candidate,
        listed,
        snapshot::{RuntimeClass, find},
        wire::shortened,
    },
};

const PATH: &str = "spec.runtimeClassName";

pub(super) fn apply<'a>(
    admission: Admission<'a>,
    pod: &mut Candidate<'a>,
    spec: &mut Spec<'a>,
    findings: &mut Vec<Finding>,
) -> Result<Option<Refusal>> {
    let (classes, name) = (&admission.snapshot.runtime_classes, &*spec.runtime_class);
    if classes.is_empty() {
        let message = "the host's RuntimeClass may add an overhead, a node selector and tolerations; \
                       add the RuntimeClasses to `host` to have them counted";
        findings.extend((!name.is_empty()).then(|| Finding::info("runtime-class-unknown", PATH, message)));
        return Ok(None);
    }
    let refuse = |message: String| {
        Ok(Some(Refusal::new("RuntimeClass", ObjectRef::new("node.k8s.io/v1", "RuntimeClass", "", name), message)))
    };
    let has_overhead = !spec.demand.overhead.is_empty();
    let Some(class) = find(classes, ("", name)) else {
        return match (name, has_overhead) {
            ("", false) => Ok(None),
            ("", true) => refuse("the pod has an overhead, but no RuntimeClass; leave the overhead out".to_owned()),
            _ => refuse(format!("RuntimeClass {name:?} not found; use one that the host has")),
        };
    };
    if has_overhead && spec.demand.overhead != class.overhead {
        return refuse(format!("the pod's overhead is not that of the RuntimeClass {name} on the host; leave it out"));
    }
    for (key, value) in class.node_selector.iter() {
        if let Some(own) = pod.node_selector.text(key).filter(|own| own != value) {
            let [key, value, own] = [key, value, own].map(shortened);
            return refuse(format!(
                "the RuntimeClass {name} selects nodes with {key}={value}, and the pod those with {key}={own}; \
                 use another class, or other nodes"
            ));
        }
    }
    findings.extend(opened_taints(admission, pod, class)?);
    spec.demand.overhead = class.overhead.clone();
    pod.node_selector.fill(class.node_selector.iter());
    pod.tolerations.extend(class.tolerations.iter().cloned());
    Ok(None)
}

/// The host adds the class's tolerations after translation has dropped those for reserved taints.
fn opened_taints(admission: Admission<'_>, pod: &Candidate<'_>, class: &RuntimeClass<'_>) -> Result<Option<Finding>> {
    let reserved = &admission.tenant.rules.reserved_taints;
    let (mut keys, mut nodes) = (BTreeSet::new(), BTreeSet::new());
    for node in &admission.snapshot.nodes {
        for taint in node.taints.iter().filter(|taint| reserved.contains(&taint.key)) {
            admission.caller.pay((pod.tolerations.len() + class.tolerations.len()) * Allowance::STEP / 2)?;
            if class.tolerates(taint) && !pod.tolerates(taint) {
                keys.insert(shortened(&taint.key));
                nodes.insert(&node.name);
            }
        }
    }
    Ok((!nodes.is_empty()).then(|| {
        let message = format!(
            "the RuntimeClass {} tolerates the reserved taint {}, which opens {} to this pod; \
             take the toleration out of the class, or set the rule pods.runtimeClassName to another",
            class.name,
            listed(keys.into_iter()),
            listed(nodes.into_iter())
        );
        Finding::warning("reserved-taint-opened", PATH, message)
    }))
}
