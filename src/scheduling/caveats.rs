//! What bears on placement and is not in a snapshot.

use std::collections::BTreeSet;

use super::{affinity::Term, candidate::Candidate, listed, snapshot::Snapshot, workload::Workload};
use crate::{error::Result, finding::Finding, object::View};

const FOR_CLAIMS: &[&str] = &["NodeVolumeLimits", "VolumeBinding", "VolumeRestrictions", "VolumeZone"];

/// By volume source, the scheduler's plugins that have a say.
const VOLUME_FILTERS: [(&str, &[&str]); 10] = [
    ("persistentVolumeClaim", FOR_CLAIMS),
    ("ephemeral", FOR_CLAIMS),
    ("awsElasticBlockStore", &["NodeVolumeLimits", "VolumeRestrictions"]),
    ("gcePersistentDisk", &["NodeVolumeLimits", "VolumeRestrictions"]),
    ("azureDisk", &["NodeVolumeLimits"]),
    ("cinder", &["NodeVolumeLimits"]),
    ("portworxVolume", &["NodeVolumeLimits"]),
    ("vsphereVolume", &["NodeVolumeLimits"]),
    ("iscsi", &["VolumeRestrictions"]),
    ("rbd", &["VolumeRestrictions"]),
];

/// The plugins that matter to the host's pod `view` and that were not run.
pub fn not_evaluated(workload: &Workload<'_>, view: &View<'_, '_>, pod: &Candidate<'_>) -> Result<Vec<&'static str>> {
    let mut filters = BTreeSet::new();
    for volume in view.items("spec.volumes")? {
        for (source, plugins) in VOLUME_FILTERS {
            if volume.get(source)?.is_some() {
                filters.extend(plugins);
            }
        }
    }
    if !workload.object.view().list("spec.volumeClaimTemplates")?.is_empty() {
        filters.extend(FOR_CLAIMS);
    }
    for (applies, plugin) in [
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
    if !view.text("spec.runtimeClassName")?.is_empty() {
        let message =
            "the host's RuntimeClass may add an overhead, a node selector and tolerations, which are not counted";
        findings.push(Finding::info("runtime-class-unknown", "spec.runtimeClassName", message));
    }
    Ok(findings)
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
        let message =
            format!("{} objects in `host` are no Node, Pod or Namespace, and were not read", snapshot.ignored);
        findings.push(Finding::info("objects-ignored", "", message));
    }
    findings
}
