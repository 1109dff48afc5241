//! What both formats share: a table from places to values, of 48 bits each.

use serde_json::Number;

/// An entry is then 16 characters of base64.
pub const KEPT_BYTES: usize = 6;

/// The part of a hash that is stored.
pub fn kept(hash: u64) -> u64 {
    hash & ((1 << (8 * KEPT_BYTES)) - 1)
}

/// The stored bytes of a hash.
pub fn kept_bytes(hash: u64) -> [u8; KEPT_BYTES] {
    let [_, _, kept @ ..] = hash.to_be_bytes();
    kept
}

/// The same for `1` and `1.0`, as an API server stores them.
pub fn decimal(number: &Number) -> String {
    number.as_f64().filter(|_| number.is_f64()).map_or_else(|| number.to_string(), |float| float.to_string())
}

/// Sorted by place.
#[derive(Debug, Clone)]
pub struct Entries(Vec<(u64, u64)>);

impl Entries {
    pub fn get(&self, place: u64) -> Option<u64> {
        let index = self.0.binary_search_by_key(&kept(place), |(place, _)| *place).ok()?;
        self.0.get(index).map(|(_, value)| *value)
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let number = |kept: &[u8]| kept.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
        let (entries, rest) = bytes.as_chunks::<{ 2 * KEPT_BYTES }>();
        let entries = entries.iter().map(|entry| entry.split_at(KEPT_BYTES));
        rest.is_empty().then(|| entries.map(|(place, value)| (number(place), Some(number(value)))).collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0
            .iter()
            .map(|&entry| <[u64; 2]>::from(entry).map(kept_bytes))
            .collect::<Vec<_>>()
            .into_flattened()
            .into_flattened()
    }
}

/// Of two values for one place the later stands, and `None` is no entry.
impl FromIterator<(u64, Option<u64>)> for Entries {
    fn from_iter<I: IntoIterator<Item = (u64, Option<u64>)>>(entries: I) -> Self {
        let mut entries: Vec<_> = entries.into_iter().map(|(place, value)| (kept(place), value)).collect();
        entries.sort_by_key(|(place, _)| *place);
        let latest = entries.chunk_by(|a, b| a.0 == b.0).filter_map(<[_]>::last);
        Self(latest.filter_map(|&(place, value)| Some((place, value?))).collect())
    }
}
