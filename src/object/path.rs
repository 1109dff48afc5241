//! Paths into a tree: `a.b`, `a[*].b`, `a[0]`, `a["x.y/z"]`.
//!
//! A path is walked straight from its text, so tables of paths are plain constants.

use std::{borrow::Cow, fmt, str::FromStr};

use super::scan::key_length;

/// One move down a tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step<'p> {
    /// To an object's entry.
    Key(&'p str),
    /// To an array's item.
    Index(usize),
    /// To each item of an array.
    Every,
}

impl<'p> Step<'p> {
    /// The first step of a path and the rest; `None` at its end, or where it is malformed.
    #[inline(always)]
    pub(crate) fn split(path: &'p str) -> Option<(Self, &'p str)> {
        let path = match path.as_bytes() {
            [] => return None,
            [b'[', b'*', b']', ..] => return Some((Self::Every, path.get(3..)?)),
            [b'[', ..] => return Self::split_bracketed(path.get(1..)?),
            [b'.', ..] => path.get(1..)?,
            _ => path,
        };
        let (key, rest) = path.split_at_checked(key_length(path.as_bytes()))?;
        (!key.is_empty()).then_some((Self::Key(key), rest))
    }

    #[cold]
    fn split_bracketed(bracketed: &'p str) -> Option<(Self, &'p str)> {
        for quote in ['"', '\''] {
            if let Some(quoted) = bracketed.strip_prefix(quote) {
                let (key, rest) = quoted.split_once(quote)?;
                return Some((Self::Key(key), rest.strip_prefix(']')?));
            }
        }
        let (index, rest) = bracketed.split_once(']')?;
        Some((Self::Index(index.parse().ok()?), rest))
    }

    /// The steps of a path, from the root down.
    pub fn all(mut path: &'p str) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let (step, rest) = Step::split(path)?;
            path = rest;
            Some(step)
        })
    }

    /// All but the last step of a path, and that step.
    pub(super) fn split_last(path: &'p str) -> Option<(&'p str, Self)> {
        let (mut rest, mut last) = (path, None);
        while let Some((step, after)) = Step::split(rest) {
            last = path.strip_suffix(rest).map(|parent| (parent, step));
            rest = after;
        }
        last
    }
}

/// A well-formed path.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Path(Cow<'static, str>);

impl Path {
    /// For the built-in tables, whose paths a test parses.
    pub const fn of(path: &'static str) -> Self {
        Self(Cow::Borrowed(path))
    }

    /// The text, which cursors take.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The steps, from the root down.
    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        Step::all(&self.0)
    }
}

impl FromStr for Path {
    type Err = String;

    fn from_str(path: &str) -> Result<Self, String> {
        let malformed =
            |rest: &str| format!(r#"cannot read the path at {rest:?}; write it like a.b, a[*].b, a[0] or a["x.y/z"]"#);
        if path.is_empty() || path.starts_with('.') {
            return Err(malformed(path));
        }
        let (mut rest, mut steps) = (path, 0);
        while !rest.is_empty() {
            let (step, after) = Step::split(rest).ok_or_else(|| malformed(rest))?;
            let stray = |c: char| c.is_whitespace() || matches!(c, ']' | '*' | '"' | '\'');
            let bare_key_is_odd = !rest.starts_with('[') && matches!(step, Step::Key(key) if key.contains(stray));
            if bare_key_is_odd || !(after.is_empty() || after.starts_with(['.', '['])) {
                return Err(malformed(rest));
            }
            (rest, steps) = (after, steps + 1);
        }
        if steps > super::MAX_DEPTH {
            return Err(format!("the path has more than {} steps; shorten it", super::MAX_DEPTH));
        }
        Ok(Self(Cow::Owned(path.to_owned())))
    }
}

impl TryFrom<String> for Path {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        path.parse()
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Where a cursor is: a list linked through the stack, turned into text only for an error.
#[derive(Debug, Clone, Copy)]
pub struct Trail<'t> {
    parent: Option<&'t Trail<'t>>,
    path: &'t str,
    step: Option<Step<'t>>,
}

impl<'t> Trail<'t> {
    /// The top of a tree, named after the request's field that held it.
    pub fn root(origin: &'t str) -> Self {
        Self { parent: None, path: origin, step: None }
    }

    /// One step further down.
    pub fn step<'s>(&'s self, step: Step<'s>) -> Trail<'s> {
        Trail { parent: Some(self), path: "", step: Some(step) }
    }

    /// A whole path further down.
    pub fn along<'s>(&'s self, path: &'s str) -> Trail<'s> {
        Trail { parent: Some(self), path, step: None }
    }

    /// A last step after [`Self::along`].
    pub(super) fn then(self, step: Step<'t>) -> Self {
        Self { step: Some(step), ..self }
    }

    /// The path without the root's name, as findings give it.
    pub fn within_object(&self) -> String {
        let mut text = String::new();
        self.write(&mut text, false);
        text
    }

    fn write(&self, text: &mut String, with_root: bool) {
        fn append(text: &mut String, part: &str) {
            if !text.is_empty() && !part.is_empty() && !part.starts_with(['.', '[']) {
                text.push('.');
            }
            text.push_str(part);
        }
        match self.parent {
            Some(parent) => parent.write(text, with_root),
            None if with_root => {}
            None => return,
        }
        append(text, self.path);
        let is_bare =
            |key: &str| !key.is_empty() && key.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
        match self.step {
            Some(Step::Key(key)) if key.len() > LONGEST_KEY_SHOWN => append(text, "[\"...\"]"),
            Some(Step::Key(key)) if is_bare(key) => append(text, key),
            Some(Step::Key(key)) => append(text, &format!("[{key:?}]")),
            Some(Step::Index(index)) => append(text, &format!("[{index}]")),
            Some(Step::Every) => append(text, "[*]"),
            None => {}
        }
    }
}

/// The longest label or annotation key. Errors travel in headers, so a longer key is left out.
const LONGEST_KEY_SHOWN: usize = 253 + 1 + 63;

impl fmt::Display for Trail<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text, true);
        f.write_str(&text)
    }
}
