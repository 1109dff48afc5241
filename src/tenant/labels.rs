//! Label keys on the host.

use super::{
    TenantId,
    hashes::{fit, hex10},
    keys,
};

impl TenantId {
    /// What `key` is called on the host when it is isolated.
    pub fn renamed_key(&self, key: &str) -> String {
        self.hashed_key(keys::RENAMED_PREFIX, key)
    }

    /// The key under which a pod carries its Namespace's label `key`.
    pub fn namespace_key(&self, key: &str) -> String {
        self.hashed_key(keys::NAMESPACE_LABEL_PREFIX, key)
    }

    fn hashed_key(&self, prefix: &str, key: &str) -> String {
        let mut hashed = String::with_capacity(64);
        hashed.extend([prefix, &self.name, "-x-"]);
        hashed.extend(hex10(key));
        fit(hashed)
    }

    /// Lists the tenant's namespaced host objects.
    pub fn label_selector(&self) -> String {
        format!("{}={}", keys::MANAGED_BY, self.name)
    }

    /// Lists the tenant's cluster-scoped host objects.
    pub fn cluster_label_selector(&self) -> String {
        format!("{}={}", keys::MANAGED_BY, self.cluster_marker())
    }
}

/// Our own keys, so that a tenant cannot forge them, and `release`, as in vcluster.
pub fn is_always_isolated(key: &str) -> bool {
    matches!(key, "release" | keys::MANAGED_BY | keys::NAMESPACE | keys::CONTROLLED_BY)
        || key.starts_with(keys::RENAMED_PREFIX)
        || key.starts_with(keys::NAMESPACE_LABEL_PREFIX)
}
