//! Metric handles by a label whose values callers choose, and so must be kept few.

use std::sync::{PoisonError, RwLock};

use foldhash::HashMap;

/// Stands for every value past the limit. No kind and no namespace can be called this.
const OTHER: &str = "_other";

/// The first `limit` values get their own series.
pub struct Bounded<T> {
    by_value: RwLock<HashMap<String, T>>,
    other: T,
    limit: usize,
}

impl<T: Default> Bounded<T> {
    pub fn new(limit: usize) -> Self {
        Self { by_value: RwLock::default(), other: T::default(), limit }
    }

    /// Calls `record` with the label's value and its handles. A new value gets its own only if it `may_add`.
    pub fn with(&self, value: &str, may_add: bool, record: impl FnOnce(&str, &T)) {
        let by_value = self.by_value.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(handles) = by_value.get(value) {
            return record(value, handles);
        }
        if !may_add || by_value.len() >= self.limit {
            return record(OTHER, &self.other);
        }
        drop(by_value);
        // Threads that race here can pass the limit by one each.
        record(value, self.by_value.write().unwrap_or_else(PoisonError::into_inner).entry(value.into()).or_default());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_past_the_limit_or_not_vouched_for_share_one_series() {
        let (bounded, mut labels) = (Bounded::<()>::new(2), Vec::new());
        for (value, may_add) in [("a", false), ("a", true), ("a", false), ("b", true), ("c", true), ("b", true)] {
            bounded.with(value, may_add, |label, ()| labels.push(label.to_owned()));
        }
        assert_eq!(labels, [OTHER, "a", "a", "b", OTHER, "b"]);
    }
}
