//! The kinds of finding. Each has a file, and a line in the table below.

mod budget_blocks_drain;
mod cross_tenant_anti_affinity;
mod foreign_pod_on_dedicated_node;
mod not_spread;
mod overlapping_budgets;
mod token_in_annotation;
mod unschedulable;

pub use self::unschedulable::try_pending;
use std::collections::BTreeSet;

use super::{Entry, pools::Pools};
use crate::fleet::{Budget, Fleet};

type Finder = fn(Subject<'_>) -> Vec<Entry>;

/// The worst first: what is down now, what breaks isolation, what stops a drain, and what could hurt later.
const FINDINGS: [(&str, Finder); 7] = [
    ("unschedulable", unschedulable::find),
    ("foreign-pod-on-dedicated-node", foreign_pod_on_dedicated_node::find),
    ("budget-blocks-drain", budget_blocks_drain::find),
    ("overlapping-budgets", overlapping_budgets::find),
    ("cross-tenant-anti-affinity", cross_tenant_anti_affinity::find),
    ("token-in-annotation", token_in_annotation::find),
    ("not-spread", not_spread::find),
];

/// What a finder looks at.
#[derive(Clone, Copy)]
pub struct Subject<'s> {
    pub fleet: &'s Fleet<'s>,
    pub pools: &'s Pools<'s>,
    pub verdicts: &'s [unschedulable::Verdict],
}

pub fn all(subject: Subject<'_>) -> Vec<Entry> {
    FINDINGS
        .into_iter()
        .flat_map(|(code, find)| find(subject).into_iter().map(move |entry| Entry { code, ..entry }))
        .collect()
}

/// An entry for the budget's tenant, or of the host's budget, for each tenant with a pod under it.
fn tell_of(budget: &Budget<'_>, fleet: &Fleet<'_>, message: &str) -> Vec<Entry> {
    let of_pods = fleet.pods_at(&budget.pods).filter(|pod| pod.is_live() && budget.tenant.is_empty());
    let tenants: BTreeSet<_> = of_pods.map(|pod| &*pod.tenant).chain([&*budget.tenant]).collect();
    tenants.into_iter().filter(|it| !it.is_empty()).map(|it| Entry::of_budget(it, budget, message.to_owned())).collect()
}
