//! From a selector to the few objects that it could select.

use std::{hash::BuildHasher, ops::Range};

use foldhash::{HashMap, quality::RandomState};

use crate::{scheduling::wire::Labels, selector::Selector};

/// The positions of a list's objects by label. It holds hashes and no text, so it borrows nothing.
#[derive(Debug, Default)]
pub struct LabelIndex {
    hasher: RandomState,
    /// Under a key with its value, and under the key alone. In order.
    positions: HashMap<u64, Vec<usize>>,
}

impl LabelIndex {
    pub fn new<'l>(objects: impl Iterator<Item = &'l Labels<'l>>) -> Self {
        let mut index = Self::default();
        for (position, labels) in objects.enumerate() {
            for (key, value) in labels.iter() {
                for value in [Some(&**value), None] {
                    index.positions.entry(index.hasher.hash_one((&**key, value))).or_default().push(position);
                }
            }
        }
        index
    }

    /// The positions within `span` that meet the selector's rarest requirement, in order. The caller tries the rest.
    pub fn candidates(&self, selector: &Selector<'_>, span: Range<usize>) -> Vec<usize> {
        let with = |key: &str, value: Option<&str>| {
            let all = self.positions.get(&self.hasher.hash_one((key, value))).map_or(&[][..], Vec::as_slice);
            let [start, end] = [span.start, span.end].map(|bound| all.partition_point(|&position| position < bound));
            all.get(start..end).unwrap_or_default()
        };
        let by_value = (selector.required_labels())
            .map(|(key, values)| values.iter().map(|value| with(key, Some(value))).collect::<Vec<_>>());
        let by_key = selector.required_keys().map(|key| vec![with(key, None)]);
        let rarest = by_value.chain(by_key).min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>());
        let mut found = rarest.map_or_else(|| span.clone().collect(), |lists| lists.concat());
        found.sort_unstable();
        found.dedup();
        found
    }
}
