//! Fields that name other objects.

use std::borrow::Cow;

use super::Pass;
use crate::{
    error::{Error, Reason, Result},
    kinds::{built_in, naming_of},
    object::{Edit, Path},
    rules::ReferenceField,
    tenant::Naming,
};

/// A table entry for a string that names an object of a core kind in the same namespace.
pub const fn named(path: &'static str, kind: &'static str) -> ReferenceField {
    ReferenceField {
        path: Path::of(path),
        group: Cow::Borrowed(""),
        kind: Cow::Borrowed(kind),
        name_path: None,
        kind_path: None,
        namespace_path: None,
        same_namespace: false,
        made_on_host: false,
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
        same_namespace: false,
        made_on_host: false,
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
    if let Some(path) = field.namespace_path.as_ref().filter(|_| field.same_namespace).map(Path::as_str)
        && place.view().optional_text(path)?.is_some_and(|namespace| namespace != pass.namespace())
    {
        let message = format!("only a {} of the object's own namespace can be named here; leave this out", field.kind);
        return Err(Error::new(Reason::ReferenceNotPermitted, place.view().trail().along(path), message));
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
    let naming = match (naming_of(pass.tenant, group, kind), group, kind) {
        (Some(naming), ..) => naming,
        (None, "", "Namespace") => return tenant.namespace().to_owned(),
        (None, "snapshot.storage.k8s.io", "VolumeSnapshotContent") => Naming::Cluster,
        (None, ..) => Naming::Namespaced,
    };
    if naming.is_api_service(name, namespace) {
        // It has no copy to sync first.
        return tenant.names(naming).to_host(name, namespace);
    }
    // Only the caller knows in which version it serves a custom kind.
    let api_version = match (built_in(group, kind), group) {
        (Some(kind), _) => Cow::Borrowed(kind.api_version),
        (None, "") => Cow::Borrowed("v1"),
        (None, group) => Cow::Owned(format!("{group}/")),
    };
    pass.notes.references.add(tenant.names(naming), [&api_version, kind, naming.namespace(namespace), name]).to_owned()
}
