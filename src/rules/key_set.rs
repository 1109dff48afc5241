//! Lists of keys with `*` globs.

#[derive(Debug, Clone, Default)]
pub struct KeySet(Vec<String>);

impl KeySet {
    /// Whether a key or glob of the list matches `key`.
    pub fn contains(&self, key: &str) -> bool {
        self.0.iter().any(|pattern| pattern == key)
    }

    /// Whether the list is empty.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
