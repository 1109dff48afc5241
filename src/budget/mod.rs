//! Disruption arithmetic: what Kubernetes' disruption controller would report for a virtual PodDisruptionBudget.
//!
//! The host cannot do these sums, because the controllers whose scale they need exist only in the virtual cluster.

mod order;
mod overlap;
mod policy;
mod scale;
#[cfg(test)]
mod tests;

use foldhash::HashSet;

use self::scale::Scale;
pub use self::{
    order::{budgets_over, cover_surplus, lower_last, raise_first},
    policy::Policy,
};
use crate::{
    context::{LookUp, Need, Related, Topic},
    error::{Error, Reason, Result},
    finding::Finding,
    object::{Object, ObjectRef},
    selector::Selector,
};

/// A `minAvailable` that allows no eviction.
pub const BLOCKING: i32 = i32::MAX;

/// What the disruption controller would report, and what the host's budget must be.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Budget {
    /// The scale of the pods' controllers; under an integer `minAvailable`, the number of pods.
    pub expected_pods: i32,
    /// How many must stay ready.
    pub desired_healthy: i32,
    /// How many are ready and not terminating.
    pub current_healthy: i32,
    /// How many may be evicted now.
    pub disruptions_allowed: i32,
    /// The `minAvailable` with which the host allows the same evictions.
    pub host_min_available: i32,
    /// What the caller has yet to look up. Until this is empty, the numbers rest on what was sent.
    pub needs: Vec<Need>,
    /// Why the budget blocks, where it does so whatever the pods' health.
    pub findings: Vec<Finding>,
}

/// Does the sums for a virtual PodDisruptionBudget. `expected_pods` stands in for the scale of the pods' controllers.
pub fn compute(pdb: &Object<'_>, related: Related<'_>, expected_pods: Option<i32>) -> Result<Budget> {
    if !pdb.is("policy", "PodDisruptionBudget") {
        let field = format!("{}.kind", pdb.origin);
        return Err(Error::new(Reason::InvalidField, field, "must be a PodDisruptionBudget of the group policy"));
    }
    if expected_pods.is_some_and(i32::is_negative) {
        return Err(Error::invalid("expected_pods", "must not be negative"));
    }
    let policy = Policy::read(&pdb.view())?;
    let selector = Selector::read(&pdb.view(), "spec.selector")?;
    let mut budget = Budget { host_min_available: BLOCKING, ..Budget::default() };

    let pods = match selector {
        Some(selector) => selected(pdb, &selector, policy, related, &mut budget.needs)?,
        None => Vec::new(),
    };
    budget.findings.extend(overlap::find(pdb, &pods, related)?);

    budget.expected_pods = match (policy, expected_pods) {
        (Policy::Unset, _) => 0,
        (Policy::MinCount(_), _) => count(pods.len()),
        (_, Some(scale)) => scale,
        (_, None) => {
            let Scale { replicas, needs, findings } = scale::of(&pods, &pdb.namespace, related)?;
            budget.needs.extend(needs);
            budget.findings.extend(findings);
            // The controller gives up before it counts anything.
            let Some(replicas) = replicas else { return Ok(budget) };
            replicas
        }
    };
    budget.desired_healthy = policy.desired_healthy(budget.expected_pods);
    for pod in &pods {
        budget.current_healthy += i32::from(is_healthy(pod)?);
    }
    if budget.expected_pods > 0 {
        budget.disruptions_allowed = (budget.current_healthy - budget.desired_healthy).max(0);
    }
    if budget.expected_pods > 0 || matches!(policy, Policy::MinCount(_)) {
        budget.host_min_available = budget.desired_healthy;
    }
    if policy == Policy::Unset {
        let message = "the budget allows no eviction; set minAvailable or maxUnavailable";
        budget.findings.push(Finding::warning("no-budget-set", "spec", message));
    }
    Ok(budget)
}

/// The budget's pods. A caller that takes surveys wants only the host's number, for which their owners will do.
fn selected<'r>(
    pdb: &Object<'_>,
    selector: &Selector<'_>,
    policy: Policy,
    related: Related<'r>,
    needs: &mut Vec<Need>,
) -> Result<Vec<&'r Object<'r>>> {
    let need = Need { label_selector: selector.to_query(), ..ObjectRef::new("v1", "Pod", &pdb.namespace, "").into() };
    if related.takes_surveys() && matches!(policy, Policy::MinCount(_) | Policy::Unset) {
        return Ok(Vec::new());
    }
    if related.takes_surveys() && selector.has_exact_query() {
        let rows = related.survey(LookUp { need: need.clone(), topic: Topic::Owners });
        needs.extend(rows.is_none().then_some(need));
        return Ok(rows.unwrap_or_default().iter().map(|row| &row.object).collect());
    }
    let pods = related.filtered(&need.objects, selector.price(), |pod| selector.matches(|key| pod.label(key)))?;
    needs.extend((!related.covers(&need)?).then_some(need));
    Ok(distinct(pods))
}

/// Like [`compute`], for a caller that wants only `host_min_available`: it asks for nothing that cannot change that.
pub fn host_min_available(pdb: &Object<'_>, related: Related<'_>) -> Result<Budget> {
    let mut budget = compute(pdb, related, None)?;
    if matches!(Policy::read(&pdb.view())?, Policy::MinCount(_) | Policy::Unset) {
        budget.needs.clear();
    }
    if let Some(failure) = related.failure().filter(|_| !budget.needs.is_empty()) {
        // The host's last number may allow too much by now.
        let message = format!(
            "the budget allows no eviction, because its pods cannot be counted: {failure:.600}; \
             narrow its selector, or use an integer minAvailable"
        );
        let findings = vec![Finding::warning("budget-uncomputable", "spec", message)];
        return Ok(Budget { host_min_available: BLOCKING, findings, ..Budget::default() });
    }
    Ok(budget)
}

/// The first of each name, among objects of one kind and namespace.
fn distinct<'r>(mut objects: Vec<&'r Object<'r>>) -> Vec<&'r Object<'r>> {
    let mut seen = HashSet::default();
    objects.retain(|&object| object.name.is_empty() || seen.insert(object.name.as_ref()));
    objects
}

fn count(number: impl TryInto<i32>) -> i32 {
    number.try_into().unwrap_or(i32::MAX)
}

fn is_healthy(pod: &Object<'_>) -> Result<bool> {
    for condition in pod.view().items("status.conditions")? {
        if condition.text("type")? == "Ready" {
            return Ok(condition.text("status")? == "True" && !pod.is_terminating());
        }
    }
    Ok(false)
}
