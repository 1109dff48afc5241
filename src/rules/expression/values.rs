//! Between the object tree and CEL's values.

use std::{collections::HashMap, sync::Arc};

use cel::{Value, objects::Key};
use serde_json::Number;

use crate::object::{MAX_DEPTH, Node};

/// What each value counts for, apart from its text.
const BYTES_PER_VALUE: usize = 4;

/// About the length of `node` as JSON.
pub(super) fn size(node: &Node<'_>) -> usize {
    let contents = match node.plain() {
        Node::Text(text) => text.len(),
        Node::List(items) => items.iter().map(size).sum(),
        Node::Map(entries) => entries.iter().map(|(key, value)| key.len() + size(value)).sum(),
        _ => 0,
    };
    BYTES_PER_VALUE + contents
}

pub(super) fn to_cel(node: &Node<'_>) -> Value {
    match node.plain() {
        Node::Null | Node::Raw(_) | Node::Lent(_) => Value::Null,
        Node::Bool(flag) => Value::Bool(*flag),
        Node::Number(number) => (number.as_i64().map(Value::Int))
            .or_else(|| number.as_u64().map(Value::UInt))
            .or_else(|| number.as_f64().map(Value::Float))
            .unwrap_or(Value::Null),
        Node::Text(text) => Value::String(Arc::new(text.to_string())),
        Node::List(items) => Value::List(Arc::new(items.iter().map(to_cel).collect())),
        Node::Map(entries) => {
            let present = entries.iter().filter(|(_, value)| !value.is_null());
            present.map(|(key, value)| (key.to_string(), to_cel(value))).collect::<HashMap<_, _>>().into()
        }
    }
}

/// Takes the result's size out of `room`.
pub(super) fn from_cel(value: &Value, room: &mut usize, depth: usize) -> Result<Node<'static>, String> {
    take(room, BYTES_PER_VALUE)?;
    Ok(match value {
        _ if depth > MAX_DEPTH => return Err("its result is nested too deeply".into()),
        Value::Null => Node::Null,
        Value::Bool(flag) => Node::Bool(*flag),
        Value::Int(number) => Node::Number((*number).into()),
        Value::UInt(number) => Node::Number((*number).into()),
        Value::Float(number) => Node::Number(Number::from_f64(*number).ok_or("its result is not a finite number")?),
        Value::String(text) => take(room, text.len()).map(|()| text.to_string().into())?,
        Value::List(items) => {
            Node::List(items.iter().map(|item| from_cel(item, room, depth + 1)).collect::<Result<_, _>>()?)
        }
        Value::Map(entries) => {
            let entry = |(key, value): (&Key, &Value)| {
                let Key::String(key) = key else { return Err("its result has a key that is no string".to_owned()) };
                take(room, key.len())?;
                Ok((key.to_string().into(), from_cel(value, room, depth + 1)?))
            };
            Node::Map(entries.map.iter().map(entry).collect::<Result<_, _>>()?)
        }
        other => return Err(format!("its result holds {}, which JSON cannot", other.type_of())),
    })
}

fn take(room: &mut usize, bytes: usize) -> Result<(), String> {
    *room = room.checked_sub(bytes).ok_or("its result is larger than an object may be")?;
    Ok(())
}
