//! From JSON text to a tree, in one pass.
//!
//! This reads the structure and the plain strings, which are nearly all of an object. Escapes, unusual numbers and the
//! wording of syntax errors are left to `serde_json`, and a seeded test holds the two to the same language.
#![expect(clippy::unnecessary_box_returns, reason = "a boxed fault keeps every step's result small")]

use serde::de::IgnoredAny;

use super::{
    MAX_DEPTH, Map, Node, Step, Text, Trail,
    plain::plain_length,
    raw::{Raw, is_kept_raw},
};
use crate::error::{Error, Reason};

/// What becomes of the bulky fields that rules seldom read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bulk {
    KeepRaw,
    Parse,
}

/// Errors name their field below `at`.
pub fn read<'a>(json: &'a str, at: Trail<'_>, bulk: Bulk) -> Result<Node<'a>, Error> {
    let mut reader = Reader { json, position: 0, depth: 0, bulk };
    let tree = reader.value().and_then(|tree| if reader.peek().is_none() { Ok(tree) } else { Err(syntax()) });
    tree.map_err(|fault| fault.explain(json, at))
}

struct Reader<'a> {
    json: &'a str,
    position: usize,
    depth: usize,
    bulk: Bulk,
}

type Read<'a, T> = Result<T, Box<Fault<'a>>>;

impl<'a> Reader<'a> {
    fn value(&mut self) -> Read<'a, Node<'a>> {
        match self.peek() {
            Some(b'"') => self.text().map(Node::Text),
            Some(b'{') => self.map(),
            Some(b'[') => self.list(),
            _ => self.scalar(),
        }
    }

    fn list(&mut self) -> Read<'a, Node<'a>> {
        let mut items = Vec::new();
        self.members(b']', |reader| {
            items.push(reader.value().map_err(|fault| fault.below(Place::Index(items.len())))?);
            Ok(())
        })?;
        Ok(Node::List(items))
    }

    fn map(&mut self) -> Read<'a, Node<'a>> {
        let mut entries = Vec::new();
        self.members(b'}', |reader| {
            let key = reader.text()?;
            reader.expect(b':')?;
            let is_raw =
                matches!(reader.peek(), Some(b'{' | b'[')) && reader.bulk == Bulk::KeepRaw && is_kept_raw(&key);
            match if is_raw { reader.raw() } else { reader.value() } {
                Ok(value) => entries.push((key, value)),
                Err(fault) => return Err(fault.below(Place::Key(key))),
            }
            Ok(())
        })?;
        Map::from_unique(entries).map(Node::Map).map_err(|key| fault(Problem::Duplicate).below(Place::Key(key)))
    }

    fn raw(&mut self) -> Read<'a, Node<'a>> {
        let start = self.position;
        self.skip_value()?;
        Ok(Node::Raw(Raw::new(self.since(start)?.into())))
    }

    /// Checks a value's syntax and depth, and builds nothing.
    fn skip_value(&mut self) -> Read<'a, ()> {
        match self.peek() {
            Some(b'"') => self.skip_text().map(drop),
            Some(b'[') => self.members(b']', Self::skip_value),
            Some(b'{') => self.members(b'}', |reader| {
                reader.skip_text()?;
                reader.expect(b':')?;
                reader.skip_value()
            }),
            _ => serde_json::from_str(self.word()?).map(|IgnoredAny| ()).map_err(|_| syntax()),
        }
    }

    /// From an opening bracket to past its `close`.
    #[inline]
    fn members(&mut self, close: u8, mut member: impl FnMut(&mut Self) -> Read<'a, ()>) -> Read<'a, ()> {
        if self.depth >= MAX_DEPTH {
            return Err(fault(Problem::TooDeep));
        }
        (self.position, self.depth) = (self.position + 1, self.depth + 1);
        if self.peek() != Some(close) {
            loop {
                member(self)?;
                if !self.take(b',') {
                    break;
                }
            }
        }
        self.depth -= 1;
        self.expect(close)
    }

    #[inline]
    fn text(&mut self) -> Read<'a, Text<'a>> {
        let start = self.position;
        match self.skip_text()? {
            Some(plain) => Ok(plain.into()),
            None => serde_json::from_str(self.since(start)?).map(Text::Owned).map_err(|_| syntax()),
        }
    }

    /// Passes a string, and gives its content if that has no escapes.
    #[inline]
    fn skip_text(&mut self) -> Read<'a, Option<&'a str>> {
        self.expect(b'"')?;
        let start = self.position;
        self.position += plain_length(self.rest());
        let plain = self.since(start)?;
        if let [b'"', ..] = self.rest() {
            self.position += 1;
            return Ok(Some(plain));
        }
        self.skip_escaped_text().map(|()| None)
    }

    fn skip_escaped_text(&mut self) -> Read<'a, ()> {
        loop {
            self.position += match self.rest() {
                [b'"', ..] => return self.expect(b'"'),
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].into_iter().all(u8::is_ascii_hexdigit) => 6,
                _ => return Err(syntax()),
            };
            self.position += plain_length(self.rest());
        }
    }

    fn scalar(&mut self) -> Read<'a, Node<'a>> {
        match self.word()? {
            "true" => Ok(true.into()),
            "false" => Ok(false.into()),
            "null" => Ok(Node::Null),
            number => number.parse().map(Node::Number).map_err(|_| syntax()),
        }
    }

    /// All that could belong to a number or a literal.
    fn word(&mut self) -> Read<'a, &'a str> {
        let start = self.position;
        self.position +=
            self.rest().iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
        self.since(start)
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Read<'a, ()> {
        if self.take(byte) { Ok(()) } else { Err(syntax()) }
    }

    #[inline]
    fn take(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.position += usize::from(found);
        found
    }

    /// The next byte that is no white space.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.json.as_bytes().get(self.position)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.position += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.json.as_bytes().get(self.position..).unwrap_or_default()
    }

    #[inline]
    fn since(&self, start: usize) -> Read<'a, &'a str> {
        self.json.get(start..self.position).ok_or_else(syntax)
    }
}

/// An error, which learns its place as it rises.
struct Fault<'a> {
    problem: Problem,
    innermost_first: Vec<Place<'a>>,
}

enum Problem {
    Syntax,
    TooDeep,
    Duplicate,
}

enum Place<'a> {
    Key(Text<'a>),
    Index(usize),
}

#[cold]
fn fault<'a>(problem: Problem) -> Box<Fault<'a>> {
    Box::new(Fault { problem, innermost_first: Vec::new() })
}

#[cold]
fn syntax<'a>() -> Box<Fault<'a>> {
    fault(Problem::Syntax)
}

impl<'a> Fault<'a> {
    #[cold]
    fn below(mut self: Box<Self>, place: Place<'a>) -> Box<Self> {
        self.innermost_first.push(place);
        self
    }

    fn explain(mut self, json: &str, at: Trail<'_>) -> Error {
        match self.innermost_first.pop() {
            Some(Place::Key(key)) => return self.explain(json, at.step(Step::Key(&key))),
            Some(Place::Index(index)) => return self.explain(json, at.step(Step::Index(index))),
            None => {}
        }
        let message = match self.problem {
            Problem::Syntax => match serde_json::from_str::<serde_json::Value>(json) {
                Err(error) => format!("not JSON: {error}"),
                Ok(_) => "not JSON".to_owned(),
            },
            Problem::TooDeep => format!("nested more than {MAX_DEPTH} levels deep; flatten it"),
            Problem::Duplicate => "duplicate key; keep one".to_owned(),
        };
        Error::new(Reason::UnreadableObject, at, message)
    }
}
