//! From a tree to compact JSON: the bytes that `serde_json` would write, in less time.

use serde::Serialize;

use super::{Node, plain::plain_length};

pub fn write(node: &Node<'_>, json: &mut Vec<u8>) {
    match node {
        Node::Text(text) => write_text(text, json),
        Node::Raw(raw) => json.extend_from_slice(raw.json().as_bytes()),
        Node::List(items) => write_all(*b"[]", items, json, write),
        Node::Map(entries) => write_all(*b"{}", entries.iter(), json, |(key, value), json| {
            write_text(key, json);
            json.push(b':');
            write(value, json);
        }),
        Node::Null | Node::Bool(_) | Node::Number(_) => write_with_serde(node, json),
    }
}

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

#[inline]
fn write_text(text: &str, json: &mut Vec<u8>) {
    if plain_length(text.as_bytes()) < text.len() {
        return write_with_serde(&text, json);
    }
    json.push(b'"');
    json.extend_from_slice(text.as_bytes());
    json.push(b'"');
}

fn write_with_serde(scalar: &impl Serialize, json: &mut Vec<u8>) {
    // Cannot fail: a Vec takes every write.
    let _ = serde_json::to_writer(json, scalar);
}
