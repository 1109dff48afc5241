//! From a file's bytes to text.

use std::borrow::Cow;

/// A file's text, without its byte order mark.
#[derive(Debug)]
pub struct Decoded<'a> {
    /// With U+FFFD for whatever could not be decoded.
    pub text: Cow<'a, str>,
    /// Whether there was any such thing. It does no harm in a comment.
    pub is_lossy: bool,
}

/// Reads UTF-8, or the encoding that a byte order mark names.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    Decoded { text, is_lossy }
}
