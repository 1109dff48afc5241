//! Whether one node's or zone's failure can take every replica.

use super::{Check, Grade, Subject, for_replicated, valid_selector};
use crate::{error::Result, object::View, scheduling::workload::Workload};

const IDS: [&str; 2] = ["deployment-has-host-podantiaffinity", "statefulset-has-host-podantiaffinity"];

const FAILURE_DOMAINS: [&str; 5] = [
    "kubernetes.io/hostname",
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
];

pub(super) fn check(Subject { workload, .. }: Subject<'_>) -> Result<Option<Check>> {
    for_replicated(workload, IDS, || {
        Ok(match separation(workload)? {
            Some((means, key)) => (Grade::Ok, format!("{means} keeps its replicas apart by {key}")),
            None => (
                Grade::Warning,
                "its replicas may all land on one node; add a topologySpreadConstraint or a podAntiAffinity term \
                 that selects its pods, with the topologyKey kubernetes.io/hostname or topology.kubernetes.io/zone"
                    .to_owned(),
            ),
        })
    })
}

/// What keeps the replicas apart, and by which key.
fn separation(workload: &Workload<'_>) -> Result<Option<(&'static str, &'static str)>> {
    let object = workload.object.view();
    let template = object.at(workload.template)?;
    let anti_affinity = template.at("spec.affinity.podAntiAffinity")?;
    for (terms, within) in [
        ("requiredDuringSchedulingIgnoredDuringExecution", ""),
        ("preferredDuringSchedulingIgnoredDuringExecution", "podAffinityTerm"),
    ] {
        for term in anti_affinity.items(terms)? {
            if let Some(key) = separating_key(&term.at(within)?, workload)? {
                return Ok(Some(("an anti-affinity term", key)));
            }
        }
    }
    for constraint in template.items("spec.topologySpreadConstraints")? {
        // An empty selector counts no pods here, unless `matchLabelKeys` fills it.
        let counts_pods = valid_selector(&constraint, "labelSelector").is_some_and(|selector| !selector.is_empty())
            || constraint.texts("matchLabelKeys")?.iter().any(|key| workload.will_have_label(key));
        if let Some(key) = separating_key(&constraint, workload)?.filter(|_| counts_pods) {
            return Ok(Some(("a spread constraint", key)));
        }
    }
    Ok(None)
}

/// The key of a term or constraint, if it is a failure domain and the selector matches the workload's own pods.
fn separating_key(term: &View<'_, '_>, workload: &Workload<'_>) -> Result<Option<&'static str>> {
    let key = term.text("topologyKey")?;
    let selects_own =
        valid_selector(term, "labelSelector").is_some_and(|selector| selector.matches(|key| workload.label(key)));
    Ok(FAILURE_DOMAINS.into_iter().find(|&domain| selects_own && domain == key))
}
