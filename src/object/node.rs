//! The tree's values.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::{Number, Value};

use super::{Map, Step, raw::Raw, writer};

/// A string that is a slice of the request or of the rules until something rewrites it.
pub type Text<'a> = Cow<'a, str>;

/// A JSON value.
#[derive(Debug, Clone, Default)]
pub enum Node<'a> {
    /// `null`, which Kubernetes reads as absent.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number; 64-bit integers are exact.
    Number(Number),
    /// A string.
    Text(Text<'a>),
    /// An array.
    List(Vec<Node<'a>>),
    /// An object.
    Map(Map<'a>),
    /// An array or object that is rarely read, kept as its text. Cursors look through it.
    Raw(Raw<'a>),
    /// An array or object of another tree: see [`Node::lend`]. Cursors look through it.
    Lent(&'a Node<'a>),
}

/// Builds a map node: `node!({"name": name, "port": 443})`. `None` values are left out.
macro_rules! node {
    ({ $($key:tt : $value:expr),* $(,)? }) => {
        $crate::object::Node::Map($crate::object::Map::without_nulls(
            vec![$(($crate::object::Text::from($key), $crate::object::Node::from($value))),*]
        ))
    };
}
pub(crate) use node;

impl<'a> Node<'a> {
    /// Whether this is `null`.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Whether an API server would store nothing for this: `null`, `[]` or `{}`.
    pub fn is_empty(&self) -> bool {
        match self.plain() {
            Node::Null => true,
            Node::List(items) => items.is_empty(),
            Node::Map(entries) => entries.is_empty(),
            _ => false,
        }
    }

    /// A copy that costs nothing until it is changed, and then only the levels that lead to the change.
    pub fn lend(&'a self) -> Self {
        match self {
            Self::Text(text) => Self::Text(Text::Borrowed(text)),
            Self::List(_) | Self::Map(_) | Self::Raw(_) => Self::Lent(self),
            Self::Null | Self::Bool(_) | Self::Number(_) | Self::Lent(_) => self.clone(),
        }
    }

    /// The lender's node, if this is a loan.
    pub(super) fn original(&self) -> &Self {
        if let Self::Lent(original) = self { original } else { self }
    }

    /// What this node stands for: never a loan, and raw only if its text is no valid tree.
    #[inline]
    pub fn plain(&self) -> &Self {
        match self.original() {
            original @ Self::Raw(raw) => raw.tree().unwrap_or(original),
            original => original,
        }
    }

    /// The string, if this is one.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The entries, if this is an object.
    pub fn as_map(&self) -> Option<&Map<'a>> {
        match self.plain() {
            Self::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// The items, if this is an array.
    pub fn as_list(&self) -> Option<&[Self]> {
        match self.plain() {
            Self::List(items) => Some(items),
            _ => None,
        }
    }

    /// The value under `key`, if this is an object that has one other than `null`.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.as_map()?.get(key).filter(|value| !value.is_null())
    }

    /// The value at `path`, or `None` if anything on the way is absent or of another type.
    pub fn find(&self, path: &str) -> Option<&Self> {
        let found = Step::all(path).try_fold(self, |node, step| match step {
            Step::Key(key) => node.as_map()?.get(key),
            Step::Index(index) => node.as_list()?.get(index),
            Step::Every => None,
        });
        found.filter(|node| !node.is_null())
    }

    /// The items of the array at `path`; none if it is absent or of another type.
    pub fn items_at(&self, path: &str) -> &[Self] {
        self.find(path).and_then(Self::as_list).unwrap_or_default()
    }

    /// The string at `path`; empty if it is absent or of another type.
    pub fn text_at(&self, path: &str) -> &str {
        self.find(path).and_then(Self::as_text).unwrap_or_default()
    }

    /// The `name` of each item of the array at `path`.
    pub fn names_at<'s>(&'s self, path: &str) -> impl Iterator<Item = &'s str> + use<'s, 'a> {
        self.items_at(path).iter().map(|item| item.text_at("name"))
    }

    /// About the bytes that a copy of this takes, and the nanoseconds that it takes to read. A loan counts as one value.
    pub fn weight(&self) -> usize {
        const VALUE: usize = 64;
        const TREE_TO_TEXT: usize = 8;
        VALUE
            + match self {
                Self::Text(text) => text.len(),
                Self::List(items) => items.iter().map(Self::weight).sum(),
                Self::Map(entries) => entries.iter().map(|(key, value)| key.len() + value.weight()).sum(),
                Self::Raw(raw) => TREE_TO_TEXT * raw.json().len(),
                Self::Null | Self::Bool(_) | Self::Number(_) | Self::Lent(_) => 0,
            }
    }

    /// What this is, in an error's words.
    pub(super) fn type_name(&self) -> &'static str {
        match self.plain() {
            Node::Null => "null",
            Node::Bool(_) => "a boolean",
            Node::Number(_) => "a number",
            Node::Text(_) => "a string",
            Node::List(_) => "a list",
            Node::Map(_) | Node::Raw(_) | Node::Lent(_) => "an object",
        }
    }

    /// Compact JSON.
    pub fn to_json(&self) -> Vec<u8> {
        self.to_json_with_capacity(128)
    }

    /// Compact JSON, for a caller that knows about how long it will be.
    pub fn to_json_with_capacity(&self, capacity: usize) -> Vec<u8> {
        let mut json = Vec::with_capacity(capacity);
        writer::write(self, &mut json);
        json
    }

    /// A copy that borrows nothing.
    pub fn to_static(&self) -> Node<'static> {
        match self {
            Self::Null => Node::Null,
            Self::Bool(flag) => Node::Bool(*flag),
            Self::Number(number) => Node::Number(number.clone()),
            Self::Text(text) => text.to_string().into(),
            Self::List(items) => items.iter().map(Self::to_static).collect(),
            Self::Map(entries) => {
                Node::Map(entries.iter().map(|(key, value)| (key.to_string().into(), value.to_static())).collect())
            }
            Self::Raw(raw) => Node::Raw(raw.to_static()),
            Self::Lent(original) => original.to_static(),
        }
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        let (this, other) = (self.original(), other.original());
        if std::ptr::eq(this, other) || matches!((this, other), (Self::Raw(a), Self::Raw(b)) if a.json() == b.json()) {
            return true;
        }
        match (this.plain(), other.plain()) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            // An API server stores 1.0 as 1.
            (Self::Number(a), Self::Number(b)) => a == b || (a.is_f64() != b.is_f64() && a.as_f64() == b.as_f64()),
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => a == b,
            _ => false,
        }
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Number(number) => number.serialize(serializer),
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(entries) => serializer.collect_map(entries.iter()),
            Self::Raw(raw) => raw.serialize(serializer),
            Self::Lent(original) => original.serialize(serializer),
        }
    }
}

