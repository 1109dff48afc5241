//! The table of paths that describes a kind. Built-in kinds and the rules' `resources` share it.

use std::borrow::Cow;

use super::Expression;
use crate::object::Path;

/// A custom kind, or extra rules for a built-in one.
#[derive(Debug, Clone)]
pub struct ResourceRule {
    /// Empty for the core group.
    pub group: String,
    /// The kind's name.
    pub kind: String,
    /// Ignored for a built-in kind.
    pub scope: Scope,
    /// Fields that name other objects.
    pub references: Vec<ReferenceField>,
    /// Fields that select pods or other objects by label.
    pub selectors: Vec<SelectorField>,
    /// Fields that hold a pod template.
    pub pod_templates: Vec<Path>,
    /// Free edits, applied last.
    pub patches: Vec<Patch>,
}

/// Whether a kind's objects live in namespaces.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scope {
    /// They do.
    #[default]
    Namespaced,
    /// They do not.
    Cluster,
}

/// A field that names another object.
#[derive(Debug, Clone)]
pub struct ReferenceField {
    /// The name, or with `name_path` the object that holds it.
    pub path: Path,
    /// The target's group; empty for the core group.
    pub group: Cow<'static, str>,
    /// The target's kind.
    pub kind: Cow<'static, str>,
    /// The name, below `path`.
    pub name_path: Option<Path>,
    /// Below `path`: the reference is left alone when this holds another kind.
    pub kind_path: Option<Path>,
    /// Below `path`: the target's namespace, which is mapped too.
    pub namespace_path: Option<Path>,
}

/// A field that selects by label.
#[derive(Debug, Clone)]
pub struct SelectorField {
    /// Where it is.
    pub path: Path,
    /// How it is written.
    pub form: SelectorForm,
    /// Whether an absent selector selects everything, and so must be scoped as well.
    pub absent_means_all: bool,
}

/// How a selector is written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SelectorForm {
    /// A `LabelSelector`, with `matchLabels` and `matchExpressions`.
    #[default]
    Selector,
    /// A plain map of labels.
    Labels,
}

/// An operator's edit.
#[derive(Debug, Clone)]
pub struct Patch {
    /// Where.
    pub path: Path,
    /// What.
    pub action: PatchAction,
}

/// What a patch does.
#[derive(Debug, Clone)]
pub enum PatchAction {
    /// Sets the field, making it if need be.
    Set(serde_json::Value),
    /// Removes the field.
    Remove,
    /// Replaces the field, where it exists, with the expression's result; `null` removes it.
    Expression(Expression),
}
