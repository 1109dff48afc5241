//! Images, references and the downward API.

use std::borrow::Cow;

use super::{Subject, each_container, identity};
use crate::{
    error::Result,
    object::{Edit, Path},
    rules::ReferenceField,
    tenant::keys,
    translate::{
        Pass,
        references::{self, named},
    },
};

pub static CONTAINER_REFERENCES: &[ReferenceField] = &[
    named("env[*].valueFrom.configMapKeyRef.name", "ConfigMap"),
    named("env[*].valueFrom.secretKeyRef.name", "Secret"),
    named("envFrom[*].configMapRef.name", "ConfigMap"),
    named("envFrom[*].secretRef.name", "Secret"),
];

pub static SPEC_REFERENCES: &[ReferenceField] = &[
    named("spec.imagePullSecrets[*].name", "Secret"),
    ReferenceField {
        path: Path::of("spec.schedulingGroup.podGroupName"),
        group: Cow::Borrowed("scheduling.k8s.io"),
        kind: Cow::Borrowed("PodGroup"),
        name_path: None,
        kind_path: None,
        namespace_path: None,
        same_namespace: false,
        made_on_host: false,
    },
];

pub fn images<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, _: &Subject<'a>) -> Result<()> {
    let translate = |image: &str| pass.tenant.rules.pods.images.translate(image);
    each_container(pod, |container| container.rewrite_text("image", translate))?;
    pod.rewrite_text("spec.volumes[*].image.reference", translate)
}

pub fn references<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, _: &Subject<'a>) -> Result<()> {
    each_container(pod, |container| references::rewrite(pass, container, CONTAINER_REFERENCES))?;
    references::rewrite(pass, pod, SPEC_REFERENCES)
}

/// A pod that asks for its own name, namespace or labels must get the virtual ones.
pub fn downward_api<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    let mut redirect = |path: &str| field_path(pass, path, subject.name.is_some());
    each_container(pod, |container| container.rewrite_text("env[*].valueFrom.fieldRef.fieldPath", &mut redirect))?;
    pod.each("spec.volumes[*]", |volume| {
        volume.rewrite_text("downwardAPI.items[*].fieldRef.fieldPath", &mut redirect)?;
        volume.rewrite_text("projected.sources[*].downwardAPI.items[*].fieldRef.fieldPath", &mut redirect)
    })
}

fn field_path(pass: &mut Pass<'_>, path: &str, is_pod: bool) -> Option<String> {
    let annotation = match path {
        "metadata.namespace" => keys::NAMESPACE,
        "spec.serviceAccountName" => identity::SERVICE_ACCOUNT,
        "metadata.name" if is_pod => identity::NAME,
        "metadata.uid" if is_pod => identity::UID,
        "metadata.labels" if is_pod => keys::POD_LABELS,
        _ => {
            let key = path.strip_prefix("metadata.labels['")?.strip_suffix("']")?;
            return Some(["metadata.labels['", &pass.host_key(key.to_owned().into()), "']"].concat());
        }
    };
    Some(annotation_path(annotation))
}

/// The downward API's path to an annotation.
pub fn annotation_path(key: &str) -> String {
    ["metadata.annotations['", key, "']"].concat()
}
