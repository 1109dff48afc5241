//! ReferenceGrant, and the guard that it stands for. On the host both ends of a reference share a namespace and need no
//! grant, so the virtual cluster's grants are checked here.

use crate::{
    error::{Error, Reason, Result},
    kinds::Kind,
    object::{Edit, Object, ObjectRef, View},
    tenant::Naming,
    translate::{
        Pass,
        references::{self, Target},
    },
};

/// The group of the Gateway API.
pub const GROUP: &str = "gateway.networking.k8s.io";

pub static REFERENCE_GRANT: Kind = Kind {
    api_version: "gateway.networking.k8s.io/v1beta1",
    name: "ReferenceGrant",
    rewrite,
    mutable: &["spec.from", "spec.to"],
    ..Kind::PLAIN
};

fn rewrite<'a>(pass: &mut Pass<'a>, grant: &mut Edit<'_, 'a>) -> Result<()> {
    pass.rule("references", grant, |pass, grant| {
        grant.set("spec.from[*].namespace", pass.tenant.id.namespace())?;
        grant.each("spec.to[*]", |target| references::rename_typed(pass, target, "group"))
    })
}

/// The two kinds that a grant must name.
#[derive(Debug, Clone, Copy)]
pub struct Grant<'t> {
    /// The kind that refers.
    pub from: Target<'t>,
    /// The kind referred to.
    pub to: Target<'t>,
}

/// Renames a reference with a `name` and a `namespace`, if it stays in its namespace or a grant lets it leave.
pub fn rename_if_granted<'a>(pass: &mut Pass<'a>, reference: &mut Edit<'_, 'a>, grant: Grant<'_>) -> Result<()> {
    let (name, namespace) = (reference.text("name")?, reference.text("namespace")?);
    let mut is_permitted = namespace.is_empty() || namespace == pass.namespace();
    if !is_permitted {
        let grants =
            pass.look_up_all(ObjectRef::new(REFERENCE_GRANT.api_version, REFERENCE_GRANT.name, &namespace, ""))?;
        // Without them the answer is a preview anyway.
        is_permitted = grants.is_none();
        for written in grants.unwrap_or_default() {
            is_permitted |= permits(written, grant, pass.namespace(), &name)?;
        }
    }
    if is_permitted {
        return references::rename(pass, reference, grant.to, "name", Some("namespace"));
    }
    let way_out = format!(
        "no ReferenceGrant in {namespace:.63} lets a {} of {} refer to this {:.63}; create one there",
        grant.from.kind,
        pass.namespace(),
        grant.to.kind,
    );
    deny(pass, reference, way_out)
}

/// Refuses a new object. An existing copy must lose what was revoked, so its reference gets a name that no copy can have:
/// the host's controller then treats it as the virtual cluster's would, and the rest of the object keeps working.
pub fn deny<'a>(pass: &mut Pass<'a>, reference: &mut Edit<'_, 'a>, way_out: String) -> Result<()> {
    let view = reference.view();
    if pass.current().is_none() {
        return Err(Error::new(Reason::ReferenceNotPermitted, view.trail(), way_out));
    }
    pass.warn("reference-not-permitted", view.trail(), way_out);
    let namespace = view.optional_text("namespace")?.unwrap_or(pass.namespace());
    let dead_end =
        format!("{}.not-permitted", pass.tenant.id.names(Naming::Namespaced).to_host(view.text("name")?, namespace));
    reference.remove("namespace")?;
    reference.set("name", dead_end)
}

fn permits(written: &Object<'_>, Grant { from, to }: Grant<'_>, from_namespace: &str, name: &str) -> Result<bool> {
    let is = |entry: &View<'_, '_>, target: Target<'_>| -> Result<bool> {
        Ok(entry.text("group")? == target.group && entry.text("kind")? == target.kind)
    };
    let (view, mut admits_source, mut covers_target) = (written.view(), false, false);
    for entry in view.items("spec.from")? {
        admits_source |= is(&entry, from)? && entry.text("namespace")? == from_namespace;
    }
    for entry in view.items("spec.to")? {
        covers_target |= is(&entry, to)? && entry.optional_text("name")?.is_none_or(|only| only == name);
    }
    Ok(admits_source && covers_target)
}

/// Renames each reference of a Gateway API object at `paths`. `default_kind` is the core kind of one that says none.
pub fn rename_all<'a>(
    pass: &mut Pass<'a>,
    holder: &mut Edit<'_, 'a>,
    paths: &[&str],
    default_kind: &str,
) -> Result<()> {
    let from = Target { group: GROUP, kind: &pass.source.kind };
    paths.iter().try_for_each(|path| {
        holder.each(path, |reference| {
            let (group, kind) = (reference.text("group")?, reference.text("kind")?);
            let to = Target { group: &group, kind: if kind.is_empty() { default_kind } else { &kind } };
            rename_if_granted(pass, reference, Grant { from, to })
        })
    })
}
