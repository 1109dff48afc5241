//! What the tenant last asked for, kept on the copy as hashes.
//!
//! With it a stateless service can tell who changed a field: a value is written again only when its hash changes, and
//! removed only if it was ours. The format is stored on host objects; `docs/bookkeeping.md` specifies it.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use xxhash_rust::xxh3::xxh3_64_with_seed as hash;

use crate::object::{Node, Object};

/// The annotation that holds the ledger.
pub const ANNOTATION: &str = "vtranslate/applied";
const VERSION_PREFIX: &str = "1:";
/// Of each hash, 48 bits are kept: an entry is then 16 characters of base64.
const KEPT_BYTES: usize = 6;
const KEPT_BITS: u64 = (1 << (8 * KEPT_BYTES)) - 1;
/// The value of an object whose fields have entries of their own.
const SPLIT: u64 = 0;

/// The hash of a field's path.
#[derive(Debug, Clone, Copy)]
pub struct Place(u64);

impl Place {
    /// The object's own fields are below this.
    pub const FIELDS: Self = Self(0);
    /// Labels, by their host key.
    pub const LABELS: Self = Self(1);
    /// Annotations that are the tenant's.
    pub const ANNOTATIONS: Self = Self(2);
    /// Annotations that vcluster mirrored from the host onto the virtual object.
    pub const HOST_ANNOTATIONS: Self = Self(3);
    /// Whether each of the tenant's label keys is renamed.
    pub const ISOLATION: Self = Self(4);

    pub fn child(self, key: &str) -> Self {
        Self(hash(key.as_bytes(), self.0))
    }

    /// The place of a list item that has no name but its value.
    pub fn item(self, value: &Node<'_>) -> Self {
        Self(fingerprint(value, self.0))
    }

    fn key(self) -> u64 {
        self.0 & KEPT_BITS
    }
}

/// Independent of how the JSON was written: of key order, of `null` fields, of `1.0` for `1`.
fn fingerprint(node: &Node<'_>, seed: u64) -> u64 {
    let tagged = |tag: u64, bytes: &[u8]| hash(bytes, seed ^ tag);
    match node.plain() {
        Node::Null => tagged(1, &[]),
        Node::Bool(flag) => tagged(2, &[u8::from(*flag)]),
        Node::Number(number) => match number.as_f64().filter(|_| number.is_f64()) {
            Some(float) => tagged(3, float.to_string().as_bytes()),
            None => tagged(3, number.to_string().as_bytes()),
        },
        Node::Text(text) => tagged(4, text.as_bytes()),
        Node::List(items) => hash(b"]", items.iter().fold(tagged(5, &[]), |seed, item| fingerprint(item, seed))),
        Node::Map(entries) => {
            let present = entries.iter().filter(|(_, value)| !value.is_null());
            hash(
                b"}",
                present.fold(tagged(6, &[]), |seed, (key, value)| fingerprint(value, hash(key.as_bytes(), seed))),
            )
        }
        raw @ (Node::Raw(_) | Node::Lent(_)) => tagged(7, &raw.to_json()),
    }
}

type Entries = BTreeMap<u64, u64>;

/// The ledger on the copy, and the one that is being drawn up.
#[derive(Debug, Clone, Default)]
pub struct Ledger {
    /// `None` for a copy that vcluster made.
    before: Option<Entries>,
    now: Entries,
}

impl Ledger {
    /// Starts from the ledger on `copy`. One that cannot be read counts as none, so the copy is adopted afresh.
    pub fn on(copy: &Object<'_>) -> Self {
        Self { before: copy.annotation(ANNOTATION).and_then(decode), now: Entries::new() }
    }

    /// Whether the copy has no ledger yet.
    pub fn is_adopting(&self) -> bool {
        self.before.is_none()
    }

    fn before(&self, place: Place) -> Option<u64> {
        self.before.as_ref()?.get(&place.key()).copied()
    }

    fn value(place: Place, value: &Node<'_>) -> u64 {
        (fingerprint(value, place.0) & KEPT_BITS).max(SPLIT + 1)
    }

    /// Notes what the tenant asks for at `place`, and tells whether that is news.
    pub fn record(&mut self, place: Place, value: &Node<'_>) -> bool {
        self.put(place, Self::value(place, value))
    }

    /// Notes that the object at `place` has an entry for each field, and tells whether that is news.
    pub fn record_split(&mut self, place: Place) -> bool {
        self.put(place, SPLIT)
    }

    fn put(&mut self, place: Place, value: u64) -> bool {
        self.now.insert(place.key(), value);
        self.before(place) != Some(value)
    }

    /// Whether the tenant asked for something at `place` last time.
    pub fn had(&self, place: Place) -> bool {
        self.before(place).is_some()
    }

    /// Whether it asked for exactly this.
    pub fn had_value(&self, place: Place, value: &Node<'_>) -> bool {
        self.before(place) == Some(Self::value(place, value))
    }

    /// Whether it asked for something there as one value, not field by field.
    pub fn had_whole(&self, place: Place) -> bool {
        self.before(place).is_some_and(|value| value != SPLIT)
    }

    /// Puts the old entry back: the wish was not carried out, so it must still be news next time.
    pub fn revert(&mut self, place: Place) {
        match self.before(place) {
            Some(value) => self.now.insert(place.key(), value),
            None => self.now.remove(&place.key()),
        };
    }

    /// Notes that the tenant asks for nothing at `place`.
    pub fn forget(&mut self, place: Place) {
        self.now.remove(&place.key());
    }

    /// The new ledger, as the annotation's value.
    pub fn encode(&self) -> String {
        let mut bytes = Vec::with_capacity(self.now.len() * 2 * KEPT_BYTES);
        for number in self.now.iter().flat_map(|(place, value)| [place, value]) {
            let [_, _, kept @ ..] = number.to_be_bytes();
            bytes.extend_from_slice(&kept);
        }
        let mut text = VERSION_PREFIX.to_owned();
        STANDARD.encode_string(bytes, &mut text);
        text
    }
}

fn decode(text: &str) -> Option<Entries> {
    let bytes = STANDARD.decode(text.strip_prefix(VERSION_PREFIX)?).ok()?;
    let number = |kept: &[u8]| kept.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
    let (entries, rest) = bytes.as_chunks::<{ 2 * KEPT_BYTES }>();
    let entries = entries.iter().map(|entry| entry.split_at(KEPT_BYTES));
    rest.is_empty().then(|| entries.map(|(place, value)| (number(place), number(value))).collect())
}
