//! The difference between two objects, as a unified diff of their YAML.

use std::time::Duration;

use anstyle::Style;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::terminal::{BOLD, CYAN, GREEN, RED, paint};
use crate::{kinds, tenant::keys::BOOKKEEPING_PREFIX, yaml};

/// Past this, the diff is still right, but may be longer than it need be.
const PATIENCE: Duration = Duration::from_secs(2);

/// One side of a diff: its heading, and an object or `null`.
pub type Side<'s> = (&'s str, &'s Value);

/// Painted text; empty if both sides are the same.
pub fn render((old_name, old): Side<'_>, (new_name, new): Side<'_>) -> String {
    let (old, new) = (shown(old, old), shown(new, old));
    if old == new {
        return String::new();
    }
    let mut lines = vec![paint(BOLD, format_args!("--- {old_name}")), paint(BOLD, format_args!("+++ {new_name}"))];
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&old, &new);
    for hunk in diff.unified_diff().iter_hunks() {
        lines.push(paint(CYAN, hunk.header()));
        lines.extend(hunk.iter_changes().map(|change| {
            let style = match change.tag() {
                ChangeTag::Delete => RED,
                ChangeTag::Insert => GREEN,
                ChangeTag::Equal => Style::new(),
            };
            paint(style, format_args!("{}{}", change.tag(), change.value().trim_end_matches('\n')))
        }));
    }
    lines.join("\n") + "\n"
}

/// Without `managedFields` and the bookkeeping annotations, which tell a reader nothing.
fn shown(object: &Value, old: &Value) -> String {
    let mut object = object.clone();
    // By its name alone, so that a misspelt `apiVersion` shows nothing either.
    if let Some(kind) = kinds::ALL.iter().find(|kind| object.get("kind").is_some_and(|name| name == kind.name)) {
        hide(&mut object, Some(old), &[], kind.is_shown);
    }
    if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        annotations.retain(|key, _| !key.starts_with(BOOKKEEPING_PREFIX));
    }
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.shift_remove("managedFields");
    }
    if object.is_null() { String::new() } else { yaml::write(&object) }
}

/// Diffs end up in pull requests and CI logs. Keys stay, and a value that differs from `old` still shows as a change.
fn hide(value: &mut Value, old: Option<&Value>, path: &[&str], is_shown: fn(&[&str]) -> bool) {
    match value {
        _ if is_shown(path) => {}
        Value::Object(entries) => {
            for (key, value) in entries {
                hide(value, old.and_then(|old| old.get(key)), &[path, &[key]].concat(), is_shown);
            }
        }
        _ => *value = if old.is_some_and(|old| old != value) { "(hidden, changed)" } else { "(hidden)" }.into(),
    }
}
