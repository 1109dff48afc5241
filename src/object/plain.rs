//! Finds the bytes of a JSON string that do not stand for themselves: `"`, `\` and control characters.

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// How many bytes come before the first such one. It looks at eight at a time.
#[inline]
pub fn plain_length(bytes: &[u8]) -> usize {
    // A byte below `limit` borrows, which sets its top bit. Later bytes may be marked wrongly, but never earlier ones.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let marks = equal(word, b'"') | equal(word, b'\\') | below(word, b' ');
        if marks != 0 {
            return 8 * index + marks.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + tail.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' ')).unwrap_or(tail.len())
}
