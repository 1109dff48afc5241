//! Whether a drain can take every replica at once.

use super::{Check, Grade, Subject, for_replicated, valid_selector};
use crate::{error::Result, object::ObjectRef};

const IDS: [&str; 2] = ["deployment-has-poddisruptionbudget", "statefulset-has-poddisruptionbudget"];

pub(super) fn check(Subject { workload, related, .. }: Subject<'_>) -> Result<Option<Check>> {
    for_replicated(workload, IDS, || {
        let budgets = ObjectRef::new("policy/v1", "PodDisruptionBudget", &workload.object.namespace, "");
        let covering = related.matching(&budgets)?.into_iter().find(|budget| {
            valid_selector(&budget.view(), "spec.selector")
                .is_some_and(|selector| selector.matches(|key| workload.label(key)))
        });
        Ok(match covering {
            Some(budget) => (Grade::Ok, format!("the PodDisruptionBudget {} selects its pods", budget.name)),
            None => (
                Grade::Critical,
                "a drain may evict all of its replicas at once; add a PodDisruptionBudget that selects its pods, \
                 or send the one it has in `related`"
                    .to_owned(),
            ),
        })
    })
}
