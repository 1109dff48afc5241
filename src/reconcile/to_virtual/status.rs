//! The host's status, in the virtual cluster's terms.

use super::pod;
use crate::{
    error::Result,
    object::{Edit, Node, Object, node},
    reconcile::Request,
    tenant::Tenant,
    translate::{self, Coverage, Lifecycle, Pass, Purpose, Reference, Status},
};

/// `None` if the virtual object keeps its status.
pub fn for_virtual_object<'a>(
    tenant: &'a Tenant,
    request: &'a Request<'a>,
    coverage: Coverage<'a>,
    host: &'a Object<'a>,
    current: &'a Object<'a>,
) -> Result<Option<Node<'a>>> {
    let (Status::Mirrored { except, references }, Some(status)) = (coverage.kind.status, host.tree.get("status"))
    else {
        return Ok(None);
    };
    // Go writes an empty status even for a kind that has none, and so no subresource for it.
    if status.is_empty() && current.tree.get("status").is_none() {
        return Ok(None);
    }
    let mut whole = node!({"status": status.clone()});
    host.edit(&mut whole).each("status", |status| {
        for field in except {
            status.set(field, current.tree.get("status").and_then(|own| own.get(field)).cloned())?;
        }
        if coverage.kind.lifecycle == Lifecycle::Pod {
            pod::adapt_status(current, status)?;
        }
        if !references.is_empty() {
            let pass = Pass::new(tenant, coverage, current, Purpose::Update(host), request.related, request.cluster);
            let known = translate::translate(pass)?.notes.references;
            for path in references {
                status.each(path, |reference| restore_name(tenant, &known, current, reference))?;
            }
        }
        Ok(())
    })?;
    host.edit(&mut whole).remove("status")
}

/// Gives a reference its virtual name back: that of an object which `current` names, or else read from the host name.
fn restore_name(
    tenant: &Tenant,
    known: &[Reference],
    current: &Object<'_>,
    reference: &mut Edit<'_, '_>,
) -> Result<()> {
    let on_host = reference.text("name")?;
    let named = known.iter().find(|known| known.host_object.name == on_host).map(|known| &known.virtual_object);
    let spelled = || on_host.strip_suffix(tenant.id.name())?.strip_suffix("-x-")?.rsplit_once("-x-");
    let Some((name, namespace)) = named.map(|it| (it.name.as_str(), it.namespace.as_str())).or_else(spelled) else {
        return Ok(());
    };
    if namespace != current.namespace || reference.view().get("namespace")?.is_some() {
        reference.set("namespace", namespace.to_owned())?;
    }
    reference.set("name", name.to_owned())
}
