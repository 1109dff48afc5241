//! Holds a document against a [`Shape`], and gathers everything that is wrong.

use std::collections::HashMap;

use super::{
    placeholders::Placeholders,
    shape::Shape,
    syntax::{self, Verdict},
};
use crate::{
    object::{Step, Trail},
    yaml::{Position, Problem, Value, Yaml},
};

/// The problems of `document`, as it is once its placeholders are expanded.
pub(super) fn check(document: &Yaml, shape: Shape, placeholders: Placeholders<'_>) -> Vec<Problem> {
    let mut checker = Checker { placeholders, problems: Vec::new() };
    checker.value(document, shape, &Trail::root(""));
    checker.problems
}

struct Checker<'t> {
    placeholders: Placeholders<'t>,
    problems: Vec<Problem>,
}

impl Checker<'_> {
    fn report(&mut self, at: Position, trail: &Trail<'_>, verdict: Verdict) {
        let Err(message) = verdict else { return };
        let path = trail.to_string();
        self.problems.push(Problem::new(at, if path.is_empty() { message } else { format!("{path}: {message}") }));
    }

    fn value(&mut self, yaml: &Yaml, shape: Shape, trail: &Trail<'_>) {
        match (shape, &yaml.value) {
            (Shape::Text(_) | Shape::Choice(_) | Shape::Any, Value::Text(text)) => {
                self.report(yaml.at, trail, self.text(text, shape));
            }
            (Shape::Integer(least, most), Value::Number(number)) => {
                if !number.as_i64().is_some_and(|number| (least..=most).contains(&number)) {
                    self.report(yaml.at, trail, Err(format!("must be {}, not {number}", wanted(shape))));
                }
            }
            (Shape::List(item), Value::List(_)) => self.list(yaml, *item, trail),
            (Shape::ListBy(keys, item), Value::List(_)) => {
                self.list(yaml, *item, trail);
                self.distinct(yaml, keys, trail);
            }
            (Shape::Map(key, value), Value::Map(_)) => self.map(yaml, *key, *value, trail),
            (Shape::Record(_), Value::Map(_)) => self.record(yaml, shape, trail),
            (Shape::Any, Value::List(_)) => self.list(yaml, shape, trail),
            (Shape::Any, Value::Map(_)) => self.map(yaml, shape, shape, trail),
            (Shape::Any, _) | (Shape::Flag, Value::Bool(_)) => {}
            (Shape::TextOr(shape, _), Value::Text(_)) | (Shape::TextOr(_, shape), _) => self.value(yaml, *shape, trail),
            (Shape::Where(parts, whole), _) => {
                let before = self.problems.len();
                self.value(yaml, *parts, trail);
                if self.problems.len() == before {
                    self.report(yaml.at, trail, whole(yaml));
                }
            }
            _ => self.report(yaml.at, trail, Err(mismatch(yaml, shape))),
        }
    }

    fn text(&self, text: &str, shape: Shape) -> Verdict {
        let expanded = self.placeholders.expand(text)?;
        match shape {
            Shape::Text(check) => check(&expanded),
            Shape::Choice(choices) => syntax::one_of(text, choices),
            _ => Ok(()),
        }
    }

    fn list(&mut self, list: &Yaml, shape: Shape, trail: &Trail<'_>) {
        for (index, item) in list.items().iter().enumerate() {
            self.value(item, shape, &trail.step(Step::Index(index)));
        }
    }

    fn distinct(&mut self, list: &Yaml, keys: &[&str], trail: &Trail<'_>) {
        let mut lines = HashMap::new();
        for (index, item) in list.items().iter().enumerate() {
            if let Some(line) = lines.insert(identity(item, keys), item.at.line) {
                let message = format!("has the same {} as the entry on line {line}; join them", keys.join(" and "));
                self.report(item.at, &trail.step(Step::Index(index)), Err(message));
            }
        }
    }

    fn map(&mut self, map: &Yaml, key: Shape, value: Shape, trail: &Trail<'_>) {
        for entry in map.entries() {
            self.report(entry.at, trail, self.text(&entry.key, key));
            if !entry.value.is_null() {
                self.value(&entry.value, value, &trail.step(Step::Key(&entry.key)));
            }
        }
    }

    fn record(&mut self, record: &Yaml, shape: Shape, trail: &Trail<'_>) {
        for entry in record.entries() {
            match shape.field(&entry.key) {
                Some(_) if entry.value.is_null() => {}
                Some(field) => self.value(&entry.value, field.shape, &trail.step(Step::Key(field.key))),
                None => {
                    let message = format!("unknown key {:?}; {}", entry.key, way_out(&entry.key, shape));
                    self.report(entry.at, trail, Err(message));
                }
            }
        }
        for field in shape.fields().filter(|field| field.is_required && record.get(field.key).is_none()) {
            self.report(record.at, trail, Err(format!("needs the key {}: {}", field.key, wanted(field.shape))));
        }
    }
}

/// What tells one record of a [`Shape::ListBy`] from another.
pub(super) fn identity<'y>(record: &'y Yaml, keys: &[&str]) -> Vec<&'y str> {
    keys.iter().map(|key| record.text(key).unwrap_or_default()).collect()
}

/// For an unknown key: the section that it belongs in, or the key that was meant.
fn way_out(key: &str, record: Shape) -> String {
    match section_with(key, record) {
        Some(section) => format!("it belongs under {section}"),
        None => syntax::suggest(key, &record.fields().map(|field| field.key).collect::<Vec<_>>()),
    }
}

fn section_with(key: &str, record: Shape) -> Option<String> {
    let direct = record.fields().find(|section| section.shape.field(key).is_some());
    direct.map(|section| section.key.to_owned()).or_else(|| {
        record.fields().find_map(|section| Some(format!("{}.{}", section.key, section_with(key, section.shape)?)))
    })
}

fn wanted(shape: Shape) -> String {
    match shape {
        Shape::Flag => "true or false".into(),
        Shape::Integer(least, most) if least == most => least.to_string(),
        Shape::Integer(0, _) => "a whole number from 0".into(),
        Shape::Integer(..) => "a whole number".into(),
        Shape::Text(_) | Shape::Any => "a string".into(),
        Shape::Choice(choices) => format!("one of {}", choices.join(", ")),
        Shape::List(_) | Shape::ListBy(..) => "a list".into(),
        Shape::Map(..) | Shape::Record(_) => "a map".into(),
        Shape::TextOr(shape, _) | Shape::Where(shape, _) => wanted(*shape),
    }
}

fn mismatch(found: &Yaml, shape: Shape) -> String {
    let hint = match (shape, &found.value) {
        (Shape::Text(_), Value::Bool(_) | Value::Number(_)) => "; put it in quotes",
        (Shape::Flag | Shape::Integer(..), Value::Text(_)) => "; write it without quotes",
        (Shape::List(_), Value::Text(_)) => "; put it in [ ]",
        _ => "",
    };
    format!("must be {}, not {}{hint}", wanted(shape), found.type_name())
}
