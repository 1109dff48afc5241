//! PersistentVolumeClaim.

use super::reference_grant::{self, Grant};
use crate::{
    error::Result,
    finding::Finding,
    kinds::Kind,
    mirror::{Mirroring, Search},
    object::{Edit, Node, Object, ObjectRef},
    reconcile::{
        Deletion, Replacement, WayBack,
        originals::{Original, original_of},
    },
    rules::SyncMode,
    tenant::{Naming, keys},
    translate::{
        Pass, metadata,
        references::{self, Target},
        selectors,
    },
};

pub const CLASS_ANNOTATION: &str = r#"metadata.annotations["volume.beta.kubernetes.io/storage-class"]"#;
pub const STORAGE_CLASS: Target<'static> = Target { group: "storage.k8s.io", kind: "StorageClass" };

pub static PERSISTENT_VOLUME_CLAIM: Kind = Kind {
    api_version: "v1",
    name: "PersistentVolumeClaim",
    rewrite,
    mutable: &["spec.resources.requests", "spec.volumeAttributesClassName", "spec.storageClassName"],
    others_are_immutable: true,
    // A claim without a class can be given one, once.
    immutable: |current, _| {
        if current.find("spec.storageClassName").is_some() { &["spec.storageClassName"] } else { &[] }
    },
    host_owned: &["spec.volumeName"],
    replacement: Replacement::HoldsData(names_same_volume),
    deletion: Deletion::OF_STORAGE,
    mirrored_annotations: &[
        "pv.kubernetes.io/bind-completed",
        "pv.kubernetes.io/bound-by-controller",
        "volume.beta.kubernetes.io/storage-provisioner",
    ],
    way_back,
    mirroring: Mirroring {
        calls_for: |search, claim| Ok(hosts_volume(search, claim).into_iter().collect()),
        calls_for_kinds: &[("", "PersistentVolume")],
        ..Mirroring::PLAIN
    },
    ..Kind::PLAIN
};

fn rewrite<'a>(pass: &mut Pass<'a>, claim: &mut Edit<'_, 'a>) -> Result<()> {
    pass.rule("sync.storageClasses", claim, class)?;
    pass.rule("sync.persistentVolumes", claim, volume)?;
    // An existing claim has already read its source.
    let is_filled = pass.current().is_some();
    pass.rule("references", claim, |pass, claim| data_sources(pass, claim, is_filled))
}

/// Rewrites the claim that a pod template asks for.
pub fn rewrite_template<'a>(pass: &mut Pass<'a>, claim: &mut Edit<'_, 'a>) -> Result<()> {
    metadata::filter_annotations(pass, claim)?;
    claim.each("metadata.labels", |labels| metadata::labels(pass, labels))?;
    class(pass, claim)?;
    volume(pass, claim)?;
    data_sources(pass, claim, false)
}

fn class<'a>(pass: &mut Pass<'a>, claim: &mut Edit<'_, 'a>) -> Result<()> {
    let (sync, view) = (&pass.tenant.rules.sync, claim.view());
    let Some(class) = view.optional_text("spec.storageClassName")?.or(view.optional_text(CLASS_ANNOTATION)?) else {
        return Ok(());
    };
    // A synced volume's class is renamed, so a claim that picks such a volume must ask for the same.
    // A copy that was bound later has its class already.
    let is_settled = pass.current().is_some_and(|copy| copy.tree.text_at("spec.storageClassName") == class);
    let picks_volume = !is_settled && (view.get("spec.selector")?.is_some() || names_synced_volume(pass, claim)?);
    if sync.storage_classes == SyncMode::ToHost || (sync.persistent_volumes == SyncMode::ToHost && picks_volume) {
        let on_host = references::host_name(pass, STORAGE_CLASS, class, "");
        claim.remove(CLASS_ANNOTATION)?;
        claim.set("spec.storageClassName", on_host)?;
    }
    Ok(())
}

/// A name that flowed back from the host's claim is the host's own volume.
fn names_synced_volume(pass: &Pass<'_>, claim: &Edit<'_, '_>) -> Result<bool> {
    let on_host = pass.current().and_then(|current| current.tree.find("spec.volumeName")).and_then(Node::as_text);
    Ok(claim.view().optional_text("spec.volumeName")?.is_some_and(|volume| Some(volume) != on_host))
}

