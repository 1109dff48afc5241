//! Changing a tree, with type errors that name their field.

use super::{
    Map, Node, Step, Text, Trail, View,
    view::{container_for, mismatch},
};
use crate::error::{Error, Result};

/// A place in a tree that can be changed. Every method takes a path below it; the empty path is the place itself.
#[derive(Debug)]
pub struct Edit<'t, 'a> {
    node: &'t mut Node<'a>,
    trail: Trail<'t>,
}

/// What a walk does where a key of its path is absent.
#[derive(Clone, Copy)]
enum Absent {
    Skip,
    Create,
}

impl Absent {
    /// Arrays are never made: there would be no item to go on with.
    #[inline]
    fn creates(self, path: &str) -> bool {
        matches!(self, Self::Create) && has_only_keys(path)
    }
}

fn has_only_keys(path: &str) -> bool {
    Step::all(path).all(|step| matches!(step, Step::Key(_)))
}

type Visit<'v, 'a> = dyn FnMut(&mut Edit<'_, 'a>) -> Result<()> + 'v;

impl<'t, 'a> Edit<'t, 'a> {
    /// A cursor on `node`, which lies at `trail`.
    pub fn new(node: &'t mut Node<'a>, trail: Trail<'t>) -> Self {
        Self { node, trail }
    }

    /// Reads from here.
    pub fn view(&self) -> View<'_, '_> {
        View::new(self.node, self.trail)
    }

