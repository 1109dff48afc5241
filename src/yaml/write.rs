//! Prints YAML in kubectl's layout, quoting whatever a reader could take for another type.

use std::fmt::Write;

use serde_json::Value as Json;

use super::{Value, scalar};

/// Parsers look no further than 1024 characters for the colon after a key.
const LONGEST_SIMPLE_KEY: usize = 1000;

/// One document, ending in a line break. Keys keep their order.
pub fn write(document: &Json) -> String {
    let mut out = String::new();
    node(&mut out, document, 0);
    out
}

/// Writes from the cursor, which is at column `indent` or after a key.
fn node(out: &mut String, value: &Json, indent: usize) {
    match value {
        Json::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                pad(out, if index == 0 { 0 } else { indent });
                out.push_str("- ");
                node(out, item, indent + 2);
            }
        }
        Json::Object(entries) if !entries.is_empty() => {
            for (index, (key, value)) in entries.iter().enumerate() {
                pad(out, if index == 0 { 0 } else { indent });
                entry(out, key, value, indent);
            }
        }
        Json::String(text) if indent > 0 && fits_a_block(text) => block(out, text, indent),
        Json::String(text) => out.extend([&inline(text), "\n"]),
        other => out.extend([&other.to_string(), "\n"]),
    }
}

fn entry(out: &mut String, key: &str, value: &Json, indent: usize) {
    let key = inline(key);
    if key.len() > LONGEST_SIMPLE_KEY {
        out.extend(["? ", &key, "\n"]);
        pad(out, indent);
    } else {
        out.push_str(&key);
    }
    let own_lines = match value {
        Json::Array(items) if !items.is_empty() => Some(indent),
        Json::Object(entries) if !entries.is_empty() => Some(indent + 2),
        _ => None,
    };
    out.push_str(if own_lines.is_some() { ":\n" } else { ": " });
    pad(out, own_lines.unwrap_or(0));
    node(out, value, own_lines.unwrap_or(indent + 2));
}

fn pad(out: &mut String, columns: usize) {
    out.extend(std::iter::repeat_n(' ', columns));
}

/// Whether every parser takes `c` as itself. YAML 1.1 breaks lines at U+2028 and U+2029.
fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffd}'..='\u{ffff}')
}

fn fits_a_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.ends_with("\n\n")
        && text
            .split('\n')
            .all(|line| !line.ends_with([' ', '\t']) && line.chars().all(|c| c == '\t' || is_printable(c)))
}

fn block(out: &mut String, text: &str, indent: usize) {
    out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
    for line in text.lines() {
        pad(out, if line.is_empty() { 0 } else { indent });
        out.extend([line, "\n"]);
    }
}

fn inline(text: &str) -> String {
    if is_plain(text) {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            _ if is_printable(c) => quoted.push(c),
            _ => _ = write!(quoted, "\\u{:04X}", u32::from(c)),
        }
    }
    quoted + "\""
}

fn is_plain(text: &str) -> bool {
    // Other readers than kubectl know dates, base 60 and `yEs`.
    let is_date_or_time = text.starts_with(|c: char| c.is_ascii_digit())
        && text.contains([':', '-'])
        && text.chars().all(|c| c.is_ascii_digit() || ":-+._ TtZ".contains(c));
    let is_string = |text: &str| matches!(scalar::resolve(text), Ok(Value::Text(_)));
    is_string(text)
        && is_string(&text.to_ascii_lowercase())
        && !is_date_or_time
        && !matches!(text, "<<" | "=" | "-")
        && !["- ", "---", "..."].iter().any(|start| text.starts_with(start))
        && !text.starts_with(|c: char| c.is_whitespace() || "?:,[]{}#&*!|>'\"%@`".contains(c))
        && !text.ends_with(|c: char| c.is_whitespace() || c == ':')
        && !text.contains(": ")
        && !text.contains(" #")
        && text.chars().all(is_printable)
}
