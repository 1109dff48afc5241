//! The rules that hold for one tenant, with placeholders expanded.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Toleration;

use super::{KeySet, ResourceRule};

/// The rules that hold for one tenant.
#[derive(Debug, Clone, Default)]
pub struct TenantRules {
    pub reserved_taints: KeySet,
    pub cluster_domain: String,
    pub labels: LabelRules,
    pub annotations: AnnotationRules,
    pub pods: PodRules,
    pub sync: SyncRules,
    pub resources: Vec<ResourceRule>,
}

#[derive(Debug, Clone, Default)]
pub struct LabelRules {
    pub isolate: KeySet,
    pub from_host: KeySet,
    pub relabel: bool,
}

#[derive(Debug, Clone, Default)]
pub struct AnnotationRules {
    pub exclude: KeySet,
    pub from_host: KeySet,
}

#[derive(Debug, Clone, Default)]
pub struct PodRules {
    pub tolerations: Vec<Toleration>,
    pub node_selector: BTreeMap<String, String>,
    pub images: Images,
    pub priority_class_name: String,
    pub runtime_class_name: String,
    pub service_account_name: String,
    pub tokens_in_secrets: bool,
    pub virtual_scheduler: bool,
    pub rewrite_hosts: RewriteHosts,
}

#[derive(Debug, Clone, Default)]
pub struct RewriteHosts {
    pub enabled: bool,
    pub image: String,
    pub resources: serde_json::Value,
}

#[derive(Debug, Clone, Default)]
pub struct Images(BTreeMap<String, String>);

impl Images {
    /// The image that replaces `image`, if a rule matches.
    pub fn translate(&self, image: &str) -> Option<String> {
        self.0.get(image).cloned()
    }
}

#[derive(Debug, Clone, Default)]
pub struct SyncRules {
    pub service_accounts: SyncMode,
    pub priority_classes: SyncMode,
    pub storage_classes: SyncMode,
    pub persistent_volumes: SyncMode,
    pub resource_claims: SyncMode,
    pub resource_claim_templates: SyncMode,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SyncMode {
    #[default]
    None,
    ToHost,
    FromHost,
}
