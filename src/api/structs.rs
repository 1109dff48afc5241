//! `google.protobuf.Struct`, whose only number is the double, to and from JSON.

use prost_types::{ListValue, Struct, Value, value::Kind};
use serde::Serialize;

use crate::{
    error::{Error, Reason, Result},
    object::{Map, Node, Step, Trail},
};

/// 2^53. From here on a double stands for several integers, so a value may already have been rounded.
const FIRST_INEXACT: f64 = 9_007_199_254_740_992.0;

/// Protobuf runtimes stop at 100 messages, a level takes three, and a batch wraps an object in a few more.
const MAX_LEVELS: usize = 32;
/// What is said of a Struct with more levels.
pub const TOO_DEEP: &str = "is nested too deeply for a Struct, which holds 32 levels; send it as `json`";

/// The Struct as JSON text, with whole numbers as integers.
pub fn to_json(value: &Struct, origin: &str) -> Result<Vec<u8>> {
    let mut json = Vec::with_capacity(1024);
    write_struct(value, Trail::root(origin), 1, &mut json)?;
    Ok(json)
}

fn write_struct(value: &Struct, at: Trail<'_>, level: usize, json: &mut Vec<u8>) -> Result<()> {
    if level > MAX_LEVELS && !value.fields.is_empty() {
        return Err(Error::new(Reason::UnreadableObject, at, TOO_DEEP));
    }
    json.push(b'{');
    for (index, (key, value)) in value.fields.iter().enumerate() {
        if index > 0 {
            json.push(b',');
        }
        write_scalar(key, at, json)?;
        json.push(b':');
        write_value(value, at.step(Step::Key(key)), level, json)?;
    }
    json.push(b'}');
    Ok(())
}

fn write_list(list: &ListValue, at: Trail<'_>, level: usize, json: &mut Vec<u8>) -> Result<()> {
    json.push(b'[');
    for (index, value) in list.values.iter().enumerate() {
        if index > 0 {
            json.push(b',');
        }
        write_value(value, at.step(Step::Index(index)), level, json)?;
    }
    json.push(b']');
    Ok(())
}

fn write_value(value: &Value, at: Trail<'_>, level: usize, json: &mut Vec<u8>) -> Result<()> {
    match &value.kind {
        None => Err(Error::new(Reason::UnreadableObject, at, "is a Value of no kind; set one, or leave it out")),
        Some(Kind::NullValue(_)) => write_scalar(&(), at, json),
        Some(Kind::BoolValue(flag)) => write_scalar(flag, at, json),
        Some(Kind::StringValue(text)) => write_scalar(text, at, json),
        Some(Kind::NumberValue(number)) => match exact(*number, at)? {
            #[expect(clippy::cast_possible_truncation, reason = "whole, and below 2^53")]
            whole if whole.fract() == 0.0 => write_scalar(&(whole as i64), at, json),
            fraction => write_scalar(&fraction, at, json),
        },
        Some(Kind::ListValue(list)) => write_list(list, at, level, json),
        Some(Kind::StructValue(value)) => write_struct(value, at, level + 1, json),
    }
}

fn write_scalar(scalar: &impl Serialize, at: Trail<'_>, json: &mut Vec<u8>) -> Result<()> {
    serde_json::to_writer(json, scalar).map_err(|error| Error::new(Reason::UnreadableObject, at, error.to_string()))
}

fn exact(number: f64, at: Trail<'_>) -> Result<f64> {
    if !number.is_finite() {
        Err(Error::invalid(at, "is NaN or infinite, which JSON cannot hold; send a finite number"))
    } else if number.abs() >= FIRST_INEXACT {
        Err(Error::invalid(at, "is 2^53 or more, which a Struct cannot hold exactly; send the object as `json`"))
    } else {
        Ok(number)
    }
}

/// The tree of an object as a Struct. `field` starts the path of an error.
pub fn from_tree(tree: &Node<'_>, field: &str) -> Result<Struct> {
    tree.as_map().map_or_else(|| Ok(Struct::default()), |map| from_map(map, Trail::root(field)))
}

fn from_map(map: &Map<'_>, at: Trail<'_>) -> Result<Struct> {
    let fields = map.iter().map(|(key, node)| Ok((key.to_string(), from_node(node, at.step(Step::Key(key)))?)));
    Ok(Struct { fields: fields.collect::<Result<_>>()? })
}

fn from_node(node: &Node<'_>, at: Trail<'_>) -> Result<Value> {
    let kind = match node.plain() {
        Node::Null => Kind::NullValue(0),
        Node::Bool(flag) => Kind::BoolValue(*flag),
        Node::Number(number) => Kind::NumberValue(exact(number.as_f64().unwrap_or(f64::NAN), at)?),
        Node::Text(text) => Kind::StringValue(text.to_string()),
        Node::List(items) => {
            let values = items.iter().enumerate().map(|(index, item)| from_node(item, at.step(Step::Index(index))));
            Kind::ListValue(ListValue { values: values.collect::<Result<_>>()? })
        }
        Node::Map(map) => Kind::StructValue(from_map(map, at)?),
        Node::Raw(_) | Node::Lent(_) => {
            let message = "holds what a Struct cannot, such as a duplicate key; send the object as `json`";
            return Err(Error::new(Reason::UnreadableObject, at, message));
        }
    };
    Ok(Value { kind: Some(kind) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding(kind: Option<Kind>) -> Struct {
        let list = Kind::ListValue(ListValue { values: vec![Value { kind }] });
        Struct { fields: [("a".to_owned(), Value { kind: Some(list) })].into() }
    }

    #[test]
    fn json_survives_a_round_trip() {
        let json = r#"{"a":[80,-1,0.5,9007199254740991,true,null,"\"é\n"],"b":{},"status":{"c":[]}}"#;
        let value = from_tree(&Node::parse(json.as_bytes(), "object").unwrap(), "object").unwrap();
        assert_eq!(to_json(&value, "object").unwrap(), json.as_bytes());
    }

    #[test]
    fn what_json_cannot_hold_exactly_is_refused_with_its_path() {
        let numbers = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, FIRST_INEXACT, -FIRST_INEXACT, 1e300];
        for kind in numbers.map(|number| Some(Kind::NumberValue(number))).into_iter().chain([None]) {
            assert_eq!(to_json(&holding(kind), "current").unwrap_err().field(), "current.a[0]");
        }
    }

    #[test]
    fn an_answer_never_rounds_an_integer() {
        let tree = Node::parse(br#"{"status":{"n":9007199254740993}}"#, "current").unwrap();
        assert_eq!(from_tree(&tree, "object").unwrap_err().field(), "object.status.n");
    }
}
