//! Grades of a workload's resilience and isolation.

mod cross_tenant;
mod dedicated_nodes;
mod disruption_budget;
mod replicas_apart;
mod spread_constraints;

use super::{
    candidate::Candidate,
    snapshot::Snapshot,
    workload::{Kind, Workload},
};
use crate::{context::Related, error::Result, object::View, rules::Tenant, selector::Selector};

/// Gives nothing for a kind that it is not about.
type Grader = fn(Subject<'_>) -> Result<Option<Check>>;

const CHECKS: [Grader; 5] = [
    replicas_apart::check,
    disruption_budget::check,
    spread_constraints::check,
    cross_tenant::check,
    dedicated_nodes::check,
];

/// One graded property.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Check {
    /// Stable, for programs.
    pub id: &'static str,
    /// The result.
    pub grade: Grade,
    /// For people: what was found, and the way out.
    pub message: String,
}

/// The result of a check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grade {
    /// Nothing to improve.
    Ok,
    /// It works, but is less resilient than it could be.
    Warning,
    /// Expect an outage, or pods that do not schedule.
    Critical,
    /// The check does not apply.
    Skipped,
}

/// What a check looks at.
#[derive(Clone, Copy)]
pub struct Subject<'s> {
    pub tenant: &'s Tenant,
    /// As written.
    pub workload: &'s Workload<'s>,
    pub related: Related<'s>,
    pub snapshot: &'s Snapshot<'s>,
    /// As on the host; `None` when no snapshot was sent.
    pub pod: Option<&'s Candidate<'s>>,
}

pub fn run(subject: Subject<'_>) -> Result<Vec<Check>> {
    CHECKS.iter().filter_map(|check| check(subject).transpose()).collect()
}

/// A grade with its message.
type Outcome = (Grade, String);

impl Check {
    fn new(id: &'static str, (grade, message): Outcome) -> Self {
        Self { id, grade, message }
    }
}

/// Runs a check that is about a Deployment or StatefulSet of several replicas, under the id for that kind.
fn for_replicated(
    workload: &Workload<'_>,
    [for_deployment, for_stateful_set]: [&'static str; 2],
    grade: impl FnOnce() -> Result<Outcome>,
) -> Result<Option<Check>> {
    let id = match workload.kind {
        Kind::Deployment => for_deployment,
        Kind::StatefulSet => for_stateful_set,
        _ => return Ok(None),
    };
    // Without `replicas`, an autoscaler may well be in charge.
    let is_single = workload.stated_replicas()?.is_some_and(|replicas| replicas < 2);
    let outcome = if is_single { (Grade::Skipped, "it has fewer than two replicas".to_owned()) } else { grade()? };
    Ok(Some(Check::new(id, outcome)))
}

/// The selector at `path`, unless it is missing or an API server would refuse it.
fn valid_selector<'n>(view: &View<'_, 'n>, path: &str) -> Option<Selector<'n>> {
    Selector::read(view, path).ok().flatten().filter(Selector::is_well_formed)
}
