//! The rules file as a JSON Schema, for editors.

use serde_json::{Map, Value, json};

use super::{
    schema::{BUILT_IN, FILE},
    shape::{Field, Shape},
};
use crate::yaml::Yaml;

/// Knows every key and type. What a string must look like is left to loading.
pub fn json_schema() -> Value {
    let head = json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": "vtranslate rules"});
    joined(head, describe(FILE, Some(&Yaml::from(&json!({"defaults": *BUILT_IN})))))
}

fn describe(shape: Shape, built_in: Option<&Yaml>) -> Value {
    match shape {
        Shape::Flag => json!({"type": "boolean"}),
        Shape::Integer(least, i64::MAX) if least > i64::MIN => json!({"type": "integer", "minimum": least}),
        Shape::Integer(least, most) if least == most => json!({"enum": [least]}),
        Shape::Integer(..) => json!({"type": "integer"}),
        Shape::Text(_) => json!({"type": "string"}),
        Shape::Choice(choices) => json!({"enum": choices}),
        Shape::Any => json!({}),
        Shape::List(item) | Shape::ListBy(_, item) => json!({"type": "array", "items": describe(*item, None)}),
        Shape::Map(key, value) => json!({
            "type": "object",
            "propertyNames": describe(*key, None),
            "additionalProperties": or_null(describe(*value, None)),
        }),
        Shape::Record(_) => {
            let property = |field: &Field| (field.key.into(), property(field, built_in.and_then(|b| b.get(field.key))));
            json!({
                "type": "object",
                "properties": shape.fields().map(property).collect::<Map<_, _>>(),
                "required": shape.fields().filter(|field| field.is_required).map(|field| field.key).collect::<Value>(),
                "additionalProperties": false,
            })
        }
        Shape::TextOr(text, other) => json!({"anyOf": [describe(*text, None), describe(*other, None)]}),
        Shape::Where(shape, _) => describe(*shape, built_in),
    }
}

fn property(field: &Field, built_in: Option<&Yaml>) -> Value {
    let about = match built_in.filter(|_| !matches!(field.shape, Shape::Record(_))) {
        Some(default) => json!({"description": field.description, "default": default}),
        None => json!({"description": field.description}),
    };
    let schema = describe(field.shape, built_in);
    joined(about, if field.is_required { schema } else { or_null(schema) })
}

fn or_null(mut schema: Value) -> Value {
    for (keyword, allowed) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), allowed) {
            ("type", name) => *name = json!([name, "null"]),
            ("enum", Value::Array(choices)) => choices.push(Value::Null),
            ("anyOf", Value::Array(schemas)) => schemas.push(json!({"type": "null"})),
            _ => {}
        }
    }
    schema
}

fn joined(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}
