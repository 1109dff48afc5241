//! A budget that shares pods with another, or that counts pods from beyond its virtual namespace.

use super::{Entry, Subject, tell_of};
use crate::fleet::{Budget, Fleet, Pod};

pub fn find(Subject { fleet, .. }: Subject<'_>) -> Vec<Entry> {
    let judge = |budget: &Budget<'_>| {
        let faults: Vec<_> = [shared(budget, fleet), strays(budget, fleet)].into_iter().flatten().collect();
        (!faults.is_empty()).then(|| tell_of(budget, fleet, &faults.join(". Also, ")))
    };
    fleet.budgets.iter().filter_map(judge).flatten().collect()
}

fn shared(budget: &Budget<'_>, fleet: &Fleet<'_>) -> Option<String> {
    let (count, pod) = some_of(budget, fleet, |pod| pod.budgets.len() > 1 && !pod.is_node_agent)?;
    let other = fleet.budgets_of(pod).find(|other| other.name != budget.name)?;
    Some(format!(
        "it shares {count} with other budgets, such as {} with {}, and a pod under two budgets cannot be evicted; \
         narrow one of the selectors",
        pod.name, other.name
    ))
}

fn strays(budget: &Budget<'_>, fleet: &Fleet<'_>) -> Option<String> {
    let home = Some(&*budget.virtual_namespace).filter(|home| !home.is_empty())?;
    let (count, pod) = some_of(budget, fleet, |pod| pod.tenant != budget.tenant || pod.virtual_namespace() != home)?;
    Some(format!(
        "it selects {count} beyond its virtual namespace {home}, such as {}, so it guards the wrong number; \
         add a label to its selector that only its own pods have, or sync budgets through vtranslate",
        pod.described()
    ))
}

/// How many of the budget's live pods are `wanted`, in words, and the first of them.
fn some_of<'f>(
    budget: &'f Budget<'_>,
    fleet: &'f Fleet<'f>,
    wanted: impl Fn(&Pod<'_>) -> bool,
) -> Option<(String, &'f Pod<'f>)> {
    let mut pods = fleet.pods_at(&budget.pods).filter(|pod| pod.is_live() && wanted(pod));
    let (first, count) = (pods.next()?, 1 + pods.count());
    Some((format!("{count} {}", if count == 1 { "pod" } else { "pods" }), first))
}
