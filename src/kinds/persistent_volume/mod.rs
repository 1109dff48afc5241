//! PersistentVolume.

mod claim_ref;
mod mirror;

use super::persistent_volume_claim::{CLASS_ANNOTATION, STORAGE_CLASS};
use crate::{
    error::Result,
    kinds::{Demand, Kind},
    object::{Edit, Map, Node},
    reconcile::{Deletion, Replacement},
    rules::ReferenceField,
    tenant::Naming,
    translate::{
        Pass,
        references::{self, namespaced},
    },
};

const NODE_AFFINITY: &str = "spec.nodeAffinity";

const fn secret(path: &'static str) -> ReferenceField {
    namespaced(path, ["name", "namespace"], "Secret")
}

pub static PERSISTENT_VOLUME: Kind = Kind {
    api_version: "v1",
    name: "PersistentVolume",
    naming: Naming::Cluster,
    demand: |sync| Demand::of(sync.persistent_volumes),
    references: &[
        secret("spec.csi.controllerPublishSecretRef"),
        secret("spec.csi.controllerExpandSecretRef"),
        secret("spec.csi.nodeStageSecretRef"),
        secret("spec.csi.nodePublishSecretRef"),
        secret("spec.csi.nodeExpandSecretRef"),
        secret("spec.cephfs.secretRef"),
        secret("spec.cinder.secretRef"),
        secret("spec.flexVolume.secretRef"),
        secret("spec.iscsi.secretRef"),
        secret("spec.rbd.secretRef"),
        secret("spec.scaleIO.secretRef"),
        secret("spec.storageos.secretRef"),
        namespaced("spec.azureFile", ["secretName", "secretNamespace"], "Secret"),
        namespaced("spec.glusterfs", ["endpoints", "endpointsNamespace"], "Endpoints"),
        namespaced(
            "metadata.annotations",
            [
                r#"["volume.kubernetes.io/provisioner-deletion-secret-name"]"#,
                r#"["volume.kubernetes.io/provisioner-deletion-secret-namespace"]"#,
            ],
            "Secret",
        ),
    ],
    rewrite,
    withheld_annotations: &["vcluster.loft.sh/host-pv"],
    merge: claim_ref::MERGE,
    mutable: &[
        NODE_AFFINITY,
        "spec.capacity",
        "spec.accessModes",
        "spec.persistentVolumeReclaimPolicy",
        "spec.storageClassName",
        "spec.mountOptions",
        "spec.volumeAttributesClassName",
    ],
    others_are_immutable: true,
    // A volume without one can be given one, once.
    immutable: |current, _| if current.find(NODE_AFFINITY).is_some() { &[NODE_AFFINITY] } else { &[] },
    replacement: Replacement::HoldsData(is_same_disk),
    deletion: Deletion::OF_STORAGE,
    way_back: claim_ref::way_back,
    mirroring: mirror::MIRRORING,
    ..Kind::PLAIN
};

fn rewrite<'a>(pass: &mut Pass<'a>, volume: &mut Edit<'_, 'a>) -> Result<()> {
    pass.rule("persistentVolumes", volume, |pass, volume| {
        claim_ref::rewrite(pass, volume)?;
        references::rename(pass, volume, STORAGE_CLASS, "spec.storageClassName", None)?;
        references::rename(pass, volume, STORAGE_CLASS, CLASS_ANNOTATION, None)
    })
}

fn is_same_disk(wanted: &Node<'_>, held: &Node<'_>) -> bool {
    let fields = wanted.get("spec").and_then(Node::as_map).into_iter().flat_map(Map::iter);
    let mut fields = fields.map(|(key, value)| (format!("spec.{key}"), value));
    let may_differ = |path: &str| match path {
        // The same path on another node is another disk.
        NODE_AFFINITY => held.find(path).is_none(),
        _ => path == "spec.claimRef" || PERSISTENT_VOLUME.mutable.contains(&path),
    };
    fields.all(|(path, value)| may_differ(&path) || held.find(&path) == Some(value))
}
