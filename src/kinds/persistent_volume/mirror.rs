//! The mirror of a volume that the host has bound to one of the tenant's claims.

use crate::{
    context::Need,
    error::Result,
    mirror::{Mirroring, Original, Search},
    object::{Edit, Node, Object, ObjectRef, node},
    reconcile::originals::{self, original_of},
    tenant::Naming,
};

pub const MIRRORING: Mirroring = Mirroring {
    original,
    adapt,
    gets_a_copy: false,
    // Only a volume binder would release the volume, and a virtual cluster runs none.
    lifted_finalizer: "kubernetes.io/pv-protection",
    ..Mirroring::PLAIN
};

const CLAIM: [&str; 2] = ["v1", "PersistentVolumeClaim"];

/// What says nothing of how the disk is reached. Mount options, attributes and annotations can all hold passwords.
const SHOWN: [&str; 7] = [
    "accessModes",
    "capacity",
    "nodeAffinity",
    "persistentVolumeReclaimPolicy",
    "storageClassName",
    "volumeAttributesClassName",
    "volumeMode",
];

fn original<'a>(search: &mut Search<'a>) -> Result<Option<Original<'a>>> {
    let (tenant, request) = (search.tenant, search.request);
    if search.own().is_some() || request.host_object().is_some() {
        return Ok(None);
    }
    let Some(volume) = search.on_host("", &request.subject.name, String::new()) else { return Ok(None) };
    if volume.tree.text_at("spec.claimRef.namespace") != tenant.id.namespace() {
        return Ok(None);
    }
    let (names, claimed_by) = (tenant.id.names(Naming::Namespaced), volume.tree.text_at("spec.claimRef.name"));
    let claim = match original_of(names, request.related(), CLAIM, claimed_by)? {
        originals::Original::Found(claim) => ObjectRef::new(CLAIM[0], CLAIM[1], &claim.namespace, &claim.name),
        originals::Original::Absent => return Ok(None),
        originals::Original::Needs(_) => return Ok(search.lacks()),
    };
    let more = vec!["spec.storageClassName".into(), "spec.volumeName".into()];
    let claims = search.all(&Need { is_bare: true, more, ..claim.into() })?;
    Ok(claims.into_iter().find(|claim| claim.tree.text_at("spec.volumeName") == volume.name).map(|claim| {
        let claim_ref = node!({
            "apiVersion": CLAIM[0], "kind": CLAIM[1], "name": &*claim.name, "namespace": &*claim.namespace,
            "uid": &*claim.uid,
        });
        let class = Some(claim.tree.text_at("spec.storageClassName")).filter(|class| !class.is_empty());
        let amendment = node!({"spec": node!({"claimRef": claim_ref, "storageClassName": class})});
        Original { amendment: Some(amendment), ..Original::of(volume) }
    }))
}

fn adapt<'a>(volume: &mut Edit<'_, 'a>, held: Option<&'a Object<'a>>) -> Result<()> {
    let on_host = |path: &str| volume.node().find(path).cloned();
    // A volume must have a source, and a scheduler counts volumes by their driver.
    let source = node!({
        "driver": on_host("spec.csi.driver").unwrap_or("vtranslate".into()), "fsType": on_host("spec.csi.fsType"),
        "volumeHandle": on_host("metadata.name"),
    });
    // Each API server keeps that time itself.
    let since = held.and_then(|held| held.tree.find("status.lastPhaseTransitionTime")).cloned();
    let status = on_host("status.phase").map(|phase| node!({"lastPhaseTransitionTime": since, "phase": phase}));
    volume.remove("metadata.annotations")?;
    volume.each("spec", |spec| spec.map().map(|spec| spec.retain(|key, _| SHOWN.contains(&key))))?;
    volume.set("spec.csi", source)?;
    volume.set("status", Node::from(status))
}
