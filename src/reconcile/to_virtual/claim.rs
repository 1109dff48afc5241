//! The volume that the host bound to a claim.

use crate::{
    context::{Need, Related},
    error::Result,
    object::{Object, ObjectRef},
    rules::SyncMode,
    tenant::Tenant,
    translate::Notes,
};

/// The name to give a virtual claim that has none yet.
pub fn volume_name<'a>(
    tenant: &Tenant,
    related: Related<'a>,
    host: &'a Object<'a>,
    current: &Object<'_>,
    notes: &mut Notes<'_>,
) -> Result<Option<&'a str>> {
    let unbound = current.view().text("spec.volumeName")?.is_empty();
    let Some(on_host) = host.view().optional_text("spec.volumeName")?.filter(|_| unbound) else { return Ok(None) };
    if tenant.rules.sync.persistent_volumes != SyncMode::ToHost || !on_host.starts_with("vcluster-") {
        return Ok(Some(on_host));
    }
    // It may be the copy of one of the tenant's volumes, and a long name cannot be read backwards.
    let volumes = Need::from(ObjectRef::new("v1", "PersistentVolume", "", ""));
    let sent = related.matching(&volumes.objects)?;
    let original = sent.into_iter().find(|volume| tenant.id.cluster_name(&volume.name) == on_host);
    if original.is_none() && !related.covers(&volumes)? {
        notes.needs.push(volumes);
    }
    Ok(Some(original.map_or(on_host, |volume| &volume.name)))
}
