//! Who is calling: Kubernetes ServiceAccount tokens, verified offline.

mod authenticator;
mod verifier;

use std::{fmt, str::FromStr};

pub use self::{
    authenticator::Authenticator,
    verifier::{Policy, Verifier},
};
use super::refusal::Refusal;
use crate::tenant::{TenantId, is_dns_label};

/// A ServiceAccount of the host cluster.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Account {
    namespace: String,
    name: String,
}

impl Account {
    fn new(namespace: &str, name: &str) -> Option<Self> {
        let is_name =
            !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'));
        (is_dns_label(namespace) && is_name).then(|| Self { namespace: namespace.into(), name: name.into() })
    }

    /// From a token's `sub`.
    fn of_subject(subject: &str) -> Option<Self> {
        let (namespace, name) = subject.strip_prefix("system:serviceaccount:")?.split_once(':')?;
        Self::new(namespace, name)
    }
}

impl FromStr for Account {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let account = text.split_once('/').and_then(|(namespace, name)| Self::new(namespace, name));
        account.ok_or("expected a ServiceAccount as NAMESPACE/NAME, such as platform/syncer")
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// What a verified token says.
#[derive(Debug)]
pub struct Identity {
    account: Account,
    is_admin: bool,
    /// Seconds since 1970.
    not_before: u64,
    expires: u64,
}

impl Identity {
    /// An account acts for the tenants of its own namespace, and an admin for any.
    pub fn check_may_act_for(&self, tenant: &TenantId) -> Result<(), Refusal> {
        if self.is_admin || self.account.namespace == tenant.namespace() {
            return Ok(());
        }
        Err(Refusal::tenant_not_permitted(format!(
            "the ServiceAccount {} may not act for {tenant}; use one of the namespace {}, or an --admin-account",
            self.account,
            tenant.namespace(),
        )))
    }
}
