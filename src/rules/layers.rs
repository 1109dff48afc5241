//! Lays one set of rules over another.

use super::{check::identity, shape::Shape};
use crate::yaml::{Entry, Value, Yaml};

/// `upper` over `lower`: maps merge, a [`Shape::ListBy`] merges by its keys, and anything else replaces.
///
/// `null` empties a list or a map. A setting or a section cannot be absent, so there it brings back `built_in`.
pub(super) fn overlay(lower: &Yaml, upper: &Yaml, shape: Shape, built_in: &Yaml) -> Yaml {
    match (shape, &upper.value) {
        (Shape::Where(shape, _), _) => overlay(lower, upper, *shape, built_in),
        (Shape::Flag | Shape::Text(_) | Shape::Choice(_) | Shape::Record(_), Value::Null) => built_in.clone(),
        (Shape::Map(_, value), Value::Map(_)) => {
            merge_entries(lower, upper, |_, lower, upper| overlay(lower, upper, *value, &Yaml::default()))
        }
        (Shape::Record(_), Value::Map(_)) => merge_entries(lower, upper, |key, lower, upper| {
            let shape = shape.field(key).map_or(Shape::Any, |field| field.shape);
            overlay(lower, upper, shape, built_in.get(key).unwrap_or(&Yaml::default()))
        }),
        (Shape::ListBy(keys, shape), Value::List(records)) => {
            let mut merged = lower.items().to_vec();
            for record in records.iter() {
                match merged.iter_mut().find(|other| identity(other, keys) == identity(record, keys)) {
                    Some(other) => *other = overlay(other, record, *shape, &Yaml::default()),
                    None => merged.push(record.clone()),
                }
            }
            upper.with(Value::List(merged.into()))
        }
        _ => upper.clone(),
    }
}

/// `extra` on top of `lower`, taking nothing away: maps merge, and lists are joined.
pub(super) fn append(lower: &Yaml, extra: &Yaml) -> Yaml {
    match &extra.value {
        Value::Map(_) => merge_entries(lower, extra, |_, lower, extra| append(lower, extra)),
        Value::List(items) => extra.with(Value::List(lower.items().iter().chain(items.iter()).cloned().collect())),
        _ => extra.clone(),
    }
}

fn merge_entries(lower: &Yaml, upper: &Yaml, merge: impl Fn(&str, &Yaml, &Yaml) -> Yaml) -> Yaml {
    let merged = upper.entries().iter().map(|entry| {
        let value = merge(&entry.key, lower.get(&entry.key).unwrap_or(&Yaml::default()), &entry.value);
        Entry { value, ..entry.clone() }
    });
    upper.with(Value::map(lower.entries().iter().cloned().chain(merged).collect()))
}
