//! What bears on placement and is not in a snapshot.

use std::collections::BTreeSet;

use super::{
    affinity::Term,
    candidate::Candidate,
    filters::Scene,
    listed,
    snapshot::Snapshot,
    volumes::{AccessModes, Binding, Plan, Source},
};
use crate::{error::Result, finding::Finding, object::View};

const FOR_CLAIMS: &[&str] = &["NodeVolumeLimits", "VolumeBinding", "VolumeRestrictions", "VolumeZone"];

/// The plugins that matter to the host's pod `view` and that the snapshot cannot decide.
pub fn not_evaluated(scene: Scene<'_>, view: &View<'_, '_>, plan: Option<&Plan<'_>>) -> Result<Vec<&'static str>> {
    let Scene { pod, snapshot, .. } = scene;
    let mut filters = BTreeSet::new();
    let mut attaches = pod.volumes.inline.iter().any(|source| matches!(source, Source::Attached(_)));
    for claim in plan.iter().flat_map(|plan| plan.claims(pod.volumes.replicas)) {
        match claim.binding {
            Binding::Unknown => filters.extend(FOR_CLAIMS),
            Binding::Provisioned(_) => filters.extend(["VolumeBinding", "VolumeZone"]),
            Binding::Bound(_) | Binding::Delayed { .. } | Binding::Stuck { .. } => {}
        }
        attaches |= claim.driver().is_some();
    }
    // Only a CSINode tells how far the volume that is made for the first replica reaches.
    let is_made_for_first = |plan: &Plan<'_>| {
        plan.shared
            .iter()
            .any(|claim| matches!(claim.binding, Binding::Delayed { class, .. } if class.driver.is_some()))
    };
    let lacks_drivers = snapshot.csi_nodes.is_empty();
    let mut mounted = snapshot.pods.iter().flat_map(|other| &other.volumes).filter_map(Source::claim);
    let lacks_claims = attaches && snapshot.claims.is_empty() && mounted.next().is_some();
    for (applies, plugin) in [
        (lacks_claims || (lacks_drivers && attaches), "NodeVolumeLimits"),
        (lacks_drivers && pod.volumes.replicas > 1 && plan.is_some_and(is_made_for_first), "VolumeBinding"),
        (!view.list("spec.resourceClaims")?.is_empty(), "DynamicResources"),
        (!view.list("spec.schedulingGates")?.is_empty(), "SchedulingGates"),
        (pod.has_invalid_spread, "PodTopologySpread"),
    ] {
        filters.extend(applies.then_some(plugin));
    }
    Ok(filters.into_iter().collect())
}

/// Ways in which the host may not do with the pod `view` as kube-scheduler would.
pub fn of_pod(view: &View<'_, '_>, has_virtual_scheduler: bool) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    if has_virtual_scheduler {
        let message =
            "the virtual cluster's scheduler places this pod, by affinity and spread that are not evaluated here";
        findings.push(Finding::warning("scheduler-bypassed", "", message));
    } else if !view.text("spec.nodeName")?.is_empty() {
        let message = "a pod with a nodeName skips the scheduler: it is bound there whatever the filters say";
        findings.push(Finding::info("scheduler-bypassed", "spec.nodeName", message));
    } else if !matches!(view.text("spec.schedulerName")?, "" | "default-scheduler") {
        let message = "another scheduler places this pod; the answer is that of kube-scheduler's default profile";
        findings.push(Finding::info("scheduler-bypassed", "spec.schedulerName", message));
    }
    Ok(findings)
}

/// The scheduler lets replicas that share a `ReadWriteOnce` disk go to different nodes, where all but one then hang.
pub fn of_shared_claims(plan: &Plan<'_>) -> Option<Finding> {
    let claim = plan.shared.iter().find(|claim| {
        let access = match claim.binding {
            Binding::Bound(volume) => Some(volume.traits.access),
            _ => claim.spec.map(|spec| spec.traits.access),
        };
        access == Some(AccessModes::ONE_NODE) && claim.driver().is_some()
    })?;
    let message = format!(
        "all replicas mount {}, which is ReadWriteOnce, so they can start only on one node; \
         give each a claim of its own, or use ReadWriteMany",
        claim.title()
    );
    Some(Finding::warning("volume-on-one-node", "spec.volumes", message))
}

/// What the snapshot lacks, or has too much of.
pub fn of_snapshot(snapshot: &Snapshot<'_>, pod: &Candidate<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut needed = BTreeSet::new();
    if pod.affinity.iter().chain(&pod.anti_affinity).any(Term::reads_namespace_labels) {
        needed.extend(snapshot.pods.iter().map(|pod| &*pod.namespace));
    }
    if snapshot.pods.iter().flat_map(|pod| &pod.anti_affinity).any(Term::reads_namespace_labels) {
        needed.insert(pod.namespace);
    }
    needed.retain(|namespace| !snapshot.has_namespace(namespace));
    if !needed.is_empty() {
        let message = format!(
            "a namespaceSelector needs the labels of {}, which were taken to be none; add the Namespaces to `host`",
            listed(needed.into_iter())
        );
        findings.push(Finding::warning("missing-context", "", message));
    }
    if snapshot.ignored > 0 {
        let message = format!("{} objects in `host` are of kinds that placement does not read", snapshot.ignored);
        findings.push(Finding::info("objects-ignored", "", message));
    }
    findings
}
