//! PodDisruptionBudget. No controller with a scale owns the host's pods, so the host gets a plain number.

use crate::{
    budget,
    error::Result,
    kinds::Kind,
    object::{Edit, ObjectRef},
    rules::SelectorForm,
    translate::{Pass, Purpose, selectors::selector},
};

pub static POD_DISRUPTION_BUDGET: Kind = Kind {
    api_version: "policy/v1",
    name: "PodDisruptionBudget",
    selectors: &[selector("spec.selector", SelectorForm::Selector)],
    rewrite,
    mutable: &["spec.minAvailable", "spec.maxUnavailable", "spec.selector", "spec.unhealthyPodEvictionPolicy"],
    // Each side computes its own status.
    way_back: |back| back.take_keys(|_| Ok(())),
    order: budget::lower_last,
    unread: &["metadata.managedFields"],
    ..Kind::PLAIN
};

fn rewrite<'a>(pass: &mut Pass<'a>, pdb: &mut Edit<'_, 'a>) -> Result<()> {
    let min_available = if let Purpose::Budget { host_min_available } = pass.purpose {
        host_min_available
    } else {
        let budget = budget::host_min_available(pass.source, pass.related)?;
        pass.notes.needs.extend(budget.needs);
        pass.notes.findings.extend(budget.findings);
        let covering = budget::cover_surplus(pass.source, pass.current(), pass.related, budget.host_min_available)?;
        pass.notes.needs.extend(covering.is_none().then(|| ObjectRef::new("v1", "Pod", pass.namespace(), "").into()));
        covering.unwrap_or(budget.host_min_available)
    };
    pass.rule("budgets", pdb, |_, pdb| {
        pdb.remove("spec.maxUnavailable")?;
        pdb.set("spec.minAvailable", i64::from(min_available))
    })
}
