//! What a translation reports besides the copy.

use crate::object::ObjectRef;

/// An object that the translated one names, and so should be synced first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    /// Its name in the virtual cluster.
    pub virtual_object: ObjectRef,
    /// Its name on the host.
    pub host_object: ObjectRef,
}

/// A ServiceAccount token that the caller mints before it creates a pod.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PodToken {
    /// The virtual ServiceAccount, in the pod's namespace.
    pub service_account: String,
    /// Who accepts the token.
    pub audiences: Vec<String>,
    /// How long it lasts.
    pub expiration_seconds: i64,
    /// The virtual pod, whose deletion ends it.
    pub bound_object: ObjectRef,
    /// Where it goes.
    pub destination: TokenDestination,
}

/// Where a token goes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TokenDestination {
    /// Under this annotation of the host pod.
    Annotation(String),
    /// Under this key of the Secret that the writes create.
    SecretKey(String),
}

/// One rewritten field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// The field.
    pub path: String,
    /// Its value before, as JSON; empty if it was absent.
    pub before: String,
    /// Its value after, as JSON; empty if it is removed.
    pub after: String,
    /// The rule behind it.
    pub rule: String,
}
