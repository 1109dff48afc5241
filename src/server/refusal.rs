//! The one place where a failure becomes a gRPC status.

use std::{borrow::Cow, collections::HashMap, fmt, sync::Arc, time::Duration};

use tonic::{Code, Status, metadata::MetadataValue};
use tonic_types::{ErrorDetails, StatusExt};

use crate::{
    api::proto::ItemError,
    error::{Error, Reason},
};

/// The domain of every `google.rpc.ErrorInfo`.
const DOMAIN: &str = "vtranslate";

/// A call that failed, in the core or in a layer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    pub code: Code,
    /// Stable, for programs.
    pub reason: &'static str,
    pub message: Cow<'static, str>,
    /// The offending field, or empty.
    pub field: String,
    pub retry_after: Option<Duration>,
}

impl Refusal {
    pub const BUG: &str = "INTERNAL";

    fn new(code: Code, reason: &'static str, message: impl Into<Cow<'static, str>>) -> Self {
        Self { code, reason, message: message.into(), field: String::new(), retry_after: None }
    }

    fn retry_after(self, delay: Duration) -> Self {
        Self { retry_after: Some(delay), ..self }
    }

    /// A message about a field can quote from an object, so it goes to that object's sender alone.
    pub fn loggable_message(&self) -> Option<&str> {
        self.field.is_empty().then_some(&self.message)
    }

    pub fn unauthenticated(reason: &'static str, message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Code::Unauthenticated, reason, message)
    }

    pub fn tenant_not_permitted(message: String) -> Self {
        Self::new(Code::PermissionDenied, "TENANT_NOT_PERMITTED", message)
    }

    pub fn unreadable_request(message: &'static str) -> Self {
        Self::new(Code::InvalidArgument, "UNREADABLE_REQUEST", message)
    }

    pub fn too_large(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Code::ResourceExhausted, Reason::TooLarge.code(), message)
    }

    pub fn unknown_compression() -> Self {
        Self::new(
            Code::Unimplemented,
            "COMPRESSED_REQUEST",
            "the request's encoding is not supported; use gzip or none",
        )
    }

    /// The caller's mistake, but gRPC prescribes this code.
    pub fn broken_compression(problem: &str) -> Self {
        Self::new(Code::Internal, "COMPRESSED_REQUEST", format!("{problem}; send gzip with `grpc-encoding: gzip`"))
    }

    pub fn rate_limited(delay: Duration) -> Self {
        let message = "this namespace is past its rate of calls; wait for the retry delay";
        Self::new(Code::ResourceExhausted, "RATE_LIMITED", message).retry_after(delay)
    }

    /// The delay is jittered, so that callers who were refused together do not return together.
    pub fn unavailable(reason: &'static str, message: &'static str) -> Self {
        Self::new(Code::Unavailable, reason, message).retry_after(Duration::from_millis(fastrand::u64(50..150)))
    }

    pub fn timed_out(limit: Duration, whose: &str) -> Self {
        let message = format!("the call took over {limit:?}, {whose}; send less at once");
        Self::new(Code::DeadlineExceeded, "TIMED_OUT", message)
    }

    pub fn abandoned() -> Self {
        Self::new(Code::Cancelled, "ABANDONED", "the caller went away before its answer")
    }

    pub fn internal() -> Self {
        let message = "a bug in vtranslate ended this call; please report it with the server's log";
        Self::new(Code::Internal, Self::BUG, message)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let (reason, ItemError { code, message, field, .. }) = (error.reason().code(), error.into());
        Self { field, ..Self::new(code.into(), reason, message) }
    }
}

/// The status keeps the refusal as its source, so that the layers get it back from tonic.
impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        let Refusal { code, reason, message, field, retry_after } = &refusal;
        let metadata: HashMap<_, _> =
            (!field.is_empty()).then(|| ("field".into(), field.clone())).into_iter().collect();
        let mut details = ErrorDetails::with_error_info(*reason, DOMAIN, metadata);
        if *code == Code::InvalidArgument {
            details.add_bad_request_violation(field, &**message);
        }
        if retry_after.is_some() {
            details.set_retry_info(*retry_after);
        }
        let mut status = Self::with_error_details(*code, &**message, details);
        if *code == Code::Unimplemented {
            status.metadata_mut().insert("grpc-accept-encoding", MetadataValue::from_static("gzip,identity"));
        }
        status.set_source(Arc::new(refusal));
        status
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_field_still_fits_in_headers_and_keeps_the_way_out() {
        let error = Error::invalid(format!("object.{}", "é".repeat(100_000)), "must be a string");
        let status = Status::from(Refusal::from(error));
        assert!(status.message().starts_with("object.é") && status.message().ends_with("é: must be a string"));

        let response = status.into_http::<()>();
        let bytes: usize = response.headers().iter().map(|(name, value)| name.as_str().len() + value.len() + 32).sum();
        assert!(bytes < 8192, "{bytes}");
    }
}
