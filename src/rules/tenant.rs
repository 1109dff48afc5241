//! A tenant with its rules.

use super::TenantRules;
use crate::tenant::{TenantId, is_always_isolated, keys};

/// A tenant with the rules that hold for it.
#[derive(Debug)]
pub struct Tenant {
    /// Who it is.
    pub id: TenantId,
    /// Its effective rules.
    pub rules: TenantRules,
    /// Identifies those rules.
    pub revision: Revision,
}

/// Identifies a tenant's effective rules.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Revision {
    /// Covers the rules and the build's output version.
    pub digest: String,
    /// The rules file's `generation`.
    pub generation: i64,
}

impl Tenant {
    /// The host's key for a tenant's label key, or `None` if it keeps its name.
    pub fn host_key(&self, key: &str) -> Option<String> {
        self.isolates(key).then(|| self.id.renamed_key(key))
    }

    /// Whether `key` is renamed.
    pub fn isolates(&self, key: &str) -> bool {
        let rules = &self.rules.labels;
        is_always_isolated(key) || (rules.isolate.contains(key) && !rules.from_host.contains(key))
    }

    /// Whether a label belongs to the host, and is mirrored onto the virtual object.
    pub fn takes_label_from_host(&self, key: &str) -> bool {
        self.rules.labels.from_host.contains(key) && !is_always_isolated(key) && key != keys::SERVICE_NAME
    }
}
