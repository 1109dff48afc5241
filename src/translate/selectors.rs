//! Selectors: their keys follow the labels', and markers keep them inside the tenant.

use super::Pass;
use crate::{
    error::Result,
    object::{Edit, Map, Node, Path, Text, View},
    rules::{SelectorField, SelectorForm},
    tenant::keys,
};

/// A table entry for a selector that selects nothing when absent.
pub const fn selector(path: &'static str, form: SelectorForm) -> SelectorField {
    SelectorField { path: Path::of(path), form, absent_means_all: false }
}

/// Makes each selector of `table` select the same objects on the host.
pub fn rewrite<'a>(pass: &mut Pass<'a>, root: &mut Edit<'_, 'a>, table: &[SelectorField]) -> Result<()> {
    for field in table {
        let rewrite = |place: &mut Edit<'_, 'a>| match field.form {
            SelectorForm::Selector => confine(pass, place),
            SelectorForm::Labels => rename_labels(pass, place).and_then(|()| mark(pass, place)),
        };
        if field.absent_means_all {
            root.ensure(field.path.as_str(), rewrite)?;
        } else {
            root.each(field.path.as_str(), rewrite)?;
        }
    }
    Ok(())
}

/// Renames the keys of a `LabelSelector`, and confines it to the object's virtual namespace.
pub fn confine<'a>(pass: &mut Pass<'a>, selector: &mut Edit<'_, 'a>) -> Result<()> {
    rename_keys(pass, selector)?;
    selector.ensure("matchLabels", |labels| mark(pass, labels))
}

/// A cluster-scoped object has no namespace to select in, so it selects in all of the tenant's.
fn mark<'a>(pass: &Pass<'a>, labels: &mut Edit<'_, 'a>) -> Result<()> {
    if pass.coverage.naming.is_namespaced() {
        add_scope(pass, labels.map()?);
    } else {
        labels.map()?.insert(keys::MANAGED_BY, pass.tenant.id.name());
    }
    Ok(())
}

/// Adds the two markers.
pub fn add_scope<'a>(pass: &Pass<'a>, labels: &mut Map<'a>) {
    labels.insert(keys::MANAGED_BY, pass.tenant.id.name());
    labels.insert(keys::NAMESPACE, pass.namespace());
}

/// Renames the isolated keys of a plain map of labels.
pub fn rename_labels<'a>(pass: &mut Pass<'a>, labels: &mut Edit<'_, 'a>) -> Result<()> {
    map_labels(labels, &mut |key| pass.host_key(key))
}

/// Renames the isolated keys of a `LabelSelector`.
pub fn rename_keys<'a>(pass: &mut Pass<'a>, selector: &mut Edit<'_, 'a>) -> Result<()> {
    map_keys(selector, &mut |key| pass.host_key(key))
}

type Rename<'r, 'a> = dyn FnMut(Text<'a>) -> Text<'a> + 'r;

/// Renames the keys of a plain map of labels.
pub fn map_labels<'a>(labels: &mut Edit<'_, 'a>, rename: &mut Rename<'_, 'a>) -> Result<()> {
    labels.view().string_map("")?;
    let labels = labels.map()?;
    *labels = std::mem::take(labels).into_iter().map(|(key, value)| (rename(key), value)).collect();
    Ok(())
}

/// Renames the keys of a `LabelSelector`.
pub fn map_keys<'a>(selector: &mut Edit<'_, 'a>, rename: &mut Rename<'_, 'a>) -> Result<()> {
    selector.each("matchLabels", |labels| map_labels(labels, rename))?;
    selector.each("matchExpressions[*]", |expression| {
        expression.view().required_text("key")?;
        expression.set("key", rename(expression.text("key")?))
    })
}

/// Turns the selector over Namespaces at `path` of `holder` into one over the labels that their pods carry for them.
pub fn take_namespace_selector<'a>(pass: &Pass<'a>, holder: &mut Edit<'_, 'a>, path: &str) -> Result<Option<Node<'a>>> {
    holder.each(path, |selector| {
        selector.map()?;
        map_keys(selector, &mut |key| pass.tenant.id.namespace_key(&key).into())
    })?;
    holder.remove(path)
}

/// Narrows a `LabelSelector` by the requirements of `other`, whose keys are the host's.
pub fn narrow<'a>(selector: &mut Edit<'_, 'a>, other: &Node<'a>) -> Result<()> {
    if let Some(more) = other.get("matchLabels").and_then(Node::as_map) {
        selector.ensure("matchLabels", |labels| labels.map().map(|labels| labels.extend(more.clone())))?;
    }
    let more = other.get("matchExpressions").and_then(Node::as_list).unwrap_or_default();
    more.iter().try_for_each(|expression| selector.push("matchExpressions", expression.clone()))
}

/// Renames the keys of a selector over pods of any namespace, and confines it to the tenant.
pub fn confine_to_tenant<'a>(pass: &mut Pass<'a>, selector: &mut Edit<'_, 'a>) -> Result<()> {
    rename_keys(pass, selector)?;
    selector.insert("matchLabels", keys::MANAGED_BY, pass.tenant.id.name())
}

/// Whether a `LabelSelector` has no requirements.
pub fn is_empty(selector: &View<'_, '_>) -> Result<bool> {
    Ok(selector.map("matchLabels")?.is_none_or(Map::is_empty) && selector.list("matchExpressions")?.is_empty())
}
