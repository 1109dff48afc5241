//! From JSON text to a tree, in one serde pass.

use std::{
    borrow::Cow,
    cell::{Cell, OnceCell},
    fmt,
};

use serde::{
    Deserializer, Serialize, Serializer,
    de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Number, value::RawValue};

use super::{Map, Node, Step, Text, Trail};
use crate::error::{Error, Reason, Result};

/// The most that one object may take as JSON, as in an API server.
pub const MAX_OBJECT_BYTES: usize = 3 << 20;
/// The most levels of arrays and objects.
pub const MAX_DEPTH: usize = 100;

/// Bulky fields that rules seldom read. Only speed depends on this list: cursors parse them on demand.
fn is_kept_raw(key: &str) -> bool {
    matches!(
        key,
        "managedFields"
            | "status"
            | "livenessProbe"
            | "readinessProbe"
            | "startupProbe"
            | "lifecycle"
            | "securityContext"
            | "command"
            | "args"
    )
}

/// An array or object that is still JSON text: well-formed and within the depth limit.
#[derive(Debug, Clone)]
pub struct Raw<'a>(Box<RawParts<'a>>);

#[derive(Debug, Clone)]
struct RawParts<'a> {
    json: Cow<'a, RawValue>,
    /// Owned, because a cell that borrowed would make every tree invariant in its lifetime.
    tree: OnceCell<Result<Node<'static>>>,
}

impl<'a> Raw<'a> {
    fn new(json: Cow<'a, RawValue>) -> Self {
        Self(Box::new(RawParts { json, tree: OnceCell::new() }))
    }

    pub(super) fn json(&self) -> &str {
        self.0.json.get()
    }

    pub(super) fn to_static(&self) -> Raw<'static> {
        Raw::new(Cow::Owned(self.0.json.clone().into_owned()))
    }

    /// For reading. `None` if the text has a fault that only parsing shows, such as a duplicate key.
    pub(super) fn tree(&self) -> Option<&Node<'static>> {
        let parse = || parse_text(self.json(), Trail::root(""), 0, false).map(|tree| tree.to_static());
        self.0.tree.get_or_init(parse).as_ref().ok()
    }

    /// For changing, or for the error that [`Self::tree`] withheld.
    pub(super) fn expand(&self, at: Trail<'_>) -> Result<Node<'a>> {
        match &self.0.json {
            Cow::Borrowed(json) => parse_text(json.get(), at, 0, false),
            Cow::Owned(json) => parse_text(json.get(), at, 0, false).map(|tree| tree.to_static()),
        }
    }
}

impl Serialize for Raw<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.json.serialize(serializer)
    }
}

impl<'a> Node<'a> {
    /// Parses a caller's bytes. Errors name their field below `origin`.
    pub fn parse(json: &'a [u8], origin: &str) -> Result<Self> {
        check_size(json.len(), origin)?;
        parse_text(utf8(json, origin)?, Trail::root(origin), 0, true)
    }
}

/// Refuses an object of more than [`MAX_OBJECT_BYTES`].
pub fn check_size(bytes: usize, origin: impl fmt::Display) -> Result<()> {
    if bytes <= MAX_OBJECT_BYTES {
        return Ok(());
    }
    let message = format!("{bytes} bytes is past the limit of {MAX_OBJECT_BYTES} for one object; make it smaller");
    Err(Error::new(Reason::TooLarge, origin, message))
}

/// A caller's bytes as text.
pub fn utf8<'a>(json: &'a [u8], origin: &str) -> Result<&'a str> {
    str::from_utf8(json).map_err(|error| {
        let message = format!("byte {} is not UTF-8; send the object as UTF-8 JSON", error.valid_up_to());
        Error::new(Reason::UnreadableObject, origin, message)
    })
}

fn parse_text<'a>(json: &'a str, at: Trail<'_>, depth: usize, keep_raw: bool) -> Result<Node<'a>> {
    let failure = Cell::new(None);
    let mut deserializer = serde_json::Deserializer::from_str(json);
    let seed = Seed { at, depth, keep_raw, failure: &failure };
    seed.deserialize(&mut deserializer).and_then(|node| deserializer.end().map(|()| node)).map_err(|error| {
        failure.take().unwrap_or_else(|| Error::new(Reason::UnreadableObject, at, format!("not JSON: {error}")))
    })
}

