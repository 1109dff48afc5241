//! A YAML document's values, each with its place in the file.

use std::{fmt, sync::Arc};

use serde::{Serialize, Serializer};
use serde_json::Number;

/// A line and a column, counted from 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// 0 for a value that comes from no file.
    pub line: usize,
    /// In characters.
    pub column: usize,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// Something wrong at one place of a file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    /// Where.
    pub at: Position,
    /// What, and the way out.
    pub message: String,
}

impl Problem {
    /// A problem at `at`.
    pub fn new(at: Position, message: impl Into<String>) -> Self {
        Self { at, message: message.into() }
    }
}

/// A value and where it starts. Clones share their contents, so an alias costs nothing until it is walked.
#[derive(Debug, Clone, Default)]
pub struct Yaml {
    /// Where it starts.
    pub at: Position,
    /// What it is.
    pub value: Value,
}

/// What YAML can hold once it is JSON.
#[derive(Debug, Clone, Default)]
pub enum Value {
    /// `null`, `~` or nothing.
    #[default]
    Null,
    /// `true`, `yes`, `on` and their opposites.
    Bool(bool),
    /// A finite number.
    Number(Number),
    /// A string.
    Text(Arc<str>),
    /// A sequence.
    List(Arc<[Yaml]>),
    /// A mapping, sorted by key, each key once.
    Map(Arc<[Entry]>),
}

/// One key of a mapping.
#[derive(Debug, Clone)]
pub struct Entry {
    /// Where the key is.
    pub at: Position,
    /// The key, as a string whatever it looked like.
    pub key: Arc<str>,
    /// Its value.
    pub value: Yaml,
}

impl Value {
    /// A mapping. Of two entries with one key, the later wins.
    pub fn map(mut entries: Vec<Entry>) -> Self {
        entries.reverse();
        entries.sort_by(|a, b| a.key.cmp(&b.key));
        entries.dedup_by(|a, b| a.key == b.key);
        Self::Map(entries.into())
    }
}

impl Yaml {
    /// Another value at the same place.
    pub fn with(&self, value: Value) -> Self {
        Self { at: self.at, value }
    }

    /// Whether this is `null`.
    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// The string, if this is one.
    pub fn as_text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// A sequence's items; anything else has none.
    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// A mapping's entries; anything else has none.
    pub fn entries(&self) -> &[Entry] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    /// The value under `key`, unless it is `null`.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let index = self.entries().binary_search_by(|entry| (*entry.key).cmp(key)).ok()?;
        self.entries().get(index).map(|entry| &entry.value).filter(|value| !value.is_null())
    }

    /// The value at the end of dotted keys, such as `pods.tolerations`.
    pub fn find(&self, keys: &str) -> Option<&Self> {
        keys.split('.').try_fold(self, Self::get)
    }

    /// The string under `key`.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_text()
    }

    /// What this is, in an error's words.
    pub fn type_name(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::Text(_) => "a string",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
        }
    }

    /// The same without positions.
    pub fn to_json(&self) -> serde_json::Value {
        // Cannot fail: keys are strings, and numbers are finite.
        serde_json::to_value(self).unwrap_or_default()
    }
}

impl From<&serde_json::Value> for Yaml {
    fn from(json: &serde_json::Value) -> Self {
        let at = Position::default();
        let value = match json {
            serde_json::Value::Null => Value::Null,
            serde_json::Value::Bool(flag) => Value::Bool(*flag),
            serde_json::Value::Number(number) => Value::Number(number.clone()),
            serde_json::Value::String(text) => Value::Text(text.as_str().into()),
            serde_json::Value::Array(items) => Value::List(items.iter().map(Self::from).collect()),
            serde_json::Value::Object(entries) => Value::map(
                entries
                    .iter()
                    .map(|(key, value)| Entry { at, key: key.as_str().into(), value: value.into() })
                    .collect(),
            ),
        };
        Self { at, value }
    }
}

impl Serialize for Yaml {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::Number(number) => number.serialize(serializer),
            Value::Text(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items.iter()),
            Value::Map(entries) => serializer.collect_map(entries.iter().map(|entry| (&*entry.key, &entry.value))),
        }
    }
}
