//! From JSON text to a tree, in one pass.
//!
//! This reads the structure and the plain strings, which are nearly all of an object. Escapes, unusual numbers and the
//! wording of syntax errors are left to `serde_json`, and a seeded test holds the two to the same language.
#![expect(clippy::unnecessary_box_returns, reason = "a boxed fault keeps every step's result small")]

use super::{
    MAX_DEPTH, Map, Node, Step, Text, Trail,
    raw::{Raw, is_kept_raw},
    scan::plain_length,
    skip::{self, Problem, past, space},
    too_deep,
};
use crate::error::{Error, Reason};

/// Room for this many is made at once.
const USUAL_MEMBERS: usize = 4;

/// What becomes of the bulky fields that rules seldom read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bulk {
    KeepRaw,
    Parse,
}

/// Errors name their field below `at`.
pub fn read<'a>(json: &'a str, at: Trail<'_>, bulk: Bulk) -> Result<Node<'a>, Error> {
    match (Reader { levels: MAX_DEPTH, bulk }).value(json) {
        Ok((tree, rest)) if space(rest).is_empty() => Ok(tree),
        Ok(_) => Err(syntax().explain(json, at)),
        Err(fault) => Err(fault.explain(json, at)),
    }
}

/// The value that `json` starts with, and the text after it. [`read`] says why there is none.
pub fn leading(json: &str) -> Option<(Node<'_>, &str)> {
    Reader { levels: MAX_DEPTH, bulk: Bulk::KeepRaw }.value(json).ok()
}

#[derive(Clone, Copy)]
struct Reader {
    /// How many more levels may open.
    levels: usize,
    bulk: Bulk,
}

/// What was read, and the text after it.
type Read<'a, T> = Result<(T, &'a str), Box<Fault<'a>>>;

impl Reader {
    #[inline(always)]
    fn value(self, json: &str) -> Read<'_, Node<'_>> {
        let json = space(json);
        match json.as_bytes() {
            [b'"', ..] => text(json).map(|(text, rest)| (Node::Text(text), rest)),
            [b'{', ..] => self.deeper()?.map(json),
            [b'[', ..] => self.deeper()?.list(json),
            _ => scalar(json).ok_or_else(syntax),
        }
    }

    fn deeper<'a>(self) -> Result<Self, Box<Fault<'a>>> {
        Ok(Self { levels: self.levels.checked_sub(1).ok_or_else(|| fault(Problem::TooDeep))?, ..self })
    }

    fn list(self, json: &str) -> Read<'_, Node<'_>> {
        let item = |json, index| self.value(json).map_err(|fault| fault.below(Member::Index(index)));
        members(json, b']', item).map(|(items, rest)| (Node::List(items), rest))
    }

    fn map(self, json: &str) -> Read<'_, Node<'_>> {
        let (entries, rest) = members(json, b'}', |json, _| {
            let (key, rest) = text(json)?;
            let rest = space(past(b':', rest).ok_or_else(syntax)?);
            let is_raw = rest.starts_with(['{', '[']) && self.bulk == Bulk::KeepRaw && is_kept_raw(&key);
            match if is_raw { self.raw(rest) } else { self.value(rest) } {
                Ok((value, rest)) => Ok(((key, value), rest)),
                Err(fault) => Err(fault.below(Member::Key(key))),
            }
        })?;
        let map = Map::from_unique(entries).map_err(|key| fault(Problem::Duplicate).below(Member::Key(key)))?;
        Ok((Node::Map(map), rest))
    }

    fn raw(self, json: &str) -> Read<'_, Node<'_>> {
        let rest = skip::container(json, self.levels).map_err(fault)?;
        Ok((Node::Raw(Raw::new(before(rest, json)?.into())), rest))
    }
}

/// From an opening bracket to past its `close`. `member` is given its text and its index.
#[inline(always)]
fn members<'a, T>(json: &'a str, close: u8, member: impl Fn(&'a str, usize) -> Read<'a, T>) -> Read<'a, Vec<T>> {
    let mut rest = json.get(1..).ok_or_else(syntax)?;
    if let Some(after) = past(close, rest) {
        return Ok((Vec::new(), after));
    }
    let mut members = Vec::with_capacity(USUAL_MEMBERS);
    loop {
        let (member, after) = member(rest, members.len())?;
        members.push(member);
        match past(b',', after) {
            Some(next) => rest = next,
            None => return Ok((members, past(close, after).ok_or_else(syntax)?)),
        }
    }
}

#[inline(always)]
fn text(json: &str) -> Read<'_, Text<'_>> {
    let content = past(b'"', json).ok_or_else(syntax)?;
    if let Some((plain, rest)) = content.split_at_checked(plain_length(content.as_bytes()))
        && let Some(rest) = rest.strip_prefix('"')
    {
        return Ok((plain.into(), rest));
    }
    escaped_text(json, content).map(|(text, rest)| (Text::Owned(text), rest))
}

#[cold]
fn escaped_text<'a>(json: &'a str, content: &'a str) -> Read<'a, String> {
    let rest = skip::text(content).ok_or_else(syntax)?;
    Ok((serde_json::from_str(before(rest, json)?).map_err(|_| syntax())?, rest))
}

fn scalar(json: &str) -> Option<(Node<'_>, &str)> {
    let (word, rest) = skip::word(json)?;
    let node = match word {
        "true" => true.into(),
        "false" => false.into(),
        "null" => Node::Null,
        _ => Node::Number(skip::whole_number(word).map(Into::into).or_else(|| word.parse().ok())?),
    };
    Some((node, rest))
}

/// The part of `json` that comes before its end, `rest`.
fn before<'a>(rest: &str, json: &'a str) -> Result<&'a str, Box<Fault<'a>>> {
    json.get(..json.len() - rest.len()).ok_or_else(syntax)
}

/// An error, which learns its place as it rises.
struct Fault<'a> {
    problem: Problem,
    innermost_first: Vec<Member<'a>>,
}

/// A step into an object or an array.
enum Member<'a> {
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
    fn below(mut self: Box<Self>, member: Member<'a>) -> Box<Self> {
        self.innermost_first.push(member);
        self
    }

    fn explain(mut self, json: &str, at: Trail<'_>) -> Error {
        match self.innermost_first.pop() {
            Some(Member::Key(key)) => return self.explain(json, at.step(Step::Key(&key))),
            Some(Member::Index(index)) => return self.explain(json, at.step(Step::Index(index))),
            None => {}
        }
        let message = match self.problem {
            Problem::Syntax => match serde_json::from_str::<serde_json::Value>(json) {
                Err(error) => format!("not JSON: {error}"),
                Ok(_) => "not JSON".to_owned(),
            },
            Problem::TooDeep => too_deep(),
            Problem::Duplicate => "duplicate key; keep one".to_owned(),
        };
        Error::new(Reason::UnreadableObject, at, message)
    }
}
