//! A JSON object, sorted by key.
//!
//! Sorting makes answers and hashes independent of the order in which a caller wrote its fields, and keeps
//! look-ups quick in a ConfigMap with many thousands of keys, at less cost than hashing in the usual tiny map.

use std::cmp::Ordering;

use super::{Node, Text};

/// Up to this size, comparing for equality (which starts with the length) beats a binary search.
const SCAN_LIMIT: usize = 24;

/// The order of `str`. The first byte mostly settles it, without a call to `memcmp`.
fn order(a: &str, b: &str) -> Ordering {
    a.bytes().next().cmp(&b.bytes().next()).then_with(|| a.cmp(b))
}

fn is_in_order(entries: &[(Text<'_>, Node<'_>)]) -> bool {
    entries.is_sorted_by(|a, b| order(&a.0, &b.0).is_lt())
}

/// The entries of a JSON object, in key order.
#[derive(Debug, Clone, Default)]
pub struct Map<'a>(Vec<(Text<'a>, Node<'a>)>);

impl<'a> Map<'a> {
    /// Fails with the key that occurs twice.
    pub(super) fn from_unique(mut entries: Vec<(Text<'a>, Node<'a>)>) -> Result<Self, Text<'a>> {
        if !is_in_order(&entries) {
            entries.sort_unstable_by(|a, b| order(&a.0, &b.0));
            if let Some([twice, _]) = entries.array_windows().find(|[a, b]| a.0 == b.0) {
                return Err(twice.0.clone());
            }
        }
        Ok(Self(entries))
    }

    /// For `node!`.
    pub(crate) fn without_nulls(mut entries: Vec<(Text<'a>, Node<'a>)>) -> Self {
        entries.retain(|(_, value)| !value.is_null());
        Self::from_any(entries)
    }

    /// Of two entries with one key, the later wins.
    fn from_any(mut entries: Vec<(Text<'a>, Node<'a>)>) -> Self {
        if !is_in_order(&entries) {
            entries.sort_by(|a, b| order(&a.0, &b.0));
            entries.dedup_by(|later, earlier| {
                let same = later.0 == earlier.0;
                if same {
                    std::mem::swap(later, earlier);
                }
                same
            });
        }
        Self(entries)
    }

    fn search(&self, key: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(other, _)| order(other, key))
    }

    fn position(&self, key: &str) -> Option<usize> {
        if self.0.len() <= SCAN_LIMIT {
            self.0.iter().position(|(other, _)| other == key)
        } else {
            self.search(key).ok()
        }
    }

    /// A copy whose entries are loans: see [`Node::lend`].
    pub fn lend(&'a self) -> Self {
        Self(self.0.iter().map(|(key, value)| (Text::Borrowed(key), value.lend())).collect())
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many entries there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The length of all keys and of the values that are strings.
    pub fn text_bytes(&self) -> usize {
        self.iter().map(|(key, value)| key.len() + value.as_text().map_or(0, str::len)).sum()
    }

    /// The value under `key`.
    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.0.get(self.position(key)?).map(|(_, value)| value)
    }

    /// The string under `key`.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_text()
    }

    /// The value under `key`, for changing.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node<'a>> {
        let index = self.position(key)?;
        self.0.get_mut(index).map(|(_, value)| value)
    }

    /// Sets one entry. To set many, [`Extend`] sorts once.
    pub fn insert(&mut self, key: impl Into<Text<'a>>, value: impl Into<Node<'a>>) {
        self.insert_node(key.into(), value.into());
    }

    fn insert_node(&mut self, key: Text<'a>, value: Node<'a>) {
        match self.search(&key) {
            Ok(index) => {
                if let Some(entry) = self.0.get_mut(index) {
                    entry.1 = value;
                }
            }
            Err(index) => self.0.insert(index, (key, value)),
        }
    }

    /// Takes one entry out.
    pub fn remove(&mut self, key: &str) -> Option<Node<'a>> {
        self.position(key).map(|index| self.0.remove(index).1)
    }

    /// Keeps the entries for which `keep` holds.
    pub fn retain(&mut self, mut keep: impl FnMut(&str, &Node<'a>) -> bool) {
        self.0.retain(|(key, value)| keep(key, value));
    }

    /// The entries.
    pub fn iter(&self) -> impl Iterator<Item = (&Text<'a>, &Node<'a>)> + Clone {
        self.0.iter().map(|(key, value)| (key, value))
    }

    /// The keys.
    pub fn keys(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|(key, _)| key.as_ref())
    }
}

/// An entry that is `null` counts as absent, as it does for an API server.
impl PartialEq for Map<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().filter(|(_, value)| !value.is_null()).eq(other.iter().filter(|(_, value)| !value.is_null()))
    }
}

/// Of two entries with one key, the later wins.
impl<'a> Extend<(Text<'a>, Node<'a>)> for Map<'a> {
    fn extend<I: IntoIterator<Item = (Text<'a>, Node<'a>)>>(&mut self, entries: I) {
        self.0.extend(entries);
        *self = Self::from_any(std::mem::take(&mut self.0));
    }
}

impl<'a> FromIterator<(Text<'a>, Node<'a>)> for Map<'a> {
    fn from_iter<I: IntoIterator<Item = (Text<'a>, Node<'a>)>>(entries: I) -> Self {
        Self::from_any(entries.into_iter().collect())
    }
}

impl<'a> IntoIterator for Map<'a> {
    type Item = (Text<'a>, Node<'a>);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
