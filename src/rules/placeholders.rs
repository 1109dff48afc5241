//! `${tenant.name}` and `${tenant.namespace}`.

use std::{borrow::Cow, sync::Arc};

use crate::{
    tenant::TenantId,
    yaml::{Entry, Value, Yaml},
};

/// What the placeholders stand for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Placeholders<'t> {
    pub name: &'t str,
    pub namespace: &'t str,
}

impl<'t> Placeholders<'t> {
    /// For checking a file: a value that is too long even with these names suits no tenant.
    pub const SHORTEST: Self = Self { name: "x", namespace: "x" };

    pub fn of(tenant: &'t TenantId) -> Self {
        Self { name: tenant.name(), namespace: tenant.namespace() }
    }

    pub fn expand(self, text: &str) -> Result<Cow<'_, str>, String> {
        if !text.contains("${") {
            return Ok(text.into());
        }
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once("${") {
            let (before, value, after) = match (before.strip_suffix('$'), after.split_once('}')) {
                (Some(before), _) => (before, "${", after),
                (None, Some(("tenant.name", after))) => (before, self.name, after),
                (None, Some(("tenant.namespace", after))) => (before, self.namespace, after),
                _ => {
                    let hint = "write ${tenant.name}, ${tenant.namespace}, or $${ for a plain ${";
                    return Err(format!("{text:?} has an unknown placeholder; {hint}"));
                }
            };
            expanded.extend([before, value]);
            rest = after;
        }
        Ok((expanded + rest).into())
    }

    /// Expands every string and key, and drops the keys that are `null`.
    pub fn expand_all(self, yaml: &Yaml) -> Result<Yaml, String> {
        let expand_entry = |entry: &Entry| {
            Ok(Entry { at: entry.at, key: Arc::from(self.expand(&entry.key)?), value: self.expand_all(&entry.value)? })
        };
        Ok(yaml.with(match &yaml.value {
            Value::Text(text) => Value::Text(self.expand(text)?.into()),
            Value::List(items) => {
                Value::List(items.iter().map(|item| self.expand_all(item)).collect::<Result<_, _>>()?)
            }
            Value::Map(entries) => {
                let present = entries.iter().filter(|entry| !entry.value.is_null());
                Value::map(present.map(expand_entry).collect::<Result<_, String>>()?)
            }
            other => other.clone(),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_expand_and_a_doubled_dollar_escapes() {
        let tenant = Placeholders { name: "blue", namespace: "team-a" };
        for (text, expected) in [
            ("${tenant.namespace}/${tenant.name}", "team-a/blue"),
            ("$${tenant.name} is ${tenant.name}", "${tenant.name} is blue"),
            ("$1 $$ {x} $${HOME", "$1 $$ {x} ${HOME"),
        ] {
            assert_eq!(tenant.expand(text).unwrap(), expected);
        }
        for text in ["${tenant}", "${tenant.name", "${ tenant.name }"] {
            assert!(tenant.expand(text).unwrap_err().contains("unknown placeholder"), "{text}");
        }
    }
}
