//! A budget that allows no eviction even when all of its pods are ready.

use super::{Entry, Subject, concerned};
use crate::fleet::{Budget, Count, Stall};

pub fn find(Subject { fleet, .. }: Subject<'_>) -> Vec<Entry> {
    let judge = |budget: &Budget<'_>| {
        let (tenant, count) = (concerned(budget, fleet)?, Count::of(budget, fleet));
        let is_for_good = matches!(count.stall()?, Stall::Uncountable | Stall::NoSlack);
        (is_for_good && fleet.pods_at(&budget.pods).any(|pod| budget.guards(pod))).then(|| {
            Entry::of_budget(tenant, budget, format!("it can never allow an eviction: {}", count.explain(budget)))
        })
    };
    fleet.budgets.iter().filter_map(judge).collect()
}
