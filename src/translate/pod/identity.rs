//! Annotations that tell a host pod, and the host's autoscaler, what the pod is in the virtual cluster.

use serde::Serialize;

use super::Subject;
use crate::{
    error::Result,
    object::{Edit, Map, Node, Object, Text, View},
    tenant::keys,
    translate::{Pass, metadata::controller_of},
};

pub const NAME: &str = "vcluster.loft.sh/name";
pub const UID: &str = "vcluster.loft.sh/uid";
pub const SERVICE_ACCOUNT: &str = "vcluster.loft.sh/service-account-name";
const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
const DAEMONSET_POD: &str = "cluster-autoscaler.kubernetes.io/daemonset-pod";

/// A tenant's own values win: its pod may be the copy of a pod in a virtual cluster further in.
pub fn annotate<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    let source = pass.source;
    let account = service_account(&pod.view())?.to_owned();
    pod.ensure("metadata.annotations", |annotations| {
        let annotations = annotations.map()?;
        let mut initially = |annotations: &mut Map<'a>, key: &'static str, value: Node<'a>| {
            if annotations.text(key).is_none_or(str::is_empty) && value.as_text() != Some("") {
                annotations.insert(key, value);
                pass.notes.initial_annotations.extend(subject.name.and(Some(key)));
            }
        };
        initially(annotations, keys::NAMESPACE, source.namespace.clone().into());
        initially(annotations, SERVICE_ACCOUNT, account.clone().into());
        let Some(name) = subject.name else { return Ok(()) };
        initially(annotations, NAME, name.into());
        initially(annotations, UID, source.uid.clone().into());
        if annotations.get(SAFE_TO_EVICT).is_none() && source.annotation(SAFE_TO_EVICT).is_none() {
            let controller = controller_of(source)?;
            initially(annotations, SAFE_TO_EVICT, if controller.is_some() { "true" } else { "false" }.into());
            if controller == Some("DaemonSet") {
                initially(annotations, DAEMONSET_POD, "true".into());
            }
        }
        if annotations.get(keys::POD_LABELS).is_none() {
            annotations.insert(keys::POD_LABELS, as_downward_api_prints(&subject.labels));
        }
        if annotations.get(keys::OWNER_REFERENCES).is_none() {
            describe_owners(source, annotations)?;
        }
        Ok(())
    })
}

/// The virtual ServiceAccount of a pod or template.
pub fn service_account<'n>(pod: &View<'_, 'n>) -> Result<&'n str> {
    let named = pod.optional_text("spec.serviceAccountName")?.or(pod.optional_text("spec.serviceAccount")?);
    Ok(named.unwrap_or("default"))
}

fn as_downward_api_prints(labels: &Map<'_>) -> String {
    let line = |(key, value): (&Text<'_>, &Node<'_>)| {
        let mut line = Vec::with_capacity(key.len() + 66);
        line.extend(key.bytes().chain([b'=']));
        // Cannot fail: a Vec takes every write.
        let _ = serde_json::to_writer(&mut line, value.as_text().unwrap_or_default());
        line
    };
    let mut lines: Vec<_> = labels.iter().map(line).collect();
    lines.sort_unstable();
    String::from_utf8(lines.join(&b'\n')).unwrap_or_default()
}

/// An owner reference with its keys in vcluster's order.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Owner<'a> {
    api_version: &'a str,
    kind: &'a str,
    name: &'a str,
    uid: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    controller: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    block_owner_deletion: Option<bool>,
}

fn describe_owners<'a>(source: &'a Object<'a>, annotations: &mut Map<'a>) -> Result<()> {
    let read = |owner: View<'_, 'a>| {
        Ok(Owner {
            api_version: owner.text("apiVersion")?,
            kind: owner.text("kind")?,
            name: owner.text("name")?,
            uid: owner.text("uid")?,
            controller: owner.flag("controller")?,
            block_owner_deletion: owner.flag("blockOwnerDeletion")?,
        })
    };
    let owners = source.view().items("metadata.ownerReferences")?.map(read).collect::<Result<Vec<_>>>()?;
    if !owners.is_empty() {
        annotations.insert(keys::OWNER_REFERENCES, serde_json::to_string(&owners).unwrap_or_default());
    }
    let is_set = |owner: &&Owner<'_>| {
        owner.api_version == "apps/v1" && matches!(owner.kind, "ReplicaSet" | "StatefulSet" | "DaemonSet")
    };
    if let Some(set) = owners.iter().find(is_set) {
        annotations.insert(keys::OWNER_SET_KIND, set.kind);
    }
    Ok(())
}
