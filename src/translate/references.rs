//! Fields that name other objects.

use std::borrow::Cow;

use super::{Coverage, Naming, Pass, Reference};
use crate::{
    error::Result,
    object::{Edit, ObjectRef, Path},
    rules::ReferenceField,
};

/// A container often reads many keys of one Secret, so this many are searched before one more is made.
/// It is only a shortcut: the notes drop all duplicates in the end.
const RECENT_REFERENCES: usize = 16;

/// A table entry for a string that names an object of a core kind in the same namespace.
pub const fn named(path: &'static str, kind: &'static str) -> ReferenceField {
    ReferenceField {
        path: Path::of(path),
        group: Cow::Borrowed(""),
        kind: Cow::Borrowed(kind),
        name_path: None,
        kind_path: None,
        namespace_path: None,
    }
}

/// A table entry for an object that holds the name and the namespace of an object of a core kind.
pub const fn namespaced(
    path: &'static str,
    [name, namespace]: [&'static str; 2],
    kind: &'static str,
) -> ReferenceField {
    ReferenceField {
        path: Path::of(path),
        group: Cow::Borrowed(""),
        kind: Cow::Borrowed(kind),
        name_path: Some(Path::of(name)),
        kind_path: None,
        namespace_path: Some(Path::of(namespace)),
    }
}

/// Renames what each field of `table` names.
pub fn rewrite<'a>(pass: &mut Pass<'a>, root: &mut Edit<'_, 'a>, table: &[ReferenceField]) -> Result<()> {
    table.iter().try_for_each(|field| root.each(field.path.as_str(), |place| rewrite_one(pass, place, field)))
}

fn rewrite_one<'a>(pass: &mut Pass<'a>, place: &mut Edit<'_, 'a>, field: &ReferenceField) -> Result<()> {
    if let Some(kind_path) = &field.kind_path
        && place.view().optional_text(kind_path.as_str())?.is_some_and(|kind| kind != field.kind)
    {
        return Ok(());
    }
    let name_path = field.name_path.as_ref().map_or("", Path::as_str);
    let target = Target { group: &field.group, kind: &field.kind };
    rename(pass, place, target, name_path, field.namespace_path.as_ref().map(Path::as_str))
}

/// The kind that a reference points to.
#[derive(Debug, Clone, Copy)]
pub struct Target<'t> {
    /// Empty for the core group.
    pub group: &'t str,
    /// `Secret`.
    pub kind: &'t str,
}

impl<'t> Target<'t> {
    /// A kind of the core group.
    pub const fn core(kind: &'t str) -> Self {
        Self { group: "", kind }
    }
}

/// Renames the reference at `place`, and points a namespace that it spells out at the host's.
pub fn rename<'a>(
    pass: &mut Pass<'a>,
    place: &mut Edit<'_, 'a>,
    target: Target<'_>,
    name_path: &str,
    namespace_path: Option<&str>,
) -> Result<()> {
    let spelled_out =
        namespace_path.map(|path| place.text(path)).transpose()?.filter(|namespace| !namespace.is_empty());
    let namespace = spelled_out.as_deref().unwrap_or(pass.namespace());
    place.rewrite_text(name_path, |name| Some(host_name(pass, target, name, namespace)))?;
    match namespace_path {
        Some(path) if spelled_out.is_some() => place.set(path, pass.tenant.id.namespace()),
        _ => Ok(()),
    }
}

/// Renames a reference that says its own kind, in `kind` and in the field `group_path`.
pub fn rename_typed<'a>(pass: &mut Pass<'a>, place: &mut Edit<'_, 'a>, group_path: &str) -> Result<()> {
    let (group, kind) = (place.text(group_path)?, place.text("kind")?);
    rename(pass, place, Target { group: &group, kind: &kind }, "name", Some("namespace"))
}

/// The host name of an object that the translated one names. Notes the reference.
///
/// A kind that no rule covers is taken to be namespaced: left as written, its name would reach the host's own objects.
pub fn host_name(pass: &mut Pass<'_>, Target { group, kind }: Target<'_>, name: &str, namespace: &str) -> String {
    let tenant = &pass.tenant.id;
    let coverage = Coverage::find(pass.tenant, group, kind);
    let naming = match (coverage, group, kind) {
        (Some(coverage), ..) => coverage.naming,
        (None, "", "Namespace") => return tenant.namespace().to_owned(),
        (None, "", "Node") => Naming::Unchanged,
        (None, "snapshot.storage.k8s.io", "VolumeSnapshotContent") => Naming::Cluster,
        (None, ..) => Naming::Namespaced,
    };
    // Only the caller knows in which version it serves a custom kind.
    let api_version = match (coverage.map_or("", |coverage| coverage.kind.api_version), group) {
        ("", "") => Cow::Borrowed("v1"),
        ("", group) => Cow::Owned(format!("{group}/")),
        (known, _) => Cow::Borrowed(known),
    };
    let namespace = naming.namespace(namespace);
    let is_same = |Reference { virtual_object: seen, .. }: &&Reference| {
        seen.name == name && seen.kind == kind && seen.namespace == namespace && seen.api_version == api_version
    };
    if let Some(repeated) = pass.notes.references.iter().rev().take(RECENT_REFERENCES).find(is_same) {
        return repeated.host_object.name.clone();
    }
    let host_name = naming.host_name(tenant, name, namespace);
    pass.notes.references.push(Reference {
        virtual_object: ObjectRef::new(&api_version, kind, namespace, name),
        host_object: ObjectRef::new(&api_version, kind, naming.host_namespace(tenant), &host_name),
    });
    host_name
}
