//! Whether someone else's anti-affinity matches this tenant's pod.

use std::collections::BTreeSet;

use super::{Check, Grade, Outcome, Subject};
use crate::{
    error::Result,
    scheduling::{filters::repelling_terms, listed},
};

#[expect(clippy::unnecessary_wraps, reason = "all checks have one signature")]
pub(super) fn check(subject: Subject<'_>) -> Result<Option<Check>> {
    Ok(Some(Check::new("cross-tenant-anti-affinity", grade(subject))))
}

fn grade(Subject { tenant, snapshot, pod, .. }: Subject<'_>) -> Outcome {
    let Some(pod) = pod else {
        return (Grade::Skipped, "send the host's Pods in `host` to have this checked".to_owned());
    };
    let (mut strangers, mut keys, mut is_broad) = (BTreeSet::new(), BTreeSet::new(), false);
    for resident in snapshot.pods.iter().filter(|resident| !resident.belongs_to(&tenant.id)) {
        // A term has no effect from a node that lacks its topology key.
        let has_effect = |key: &str| snapshot.node_of(resident).is_none_or(|node| node.labels.get(key).is_some());
        for term in repelling_terms(resident, pod, snapshot).filter(|term| has_effect(&term.topology_key)) {
            strangers.insert((&resident.namespace, &resident.name));
            let required = term.selector.iter().flat_map(|selector| selector.0.required_keys());
            let mut renamable = required.filter(|key| !key.starts_with("vcluster.loft.sh/")).peekable();
            is_broad |= renamable.peek().is_none();
            keys.extend(renamable);
        }
    }
    if strangers.is_empty() {
        return (Grade::Ok, "no pod of the host or of another tenant repels this one".to_owned());
    }
    let strangers = listed(strangers.into_iter().map(|(namespace, name)| format!("{namespace}/{name}")));
    let mut remedies = Vec::new();
    if !keys.is_empty() {
        remedies.push(format!("have {} renamed on the host, by the rule labels.isolate", listed(keys.into_iter())));
    }
    if is_broad {
        remedies.push("have the owners narrow the terms that require no label which could be renamed".to_owned());
    }
    let remedies = remedies.join(", and ");
    (
        Grade::Critical,
        format!("pods that are not this tenant's repel this one by anti-affinity ({strangers}); {remedies}"),
    )
}