/// Whether well-formed JSON has more than `levels` levels of arrays and objects.
pub fn nests_deeper_than(json: &str, levels: usize) -> bool {
    // Counting brackets vectorises, and settles it for nearly every text.
    if json.len() <= 2 * levels || json.bytes().filter(|byte| matches!(byte, b'{' | b'[')).count() <= levels {
        return false;
    }
    let (mut depth, mut in_string) = (0_usize, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match (in_string, byte) {
            (_, b'"') => in_string = !in_string,
            (true, b'\\') => _ = bytes.next(),
            (false, b'{' | b'[') if depth == levels => return true,
            (false, b'{' | b'[') => depth += 1,
            (false, b'}' | b']') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

#[derive(Clone, Copy)]
struct Seed<'t> {
    at: Trail<'t>,
    depth: usize,
    keep_raw: bool,
    /// Carries our own error past serde's, which holds only text.
    failure: &'t Cell<Option<Error>>,
}

impl Seed<'_> {
    fn below<'s>(&'s self, step: Step<'s>) -> Seed<'s> {
        Seed { at: self.at.step(step), depth: self.depth + 1, ..*self }
    }

    /// Keeps the innermost failure.
    #[cold]
    fn fail<E: de::Error>(&self, error: Error) -> E {
        self.failure.set(self.failure.take().or(Some(error)));
        E::custom("refused")
    }

    #[cold]
    fn malformed<E: de::Error>(&self, error: &E) -> E {
        self.fail(Error::new(Reason::UnreadableObject, self.at, format!("not JSON: {error}")))
    }

    #[cold]
    fn too_deep<E: de::Error>(&self) -> E {
        let message = format!("nested more than {MAX_DEPTH} levels deep; flatten it");
        self.fail(Error::new(Reason::UnreadableObject, self.at, message))
    }

    fn raw<'de, E: de::Error>(&self, json: &'de RawValue) -> Result<Node<'de>, E> {
        if !json.get().starts_with(['{', '[']) {
            parse_text(json.get(), self.at, self.depth, false).map_err(|error| self.fail(error))
        } else if nests_deeper_than(json.get(), MAX_DEPTH.saturating_sub(self.depth)) {
            Err(self.too_deep())
        } else {
            Ok(Node::Raw(Raw::new(Cow::Borrowed(json))))
        }
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Node<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node<'de>, D::Error> {
        deserializer.deserialize_any(&self).map_err(|error| self.malformed(&error))
    }
}

impl<'de> Visitor<'de> for &Seed<'_> {
    type Value = Node<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Node<'de>, E> {
        Ok(Node::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Node<'de>, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Node<'de>, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Node<'de>, E> {
        Ok(Node::Number(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Node<'de>, E> {
        Ok(Number::from_f64(number).map_or(Node::Null, Node::Number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Node<'de>, E> {
        Ok(text.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Node<'de>, E> {
        Ok(text.to_owned().into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node<'de>, A::Error> {
        if self.depth >= MAX_DEPTH {
            return Err(self.too_deep());
        }
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(self.below(Step::Index(items.len())))? {
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node<'de>, A::Error> {
        if self.depth >= MAX_DEPTH {
            return Err(self.too_deep());
        }
        let mut entries = Vec::new();
        while let Some(Key(key)) = access.next_key()? {
            let seed = self.below(Step::Key(&key));
            let value = if self.keep_raw && is_kept_raw(&key) {
                seed.raw(access.next_value().map_err(|error| seed.malformed(&error))?)?
            } else {
                access.next_value_seed(seed)?
            };
            entries.push((key, value));
        }
        Map::from_unique(entries).map(Node::Map).map_err(|key| {
            self.fail(Error::new(Reason::UnreadableObject, self.at.step(Step::Key(&key)), "duplicate key; keep one"))
        })
    }
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Text<'a>);
