//! Pods under more than one budget, which an API server refuses to evict.

use foldhash::HashMap;

use super::distinct;
use crate::{
    context::Related,
    error::Result,
    finding::Finding,
    object::{Map, Object, ObjectRef},
    selector::Selector,
};

/// Names the first other budget in `related` that selects one of `pods`.
pub(super) fn find(pdb: &Object<'_>, pods: &[&Object<'_>], related: Related<'_>) -> Result<Option<Finding>> {
    let all_budgets = ObjectRef::new("policy/v1", "PodDisruptionBudget", &pdb.namespace, "");
    let others = distinct(related.filtered(&all_budgets, 0, |other| other.name != pdb.name)?);
    if others.is_empty() {
        return Ok(None);
    }

    // Trying every budget on every pod would be quadratic.
    let mut by_label: HashMap<(&str, &str), Vec<&Object<'_>>> = HashMap::default();
    for &pod in pods {
        for (key, value) in pod.labels().into_iter().flat_map(Map::iter) {
            by_label.entry((key, value.as_text().unwrap_or_default())).or_default().push(pod);
        }
    }

    for other in others {
        // As in an eviction, a budget with an invalid selector selects nothing.
        let Ok(Some(selector)) = Selector::read(&other.view(), "spec.selector") else { continue };
        let candidates = selector
            .required_labels()
            .map(|(key, values)| {
                values
                    .iter()
                    .filter_map(|value| by_label.get(&(key, value.as_ref())))
                    .map(Vec::as_slice)
                    .collect::<Vec<_>>()
            })
            .min_by_key(|groups| groups.iter().map(|group| group.len()).sum::<usize>())
            .unwrap_or_else(|| vec![pods]);
        for pod in candidates.into_iter().flatten() {
            related.allowance.spend(selector.price(), &other.origin)?;
            if selector.matches(|key| pod.label(key)) {
                let message = format!(
                    "the budget {} selects pod {} too, and a pod under two budgets cannot be evicted; narrow one selector",
                    other.name, pod.name
                );
                return Ok(Some(Finding::warning("overlapping-budgets", "spec.selector", message)));
            }
        }
    }
    Ok(None)
}
