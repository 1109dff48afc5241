//! A budget that allows no eviction even when all of its pods are ready.

use super::{Entry, Subject, tell_of};
use crate::fleet::{Budget, Count, Stall};

pub fn find(Subject { fleet, .. }: Subject<'_>) -> Vec<Entry> {
    let judge = |budget: &Budget<'_>| {
        let count = Count::of(budget, fleet);
        let is_for_good = matches!(count.stall()?, Stall::Uncountable | Stall::NoSlack);
        (is_for_good && fleet.pods_at(&budget.pods).any(|pod| budget.guards(pod)))
            .then(|| tell_of(budget, fleet, &format!("it can never allow an eviction: {}", count.explain(budget))))
    };
    fleet.budgets.iter().filter_map(judge).flatten().collect()
}
