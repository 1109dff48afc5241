//! Pods under more than one budget, which an API server refuses to evict.

use foldhash::HashMap;

use super::distinct;
use crate::{
    context::Related,
    finding::Finding,
    object::{Map, Object, ObjectRef},
    selector::Selector,
};

/// Names the first other budget in `related` that selects one of `pods`.
pub(super) fn find(pdb: &Object<'_>, pods: &[&Object<'_>], related: Related<'_>) -> Option<Finding> {
    let all_budgets = ObjectRef::new("policy/v1", "PodDisruptionBudget", &pdb.namespace, "");
    let mut others = distinct(related.matching(&all_budgets)).filter(|other| other.name != pdb.name).peekable();
    others.peek()?;

    // Trying every budget on every pod would be quadratic.
    let mut by_label: HashMap<(&str, &str), Vec<&Object<'_>>> = HashMap::default();
    for &pod in pods {
        for (key, value) in pod.labels().into_iter().flat_map(Map::iter) {
            by_label.entry((key, value.as_text().unwrap_or_default())).or_default().push(pod);
        }
    }

    others.find_map(|other| {
        // As in an eviction, a budget with an invalid selector selects nothing.
        let selector = Selector::read(&other.view(), "spec.selector").ok()??;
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
        let pod = candidates.into_iter().flatten().find(|pod| selector.matches(|key| pod.label(key)))?;
        let message = format!(
            "the budget {} selects pod {} too, and a pod under two budgets cannot be evicted; narrow one selector",
            other.name, pod.name
        );
        Some(Finding::warning("overlapping-budgets", "spec.selector", message))
    })
}
