//! Labels and annotations: the tenant's changes are written, and the host's stay.

use std::collections::HashSet;

use super::Update;
use crate::{
    error::Result,
    object::{Edit, Map, Node, Object, Text},
    reconcile::ledger::Place,
    tenant::{is_always_isolated, keys},
    translate::metadata::{crosses_to_host, is_enforced_label, is_identity_annotation},
};

const LABELS: &str = "metadata.labels";
const ANNOTATIONS: &str = "metadata.annotations";

fn entries<'n, 'a>(
    object: &'n Node<'a>,
    path: &str,
) -> impl Iterator<Item = (&'n Text<'a>, &'n Node<'a>)> + use<'n, 'a> {
    object.find(path).and_then(Node::as_map).into_iter().flat_map(Map::iter)
}

/// Whether the ledger follows an annotation. The rest are enforced, or given once.
fn is_tracked(update: &Update<'_>, key: &str) -> bool {
    !(is_identity_annotation(key)
        || key == keys::MANAGED_ANNOTATIONS
        || key.starts_with(keys::TOKEN_PREFIX)
        || update.notes.initial_annotations.contains(&key))
}

/// Draws up the ledger for a new copy.
pub fn record(update: &mut Update<'_>, wanted: &Node<'_>) {
    for (key, value) in entries(wanted, LABELS).filter(|(key, _)| !is_enforced_label(key)) {
        update.ledger.record(Place::LABELS.child(key), value);
    }
    for (key, value) in entries(wanted, ANNOTATIONS) {
        if is_tracked(update, key) {
            update.ledger.record(Place::ANNOTATIONS.child(key), value);
        }
    }
}

/// `stale_labels` are keys that an adopted copy spells the old way.
pub fn merge<'a>(
    update: &mut Update<'a>,
    wanted: &Node<'a>,
    current: &Object<'_>,
    stale_labels: &HashSet<String>,
    copy: &mut Edit<'_, 'a>,
) -> Result<()> {
    copy.ensure(LABELS, |labels| {
        labels.map().map(|labels| merge_labels(update, wanted, current, stale_labels, labels))
    })?;
    copy.ensure(ANNOTATIONS, |held| {
        held.map().map(|annotations| merge_annotations(update, wanted, current, annotations))
    })
}

fn merge_labels<'a>(
    update: &mut Update<'a>,
    wanted: &Node<'a>,
    current: &Object<'_>,
    stale: &HashSet<String>,
    labels: &mut Map<'a>,
) {
    let listed = if update.ledger.is_adopting() { labels_listed_by_vcluster(update, current) } else { HashSet::new() };
    let still_wanted = wanted.find(LABELS).and_then(Node::as_map);
    labels.retain(|key, _| {
        // Without the Namespace, nobody knows which of its labels are gone.
        let was_ours = (key.starts_with(keys::NAMESPACE_LABEL_PREFIX) && update.notes.namespace.is_some())
            || update.ledger.had(Place::LABELS.child(key))
            || listed.contains(key)
            || stale.contains(key);
        !was_ours
            || still_wanted.is_some_and(|wanted| wanted.get(key).is_some())
            || update.tenant.takes_label_from_host(key)
    });
    let due = entries(wanted, LABELS)
        .filter(|(key, value)| is_enforced_label(key) || update.ledger.record(Place::LABELS.child(key), value));
    labels.extend(due.map(|(key, value)| (key.clone(), value.clone())));
}

/// vcluster records which labels are the tenant's only on pods, for the downward API.
fn labels_listed_by_vcluster(update: &Update<'_>, current: &Object<'_>) -> HashSet<String> {
    let is_tenants_own = annotations_listed_by_vcluster(current).any(|key| key == keys::POD_LABELS);
    let lines = current.annotation(keys::POD_LABELS).filter(|_| !is_tenants_own).unwrap_or_default().lines();
    let spell = |key: &str| if is_always_isolated(key) { update.tenant.id.renamed_key(key) } else { key.to_owned() };
    lines.filter_map(|line| line.split_once('=')).map(|(key, _)| spell(key)).collect()
}

fn annotations_listed_by_vcluster<'o>(current: &'o Object<'_>) -> impl Iterator<Item = &'o str> {
    current.annotation(keys::MANAGED_ANNOTATIONS).unwrap_or_default().lines()
}

/// The host keys of the annotations that a copy without a ledger has from the tenant's object.
fn adopted_annotations(update: &Update<'_>, current: &Object<'_>) -> HashSet<String> {
    let on_host = |key: &str| (update.kind.annotation_key)(&update.tenant.id, &update.source.namespace, key);
    let listed = annotations_listed_by_vcluster(current).map(|key| on_host(key).unwrap_or_else(|| key.to_owned()));
    listed.chain([keys::OWNER_REFERENCES, keys::OWNER_SET_KIND].map(str::to_owned)).collect()
}

fn merge_annotations<'a>(update: &mut Update<'a>, wanted: &Node<'a>, current: &Object<'_>, annotations: &mut Map<'a>) {
    let adopted = update.ledger.is_adopting().then(|| adopted_annotations(update, current));
    let was_ours = |update: &Update<'_>, key: &str| match &adopted {
        Some(adopted) => adopted.contains(key),
        None => update.ledger.had(Place::ANNOTATIONS.child(key)),
    };
    let (mut due, mut hosts_own) = (Vec::new(), HashSet::new());
    for (key, value) in entries(wanted, ANNOTATIONS) {
        let is_due = if !is_tracked(update, key) {
            // An initial annotation comes back when the tenant withdraws its own value for it.
            is_identity_annotation(key) || was_ours(update, key)
        } else if is_mirrored_by_vcluster(update, key, value, current, was_ours(update, key)) {
            update.ledger.record(Place::HOST_ANNOTATIONS.child(key), value);
            hosts_own.insert(key.as_ref());
            false
        } else {
            update.ledger.record(Place::ANNOTATIONS.child(key), value)
        };
        due.extend(is_due.then(|| (key.clone(), value.clone())));
    }
    let still_wanted = wanted.find(ANNOTATIONS).and_then(Node::as_map);
    annotations.retain(|key, _| {
        still_wanted.is_some_and(|wanted| wanted.get(key).is_some())
            || !was_ours(update, key)
            || !crosses_to_host(update.tenant, update.kind, key)
    });
    annotations.extend(due);

    let listed = still_wanted.and_then(|wanted| wanted.text(keys::MANAGED_ANNOTATIONS)).unwrap_or_default();
    let managed: Vec<_> = listed.lines().filter(|key| !hosts_own.contains(key)).collect();
    if managed.is_empty() {
        annotations.remove(keys::MANAGED_ANNOTATIONS);
    } else {
        annotations.insert(keys::MANAGED_ANNOTATIONS, managed.join("\n"));
    }
}

/// vcluster copied the host's annotations onto the virtual object. Those stay the host's until the tenant changes them.
fn is_mirrored_by_vcluster(
    update: &Update<'_>,
    key: &str,
    value: &Node<'_>,
    current: &Object<'_>,
    was_ours: bool,
) -> bool {
    if update.ledger.is_adopting() {
        !was_ours && update.source.annotation(key).is_some() && current.annotation(key) == value.as_text()
    } else {
        update.ledger.had_value(Place::HOST_ANNOTATIONS.child(key), value)
    }
}
