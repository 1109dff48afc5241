//! The cases in `tests/cases/`, which several tests run in their own ways.

use std::{fs, path::Path};

use serde::Deserialize;
use serde_json::{Value, json};

/// One call to `TranslateObject`, for the tenant `team-a/a`.
///
/// With `edit`, `hostEdit` or `gone`, `object` is first created on the host, and the call is about what follows.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Case {
    pub name: String,
    /// The rules file, less its `version`.
    pub rules: Option<Value>,
    /// The rules under which the copy was made, if they were others.
    pub earlier_rules: Option<Value>,
    /// Namespace `shop` and uid `virtual-uid` unless it says otherwise.
    pub object: Value,
    pub related: Vec<Value>,
    /// Fields of the request's `cluster` to override.
    pub host_version: String,
    /// Sends no `cluster` and no `looked_up`.
    pub without_context: bool,
    /// A merge patch: what the tenant does next.
    pub edit: Option<Value>,
    /// A merge patch: what the host does to the copy.
    pub host_edit: Option<Value>,
    /// Replaces `related` after the copy was made.
    pub related_later: Option<Vec<Value>>,
    /// The virtual object is deleted.
    pub gone: bool,
    pub to_virtual: bool,
    /// A pattern for the answer: see [`mismatches`].
    pub expect: Value,
}

pub fn load(file: &str) -> Vec<Case> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/cases/{file}.yaml"));
    let mut cases: Vec<Case> = serde_saphyr::from_str(&fs::read_to_string(path).unwrap()).unwrap();
    for case in &mut cases {
        case.object = merged(&json!({"metadata": {"namespace": "shop", "uid": "virtual-uid"}}), &case.object);
    }
    cases
}

pub fn rules_file(rules: Option<&Value>) -> String {
    merged(&json!({"version": 1}), rules.unwrap_or(&json!({}))).to_string()
}

/// `target` with a JSON merge patch applied.
pub fn merged(target: &Value, patch: &Value) -> Value {
    let Some(changes) = patch.as_object() else { return patch.clone() };
    let mut result = target.as_object().cloned().unwrap_or_default();
    for (key, change) in changes {
        if change.is_null() {
            result.remove(key);
        } else {
            result.insert(key.clone(), merged(&target[key], change));
        }
    }
    result.into()
}

/// Where `value` departs from `pattern`. An object's pattern names some of its fields, with `null` for an absent one,
/// and an empty one is exact. A list's pattern has one for each item.
pub fn mismatches(value: &Value, pattern: &Value, path: &str) -> Vec<String> {
    match (value, pattern) {
        (Value::Object(_) | Value::Null, Value::Object(fields)) if !fields.is_empty() => {
            fields.iter().flat_map(|(key, field)| mismatches(&value[key], field, &format!("{path}.{key}"))).collect()
        }
        (Value::Array(items), Value::Array(patterns)) if items.len() == patterns.len() => {
            let pairs = items.iter().zip(patterns).enumerate();
            pairs.flat_map(|(index, (item, one))| mismatches(item, one, &format!("{path}[{index}]"))).collect()
        }
        _ if value == pattern => Vec::new(),
        _ => vec![format!("{path} is {value}, not {pattern}")],
    }
}
