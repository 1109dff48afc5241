//! A tenant, and what its objects, label keys and markers are called on the host.

mod hashes;
pub mod keys;
mod labels;
mod names;

use std::fmt;

pub use hashes::LONGEST as LONGEST_NAME;
pub use labels::is_always_isolated;
pub use names::{Names, Naming, Origin, TOKEN_SUFFIX, may_be_hashed, namesakes};

use crate::error::{Error, Reason, Result};

/// A virtual cluster's name and its host namespace, both DNS labels.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TenantId {
    name: String,
    namespace: String,
}

impl TenantId {
    /// The metadata key that carries the name.
    pub const NAME_KEY: &'static str = "x-tenant-name";
    /// The metadata key that carries the host namespace.
    pub const NAMESPACE_KEY: &'static str = "x-tenant-namespace";

    /// Checks a caller's claim.
    pub fn new(name: &str, namespace: &str) -> Result<Self> {
        for (key, value, meaning) in [
            (Self::NAME_KEY, name, "the virtual cluster's name"),
            (Self::NAMESPACE_KEY, namespace, "its host namespace"),
        ] {
            if !is_dns_label(value) {
                let message = format!("must be {meaning}: 1 to 63 of a-z, 0-9 and '-', with no '-' at either end");
                return Err(Error::new(Reason::InvalidTenant, key, message));
            }
        }
        Ok(Self { name: name.to_owned(), namespace: namespace.to_owned() })
    }

    /// The virtual cluster's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The host namespace.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }
}

impl fmt::Display for TenantId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// Whether `text` is a label of RFC 1123, as a namespace's name must be.
pub fn is_dns_label(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        && !text.starts_with('-')
        && !text.ends_with('-')
}
