//! Passes over JSON without building anything, and checks its syntax and depth on the way.
//!
//! Each function takes the text from where its subject starts, and gives the text after it.

use serde::de::IgnoredAny;

use super::scan::{plain_length, space_length};

/// Why JSON text is no tree.
#[derive(Debug, Clone, Copy)]
pub enum Problem {
    Syntax,
    TooDeep,
    Duplicate,
}

/// An array or object with at most `levels` levels.
pub fn container(json: &str, levels: usize) -> Result<&str, Problem> {
    let levels = levels.checked_sub(1).ok_or(Problem::TooDeep)?;
    let (opening, mut rest) = json.split_at_checked(1).ok_or(Problem::Syntax)?;
    let close = if opening == "{" { b'}' } else { b']' };
    if let Some(after) = past(close, rest) {
        return Ok(after);
    }
    loop {
        if close == b'}' {
            rest = past(b'"', rest).and_then(text).and_then(|rest| past(b':', rest)).ok_or(Problem::Syntax)?;
        }
        rest = space(rest);
        let after = match rest.as_bytes() {
            // The usual value in `managedFields`.
            [b'{', b'}', ..] if levels > 0 => rest.get(2..),
            [b'{' | b'[', ..] => Some(container(rest, levels)?),
            [b'"', ..] => rest.get(1..).and_then(text),
            _ => scalar(rest),
        };
        let after = after.ok_or(Problem::Syntax)?;
        match past(b',', after) {
            Some(next) => rest = next,
            None => return past(close, after).ok_or(Problem::Syntax),
        }
    }
}

/// The rest of a string, from after its opening quote.
#[inline(always)]
pub fn text(json: &str) -> Option<&str> {
    let mut rest = json.as_bytes();
    loop {
        rest = match rest.get(plain_length(rest)..)? {
            [b'"', after @ ..] => return json.get(json.len() - after.len()..),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', after @ ..] => after,
            [b'\\', b'u', after @ ..] => {
                after.split_first_chunk::<4>().filter(|(digits, _)| digits.iter().all(u8::is_ascii_hexdigit))?.1
            }
            _ => return None,
        };
    }
}

fn scalar(json: &str) -> Option<&str> {
    let (word, rest) = word(json)?;
    let is_usual = matches!(word, "true" | "false" | "null") || whole_number(word).is_some();
    (is_usual || serde_json::from_str::<IgnoredAny>(word).is_ok()).then_some(rest)
}

/// Splits off all that could belong to a number or a literal.
pub fn word(json: &str) -> Option<(&str, &str)> {
    let belongs = |byte: &u8| matches!(byte, b'0'..=b'9' | b'a'..=b'z' | b'E' | b'+' | b'-' | b'.');
    json.split_at_checked(json.bytes().take_while(belongs).count())
}

/// The value of a word that is nothing but digits, as nearly all numbers are.
pub fn whole_number(word: &str) -> Option<u64> {
    if let [b'0'] | [b'1'..=b'9', ..] = word.as_bytes() { word.parse().ok() } else { None }
}

/// One byte of punctuation, if that is what comes next.
#[inline(always)]
pub fn past(expected: u8, json: &str) -> Option<&str> {
    let json = if json.as_bytes().first() == Some(&expected) { json } else { space(json) };
    if json.as_bytes().first() == Some(&expected) { json.get(1..) } else { None }
}

/// White space, of which an API server writes none.
#[inline(always)]
pub fn space(json: &str) -> &str {
    if let [..=b' ', ..] = json.as_bytes() { some_space(json) } else { json }
}

#[cold]
fn some_space(json: &str) -> &str {
    json.get(space_length(json.as_bytes())..).unwrap_or_default()
}
