//! From a file's bytes to text.

use std::borrow::Cow;

/// A file's text, without byte order marks.
#[derive(Debug)]
pub struct Decoded<'a> {
    /// With U+FFFD for whatever could not be decoded.
    pub text: Cow<'a, str>,
    /// Whether there was any such thing. It does no harm in a comment.
    pub is_lossy: bool,
}

/// Reads UTF-8, or UTF-16 in either byte order, with or without a mark.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let Decoded { text, is_lossy } = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes),
        _ => {
            let text = String::from_utf8_lossy(bytes);
            Decoded { is_lossy: matches!(text, Cow::Owned(_)), text }
        }
    };
    if !text.contains('\u{feff}') {
        return Decoded { text, is_lossy };
    }
    // Files that were joined with `cat` have a mark at the start of each.
    Decoded { text: text.trim_start_matches('\u{feff}').replace("\n\u{feff}", "\n").into(), is_lossy }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Decoded<'static> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
    match String::from_utf16(&units) {
        Ok(text) if odd_byte.is_empty() => Decoded { text: text.into(), is_lossy: false },
        _ => {
            let cut_off = if odd_byte.is_empty() { "" } else { "\u{fffd}" };
            Decoded { text: (String::from_utf16_lossy(&units) + cut_off).into(), is_lossy: true }
        }
    }
}
