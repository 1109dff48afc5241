//! Volumes.

use super::Subject;
use crate::{
    error::Result,
    kinds::persistent_volume_claim,
    object::{Edit, node},
    rules::ReferenceField,
    translate::{
        Pass,
        references::{self, named},
    },
};

pub static REFERENCES: &[ReferenceField] = &[
    named("configMap.name", "ConfigMap"),
    named("secret.secretName", "Secret"),
    named("persistentVolumeClaim.claimName", "PersistentVolumeClaim"),
    named("projected.sources[*].configMap.name", "ConfigMap"),
    named("projected.sources[*].secret.name", "Secret"),
    named("csi.nodePublishSecretRef.name", "Secret"),
    named("azureFile.secretName", "Secret"),
    named("cephfs.secretRef.name", "Secret"),
    named("cinder.secretRef.name", "Secret"),
    named("flexVolume.secretRef.name", "Secret"),
    named("glusterfs.endpoints", "Endpoints"),
    named("iscsi.secretRef.name", "Secret"),
    named("rbd.secretRef.name", "Secret"),
    named("scaleIO.secretRef.name", "Secret"),
    named("storageos.secretRef.name", "Secret"),
];

pub fn rewrite<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    pod.each("spec.volumes[*]", |volume| {
        ephemeral(pass, volume, subject)?;
        references::rewrite(pass, volume, REFERENCES)?;
        let tenant = &pass.tenant.id;
        volume.rewrite_text("hostPath.path", |path| {
            node_directory(path).map(|own| format!("/tmp/vcluster/{}/{}/{own}", tenant.namespace(), tenant.name()))
        })
    })?;
    pod.each("spec.containers[*].volumeMounts[*]", |mount| {
        let view = mount.view();
        // A mount that is read-only at every depth can have no propagation.
        let is_free =
            view.text("mountPropagation")?.is_empty() && matches!(view.text("recursiveReadOnly")?, "" | "Disabled");
        if is_free && node_directory(view.text("mountPath")?).is_some() {
            mount.set("mountPropagation", "HostToContainer")?;
        }
        Ok(())
    })
}

/// The virtual cluster's controller makes the claim of an ephemeral volume, and that claim is synced.
fn ephemeral<'a>(pass: &mut Pass<'a>, volume: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    let Some(pod) = subject.name else {
        return volume
            .each("ephemeral.volumeClaimTemplate", |claim| persistent_volume_claim::rewrite_template(pass, claim));
    };
    if volume.view().map("ephemeral")?.is_some() {
        volume.remove("ephemeral")?;
        let claim = format!("{pod}-{}", volume.view().required_text("name")?);
        volume.set("persistentVolumeClaim", node!({"claimName": claim}))?;
    }
    Ok(())
}

/// For a node's directory that shows every tenant's pods, the tenant's own below vcluster's host path mapper.
fn node_directory(path: &str) -> Option<&'static str> {
    match path.strip_suffix('/').unwrap_or(path) {
        "/var/log" => Some("log"),
        "/var/log/pods" => Some("log/pods"),
        "/var/lib/kubelet/pods" => Some("kubelet/pods"),
        _ => None,
    }
}
