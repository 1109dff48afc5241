//! Reading a tree, with type errors that name their field.

use super::{Map, Node, Step, Trail};
use crate::error::{Error, Result};

/// A place in a tree, which may be empty. As in Kubernetes, `null` reads as absent.
///
/// Every method takes a path below this place, without `[*]`; the empty path is the place itself.
#[derive(Debug, Clone, Copy)]
pub struct View<'t, 'n> {
    node: Option<&'n Node<'n>>,
    trail: Trail<'t>,
}

impl<'t, 'n> View<'t, 'n> {
    /// A view of `node`, which lies at `trail`.
    pub fn new(node: &'n Node<'n>, trail: Trail<'t>) -> Self {
        Self { node: Some(node).filter(|node| !node.is_null()), trail }
    }

    /// Where this is.
    pub fn trail(&self) -> &Trail<'t> {
        &self.trail
    }

    /// What is here.
    pub fn node(&self) -> Option<&'n Node<'n>> {
        self.node
    }

    /// An error about the field at `path`.
    pub fn invalid(&self, path: &str, message: impl Into<String>) -> Error {
        Error::invalid(self.trail.along(path), message)
    }

    /// The value at `path`, of any type.
    #[inline]
    pub fn get(&self, path: &str) -> Result<Option<&'n Node<'n>>> {
        if path.is_empty() { Ok(self.node) } else { self.descend(path) }
    }

    fn descend(&self, path: &str) -> Result<Option<&'n Node<'n>>> {
        let Some(mut node) = self.node else { return Ok(None) };
        let mut rest = path;
        while let Some((step, after)) = Step::split(rest) {
            let child = match (node.plain(), step) {
                (Node::Map(entries), Step::Key(key)) => entries.get(key),
                (Node::List(items), Step::Index(index)) => items.get(index),
                _ => {
                    let walked = path.strip_suffix(rest).unwrap_or(path);
                    return Err(mismatch(node, container_for(step), self.trail.along(walked)));
                }
            };
            match child {
                None | Some(Node::Null) => return Ok(None),
                Some(child) => (node, rest) = (child, after),
            }
        }
        Ok(Some(node))
    }

    /// The place at `path`.
    pub fn at<'s>(&'s self, path: &'s str) -> Result<View<'s, 'n>> {
        Ok(View { node: self.get(path)?, trail: self.trail.along(path) })
    }

    fn typed<T>(&self, path: &str, wanted: &str, cast: impl Fn(&'n Node<'n>) -> Option<T>) -> Result<Option<T>> {
        self.get(path)?.map(|node| cast(node).ok_or_else(|| mismatch(node, wanted, self.trail.along(path)))).transpose()
    }

    /// The string at `path`; an absent one is empty, as in Kubernetes.
    pub fn text(&self, path: &str) -> Result<&'n str> {
        Ok(self.typed(path, "a string", Node::as_text)?.unwrap_or_default())
    }

    /// The string at `path`, unless it is absent or empty.
    pub fn optional_text(&self, path: &str) -> Result<Option<&'n str>> {
        Ok(Some(self.text(path)?).filter(|text| !text.is_empty()))
    }

    /// The string at `path`, which must not be absent or empty.
    pub fn required_text(&self, path: &str) -> Result<&'n str> {
        self.optional_text(path)?.ok_or_else(|| self.invalid(path, "is required; set it"))
    }

    /// The boolean at `path`.
    pub fn flag(&self, path: &str) -> Result<Option<bool>> {
        self.typed(path, "a boolean", |node| if let Node::Bool(flag) = node { Some(*flag) } else { None })
    }

    /// The whole number at `path`.
    pub fn integer(&self, path: &str) -> Result<Option<i64>> {
        self.typed(
            path,
            "a 64-bit integer",
            |node| if let Node::Number(number) = node { number.as_i64() } else { None },
        )
    }

    /// The object at `path`.
    pub fn map(&self, path: &str) -> Result<Option<&'n Map<'n>>> {
        self.typed(path, "an object", Node::as_map)
    }

    /// The array at `path`; an absent one is empty.
    pub fn list(&self, path: &str) -> Result<&'n [Node<'n>]> {
        Ok(self.typed(path, "a list", Node::as_list)?.unwrap_or_default())
    }

    /// The places of the items of the array at `path`.
    pub fn items<'s>(&'s self, path: &'s str) -> Result<impl Iterator<Item = View<'s, 'n>> + Clone + use<'s, 'n>> {
        let trail: Trail<'s> = self.trail.along(path);
        Ok(self
            .list(path)?
            .iter()
            .enumerate()
            .map(move |(index, item)| View::new(item, trail.then(Step::Index(index)))))
    }

    /// The array of strings at `path`.
    pub fn texts(&self, path: &str) -> Result<Vec<&'n str>> {
        self.items(path)?.map(|item| item.text("")).collect()
    }

    /// The object at `path`, whose values must be strings or `null`: labels, annotations, a node selector.
    pub fn string_map(&self, path: &str) -> Result<Option<&'n Map<'n>>> {
        let entries = self.map(path)?;
        match entries.into_iter().flat_map(Map::iter).find(|(_, value)| !matches!(value, Node::Text(_) | Node::Null)) {
            Some((key, value)) => Err(mismatch(value, "a string", self.trail.along(path).then(Step::Key(key)))),
            None => Ok(entries),
        }
    }
}

pub(super) fn container_for(step: Step<'_>) -> &'static str {
    if matches!(step, Step::Key(_)) { "an object" } else { "a list" }
}

#[cold]
pub(super) fn mismatch(found: &Node<'_>, wanted: &str, at: Trail<'_>) -> Error {
    if let Node::Raw(raw) = found.original()
        && let Err(fault) = raw.expand(at)
    {
        return fault;
    }
    Error::invalid(at, format!("must be {wanted}, not {}", found.type_name()))
}
