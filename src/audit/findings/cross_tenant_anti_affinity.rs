//! A tenant's pod that the required anti-affinity of the host's or another tenant's pods matches.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{Entry, Subject};
use crate::{
    fleet::{Fleet, HOSTNAME, Pod, Repulsion},
    scheduling::{affinity::Term, listed, snapshot::Node},
    tenant::{is_always_isolated, keys},
};

/// A message names this many of the pods that repel.
const MOST_NAMED: usize = 3;

pub fn find(Subject { fleet, .. }: Subject<'_>) -> Vec<Entry> {
    let mut known = HashMap::default();
    let mut entries = Vec::new();
    for pod in fleet.pods.iter().filter(|pod| pod.is_copy && pod.is_live()) {
        let (mut named, mut keys, mut is_broad) = (BTreeSet::new(), BTreeSet::new(), false);
        for (position, term, repulsion) in fleet.repulsions_of(pod).filter(|(_, term, _)| !parts_tenants(term)) {
            let alike = (position, &pod.tenant, pod.steering);
            let strangers = known.entry(alike).or_insert_with(|| strangers(fleet, term, repulsion, pod));
            if !strangers.is_empty() {
                named.extend(strangers.iter().take(MOST_NAMED - named.len()).map(|stranger| stranger.described()));
                let required = term.selector.iter().flat_map(|selector| selector.0.required_keys());
                let mut renamable = required
                    .filter(|key| !key.starts_with(keys::VCLUSTER_PREFIX) && !is_always_isolated(key))
                    .peekable();
                is_broad |= renamable.peek().is_none();
                keys.extend(renamable);
            }
        }
        if !named.is_empty() {
            entries.push(Entry::of_pod(pod, message(&named, &keys, is_broad)));
        }
    }
    entries
}

/// A term that asks only whose a pod is keeps tenants apart on purpose.
fn parts_tenants(term: &Term<'_>) -> bool {
    let mut required = term.selector.iter().flat_map(|selector| selector.0.required_keys()).peekable();
    required.peek().is_some() && required.all(|key| key == keys::MANAGED_BY)
}

/// The first few holders that are not of the pod's tenant, and that cost it a node.
fn strangers<'f>(fleet: &'f Fleet<'f>, term: &Term<'_>, repulsion: &'f Repulsion, pod: &Pod<'_>) -> Vec<&'f Pod<'f>> {
    let is_lost = |node: &Node<'_>| {
        let is_open = || fleet.steering_of(pod).is_some_and(|steering| steering.reaches(node));
        node.labels.get(&term.topology_key).is_some() && (&*term.topology_key != HOSTNAME || is_open())
    };
    let others = fleet.pods_at(&repulsion.holders).filter(|other| !(other.is_copy && other.tenant == pod.tenant));
    others.filter(|other| other.is_live() && fleet.node_of(other).is_none_or(is_lost)).take(MOST_NAMED).collect()
}

fn message(strangers: &BTreeSet<String>, keys: &BTreeSet<&str>, is_broad: bool) -> String {
    let isolate = (!keys.is_empty()).then(|| format!("isolate {} with the rule labels.isolate", listed(keys.iter())));
    let narrow = is_broad.then(|| "have their owners narrow the terms that require no label of a tenant's".to_owned());
    let remedies = isolate.into_iter().chain(narrow).collect::<Vec<_>>().join(", and ");
    format!(
        "it is kept off nodes by the anti-affinity of others' pods, such as {}; {remedies}",
        listed(strangers.iter())
    )
}
