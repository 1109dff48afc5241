//! A pod's conditions on the way back. Both clusters write them, so each type is decided by itself.

use std::collections::{BTreeSet, HashMap};

use super::readiness::gate_types;
use crate::{
    error::Result,
    object::{Edit, Node, Object},
};

/// Only a kubelet's word counts for these, and it removes some when they no longer hold.
const OF_THE_KUBELET: [&str; 7] = [
    "AllContainersRestarting",
    "ContainersReady",
    "Initialized",
    "PodReadyToStartContainers",
    "PodResizeInProgress",
    "PodResizePending",
    "Ready",
];

/// Puts what the virtual side set on `pod` among the conditions in the `status` of its `copy`.
pub fn keep_own<'a>(pod: &'a Object<'a>, copy: &Object<'_>, status: &mut Edit<'_, 'a>) -> Result<()> {
    let (gates, hosts_gates) = (gate_types(pod)?, gate_types(copy)?);
    let is_hosts = |kind: &str| !gates.contains(kind) && (OF_THE_KUBELET.contains(&kind) || hosts_gates.contains(kind));
    let held = pod.view().list("status.conditions")?.iter().map(|condition| (condition.text_at("type"), condition));
    let mut own: HashMap<_, _> = held.clone().filter(|(kind, _)| !is_hosts(kind)).collect();
    if own.is_empty() && gates.is_empty() {
        return Ok(());
    }
    status.ensure("conditions", |conditions| {
        let conditions = conditions.list()?;
        let mut merged = Vec::new();
        for hosts in conditions.drain(..) {
            let own = own.remove(hosts.text_at("type"));
            merged.extend(choose(pod, &gates, own, hosts));
        }
        merged.extend(held.clone().filter_map(|(kind, _)| own.remove(kind).cloned()));
        *conditions = merged;
        Ok(())
    })?;
    status.prune("conditions")
}

/// For a type that the host has. The virtual pod's is most often an earlier one of the host's.
fn choose<'a>(pod: &Object<'_>, gates: &BTreeSet<&str>, own: Option<&Node<'a>>, hosts: Node<'a>) -> Option<Node<'a>> {
    let kind = hosts.text_at("type");
    if gates.contains(kind) {
        return own.cloned();
    }
    let is_true = |condition: &Node<'_>| condition.text_at("status") == "True";
    // An API server writes every time in UTC and to the second, so they sort as text.
    let is_later = |own: &Node<'_>| own.text_at("lastTransitionTime") > hosts.text_at("lastTransitionTime");
    let stands = |own: &&Node<'a>| match kind {
        "PodScheduled" => false,
        // Either side may disrupt the pod, and neither calls off the other's disruption.
        "DisruptionTarget" => is_true(own) && !is_true(&hosts) && (pod.is_terminating() || is_later(own)),
        _ => is_later(own),
    };
    Some(own.filter(stands).cloned().unwrap_or(hosts))
}
