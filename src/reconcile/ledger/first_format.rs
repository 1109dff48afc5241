//! The ledger `1:`.
//!
//! Its roots are seeds of XXH3, where a small change of the seed and one of a short key cancel out. So the label `az2`
//! may have the place of the annotation `az1`, and reading it takes other evidence of whose an entry is.

use base64::{Engine, engine::general_purpose::STANDARD};
use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed as seeded;

use super::{
    Place, SPLIT,
    entries::{Entries, decimal, kept},
};
use crate::{
    object::{Map, Node, Object},
    tenant::keys::MANAGED_ANNOTATIONS,
};

const PREFIX: &str = "1:";

pub fn child(place: u64, key: &str) -> u64 {
    seeded(key.as_bytes(), place)
}

pub fn hash(node: &Node<'_>, seed: u64) -> u64 {
    let tagged = |tag: u64, bytes: &[u8]| seeded(bytes, seed ^ tag);
    match node.plain() {
        Node::Null => tagged(1, &[]),
        Node::Bool(flag) => tagged(2, &[u8::from(*flag)]),
        Node::Number(number) => tagged(3, decimal(number).as_bytes()),
        Node::Text(text) => tagged(4, text.as_bytes()),
        Node::List(items) => seeded(b"]", items.iter().fold(tagged(5, &[]), |seed, item| hash(item, seed))),
        Node::Map(entries) => {
            let present = entries.iter().filter(|(_, value)| !value.is_null());
            seeded(b"}", present.fold(tagged(6, &[]), |seed, (key, value)| hash(value, child(seed, key))))
        }
        raw @ (Node::Raw(_) | Node::Lent(_)) => tagged(7, &raw.to_json()),
    }
}

pub fn value(place: Place, value: &Node<'_>) -> u64 {
    kept(hash(value, place.first)).max(SPLIT + 1)
}

pub fn encode(entries: &Entries) -> String {
    let mut text = PREFIX.to_owned();
    STANDARD.encode_string(entries.to_bytes(), &mut text);
    text
}

/// A stored ledger.
#[derive(Debug, Clone)]
pub struct FirstFormat {
    entries: Entries,
    /// For an entry, the places that are known to have written it.
    owners: HashMap<u64, Vec<Place>>,
}

impl FirstFormat {
    pub fn decode(text: &str) -> Option<Self> {
        let entries = Entries::from_bytes(&STANDARD.decode(text.strip_prefix(PREFIX)?).ok()?)?;
        Some(Self { entries, owners: HashMap::default() })
    }

    /// Works out from the two objects whose the entries are, so that none is taken for that of a key of the host's.
    pub fn with_owners(mut self, copy: &Object<'_>, source: &Object<'_>) -> Self {
        fn keys<'m>(map: Option<&'m Map<'_>>) -> impl Iterator<Item = &'m str> {
            map.into_iter().flat_map(Map::keys)
        }
        let listed: HashSet<_> = copy.annotation(MANAGED_ANNOTATIONS).unwrap_or_default().lines().collect();
        let on_both = keys(source.annotations()).filter(|key| copy.annotation(key).is_some());
        // A Node's keys are in no list, and the host's Node is the source.
        let unlisted = on_both.filter(|key| !listed.contains(key)).flat_map(|key| {
            [Place::HOST_ANNOTATIONS.child(key), Place::ANNOTATIONS.child(key)].into_iter().filter(|&place| {
                let stored = self.entries.get(place.first);
                [Node::Null, copy.annotation(key).into()].iter().any(|held| stored == Some(value(place, held)))
            })
        });
        let labels = keys(copy.labels()).chain(keys(source.labels())).filter(|key| {
            self.get(Place::ISOLATION.child(key)).is_some()
                || (copy.label(key).is_some() && source.label(key).is_some())
        });
        let known: Vec<_> = (listed.iter().map(|key| Place::ANNOTATIONS.child(key)))
            .chain(unlisted)
            .chain(labels.map(|key| Place::LABELS.child(key)))
            .chain(keys(source.tree.as_map()).map(|key| Place::FIELDS.child(key)))
            .filter(|&place| self.get(place).is_some())
            .collect();
        // A label whose entry of isolation was overwritten may have been the tenant's, so its entry is nobody else's.
        for key in keys(copy.labels()).filter(|key| self.entries.get(Place::ISOLATION.child(key).first).is_some()) {
            self.owners.entry(kept(Place::LABELS.child(key).first)).or_default();
        }
        for place in known {
            self.owners.entry(kept(place.first)).or_default().push(place);
        }
        self
    }

    /// The value at `place`, unless the entry there is that of another place.
    pub fn get(&self, place: Place) -> Option<u64> {
        let stored = self.entries.get(place.first).filter(|_| place.root != Place::CHOICES.root)?;
        let is_flag = || [true, false].into_iter().any(|flag| stored == value(place, &flag.into()));
        let is_own = if place.root == Place::ISOLATION.root {
            is_flag()
        } else {
            (place.root == Place::FIELDS.root || !is_flag())
                && self.owners.get(&kept(place.first)).is_none_or(|owners| owners.contains(&place))
        };
        is_own.then_some(stored)
    }
}