    /// What is here, to clone parts of it that outlive this cursor.
    pub fn node(&self) -> &Node<'a> {
        self.node
    }

    /// Puts `value` here and returns what was.
    pub fn replace(&mut self, value: impl Into<Node<'a>>) -> Node<'a> {
        std::mem::replace(self.node, value.into())
    }

    /// The entries here; `null` becomes an empty object.
    pub fn map(&mut self) -> Result<&mut Map<'a>> {
        self.open(|| Map::default().into())?;
        match &mut *self.node {
            Node::Map(entries) => Ok(entries),
            other => Err(mismatch(other, "an object", self.trail)),
        }
    }

    /// The items here; `null` becomes an empty array.
    pub fn list(&mut self) -> Result<&mut Vec<Node<'a>>> {
        self.open(|| Vec::new().into())?;
        match &mut *self.node {
            Node::List(items) => Ok(items),
            other => Err(mismatch(other, "a list", self.trail)),
        }
    }

    /// Makes an array or object here one that can be changed, a single level deep if it is a loan.
    fn open(&mut self, empty: fn() -> Node<'a>) -> Result<()> {
        *self.node = match *self.node {
            Node::Null => empty(),
            Node::Raw(ref raw) | Node::Lent(&Node::Raw(ref raw)) => raw.expand(self.trail)?,
            Node::Lent(Node::Map(entries)) => entries.lend().into(),
            Node::Lent(Node::List(items)) => items.iter().map(Node::lend).collect(),
            _ => return Ok(()),
        };
        Ok(())
    }

    /// Visits each value that `path` leads to.
    pub fn each(&mut self, path: &str, mut visit: impl FnMut(&mut Edit<'_, 'a>) -> Result<()>) -> Result<()> {
        self.walk(path, Absent::Skip, &mut visit)
    }

    /// Visits each place that `path` leads to, making the objects on the way. A new place holds `null`.
    pub fn ensure(&mut self, path: &str, mut visit: impl FnMut(&mut Edit<'_, 'a>) -> Result<()>) -> Result<()> {
        self.walk(path, Absent::Create, &mut visit)
    }

    fn walk(&mut self, path: &str, absent: Absent, visit: &mut Visit<'_, 'a>) -> Result<()> {
        if self.node.is_null() && !absent.creates(path) {
            return Ok(());
        }
        let Some((step, rest)) = Step::split(path) else { return visit(self) };
        // Spares the usual step a call.
        if !matches!(self.node, Node::Map(_) | Node::List(_)) {
            self.open(|| Map::default().into())?;
        }
        let trail = &self.trail;
        let mut descend = |node: &mut Node<'a>, step| Edit::new(node, trail.step(step)).walk(rest, absent, visit);
        match (&mut *self.node, step) {
            (Node::Map(entries), Step::Key(key)) => {
                if let Some(value) = entries.get_mut(key) {
                    descend(value, step)?;
                } else if absent.creates(rest) {
                    let mut value = Node::Null;
                    descend(&mut value, step)?;
                    if !value.is_null() {
                        entries.insert(key.to_owned(), value);
                    }
                }
                Ok(())
            }
            (Node::List(items), Step::Index(index)) => items.get_mut(index).map_or(Ok(()), |item| descend(item, step)),
            (Node::List(items), Step::Every) => {
                items.iter_mut().enumerate().try_for_each(|(index, item)| descend(item, Step::Index(index)))
            }
            (other, _) => Err(mismatch(other, container_for(step), *trail)),
        }
    }

    /// Sets each place that `path` leads to. Setting `null` removes.
    pub fn set(&mut self, path: &str, value: impl Into<Node<'a>>) -> Result<()> {
        self.set_node(path, value.into())
    }

    fn set_node(&mut self, path: &str, mut value: Node<'a>) -> Result<()> {
        if value.is_null() {
            return self.remove(path).map(drop);
        }
        let once = !path.contains('*');
        self.ensure(path, |place| {
            place.replace(if once { std::mem::take(&mut value) } else { value.clone() });
            Ok(())
        })
    }

    /// Removes what `path` leads to, and returns the last of it.
    pub fn remove(&mut self, path: &str) -> Result<Option<Node<'a>>> {
        let (parent, step) = Step::split_last(path).ok_or_else(|| Error::invalid(self.trail, "cannot be removed"))?;
        let mut removed = None;
        self.each(parent, |parent| {
            removed = match step {
                Step::Key(key) => parent.map()?.remove(key),
                Step::Index(index) => Some(parent.list()?).filter(|items| index < items.len()).map(|l| l.remove(index)),
                Step::Every => parent.list()?.drain(..).next_back(),
            };
            Ok(())
        })?;
        Ok(removed.filter(|node| !node.is_null()))
    }

    /// Removes each `null` that `path` leads to.
    pub fn remove_nulls(&mut self, path: &str) -> Result<()> {
        let Some((parent, step)) = Step::split_last(path) else { return Ok(()) };
        self.each(parent, |parent| {
            match step {
                Step::Key(key) => parent.map()?.retain(|other, value| other != key || !value.is_null()),
                Step::Index(_) | Step::Every => parent.list()?.retain(|item| !item.is_null()),
            }
            Ok(())
        })
    }

    /// Sets one entry of the object at `path`, making that if need be. For keys that no path can spell.
    pub fn insert(&mut self, path: &str, key: &'a str, value: impl Into<Node<'a>>) -> Result<()> {
        let mut value = value.into();
        self.ensure(path, |object| object.map().map(|entries| entries.insert(key, std::mem::take(&mut value))))
    }

    /// Removes the array or object at `path` if it is empty, as an API server would.
    pub fn prune(&mut self, path: &str) -> Result<()> {
        if self.view().get(path)?.is_none_or(Node::is_empty) {
            self.remove(path)?;
        }
        Ok(())
    }

    /// Appends to the array at `path`, making it if need be.
    pub fn push(&mut self, path: &str, item: impl Into<Node<'a>>) -> Result<()> {
        let mut item = Some(item.into());
        self.ensure(path, |list| list.list().map(|items| items.extend(item.take())))
    }

    /// Replaces each non-empty string that `path` leads to, where `rewrite` gives a new one.
    pub fn rewrite_text(&mut self, path: &str, mut rewrite: impl FnMut(&str) -> Option<String>) -> Result<()> {
        self.each(path, |place| {
            if let Some(new) = place.view().optional_text("")?.and_then(&mut rewrite) {
                place.replace(new);
            }
            Ok(())
        })
    }

    /// The string at `path`, as a copy that outlives this cursor; empty when absent.
    pub fn text(&self, path: &str) -> Result<Text<'a>> {
        match self.node.find(path) {
            Some(Node::Text(text)) => Ok(text.clone()),
            // Absent, or an error that only a view can name.
            _ => self.view().text(path).map(|_| Text::default()),
        }
    }
}
