//! Why a request was refused.

use std::fmt;

/// The result of anything that reads a caller's input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal: a stable reason for programs, and the field and the way out for people.
///
/// Messages never quote the value of a field that could hold a secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    reason: Reason,
    field: String,
    message: String,
}

impl Error {
    /// `field` is a path from the request's root, such as `object.spec.volumes[0].name`.
    #[cold]
    pub fn new(reason: Reason, field: impl fmt::Display, message: impl Into<String>) -> Self {
        Self(Box::new(Details { reason, field: field.to_string(), message: message.into() }))
    }

    /// A wrong type or value in a field.
    pub fn invalid(field: impl fmt::Display, message: impl Into<String>) -> Self {
        Self::new(Reason::InvalidField, field, message)
    }

    /// The same error, for a field that lies below `parent`.
    pub fn within(mut self, parent: impl fmt::Display) -> Self {
        self.0.field = format!("{parent}.{}", self.0.field);
        self
    }

    /// What clients branch on.
    pub fn reason(&self) -> Reason {
        self.0.reason
    }

    /// What is wrong, and the way out.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The offending field.
    pub fn field(&self) -> &str {
        &self.0.field
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.field() {
            "" => f.write_str(&self.0.message),
            field => write!(f, "{field}: {}", self.0.message),
        }
    }
}

impl std::error::Error for Error {}

/// The kinds of refusal. Their codes are part of the API.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// The tenant's name or namespace is missing or no DNS label.
    InvalidTenant,
    /// An object is missing, not JSON, or nested too deeply.
    UnreadableObject,
    /// A field that a rule reads has the wrong type or value.
    InvalidField,
    /// An object, a batch or a request is past a limit of size.
    TooLarge,
    /// No rule covers the kind.
    UnknownKind,
    /// The host object is not this object's copy.
    NotOurs,
    /// The update would rename label keys under running pods.
    IsolationChanged,
    /// The host's claim or volume holds the data of an earlier object.
    ClaimReplaced,
    /// A field would reach beyond the tenant, or across a guarded namespace boundary.
    ReferenceNotPermitted,
    /// One of the operator's rules cannot be applied to this object or tenant.
    RuleFailed,
}

/// Whose move it is after a refusal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// The request is wrong.
    InvalidArgument,
    /// The request is fine, but the rules or the clusters must change first.
    FailedPrecondition,
    /// The request is too big.
    ResourceExhausted,
}

impl Reason {
    /// The `google.rpc.ErrorInfo` reason.
    pub fn code(self) -> &'static str {
        match self {
            Self::InvalidTenant => "INVALID_TENANT",
            Self::UnreadableObject => "UNREADABLE_OBJECT",
            Self::InvalidField => "INVALID_FIELD",
            Self::TooLarge => "TOO_LARGE",
            Self::UnknownKind => "UNKNOWN_KIND",
            Self::NotOurs => "NOT_OURS",
            Self::IsolationChanged => "ISOLATION_CHANGED",
            Self::ClaimReplaced => "CLAIM_REPLACED",
            Self::ReferenceNotPermitted => "REFERENCE_NOT_PERMITTED",
            Self::RuleFailed => "RULE_FAILED",
        }
    }

    /// The gRPC status that goes with it.
    pub fn class(self) -> Class {
        match self {
            Self::InvalidTenant | Self::UnreadableObject | Self::InvalidField => Class::InvalidArgument,
            Self::TooLarge => Class::ResourceExhausted,
            Self::UnknownKind
            | Self::NotOurs
            | Self::IsolationChanged
            | Self::ClaimReplaced
            | Self::ReferenceNotPermitted
            | Self::RuleFailed => Class::FailedPrecondition,
        }
    }
}
