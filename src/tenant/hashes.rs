//! The hashes in host names and label keys.

use sha2::{Digest, Sha256};

/// No host name has more bytes.
pub const LONGEST: usize = 63;
const KEPT_OF_A_LONG_NAME: usize = 52;

/// The first ten hex digits of the SHA-256 of `text`.
pub(super) fn hex10(text: &str) -> impl Iterator<Item = char> + use<> {
    let nibbles = Sha256::digest(text).into_iter().take(5).flat_map(|byte| [byte >> 4, byte & 0xf]);
    nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16))
}

/// `name`, or its start and its hash if it is too long for a DNS label.
pub(super) fn fit(mut name: String) -> String {
    if name.len() <= LONGEST {
        return name;
    }
    let hash = hex10(&name);
    name.truncate(name.floor_char_boundary(KEPT_OF_A_LONG_NAME));
    name.push('-');
    name.extend(hash);
    if name.contains(".-") { name.replace(".-", "-") } else { name }
}

/// What stands before the hash, if `text` ends as [`fit`] ends a long name.
pub(super) fn head_of_fitted(text: &str) -> Option<&str> {
    let (head, hash) = text.rsplit_once('-').unwrap_or(("", text));
    (hash.len() == 10 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(head)
}

/// A big-endian number in base 36, with one `0` for each leading zero byte.
pub(super) fn base36(bytes: &[u8]) -> impl Iterator<Item = char> + use<> {
    let mut digits: Vec<u32> = Vec::new();
    for &byte in bytes {
        let mut carry = u32::from(byte);
        for digit in &mut digits {
            carry += *digit << 8;
            (*digit, carry) = (carry % 36, carry / 36);
        }
        while carry > 0 {
            digits.push(carry % 36);
            carry /= 36;
        }
    }
    digits.extend(bytes.iter().take_while(|&&byte| byte == 0).map(|_| 0));
    digits.into_iter().rev().filter_map(|digit| char::from_digit(digit, 36))
}
