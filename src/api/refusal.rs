//! An error as a caller gets it, for a whole call or for one item of a batch.

use std::borrow::Cow;

use super::proto::ItemError;
use crate::error::{Class, Error};

/// A status travels in headers, escaped and several times over, and many clients take 8 KiB of those at most.
const MAX_MESSAGE_BYTES: usize = 768;
const MAX_FIELD_BYTES: usize = 384;

impl From<Error> for ItemError {
    fn from(error: Error) -> Self {
        Self {
            // The numbers of `google.rpc.Code`.
            code: match error.reason().class() {
                Class::InvalidArgument => 3,
                Class::ResourceExhausted => 8,
                Class::FailedPrecondition => 9,
            },
            reason: error.reason().code().to_owned(),
            message: shorten(&error.to_string(), MAX_MESSAGE_BYTES).into_owned(),
            field: shorten(error.field(), MAX_FIELD_BYTES).into_owned(),
        }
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
