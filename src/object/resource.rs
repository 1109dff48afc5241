//! A tree that is known to be a Kubernetes object.

use std::fmt;

use super::{Edit, Map, Node, Text, Trail, View, check_not_blank, each_item};
use crate::error::Result;

/// Names an object. In a look-up, an empty field matches anything.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectRef {
    /// `v1`, `apps/v1`.
    pub api_version: String,
    /// `Pod`.
    pub kind: String,
    /// Empty for a cluster-scoped object.
    pub namespace: String,
    /// `metadata.name`.
    pub name: String,
    /// `metadata.uid`.
    pub uid: String,
}

impl ObjectRef {
    /// A reference without a uid.
    pub fn new(api_version: &str, kind: &str, namespace: &str, name: &str) -> Self {
        let (api_version, kind, namespace, name) = (api_version.into(), kind.into(), namespace.into(), name.into());
        Self { api_version, kind, namespace, name, uid: String::new() }
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.namespace.as_str(), self.name.as_str()) {
            ("", "") => write!(f, "every {}", self.kind),
            (namespace, "") => write!(f, "every {} of {namespace}", self.kind),
            ("", name) => write!(f, "{} {name}", self.kind),
            (namespace, name) => write!(f, "{} {namespace}/{name}", self.kind),
        }
    }
}

/// The group of an `apiVersion`; empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// A Kubernetes object as a caller sent it: its identity is read, and its labels and annotations are strings.
#[derive(Debug, Clone)]
pub struct Object<'a> {
    /// `apiVersion`.
    pub api_version: Text<'a>,
    /// `kind`.
    pub kind: Text<'a>,
    /// `metadata.name`; empty in a manifest that has `generateName`.
    pub name: Text<'a>,
    /// `metadata.namespace`, or `default` when there is none. Meaningless for a cluster-scoped kind.
    pub namespace: Text<'a>,
    /// `metadata.uid`; empty until an API server has stored it.
    pub uid: Text<'a>,
    /// All of it.
    pub tree: Node<'a>,
    /// The request's field that held it, which starts the path of an error.
    pub origin: Text<'a>,
}

impl<'a> Object<'a> {
    /// Parses one object.
    pub fn parse(json: &'a [u8], origin: impl Into<Text<'a>>) -> Result<Self> {
        let origin = origin.into();
        check_not_blank(json, &origin)?;
        Self::new(Node::parse(json, &origin)?, origin)
    }

    /// Parses an entry of a repeated field, where a List stands for its items. The size limit is per item.
    pub fn parse_all(json: &'a [u8], origin: impl Into<Text<'a>>) -> Result<Vec<Self>> {
        let mut objects = Vec::new();
        each_item(json, origin.into(), |tree, origin| Self::new(tree, origin).map(|object| objects.push(object)))?;
        Ok(objects)
    }

    /// Reads the identity of a tree.
    pub fn new(mut tree: Node<'a>, origin: Text<'a>) -> Result<Self> {
        let root = Edit::new(&mut tree, Trail::root(&origin));
        let view = root.view();
        view.required_text("kind")?;
        view.required_text("apiVersion")?;
        let metadata = view.at("metadata")?;
        metadata.text("deletionTimestamp")?;
        metadata.string_map("labels")?;
        metadata.string_map("annotations")?;
        let (api_version, kind) = (root.text("apiVersion")?, root.text("kind")?);
        let (name, uid) = (root.text("metadata.name")?, root.text("metadata.uid")?);
        let namespace = Some(root.text("metadata.namespace")?).filter(|namespace| !namespace.is_empty());
        Ok(Self { api_version, kind, name, namespace: namespace.unwrap_or("default".into()), uid, tree, origin })
    }

    /// The same object, at no cost: see [`Node::lend`].
    pub fn lend(&'a self) -> Self {
        let [api_version, kind, name, namespace, uid, origin] =
            [&self.api_version, &self.kind, &self.name, &self.namespace, &self.uid, &self.origin]
                .map(|text| Text::Borrowed(text));
        Self { api_version, kind, name, namespace, uid, tree: self.tree.lend(), origin }
    }

    /// The API group; empty for the core group.
    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    /// Whether this is of that group and kind, in any version.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group() == group
    }

    /// Reads from the root.
    pub fn view(&self) -> View<'_, '_> {
        View::new(&self.tree, Trail::root(&self.origin))
    }

    /// `metadata.labels`.
    pub fn labels(&self) -> Option<&Map<'a>> {
        self.tree.get("metadata")?.get("labels")?.as_map()
    }

    /// `metadata.annotations`.
    pub fn annotations(&self) -> Option<&Map<'a>> {
        self.tree.get("metadata")?.get("annotations")?.as_map()
    }

    /// The value of one label.
    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels()?.get(key).map(|value| value.as_text().unwrap_or_default())
    }

    /// The value of one annotation.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations()?.get(key).map(|value| value.as_text().unwrap_or_default())
    }

    /// Reads and changes a tree that stands for this object, such as a copy of it.
    pub fn edit<'t, 'n>(&'t self, tree: &'t mut Node<'n>) -> Edit<'t, 'n> {
        Edit::new(tree, Trail::root(&self.origin))
    }

    /// Whether its deletion has begun.
    pub fn is_terminating(&self) -> bool {
        !self.tree.text_at("metadata.deletionTimestamp").is_empty()
    }
}
