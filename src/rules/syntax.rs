//! What the strings in a rules file must look like, so that no rule makes the host refuse every object.

use super::Expression;
use crate::{
    object::{Path, Step},
    tenant::keys,
};

/// Fine, or what is wrong and the way out.
pub(super) type Verdict = Result<(), String>;

fn require(holds: bool, text: &str, complaint: &str) -> Verdict {
    if holds { Ok(()) } else { Err(format!("{text:?} {complaint}")) }
}

fn is_word(text: &str, is_letter: fn(char) -> bool, inner: &str) -> bool {
    text.starts_with(is_letter) && text.ends_with(is_letter) && text.chars().all(|c| is_letter(c) || inner.contains(c))
}

fn is_label_name(text: &str) -> bool {
    text.len() <= 63 && is_word(text, |c| c.is_ascii_alphanumeric(), "-_.")
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(|part| is_word(part, |c| matches!(c, 'a'..='z' | '0'..='9'), "-"))
}

pub(super) fn label_key(text: &str) -> Verdict {
    let valid = text.split_once('/').map_or(is_label_name(text), |(a, b)| is_subdomain(a) && is_label_name(b));
    require(valid, text, "is no label key: an optional prefix like example.com/, then up to 63 of A-Z a-z 0-9 - _ .")
}

pub(super) fn label_value(text: &str) -> Verdict {
    let complaint = "is no label value: up to 63 of A-Z a-z 0-9 - _ . with a letter or digit at both ends";
    require(text.is_empty() || is_label_name(text), text, complaint)
}

pub(super) fn key_pattern(text: &str) -> Verdict {
    let valid = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./*".contains(c));
    require(valid, text, "can match no key; write one key of A-Z a-z 0-9 - _ . / with * for any characters")
}

pub(super) fn tenant_pattern(text: &str) -> Verdict {
    let valid = crate::tenant::is_dns_label(&text.replace('*', "x"));
    require(valid, text, "can match no tenant; write up to 63 of a-z 0-9 - with * for any characters")
}

pub(super) fn dns_name(text: &str) -> Verdict {
    require(is_subdomain(text), text, "is no DNS name: up to 253 of a-z 0-9 - . with a letter or digit at both ends")
}

pub(super) fn dns_name_or_empty(text: &str) -> Verdict {
    if text.is_empty() { Ok(()) } else { dns_name(text) }
}

pub(super) fn group(text: &str) -> Verdict {
    let complaint = r#"is no API group; write it without a version, like cert-manager.io, or "" for the core group"#;
    require(text.is_empty() || is_subdomain(text), text, complaint)
}

pub(super) fn kind(text: &str) -> Verdict {
    let valid =
        text.starts_with(|c: char| c.is_ascii_alphabetic()) && is_word(text, |c| c.is_ascii_alphanumeric(), "-");
    require(valid, text, "is no kind; write it as in a manifest, like Certificate")
}

pub(super) fn image(text: &str) -> Verdict {
    let valid = !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic() && c != '*');
    require(valid, text, "is no image; write it like registry.example.com/alpine:3.20")
}

pub(super) fn image_pattern(text: &str) -> Verdict {
    let valid = text == "*" || image(text.strip_suffix('*').unwrap_or(text)).is_ok();
    require(valid, text, "is no image, nor a prefix with one * at its end")
}

pub(super) fn quantity(text: &str) -> Verdict {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let is_unit = matches!(unit, "" | "n" | "u" | "m" | "k" | "M" | "G" | "T" | "P" | "E")
        || matches!(unit, "Ki" | "Mi" | "Gi" | "Ti" | "Pi" | "Ei")
        || unit.strip_prefix(['e', 'E']).is_some_and(|exponent| exponent.parse::<i32>().is_ok());
    require(number.parse::<f64>().is_ok() && is_unit, text, "is no quantity; write it like 30m or 64Mi")
}

pub(super) fn expression(text: &str) -> Verdict {
    text.parse::<Expression>().map(drop)
}

pub(super) fn path(text: &str) -> Verdict {
    text.parse::<Path>().map(drop)
}

/// A path from an object's root that keeps clear of what says whose copy the object is.
pub(super) fn editable_path(text: &str) -> Verdict {
    use Step::Key;
    let path: Path = text.parse()?;
    let steps: Vec<_> = path.steps().take(3).collect();
    let guarded = match steps.as_slice() {
        [Key("apiVersion" | "kind"), ..] => "the object's type",
        [Key("metadata"), Key("name" | "generateName" | "namespace" | "uid" | "resourceVersion"), ..] => {
            "the object's identity"
        }
        [Key("metadata")] | [Key("metadata"), Key("labels" | "annotations")] => {
            r#"the tenant's markers; name one key, like metadata.labels["team"]"#
        }
        [Key("metadata"), Key("labels"), Key(key)]
            if matches!(*key, keys::MANAGED_BY | keys::NAMESPACE) || key.starts_with(keys::NAMESPACE_LABEL_PREFIX) =>
        {
            "the tenant's markers"
        }
        [Key("metadata"), Key("annotations"), Key(key)] if is_bookkeeping(key) => "the record of whose copy this is",
        [Step::Index(_) | Step::Every, ..] => return require(false, text, "must start with a key, like spec"),
        _ => return Ok(()),
    };
    Err(format!("no rule may change {guarded}"))
}

fn is_bookkeeping(annotation: &str) -> bool {
    ["vcluster.loft.sh/object-", "vcluster.loft.sh/managed-", keys::TOKEN_PREFIX, keys::BOOKKEEPING_PREFIX]
        .iter()
        .any(|prefix| annotation.starts_with(prefix))
}

pub(super) fn one_of(text: &str, choices: &[&str]) -> Verdict {
    if choices.contains(&text) { Ok(()) } else { Err(format!("{text:?} is unknown; {}", suggest(text, choices))) }
}

/// The choice that `written` is a misspelling of, or else all of them.
pub(super) fn suggest(written: &str, choices: &[&str]) -> String {
    const LONGEST_COMPARED: usize = 64;
    let folded = |text: &str| text.chars().take(LONGEST_COMPARED).collect::<String>().to_lowercase();
    let distances = choices.iter().map(|choice| (strsim::osa_distance(&folded(written), &folded(choice)), choice));
    match distances.min().filter(|(distance, choice)| *distance <= choice.len().div_ceil(3)) {
        Some((_, choice)) => format!("did you mean {choice}?"),
        None => format!("use one of {}", choices.join(", ")),
    }
}
