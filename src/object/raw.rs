//! Parts of a tree that stay text until something reads them.

use std::cell::OnceCell;

use serde::{Serialize, Serializer, ser::Error};
use serde_json::value::RawValue;

use super::{
    Node, Text, Trail,
    reader::{Bulk, read},
};
use crate::error::Result;

/// Bulky fields that rules seldom read. Only speed depends on this list: cursors parse them on demand.
pub fn is_kept_raw(key: &str) -> bool {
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
    json: Text<'a>,
    /// Owned, because a cell that borrowed would make every tree invariant in its lifetime.
    tree: OnceCell<Result<Node<'static>>>,
}

impl<'a> Raw<'a> {
    pub(super) fn new(json: Text<'a>) -> Self {
        Self(Box::new(RawParts { json, tree: OnceCell::new() }))
    }

    pub(super) fn json(&self) -> &str {
        &self.0.json
    }

    pub(super) fn to_static(&self) -> Raw<'static> {
        Raw::new(self.json().to_owned().into())
    }

    /// For reading. `None` if the text has a fault that only parsing shows, such as a duplicate key.
    #[cold]
    pub(super) fn tree(&self) -> Option<&Node<'static>> {
        let parse = || read(self.json(), Trail::root(""), Bulk::Parse).map(|tree| tree.to_static());
        self.0.tree.get_or_init(parse).as_ref().ok()
    }

    /// For changing, or for the error that [`Self::tree`] withheld.
    pub(super) fn expand(&self, at: Trail<'_>) -> Result<Node<'a>> {
        match &self.0.json {
            Text::Borrowed(json) => read(json, at, Bulk::Parse),
            Text::Owned(json) => read(json, at, Bulk::Parse).map(|tree| tree.to_static()),
        }
    }
}

impl Serialize for Raw<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(self.json()).map_err(S::Error::custom)?.serialize(serializer)
    }
}
