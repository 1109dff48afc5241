//! Readiness gates. The host's kubelet decides readiness, so the conditions that the tenant's controllers set go
//! against the flow of the rest of a pod's status.

use std::collections::{BTreeSet, HashMap};

use crate::{error::Result, object::Object, reconcile::plan::Plan};

/// Adds the patch that gives the host's pod the conditions of `source`.
pub fn send_to_host<'a>(source: &'a Object<'a>, plan: &mut Plan<'a>) -> Result<()> {
    let gates = gate_types(source)?;
    if gates.is_empty() {
        return Ok(());
    }
    let own = source.view().list("status.conditions")?.iter().map(|condition| (condition.text_at("type"), condition));
    let mut own: HashMap<_, _> = own.filter(|(kind, _)| gates.contains(kind)).collect();
    plan.step("status", |pod| {
        pod.each("status.conditions[*]", |held| {
            if let Some(condition) = own.remove(held.view().text("type")?)
                && ["status", "reason", "message"]
                    .iter()
                    .any(|field| held.node().text_at(field) != condition.text_at(field))
            {
                held.replace(condition.clone());
            }
            Ok(())
        })?;
        let mut missing = gates.iter().filter_map(|kind| own.remove(kind));
        missing.try_for_each(|condition| pod.push("status.conditions", condition.clone()))
    })
}

/// The types of the conditions that flow from the virtual pod to the host's.
pub fn gate_types<'o>(pod: &'o Object<'_>) -> Result<BTreeSet<&'o str>> {
    pod.view().items("spec.readinessGates")?.map(|gate| gate.text("conditionType")).collect()
}
