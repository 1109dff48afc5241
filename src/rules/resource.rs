//! The table of paths that describes a kind. Built-in kinds and the rules' `resources` share it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Exception, Expression, Part, Refusal};
use crate::object::Path;

/// A custom kind, or extra rules for a built-in one.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ResourceRule {
    /// Empty for the core group.
    #[serde(default)]
    pub group: String,
    /// The kind's name.
    pub kind: String,
    /// Ignored for a built-in kind.
    #[serde(default)]
    pub scope: Scope,
    /// The resource's name in URLs and roles, where it is not the kind's regular plural.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plural: Option<String>,
    /// Whether the tenant's objects get copies.
    #[serde(default)]
    pub sync: ResourceSync,
    /// Fields that name other objects.
    #[serde(default)]
    pub references: Vec<ReferenceField>,
    /// Objects that the host makes for a copy, and names after it.
    #[serde(default)]
    pub makes: Vec<Product>,
    /// Fields that select pods or other objects by label.
    #[serde(default)]
    pub selectors: Vec<SelectorField>,
    /// Fields that hold a pod template.
    #[serde(default, with = "as_records")]
    pub pod_templates: Vec<Path>,
    /// Fields that become part of what the host makes.
    #[serde(default)]
    pub parts: Vec<Part>,
    /// What an object may not ask for.
    #[serde(default)]
    pub refuse: Vec<Refusal>,
    /// Exceptions to that.
    #[serde(default)]
    pub allow: Vec<Exception>,
    /// Free edits, applied last.
    #[serde(default)]
    pub patches: Vec<Patch>,
}

/// Whether a kind's objects live in namespaces.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scope {
    /// They do.
    #[default]
    Namespaced,
    /// They do not.
    Cluster,
}

/// Whether a kind's objects get copies.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ResourceSync {
    /// They do.
    #[default]
    ToHost,
    /// They stay virtual.
    None,
}

/// An object that the host makes for a copy, under that copy's name and a suffix.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Product {
    /// Empty for the core group.
    #[serde(default)]
    pub group: String,
    /// Its kind.
    pub kind: String,
    /// What follows the maker's name.
    #[serde(default)]
    pub suffix: String,
    /// A field of the maker's. Where that is set, this object is not made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unless: Option<Path>,
}

/// A field that names another object.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ReferenceField {
    /// The name, or with `name_path` the object that holds it.
    pub path: Path,
    /// The target's group; empty for the core group.
    #[serde(default)]
    pub group: Cow<'static, str>,
    /// The target's kind.
    pub kind: Cow<'static, str>,
    /// The name, below `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name_path: Option<Path>,
    /// Below `path`: the reference is left alone when this holds another kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind_path: Option<Path>,
    /// Below `path`: the target's namespace, which is mapped too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace_path: Option<Path>,
    /// Whether a namespace other than the object's own is refused.
    #[serde(default)]
    pub same_namespace: bool,
    /// Whether the host makes the target, which the tenant then gets as a mirror.
    #[serde(default)]
    pub made_on_host: bool,
}

/// A field that selects by label.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SelectorField {
    /// Where it is.
    pub path: Path,
    /// How it is written.
    #[serde(default)]
    pub form: SelectorForm,
    /// Whether an absent selector selects everything, and so must be scoped as well.
    #[serde(default)]
    pub absent_means_all: bool,
}

/// How a selector is written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SelectorForm {
    /// A `LabelSelector`, with `matchLabels` and `matchExpressions`.
    #[default]
    Selector,
    /// A plain map of labels.
    Labels,
}

/// An operator's edit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Patch {
    /// Where.
    pub path: Path,
    /// What.
    #[serde(flatten)]
    pub action: PatchAction,
}

/// What a patch does.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PatchAction {
    /// Sets the field, making it if need be.
    Set(serde_json::Value),
    /// Sets the field where it is absent.
    Default(serde_json::Value),
    /// Removes the field.
    #[serde(with = "as_true")]
    Remove,
    /// Replaces the field, where it exists, with the expression's result; `null` removes it.
    Expression(Expression),
}

/// The file writes each pod template as `{path: ...}`, which leaves room for options.
mod as_records {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::object::Path;

    #[derive(Serialize, Deserialize)]
    struct Record<P> {
        path: P,
    }

    pub fn serialize<S: Serializer>(paths: &[Path], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(paths.iter().map(|path| Record { path }))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Path>, D::Error> {
        Ok(Vec::<Record<Path>>::deserialize(deserializer)?.into_iter().map(|record| record.path).collect())
    }
}

/// `remove: true`; the file's check has refused `false`.
mod as_true {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(true)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
        bool::deserialize(deserializer).map(drop)
    }
}
