//! What an unquoted scalar means to kubectl, whose parser follows YAML 1.1 with Go's number syntax.

use serde_json::Number;

use super::Value;

/// The value of an unquoted, untagged scalar.
pub(super) fn resolve(text: &str) -> Result<Value, &'static str> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Value::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Value::Bool(false),
        _ if matches!(text, ".nan" | ".NaN" | ".NAN") || matches!(unsigned(text), ".inf" | ".Inf" | ".INF") => {
            return Err("JSON has no such number; put it in quotes if it is a string");
        }
        _ => number(text).map_or_else(|| Value::Text(text.into()), Value::Number),
    })
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn number(text: &str) -> Option<Number> {
    match text.bytes().next()? {
        b'.' => {
            let is_digit = |c: char| c.is_ascii_digit();
            let mut parts = text.split('_');
            let separates_digits = parts.clone().skip(1).all(|part| part.starts_with(is_digit))
                && parts.by_ref().rev().skip(1).all(|part| part.ends_with(is_digit));
            separates_digits.then(|| float(&text.replace('_', "")))?
        }
        b'0'..=b'9' | b'+' | b'-' => {
            let digits = text.replace('_', "");
            integer(&digits).or_else(|| float(&digits))
        }
        _ => None,
    }
}

fn integer(text: &str) -> Option<Number> {
    let (radix, digits) = match unsigned(text).split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned(text).starts_with('0') => (8, unsigned(text)),
        _ => (10, unsigned(text)),
    };
    if digits.starts_with(['+', '-']) {
        // A quirk of kubectl's parser: `0b-1` is -1.
        return text.strip_prefix("0b").and_then(|signed| i64::from_str_radix(signed, 2).ok()).map(Number::from);
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    match text.bytes().next() {
        Some(b'-') => 0_i64.checked_sub_unsigned(magnitude).map(Number::from),
        Some(b'+') => i64::try_from(magnitude).ok().map(Number::from),
        _ => Some(magnitude.into()),
    }
}

/// kubectl goes through JSON, where `1e3` and `1.0` lose their fraction and so become integers.
fn float(text: &str) -> Option<Number> {
    // Rust also reads `inf` and `nan`, which `from_f64` refuses, as it does a number too large for a double.
    let float: f64 = text.parse().ok()?;
    float.to_string().parse::<i64>().ok().map(Number::from).or_else(|| Number::from_f64(float))
}
