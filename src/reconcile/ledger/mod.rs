//! What the tenant last asked for, kept on the copy as hashes.
//!
//! With it a stateless service can tell who changed a field: a value is written again only when its hash changes, and
//! removed only if it was ours. `README.md` in this folder specifies what is stored.
//!
//! A copy carries the ledger in two formats. The second is the one that is read. The first confuses some short keys,
//! but a replica that knows no other would take a copy without it for vcluster's, and undo what the host did to it.

mod entries;
mod first_format;
mod place;
mod second_format;
#[cfg(test)]
mod tests;

pub use place::Place;

use self::{entries::Entries, first_format::FirstFormat};
use crate::object::{Map, Node, Object};

/// The annotation that holds the first format. Without it a copy has no ledger.
const FIRST_ANNOTATION: &str = "vtranslate/applied";
/// The annotation that holds the second format.
pub const SECOND_ANNOTATION: &str = "vtranslate/ledger";

/// The value of an object whose fields have entries of their own.
const SPLIT: u64 = 0;
/// In the second format, a value that only the first one knows: a wish from before the upgrade that still stands.
const SEE_FIRST: u64 = 1;

/// An entry of the copy's ledger, in the format that decides.
#[derive(Clone, Copy)]
enum Held {
    First(u64),
    Second(u64),
}

/// The ledger on the copy, and the one that is being drawn up.
#[derive(Debug, Clone, Default)]
pub struct Ledger {
    /// `None` for a copy that vcluster made.
    first: Option<FirstFormat>,
    /// `None` also where a replica that writes only the first format wrote last.
    second: Option<Entries>,
    /// Whether such a replica wrote over a second format, without knowing what only that one had.
    was_overwritten: bool,
    /// The values in each format. Of two for one place the later stands, and `None` is no entry.
    now: Vec<(Place, [Option<u64>; 2])>,
}

impl Ledger {
    /// Starts from the ledger on `copy`. One that cannot be read counts as none, so the copy is adopted afresh.
    pub fn on(copy: &Object<'_>, source: &Object<'_>) -> Self {
        let text = copy.annotation(FIRST_ANNOTATION).unwrap_or_default();
        let second = copy.annotation(SECOND_ANNOTATION).and_then(|second| second_format::decode(second, text));
        let first = FirstFormat::decode(text)
            .map(|first| if second.is_some() { first } else { first.with_owners(copy, source) });
        let was_overwritten = second.is_none() && copy.annotation(SECOND_ANNOTATION).is_some();
        Self { second: second.filter(|_| first.is_some()), first, was_overwritten, now: Vec::new() }
    }

    /// Whether `copy` has a ledger that can be read.
    pub fn is_on(copy: &Object<'_>) -> bool {
        copy.annotation(FIRST_ANNOTATION).and_then(FirstFormat::decode).is_some()
    }

    /// Whether the copy has no ledger yet.
    pub fn is_adopting(&self) -> bool {
        self.first.is_none()
    }

    fn held(&self, place: Place) -> Option<Held> {
        match self.second.as_ref().map(|second| second.get(place.second)) {
            None | Some(Some(SEE_FIRST)) => self.first.as_ref()?.get(place).map(Held::First),
            Some(value) => value.map(Held::Second),
        }
    }

    fn holds(&self, place: Place, first: impl FnOnce() -> u64, second: impl FnOnce() -> u64) -> bool {
        match self.held(place) {
            Some(Held::First(value)) => value == first(),
            Some(Held::Second(value)) => value == second(),
            None => false,
        }
    }

    /// Notes what the tenant asks for at `place`, and tells whether that is news.
    pub fn record(&mut self, place: Place, value: &Node<'_>) -> bool {
        self.put(place, first_format::value(place, value), second_format::value(place, value))
    }

    /// Likewise, for a place that the first format must not have: a replica that knows no other would remove it again.
    ///
    /// Where such a replica wrote last nothing is known of the place, and nothing is news.
    pub fn record_in_second(&mut self, place: Place, value: &Node<'_>) -> bool {
        let second = second_format::value(place, value);
        self.now.push((place, [None, Some(second)]));
        self.is_adopting() || (self.second.is_some() && !self.holds(place, || SPLIT, || second))
    }

    /// Notes that the object at `place` has an entry for each field, and tells whether that is news.
    pub fn record_split(&mut self, place: Place) -> bool {
        self.put(place, SPLIT, SPLIT)
    }

    fn put(&mut self, place: Place, first: u64, second: u64) -> bool {
        self.now.push((place, [Some(first), Some(second)]));
        !self.holds(place, || first, || second)
    }

    /// Notes the source's `version` for a value that must leave no trace, and tells whether that may be news.
    ///
    /// A ledger in the first format still has the value's own hash, which is used one last time.
    pub fn record_version(&mut self, place: Place, value: Option<&Node<'_>>, version: &str) -> bool {
        let second = second_format::value(place, &version.into());
        self.now.push((place, [None, Some(second)]));
        let is_known = match value {
            None if self.second.is_none() => !(self.is_adopting() || self.was_overwritten || self.had(place)),
            _ => self.holds(place, || value.map_or(SPLIT, |value| first_format::value(place, value)), || second),
        };
        version.is_empty() || !is_known
    }

    /// Like [`Self::record`], below [`Place::CHOICES`]. Release 0.1 would take an entry in the first format for a wish
    /// that was withdrawn. Where it wrote last, every choice is news.
    pub fn record_choice(&mut self, place: Place, value: &Node<'_>) -> bool {
        let second = second_format::value(place, value);
        self.now.push((place, [None, Some(second)]));
        !self.holds(place, || first_format::value(place, value), || second)
    }

    /// Keeps the version that was noted last time, if one was.
    pub fn keep_version(&mut self, place: Place) {
        if let Some(Held::Second(version)) = self.held(place) {
            self.now.push((place, [None, Some(version)]));
        }
    }

    /// Whether the tenant asked for something at `place` last time.
    pub fn had(&self, place: Place) -> bool {
        self.held(place).is_some()
    }

    /// Whether it asked for exactly this.
    pub fn had_value(&self, place: Place, value: &Node<'_>) -> bool {
        self.holds(place, || first_format::value(place, value), || second_format::value(place, value))
    }

    /// Whether it asked for something there as one value, not field by field.
    pub fn had_whole(&self, place: Place) -> bool {
        self.had(place) && !self.holds(place, || SPLIT, || SPLIT)
    }

    /// Puts the old entry back: the wish was not carried out, so it must still be news next time.
    pub fn revert(&mut self, place: Place) {
        let values = match self.held(place) {
            Some(Held::First(first)) => [Some(first), Some(SEE_FIRST)],
            Some(Held::Second(second)) => [self.first.as_ref().and_then(|first| first.get(place)), Some(second)],
            None => [None, None],
        };
        self.now.push((place, values));
    }

    /// Notes that the tenant asks for nothing at `place`.
    pub fn forget(&mut self, place: Place) {
        self.now.push((place, [None, None]));
    }

    /// Puts the new ledger among a copy's annotations.
    pub fn store(&self, annotations: &mut Map<'_>) {
        let in_first = self.now.iter().filter(|(place, _)| place.root != Place::CHOICES.root);
        let first = first_format::encode(&in_first.map(|(place, [value, _])| (place.first, *value)).collect());
        let second = self.now.iter().map(|(place, [_, value])| (place.second, *value)).collect();
        annotations.insert(SECOND_ANNOTATION, second_format::encode(&second, &first));
        annotations.insert(FIRST_ANNOTATION, first);
    }
}