impl std::fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.to_json()))
    }
}

impl<'a> From<&'a Value> for Node<'a> {
    fn from(value: &'a Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Number(number) => Self::Number(number.clone()),
            Value::String(text) => text.as_str().into(),
            Value::Array(items) => items.iter().collect(),
            Value::Object(entries) => {
                Self::Map(entries.iter().map(|(key, value)| (key.into(), value.into())).collect())
            }
        }
    }
}

impl<'a> From<&'a str> for Node<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Node<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<Text<'a>> for Node<'a> {
    fn from(text: Text<'a>) -> Self {
        Self::Text(text)
    }
}

impl From<bool> for Node<'_> {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<i64> for Node<'_> {
    fn from(number: i64) -> Self {
        Self::Number(number.into())
    }
}

impl<'a> From<Map<'a>> for Node<'a> {
    fn from(entries: Map<'a>) -> Self {
        Self::Map(entries)
    }
}

impl<'a> From<Vec<Node<'a>>> for Node<'a> {
    fn from(items: Vec<Self>) -> Self {
        Self::List(items)
    }
}

impl<T: Into<Self>, const N: usize> From<[T; N]> for Node<'_> {
    fn from(items: [T; N]) -> Self {
        items.into_iter().collect()
    }
}

impl<T: Into<Self>> From<Option<T>> for Node<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Self>> FromIterator<T> for Node<'_> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
