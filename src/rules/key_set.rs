//! Lists of keys with `*` globs.

use serde::{Deserialize, Serialize};

/// Keys and globs, split up once, since every label and annotation of every object is looked up here.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct KeySet {
    written: Vec<String>,
    /// Sorted by length first, so that most comparisons never read the text.
    exact: Vec<Box<str>>,
    globs: Vec<Glob>,
}

impl KeySet {
    /// Whether a key or glob of the list matches `key`.
    pub fn contains(&self, key: &str) -> bool {
        self.exact.binary_search_by(|exact| exact.len().cmp(&key.len()).then_with(|| (**exact).cmp(key))).is_ok()
            || self.globs.iter().any(|glob| glob.matches(key))
    }

    /// Whether the list is empty.
    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }
}

impl From<Vec<String>> for KeySet {
    fn from(written: Vec<String>) -> Self {
        let mut exact: Vec<Box<str>> =
            written.iter().filter(|key| !key.contains('*')).map(|key| key.as_str().into()).collect();
        exact.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        let globs = written.iter().filter(|key| key.contains('*')).map(|pattern| Glob::new(pattern)).collect();
        Self { written, exact, globs }
    }
}

impl From<KeySet> for Vec<String> {
    fn from(keys: KeySet) -> Self {
        keys.written
    }
}

/// A pattern in which `*` stands for any run of characters, `/` and `.` included.
#[derive(Debug, Clone)]
pub(super) struct Glob {
    start: Box<str>,
    /// What follows each `*`.
    parts: Box<[Box<str>]>,
}

impl Glob {
    pub(super) fn new(pattern: &str) -> Self {
        let mut parts = pattern.split('*').map(Box::from);
        Self { start: parts.next().unwrap_or_default(), parts: parts.collect() }
    }

    pub(super) fn matches(&self, text: &str) -> bool {
        let Some(rest) = text.strip_prefix(&*self.start) else { return false };
        let Some((end, middle)) = self.parts.split_last() else { return rest.is_empty() };
        let after_middle = middle.iter().try_fold(rest, |rest, part| Some(rest.split_once(&**part)?.1));
        after_middle.is_some_and(|rest| rest.ends_with(&**end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_match_exactly_and_a_star_matches_any_run() {
        let keys =
            KeySet::from(["team", "app", "istio.io/*", "*.example.com/*-id", "ab*ba"].map(String::from).to_vec());
        for key in ["app", "team", "istio.io/", "istio.io/rev", "a.b.example.com/elb-id", "abba", "ab-ba-ba"] {
            assert!(keys.contains(key), "{key}");
        }
        for key in ["", "apps", "App", "xistio.io/rev", "example.com/elb-id", "a.example.com/elb-ids", "aba"] {
            assert!(!keys.contains(key), "{key}");
        }
    }
}
