//! Finds where a string or a path's key ends.
//!
//! Most are shorter than 16 bytes. Looking at that many at once spares a loop whose end no processor can predict.

use wide::u8x16;

/// How many bytes of a JSON string stand for themselves: those before the first `"`, `\` or control character.
#[inline(always)]
pub fn plain_length(bytes: &[u8]) -> usize {
    length_before(bytes, |block| block.simd_eq(b'"') | block.simd_eq(b'\\') | block.simd_lt(b' '))
}

/// How many bytes are white space. kubectl's JSON is more than half indentation.
pub fn space_length(bytes: &[u8]) -> usize {
    length_before(bytes, |block| {
        !(block.simd_eq(b' ') | block.simd_eq(b'\n') | block.simd_eq(b'\r') | block.simd_eq(b'\t'))
    })
}

/// How many bytes of a path come before its next step.
#[inline(always)]
pub fn key_length(bytes: &[u8]) -> usize {
    length_before(bytes, |block| block.simd_eq(b'.') | block.simd_eq(b'['))
}

#[inline(always)]
fn length_before(bytes: &[u8], is_end: impl Fn(u8x16) -> u8x16) -> usize {
    let first_end = |block| is_end(u8x16::from_array(block)).to_bitmask().trailing_zeros() as usize;
    let mut rest = bytes;
    while let Some((block, after)) = rest.split_first_chunk() {
        match first_end(*block) {
            offset @ ..16 => return bytes.len() - rest.len() + offset,
            _ => rest = after,
        }
    }
    bytes.len() - rest.len() + first_end(padded(rest).to_le_bytes()).min(rest.len())
}

/// The bytes with zeros after them, if they are fewer than 16.
#[inline(always)]
pub fn short_block(bytes: &[u8]) -> Option<[u8; 16]> {
    (bytes.len() < 16).then(|| padded(bytes).to_le_bytes())
}

/// Takes fewer than 16 bytes. Two loads that may overlap cost far less than a copy of unknown length.
#[inline(always)]
fn padded(bytes: &[u8]) -> u128 {
    let length = bytes.len();
    if let (Some(&start), Some(&end)) = (bytes.first_chunk::<8>(), bytes.last_chunk()) {
        let beyond_start = u64::from_le_bytes(end) >> 8 >> (8 * (15 - length));
        u128::from(u64::from_le_bytes(start)) | u128::from(beyond_start) << 64
    } else if let (Some(&start), Some(&end)) = (bytes.first_chunk::<4>(), bytes.last_chunk()) {
        (u64::from(u32::from_le_bytes(start)) | u64::from(u32::from_le_bytes(end)) << (8 * (length - 4))).into()
    } else {
        bytes.iter().rev().fold(0, |word: u32, &byte| word << 8 | u32::from(byte)).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_judged_alike_at_every_place_of_every_length() {
        for (length, byte) in (0..=35).flat_map(|length| (0..=u8::MAX).map(move |byte| (length, byte))) {
            for place in 0..length {
                let mut bytes = vec![b'a'; length];
                bytes[place] = byte;
                let expected = |is_end| if is_end { place } else { length };
                assert_eq!(plain_length(&bytes), expected(matches!(byte, b'"' | b'\\' | ..b' ')), "{bytes:?}");
                let spaces: Vec<_> = (0..length).map(|at| if at == place { byte } else { b' ' }).collect();
                assert_eq!(space_length(&spaces), expected(!b" \n\r\t".contains(&byte)), "{spaces:?}");
                assert_eq!(key_length(&bytes), expected(matches!(byte, b'.' | b'[')), "{bytes:?}");
            }
        }
        assert_eq!((plain_length(b""), key_length(b"")), (0, 0));
    }
}
