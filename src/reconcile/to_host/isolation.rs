//! The guard against renaming label keys under running pods.

use std::collections::HashSet;

use super::Update;
use crate::{
    error::{Error, Reason, Result},
    object::{Map, Node, Object},
    reconcile::ledger::Place,
    tenant::{is_always_isolated, keys},
};

/// Notes which of the object's label keys are renamed, and refuses if that is not as it was.
pub fn record(update: &mut Update<'_>) -> Result<()> {
    let Update { tenant, notes, ledger, source, .. } = update;
    for key in &notes.label_keys {
        let place = Place::ISOLATION.child(key);
        let is_news = ledger.record(place, &tenant.isolates(key).into());
        if is_news && ledger.had(place) && !tenant.rules.labels.relabel {
            return Err(refusal(source, key));
        }
    }
    Ok(())
}

/// The same for a copy without a ledger, judged by how it spells the keys. Returns the spellings that are to go.
pub fn check_adopted(update: &Update<'_>, current: &Object<'_>) -> Result<HashSet<String>> {
    let (tenant, mut stale) = (update.tenant, HashSet::new());
    // The plugin moves the keys of the copies that it amends, in steps of its own.
    let is_amended = current.annotation(keys::AMENDMENT).is_some_and(|record| record.starts_with('{'));
    if !update.ledger.is_adopting() || is_amended {
        return Ok(stale);
    }
    let mut spelled = HashSet::new();
    for path in ["metadata.labels", "spec"] {
        current.tree.find(path).into_iter().for_each(|node| collect_keys(node, path != "spec", &mut spelled));
    }
    for key in update.notes.label_keys.iter().filter(|key| !is_always_isolated(key)) {
        let (plain, renamed) = (key.to_string(), tenant.id.renamed_key(key));
        let (wanted, other) = if tenant.isolates(key) { (renamed, plain) } else { (plain, renamed) };
        if spelled.contains(other.as_str()) && !spelled.contains(wanted.as_str()) {
            if !tenant.rules.labels.relabel {
                return Err(refusal(update.source, key));
            }
            stale.insert(other);
        }
    }
    Ok(stale)
}

/// Gathers the label keys in a tree: those of label maps, and of selectors' expressions.
fn collect_keys<'n>(node: &'n Node<'_>, holds_labels: bool, keys: &mut HashSet<&'n str>) {
    for item in node.as_list().unwrap_or_default() {
        collect_keys(item, false, keys);
    }
    for (key, value) in node.as_map().into_iter().flat_map(Map::iter) {
        match (key.as_ref(), value.as_text()) {
            (key, Some(_)) if holds_labels => _ = keys.insert(key),
            ("matchExpressions", _) => {
                keys.extend(value.items_at("").iter().map(|expression| expression.text_at("key")));
            }
            ("nodeAffinity", _) => {}
            (key, _) => collect_keys(value, matches!(key, "labels" | "matchLabels" | "selector"), keys),
        }
    }
}

fn refusal(source: &Object<'_>, key: &str) -> Error {
    let message = format!(
        "the rules would rename the label key {key:.317} on an existing copy, which detaches running pods from their \
         Services, budgets and affinity; restore labels.isolate, or set labels.relabel to true"
    );
    Error::new(Reason::IsolationChanged, format!("{}.metadata.labels", source.origin), message)
}
