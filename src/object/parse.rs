//! From a caller's bytes to a tree, within the limits.

use std::fmt;

use super::{
    Node, Trail,
    reader::{self, Bulk},
};
use crate::error::{Error, Reason, Result};

/// The most that one object may take as JSON, as in an API server.
pub const MAX_OBJECT_BYTES: usize = 3 << 20;
/// The most levels of arrays and objects.
pub const MAX_DEPTH: usize = 100;

impl<'a> Node<'a> {
    /// Parses a caller's bytes. Errors name their field below `origin`.
    pub fn parse(json: &'a [u8], origin: &str) -> Result<Self> {
        check_size(json.len(), origin)?;
        reader::read(utf8(json, origin)?, Trail::root(origin), Bulk::KeepRaw)
    }
}

/// Refuses an object of more than [`MAX_OBJECT_BYTES`].
pub fn check_size(bytes: usize, origin: impl fmt::Display) -> Result<()> {
    if bytes <= MAX_OBJECT_BYTES {
        return Ok(());
    }
    let message = format!("{bytes} bytes is past the limit of {MAX_OBJECT_BYTES} for one object; make it smaller");
    Err(Error::new(Reason::TooLarge, origin, message))
}

/// Refuses an object with more than [`MAX_DEPTH`] levels. Its text must be well-formed.
pub fn check_depth(json: &str, origin: impl fmt::Display) -> Result<()> {
    if nests_deeper_than(json, MAX_DEPTH) {
        Err(Error::new(Reason::UnreadableObject, origin, too_deep()))
    } else {
        Ok(())
    }
}

/// What every reader says of too many levels.
pub fn too_deep() -> String {
    format!("nested more than {MAX_DEPTH} levels deep; flatten it")
}

/// Refuses an `Object` of the API that holds nothing.
pub fn check_not_blank(json: &[u8], origin: &str) -> Result<()> {
    if json.trim_ascii().is_empty() {
        return Err(Error::new(Reason::UnreadableObject, origin, "is empty; send an object as `json` or `value`"));
    }
    Ok(())
}

/// A caller's bytes as text.
pub fn utf8<'a>(json: &'a [u8], origin: &str) -> Result<&'a str> {
    str::from_utf8(json).map_err(|error| {
        let message = format!("byte {} is not UTF-8; send the object as UTF-8 JSON", error.valid_up_to());
        Error::new(Reason::UnreadableObject, origin, message)
    })
}

/// Whether well-formed JSON has more than `levels` levels of arrays and objects.
fn nests_deeper_than(json: &str, levels: usize) -> bool {
    // Counting brackets vectorises, and settles it for nearly every text.
    if json.len() <= 2 * levels || json.bytes().filter(|byte| matches!(byte, b'{' | b'[')).count() <= levels {
        return false;
    }
    let (mut depth, mut in_string) = (0_usize, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match (in_string, byte) {
            (_, b'"') => in_string = !in_string,
            (true, b'\\') => _ = bytes.next(),
            (false, b'{' | b'[') if depth == levels => return true,
            (false, b'{' | b'[') => depth += 1,
            (false, b'}' | b']') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}
