//! The one place where a failure becomes a gRPC status.

use std::{borrow::Cow, collections::HashMap, time::Duration};

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use super::proto::ItemError;
use crate::error::{Class, Error, Reason};

/// The domain of every `google.rpc.ErrorInfo`.
const DOMAIN: &str = "vtranslate";
/// A status travels in headers, escaped and several times over, and many clients take 8 KiB of those at most.
const MAX_MESSAGE_BYTES: usize = 768;
const MAX_FIELD_BYTES: usize = 384;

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

    pub fn request_too_large(bytes: usize, limit: usize, flag: &str) -> Self {
        let message = format!("the request's {bytes} bytes are past the limit of {limit}; send less, or raise {flag}");
        Self::new(Code::ResourceExhausted, Reason::TooLarge.code(), message)
    }

    pub fn compressed_request() -> Self {
        Self::new(Code::Unimplemented, "COMPRESSED_REQUEST", "requests cannot be compressed; turn compression off")
    }

    pub fn rate_limited(delay: Duration) -> Self {
        let message = "this namespace is past its rate of calls; wait for the retry delay";
        Self::new(Code::ResourceExhausted, "RATE_LIMITED", message).retry_after(delay)
    }

    /// The delay is jittered, so that callers who were refused together do not return together.
    pub fn unavailable(reason: &'static str, message: &'static str) -> Self {
        Self::new(Code::Unavailable, reason, message).retry_after(Duration::from_millis(fastrand::u64(50..150)))
    }

    pub fn timed_out(limit: Duration) -> Self {
        let message = format!("the call took over {limit:?}, this server's --request-timeout; send less at once");
        Self::new(Code::DeadlineExceeded, "TIMED_OUT", message)
    }

    pub fn abandoned() -> Self {
        Self::new(Code::Cancelled, "ABANDONED", "the caller went away before its answer")
    }

    pub fn internal() -> Self {
        Self::new(
            Code::Internal,
            "INTERNAL",
            "a bug in vtranslate ended this call; please report it with the server's log",
        )
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let code = match error.reason().class() {
            Class::InvalidArgument => Code::InvalidArgument,
            Class::FailedPrecondition => Code::FailedPrecondition,
            Class::ResourceExhausted => Code::ResourceExhausted,
        };
        let message = shorten(&error.to_string(), MAX_MESSAGE_BYTES).into_owned();
        let field = shorten(error.field(), MAX_FIELD_BYTES).into_owned();
        Self { field, ..Self::new(code, error.reason().code(), message) }
    }
}

impl From<&Refusal> for Status {
    fn from(refusal: &Refusal) -> Self {
        let Refusal { code, reason, message, field, retry_after } = refusal;
        let metadata: HashMap<_, _> =
            (!field.is_empty()).then(|| ("field".into(), field.clone())).into_iter().collect();
        let mut details = ErrorDetails::with_error_info(*reason, DOMAIN, metadata);
        if *code == Code::InvalidArgument {
            details.add_bad_request_violation(field, &**message);
        }
        if retry_after.is_some() {
            details.set_retry_info(*retry_after);
        }
        Self::with_error_details(*code, &**message, details)
    }
}

impl From<Refusal> for ItemError {
    fn from(Refusal { code, reason, message, field, .. }: Refusal) -> Self {
        Self { code: code.into(), message: message.into_owned(), reason: reason.to_owned(), field }
    }
}

/// Cuts the middle out of a long text: a message starts with its field, and ends with the way out.
pub fn shorten(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return text.into();
    }
    let (start, _) = text.split_at(text.floor_char_boundary(max_bytes / 2));
    let (_, end) = text.split_at(text.ceil_char_boundary(text.len() - max_bytes / 2));
    format!("{start}...{end}").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_field_still_fits_in_headers_and_keeps_the_way_out() {
        let error = Error::invalid(format!("object.{}", "é".repeat(100_000)), "must be a string");
        let status = Status::from(&Refusal::from(error));
        assert!(status.message().starts_with("object.é") && status.message().ends_with("é: must be a string"));

        let response = status.into_http::<()>();
        let bytes: usize = response.headers().iter().map(|(name, value)| name.as_str().len() + value.len() + 32).sum();
        assert!(bytes < 8192, "{bytes}");
    }
}