fn volume<'a>(pass: &mut Pass<'a>, claim: &mut Edit<'_, 'a>) -> Result<()> {
    if pass.tenant.rules.sync.persistent_volumes != SyncMode::ToHost {
        return Ok(());
    }
    if names_synced_volume(pass, claim)? {
        references::rename(pass, claim, Target::core("PersistentVolume"), "spec.volumeName", None)?;
    }
    claim.each("spec.selector", |selector| {
        selectors::rename_keys(pass, selector)?;
        selector.insert("matchLabels", keys::MANAGED_BY, pass.tenant.id.cluster_marker())
    })
}

fn data_sources<'a>(pass: &mut Pass<'a>, claim: &mut Edit<'_, 'a>, is_filled: bool) -> Result<()> {
    claim.each("spec.dataSource", |source| references::rename_typed(pass, source, "apiGroup"))?;
    claim.each("spec.dataSourceRef", |source| {
        if is_filled {
            return references::rename_typed(pass, source, "apiGroup");
        }
        let (group, kind) = (source.text("apiGroup")?, source.text("kind")?);
        let grant = Grant { from: Target::core("PersistentVolumeClaim"), to: Target { group: &group, kind: &kind } };
        reference_grant::rename_if_granted(pass, source, grant)
    })
}

fn names_same_volume(wanted: &Node<'_>, held: &Node<'_>) -> bool {
    let name = wanted.text_at("spec.volumeName");
    !name.is_empty() && name == held.text_at("spec.volumeName")
}

fn way_back(back: &mut WayBack<'_>) -> Result<()> {
    let volume = bound_volume(back)?;
    back.take_keys(|claim| volume.map_or(Ok(()), |volume| claim.set("spec.volumeName", volume)))?;
    if !is_held_by_binder(back) {
        return back.take_status(|_, _| Ok(()));
    }
    if back.host.tree.text_at("status.phase") == "Bound" {
        let message = "the host's claim is bound and works, but the virtual cluster's own volume binder does not know \
                       its volume; run that cluster's controller manager with --controllers=*,-persistentvolume-binder";
        back.notes.findings.push(Finding::warning("virtual-binder", "status.phase", message));
    }
    Ok(())
}

/// Whether a volume binder of the virtual cluster gave the claim another phase than the host's. It would do so again
/// after each write of ours.
fn is_held_by_binder(WayBack { current, host, .. }: &WayBack<'_>) -> bool {
    let mut entries = current.tree.items_at("metadata.managedFields").iter();
    let manager = entries.find(|it| it.find("fieldsV1.f:status.f:phase").is_some()).map(|it| it.text_at("manager"));
    match [current, host].map(|claim| claim.tree.text_at("status.phase")) {
        ["Lost", "Bound" | "Pending"] | ["Bound", "Pending"] => manager != Some(keys::FIELD_MANAGER),
        ["Bound", "Lost"] => manager == Some("kube-controller-manager"),
        _ => false,
    }
}

/// The virtual name of the volume that the host bound, for a claim that has none yet.
fn bound_volume<'a>(back: &mut WayBack<'a>) -> Result<Option<&'a str>> {
    let is_unbound = back.current.view().text("spec.volumeName")?.is_empty();
    let Some(on_host) = back.host.view().optional_text("spec.volumeName")?.filter(|_| is_unbound) else {
        return Ok(None);
    };
    if back.tenant.rules.sync.persistent_volumes == SyncMode::ToHost {
        let names = back.tenant.id.names(Naming::Cluster);
        match original_of(names, back.request.related, ["v1", "PersistentVolume"], on_host)? {
            Original::Found(volume) => return Ok(Some(&volume.name)),
            Original::Needs(need) => back.notes.needs.push(need),
            Original::Absent => {}
        }
    }
    Ok(Some(on_host))
}

/// The volume that the claim is bound to, unless that is the tenant's own and so has another name on the host.
fn hosts_volume(search: &Search<'_>, claim: &Object<'_>) -> Option<ObjectRef> {
    let name = search.request.host_object()?.tree.text_at("spec.volumeName");
    let is_bound = !name.is_empty() && claim.tree.text_at("spec.volumeName") == name;
    is_bound.then(|| ObjectRef::new("v1", "PersistentVolume", "", name))
}
