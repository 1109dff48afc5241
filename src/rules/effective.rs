//! The rules that hold for one tenant, with placeholders expanded. They serialise under the file's key names.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::api::core::v1::Toleration;
use serde::{Deserialize, Serialize};

use super::{Images, Import, KeySet, ResourceRule, toleration};

/// The rules that hold for one tenant. `Default` gives empty rules, not the built-in ones.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct TenantRules {
    /// Taint keys that only the rules may tolerate.
    pub reserved_taints: KeySet,
    /// The virtual cluster's DNS domain.
    pub cluster_domain: String,
    /// The host's.
    pub host_cluster_domain: String,
    /// How labels cross.
    pub labels: LabelRules,
    /// How annotations cross.
    pub annotations: AnnotationRules,
    /// What is enforced on pods.
    pub pods: PodRules,
    /// What references to optional kinds mean.
    pub sync: SyncRules,
    /// The presets in force.
    pub presets: Vec<String>,
    /// The operator's own entries, without the presets'.
    #[serde(rename = "resources")]
    pub(super) own_resources: Vec<ResourceRule>,
    /// Custom kinds, and extra rules for built-in ones: the operator's entries over the presets'.
    #[serde(skip)]
    pub resources: Vec<Arc<ResourceRule>>,
    /// The host's objects that the tenant gets mirrors of.
    pub imports: Vec<Import>,
}

/// How labels cross.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct LabelRules {
    /// Keys that are renamed on the host.
    pub isolate: KeySet,
    /// Keys that belong to the host, and are mirrored onto the virtual object.
    pub from_host: KeySet,
    /// Whether an update may rename the keys of an existing copy.
    pub relabel: bool,
}

/// How annotations cross.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AnnotationRules {
    /// Keys that cross in neither direction.
    pub exclude: KeySet,
    /// Keys that belong to the host, and are mirrored onto the virtual object.
    pub from_host: KeySet,
}

/// What is enforced on pods. An empty name sets nothing.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PodRules {
    /// Added to every pod. No two are equal.
    #[serde(deserialize_with = "toleration::deserialize_list")]
    pub tolerations: Vec<Toleration>,
    /// Wins over the pod's own.
    pub node_selector: BTreeMap<String, String>,
    /// Replacements for container images.
    pub images: Images,
    /// For a pod that is left without a priority class.
    pub priority_class_name: String,
    /// Replaces the pod's own.
    pub runtime_class_name: String,
    /// The host account that pods run as, unless accounts are synced.
    pub service_account_name: String,
    /// Whether tokens go into a Secret instead of annotations.
    pub tokens_in_secrets: bool,
    /// Whether the virtual cluster binds its own pods.
    pub virtual_scheduler: bool,
    /// The init container that gives a pod with a subdomain its full name.
    pub rewrite_hosts: RewriteHosts,
}

/// The init container that rewrites `/etc/hosts`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RewriteHosts {
    /// Whether it is added.
    pub enabled: bool,
    /// Its image.
    pub image: String,
    /// Its `resources`.
    pub resources: serde_json::Value,
}

/// What a Pod's or claim's references to optional kinds mean.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SyncRules {
    /// For `serviceAccountName`.
    pub service_accounts: SyncMode,
    /// For `priorityClassName`.
    pub priority_classes: SyncMode,
    /// For `storageClassName`.
    pub storage_classes: SyncMode,
    /// For a claim's `volumeName` and `selector`.
    pub persistent_volumes: SyncMode,
    /// For `resourceClaimName`.
    pub resource_claims: SyncMode,
    /// For `resourceClaimTemplateName`.
    pub resource_claim_templates: SyncMode,
}

/// Which side a kind's objects come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SyncMode {
    /// Neither: vcluster's default for the kind.
    #[default]
    None,
    /// The tenant's, so references are renamed.
    ToHost,
    /// The host's, so references stay.
    FromHost,
}
