//! The kinds of finding. Each has a file, and a line in the table below.

mod budget_blocks_drain;
mod cross_tenant_anti_affinity;
mod foreign_pod_on_dedicated_node;
mod not_spread;
mod overlapping_budgets;
mod token_in_annotation;
mod unschedulable;

pub use self::unschedulable::try_pending;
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

/// The tenant to tell of a budget: its own, or for the host's budget, that of a pod under it.
fn concerned<'f>(budget: &'f Budget<'_>, fleet: &'f Fleet<'_>) -> Option<&'f str> {
    let of_pods = fleet.pods_at(&budget.pods).filter(|pod| pod.is_live()).map(|pod| &*pod.tenant);
    std::iter::once(&*budget.tenant).chain(of_pods).find(|tenant| !tenant.is_empty())
}
