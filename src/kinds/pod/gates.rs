//! Scheduling gates, and the node constraints that may be narrowed while one is closed.

use std::collections::HashSet;

use crate::{
    error::Result,
    object::{Edit, Map, Node},
    reconcile::{Update, ledger::Place},
};

const GATES: &str = "spec.schedulingGates";
const SELECTOR: &str = "spec.nodeSelector";
const AFFINITY: &str = "spec.affinity.nodeAffinity";
const TERMS: &str = "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";
const PREFERRED: &str = "spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution";

fn gate_place(name: &str) -> Place {
    Place::FIELDS.child("schedulingGates").child(name)
}

/// Records the gates and node constraints, and returns the paths of the constraints that are news.
pub fn record(update: &mut Update<'_>) -> Result<Vec<&'static str>> {
    let pod = update.source.view();
    for gate in pod.items(GATES)? {
        update.ledger.record(gate_place(gate.text("name")?), &Node::Null);
    }
    let mut news = Vec::new();
    for path in [SELECTOR, AFFINITY] {
        if pod.get(path)?.is_some_and(|value| update.ledger.record(Place::FIELDS.child(path), value)) {
            news.push(path);
        }
    }
    Ok(news)
}

pub fn merge<'a>(update: &mut Update<'a>, wanted: &Node<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    let is_gated = !copy.view().list(GATES)?.is_empty();
    for path in record(update)? {
        match (is_gated, path) {
            (true, SELECTOR) => narrow_selector(wanted, copy)?,
            (true, _) => narrow_affinity(wanted, copy)?,
            // Without a ledger every field is news, but these have not changed since the pod was scheduled.
            (false, _) if update.ledger.is_adopting() => {}
            (false, _) => update.refuse_change(Place::FIELDS.child(path), path),
        }
    }
    if !is_gated {
        return Ok(());
    }
    let closed: HashSet<_> = update.source.tree.names_at(GATES).collect();
    let was_tenants = |name: &str| update.ledger.is_adopting() || update.ledger.had(gate_place(name));
    let stays = |name: &str| closed.contains(name) || !was_tenants(name);
    copy.each(GATES, |gates| gates.list().map(|gates| gates.retain(|gate| stays(gate.text_at("name")))))?;
    copy.prune(GATES)
}

/// An API server allows only additions, so what the copy has stays: a host's queue may have added some too.
fn narrow_selector<'a>(wanted: &Node<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    let Some(wanted) = wanted.find(SELECTOR).and_then(Node::as_map) else { return Ok(()) };
    copy.ensure(SELECTOR, |selector| {
        let held = std::mem::take(selector.map()?);
        selector.replace(wanted.clone().into_iter().chain(held).collect::<Map<'a>>());
        Ok(())
    })
}

fn narrow_affinity<'a>(wanted: &Node<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    if let Some(preferred) = wanted.find(PREFERRED) {
        copy.set(PREFERRED, preferred.clone())?;
    }
    if copy.view().list(TERMS)?.is_empty() {
        return copy.set(TERMS, wanted.find(TERMS).cloned());
    }
    let mut wanted_terms = wanted.items_at(TERMS).iter();
    copy.each(TERMS, |terms| {
        terms.each("[*]", |term| {
            let Some(wanted) = wanted_terms.next() else { return Ok(()) };
            for list in ["matchExpressions", "matchFields"] {
                let held: HashSet<_> = term.node().items_at(list).iter().map(Node::to_json).collect();
                let mut new = wanted.items_at(list).iter().filter(|requirement| !held.contains(&requirement.to_json()));
                new.try_for_each(|requirement| term.push(list, requirement.clone()))?;
            }
            Ok(())
        })
    })
}
