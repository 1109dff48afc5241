//! Which nodes a pod may use: the operator's tolerations and node selector, and no way around them.

use k8s_openapi::api::core::v1::Toleration;

use super::Subject;
use crate::{
    error::Result,
    object::{Edit, Map, Node, View, node},
    translate::{Pass, limits},
};

/// What a toleration without a key is written for: the taints that Kubernetes sets on a node in trouble.
const NODE_CONDITIONS: [&str; 7] = [
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/unreachable",
    "node.kubernetes.io/unschedulable",
    "node.kubernetes.io/memory-pressure",
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/pid-pressure",
    "node.kubernetes.io/network-unavailable",
];
/// An object that earns more findings of this kind gains nothing from them.
const MOST_FINDINGS: usize = 20;

/// The virtual cluster's scheduler has already weighed these, against the virtual pods.
pub fn strip_for_virtual_scheduler<'a>(
    pass: &mut Pass<'a>,
    pod: &mut Edit<'_, 'a>,
    subject: &Subject<'a>,
) -> Result<()> {
    if pass.tenant.rules.pods.virtual_scheduler && !pass.syncs_template(subject) {
        for field in ["spec.affinity", "spec.topologySpreadConstraints", "spec.nodeSelector"] {
            pod.remove(field)?;
        }
    }
    Ok(())
}

pub fn drop_reserved_tolerations<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, _: &Subject<'a>) -> Result<()> {
    let rules = &pass.tenant.rules;
    if rules.reserved_taints.is_empty() {
        return Ok(());
    }
    let mut allowed = Vec::new();
    pod.each("spec.tolerations[*]", |toleration| {
        let view = toleration.view();
        let key = view.text("key")?;
        if !(key.is_empty() || rules.reserved_taints.contains(key)) || is_one_of(&view, &rules.pods.tolerations)? {
            allowed.push(toleration.node().clone());
            return Ok(());
        }
        let message = if key.is_empty() {
            let entries = toleration.node().as_map().cloned().unwrap_or_default();
            let keys = NODE_CONDITIONS.into_iter().filter(|key| !rules.reserved_taints.contains(key));
            allowed.extend(keys.map(|key| narrowed(entries.clone(), key)));
            "some taints are reserved, so this tolerates only the node.kubernetes.io/ conditions; name the other keys"
                .into()
        } else {
            format!("the taint {key:.317} is reserved, so this toleration is dropped; ask the operator for its nodes")
        };
        if pass.notes.findings.len() < MOST_FINDINGS {
            pass.warn("reserved-taint", view.trail(), message);
        }
        Ok(())
    })?;
    pod.set("spec.tolerations", (!allowed.is_empty()).then_some(allowed))
}

fn narrowed<'a>(mut toleration: Map<'a>, key: &'static str) -> Node<'a> {
    toleration.insert("key", key);
    toleration.insert("operator", "Exists");
    toleration.remove("value");
    toleration.into()
}

/// Whether a toleration equals one of these in every field.
pub fn is_one_of(written: &View<'_, '_>, tolerations: &[Toleration]) -> Result<bool> {
    let texts = [written.text("key")?, written.text("operator")?, written.text("value")?, written.text("effect")?];
    let seconds = written.integer("tolerationSeconds")?;
    Ok(tolerations.iter().any(|other| {
        let other_texts = [&other.key, &other.operator, &other.value, &other.effect];
        other_texts.map(|text| text.as_deref().unwrap_or_default()) == texts && other.toleration_seconds == seconds
    }))
}

pub fn enforce_tolerations<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, _: &Subject<'a>) -> Result<()> {
    for enforced in &pass.tenant.rules.pods.tolerations {
        let mut present = false;
        for written in pod.view().items("spec.tolerations")? {
            present |= is_one_of(&written, std::slice::from_ref(enforced))?;
        }
        if !present {
            let text = |field: &'a Option<String>| field.as_deref().filter(|text| !text.is_empty());
            let toleration = node!({
                "effect": text(&enforced.effect), "key": text(&enforced.key), "operator": text(&enforced.operator),
                "tolerationSeconds": enforced.toleration_seconds, "value": text(&enforced.value),
            });
            pod.push("spec.tolerations", toleration)?;
        }
    }
    Ok(())
}

pub fn enforce_node_selector<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    let rules = &pass.tenant.rules;
    let enforced = &rules.pods.node_selector;
    if !enforced.is_empty() {
        pod.ensure("spec.nodeSelector", |selector| {
            selector.view().string_map("")?;
            selector.map()?.extend(enforced.iter().map(|(key, value)| (key.into(), value.as_str().into())));
            Ok(())
        })?;
    }
    let is_running = subject.name.is_some() && pass.current().is_some();
    let is_guarded = !enforced.is_empty() || !rules.reserved_taints.is_empty();
    if is_guarded && !is_running { pod.each("spec", ask_scheduler_for_node) } else { Ok(()) }
}

/// `nodeName` skips the scheduler, and with it `NoSchedule` taints. As node affinity it means the same, and is checked.
fn ask_scheduler_for_node(spec: &mut Edit<'_, '_>) -> Result<()> {
    let node = spec.text("nodeName")?;
    if node.is_empty() {
        return Ok(());
    }
    if node.len() > limits::NAME_BYTES {
        return Err(spec.view().invalid("nodeName", "must have at most 253 bytes"));
    }
    spec.remove("nodeName")?;
    let field = node!({"key": "metadata.name", "operator": "In", "values": [node]});
    spec.ensure("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms", |terms| {
        if terms.list()?.is_empty() {
            return terms.push("", node!({"matchFields": [field.clone()]}));
        }
        terms.each("[*]", |term| {
            // An empty term matches no node, and must go on doing so.
            let is_empty =
                term.view().list("matchExpressions")?.is_empty() && term.view().list("matchFields")?.is_empty();
            if is_empty { Ok(()) } else { term.push("matchFields", field.clone()) }
        })
    })
}
