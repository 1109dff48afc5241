//! Whether every spread constraint can do its job.

use super::{Check, Grade, Subject, valid_selector};
use crate::{error::Result, object::View, scheduling::candidate::spread_fault};

const ID: &str = "pod-topology-spread-constraints";

pub(super) fn check(Subject { workload, .. }: Subject<'_>) -> Result<Option<Check>> {
    let object = workload.object.view();
    let template = object.at(workload.template)?;
    for constraint in template.items("spec.topologySpreadConstraints")? {
        if let Some(fault) = fault(&constraint)? {
            return Ok(Some(Check::new(
                ID,
                (Grade::Critical, format!("{} {fault}", constraint.trail().within_object())),
            )));
        }
    }
    Ok(Some(Check::new(ID, (Grade::Ok, "no spread constraint is malformed".to_owned()))))
}

fn fault(constraint: &View<'_, '_>) -> Result<Option<&'static str>> {
    if valid_selector(constraint, "labelSelector").is_none() {
        return Ok(Some("has no valid labelSelector, so it counts no pods; select the pods to spread"));
    }
    Ok(spread_fault(
        constraint.text("topologyKey")?,
        constraint.integer("maxSkew")?.unwrap_or(0),
        constraint.integer("minDomains")?,
        constraint.text("whenUnsatisfiable")?,
    ))
}
