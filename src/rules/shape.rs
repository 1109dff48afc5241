//! The terms in which [`super::schema`] describes the file.

use super::syntax::Verdict;
use crate::yaml::Yaml;

/// What a value must be. `null` passes for any key that is not required.
#[derive(Debug, Clone, Copy)]
pub(super) enum Shape {
    /// `true` or `false`.
    Flag,
    /// A whole number within these bounds.
    Integer(i64, i64),
    /// A string that passes this check once its placeholders are expanded.
    Text(fn(&str) -> Verdict),
    /// One of these strings.
    Choice(&'static [&'static str]),
    /// Anything.
    Any,
    /// A list, which replaces the one below it.
    List(&'static Shape),
    /// A list of records, which merge with those below them that are equal in these keys.
    ListBy(&'static [&'static str], &'static Shape),
    /// Free keys of the first shape, with values of the second.
    Map(&'static Shape, &'static Shape),
    /// Fixed keys, in groups that several records can share.
    Record(&'static [&'static [Field]]),
    /// The first shape for a string, and the second for anything else.
    TextOr(&'static Shape, &'static Shape),
    /// A shape, and a check of the whole, as it is written, once its parts have passed.
    Where(&'static Shape, fn(&Yaml) -> Verdict),
}

/// One key of a record.
#[derive(Debug, Clone, Copy)]
pub(super) struct Field {
    pub key: &'static str,
    pub shape: Shape,
    pub is_required: bool,
    /// What an editor shows.
    pub description: &'static str,
}

pub(super) const fn optional(key: &'static str, shape: Shape, description: &'static str) -> Field {
    Field { key, shape, is_required: false, description }
}

pub(super) const fn required(key: &'static str, shape: Shape, description: &'static str) -> Field {
    Field { key, shape, is_required: true, description }
}

impl Shape {
    /// A record's keys; any other shape has none.
    pub fn fields(self) -> impl Iterator<Item = &'static Field> {
        let groups = if let Self::Record(groups) = self { groups } else { &[] };
        groups.iter().copied().flatten()
    }

    pub fn field(self, key: &str) -> Option<&'static Field> {
        self.fields().find(|field| field.key == key)
    }
}
