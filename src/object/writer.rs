//! From a tree to compact JSON: the bytes that `serde_json` would write, in less time.

use serde::Serialize;

use super::{
    Map, Node,
    scan::{plain_length, short_block},
};

#[inline(always)]
pub fn write(node: &Node<'_>, json: &mut Vec<u8>) {
    match node.original() {
        Node::Text(text) => write_text(text, json),
        Node::Map(entries) => write_map(entries, json),
        Node::List(items) => write_list(items, json),
        Node::Raw(raw) => json.extend_from_slice(raw.json().as_bytes()),
        scalar => write_with_serde(scalar, json),
    }
}

fn write_map(entries: &Map<'_>, json: &mut Vec<u8>) {
    write_all(*b"{}", entries.iter(), json, |(key, value), json| {
        write_text(key, json);
        json.push(b':');
        write(value, json);
    });
}

fn write_list(items: &[Node<'_>], json: &mut Vec<u8>) {
    write_all(*b"[]", items, json, write);
}

#[inline]
fn write_all<T>(
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    json: &mut Vec<u8>,
    write_one: impl Fn(T, &mut Vec<u8>),
) {
    json.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            json.push(b',');
        }
        write_one(item, json);
    }
    json.push(close);
}

#[inline(always)]
fn write_text(text: &str, json: &mut Vec<u8>) {
    let (start, bytes) = (json.len(), text.as_bytes());
    json.push(b'"');
    match short_block(bytes) {
        // Writing too much and cutting it off is quicker than a copy of unknown length.
        Some(block) if plain_length(&block) == bytes.len() => {
            json.extend_from_slice(&block);
            json.truncate(start + 1 + bytes.len());
        }
        None if plain_length(bytes) == bytes.len() => json.extend_from_slice(bytes),
        _ => {
            json.truncate(start);
            return write_with_serde(&text, json);
        }
    }
    json.push(b'"');
}

#[inline(never)]
fn write_with_serde(scalar: &impl Serialize, json: &mut Vec<u8>) {
    // Cannot fail: a Vec takes every write.
    let _ = serde_json::to_writer(json, scalar);
}
