//! The ledger `2:`. Whatever tells two places or values apart is hashed as input, never as a seed.

use base64::{Engine, engine::general_purpose::STANDARD};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Place, SEE_FIRST,
    entries::{Entries, decimal, kept, kept_bytes},
};
use crate::object::Node;

const PREFIX: &str = "2:";

/// Extends `state` by one tagged piece.
fn mix(state: u64, tag: u8, bytes: &[u8]) -> u64 {
    xxh3_64([state, tag.into(), xxh3_64(bytes)].map(u64::to_le_bytes).as_flattened())
}

pub fn child(place: u64, key: &str) -> u64 {
    mix(place, b'.', key.as_bytes())
}

/// Independent of how the JSON was written: of key order, of `null` fields, of `1.0` for `1`.
pub fn hash(node: &Node<'_>, state: u64) -> u64 {
    match node.plain() {
        Node::Null => mix(state, b'z', &[]),
        Node::Bool(flag) => mix(state, b'b', &[u8::from(*flag)]),
        Node::Number(number) => mix(state, b'n', decimal(number).as_bytes()),
        Node::Text(text) => mix(state, b's', text.as_bytes()),
        Node::List(items) => mix(items.iter().fold(mix(state, b'[', &[]), |state, item| hash(item, state)), b']', &[]),
        Node::Map(entries) => {
            let present = entries.iter().filter(|(_, value)| !value.is_null());
            mix(present.fold(mix(state, b'{', &[]), |state, (key, value)| hash(value, child(state, key))), b'}', &[])
        }
        raw @ (Node::Raw(_) | Node::Lent(_)) => mix(state, b'?', &raw.to_json()),
    }
}

pub fn value(place: Place, value: &Node<'_>) -> u64 {
    kept(hash(value, place.second)).max(SEE_FIRST + 1)
}

/// It starts with a hash of the `first` format's text, which shows when that was rewritten alone.
pub fn encode(entries: &Entries, first: &str) -> String {
    let mut text = PREFIX.to_owned();
    STANDARD.encode_string([&kept_bytes(xxh3_64(first.as_bytes()))[..], &entries.to_bytes()].concat(), &mut text);
    text
}

pub fn decode(text: &str, first: &str) -> Option<Entries> {
    let bytes = STANDARD.decode(text.strip_prefix(PREFIX)?).ok()?;
    Entries::from_bytes(bytes.strip_prefix(&kept_bytes(xxh3_64(first.as_bytes())))?)
}
