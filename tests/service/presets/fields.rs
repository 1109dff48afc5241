//! Every field of a preset's definitions that looks like a name, a reference or a selector is rewritten or refused, as a
//! probe shows, or is listed in `tests/presets/untranslated.yaml` with its reason.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use serde_json::{Value, json};

use super::{items, presets, server};
use crate::support::{cases::merged, cli::vtranslate, server::Client};

/// One kind's part of a file that `scripts/preset-fields` made.
struct Definition {
    api_version: String,
    kind: String,
    plural: String,
    fields: Vec<Field>,
}

struct Field {
    path: String,
    shape: String,
    is_suspect: bool,
}

fn definitions(preset: &str) -> Vec<Definition> {
    let text = fs::read_to_string(format!("tests/presets/{preset}.txt")).unwrap();
    let field = |line: &str| {
        let words: Vec<_> = line.split(' ').collect();
        Field { path: words[0].into(), shape: words[1].into(), is_suspect: words.len() > 2 }
    };
    let definition = |part: &str| {
        let head: Vec<_> = part.split_whitespace().take(3).collect();
        Definition {
            api_version: head[0].into(),
            kind: head[1].into(),
            plural: head[2].into(),
            fields: part.lines().skip(1).map(field).collect(),
        }
    };
    text.split("\n= ").skip(1).map(definition).collect()
}

fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

impl Field {
    /// A value that any rule for a field of this type would change.
    fn value(&self) -> Value {
        let selector = json!({"matchLabels": {"probe": "probe"}});
        let term = json!({"labelSelector": selector, "topologyKey": "zone"});
        match self.shape.as_str() {
            "selector" => selector,
            "array" if self.path.ends_with("Constraints") => json!([term]),
            "array" => json!([{"key": "probe"}]),
            "object" if self.path.ends_with("Affinity") => {
                json!({"requiredDuringSchedulingIgnoredDuringExecution": [term]})
            }
            "object" if self.path.ends_with("metadata") => json!({"labels": {"probe": "probe"}}),
            "object" => json!({"probe": "probe"}),
            "boolean" => json!(true),
            // The one namespace that every reference may name.
            _ if self.path.ends_with(".namespace") => json!("shop"),
            _ => json!("probe"),
        }
    }

    fn pointer(&self) -> String {
        format!("/{}", self.path.replace("[*]", ".0").replace('.', "/"))
    }

    /// An object with this field and nothing else.
    fn probe(&self, definition: &Definition) -> Value {
        let wrap = |value, step: &str| if step == "0" { json!([value]) } else { json!({step: value}) };
        let pointer = self.pointer();
        let mut body = pointer.trim_start_matches('/').rsplit('/').fold(self.value(), wrap);
        // The definition requires it, and it says which reference this is.
        if let Some((holder, _)) = pointer.rsplit_once('/').filter(|(holder, _)| holder.ends_with("caProvider")) {
            body.pointer_mut(holder).unwrap()["type"] = json!("Secret");
        }
        let metadata = json!({"name": "one", "namespace": "shop"});
        merged(&body, &json!({"apiVersion": definition.api_version, "kind": definition.kind, "metadata": metadata}))
    }

    /// Asked with every refusal lifted, so that none can hide a name that stays.
    fn is_rewritten(&self, definition: &Definition, open: &Client) -> bool {
        let copy = open.create(&self.probe(definition)).unwrap_or_else(|error| panic!("{}: {error:?}", self.path));
        copy.object.pointer(&self.pointer()) != Some(&self.value())
    }

    /// A refusal of the object around it counts only if nothing else in that object could lift it.
    fn is_refused(&self, definition: &Definition, entry: &Value, strict: &Client) -> bool {
        let covers = |refusal: &Value, path: &str| match (refusal.get("keys"), refusal.get("when")) {
            (None, None) => is_within(&self.path, path),
            _ => {
                self.path.rsplit_once('.').is_some_and(|(parent, _)| parent == path) && refusal["keys"] == json!(["*"])
            }
        };
        let is_covered =
            items(entry, "refuse").any(|it| items(it, "paths").any(|path| covers(it, path.as_str().unwrap())));
        is_covered && strict.create(&self.probe(definition)).is_err_and(|it| it.reason == "REFERENCE_NOT_PERMITTED")
    }
}

/// `Kind spec.a.b`, where a pattern may have one `*` for any characters. `[]` stands for `[*]`.
fn matches(pattern: &str, field: &str) -> bool {
    pattern.split_once('*').map_or(pattern == field, |(start, end)| field.starts_with(start) && field.ends_with(end))
}

#[test]
fn every_suspect_field_is_handled_or_has_a_reason() {
    let presets = presets();
    let server = server(&presets);
    let (strict, open) = (server.client_for("team-a", "a"), server.client_for("open", "a"));
    let mut unhandled = BTreeSet::new();
    for (name, entries) in &presets {
        for definition in definitions(name) {
            let entry = entries.iter().find(|entry| entry["kind"] == definition.kind).expect(&definition.kind);
            let left = definition.fields.iter().filter(|field| {
                field.is_suspect
                    && !field.is_rewritten(&definition, &open)
                    && !field.is_refused(&definition, entry, &strict)
            });
            unhandled.extend(left.map(|field| format!("{} {}", definition.kind, field.path.replace("[*]", "[]"))));
        }
    }
    let reasons: BTreeMap<String, Vec<String>> =
        serde_saphyr::from_str(&fs::read_to_string("tests/presets/untranslated.yaml").unwrap()).unwrap();
    let patterns: Vec<_> = reasons.values().flatten().collect();
    let unexplained: Vec<_> = unhandled.iter().filter(|field| !patterns.iter().any(|it| matches(it, field))).collect();
    assert!(unexplained.is_empty(), "handle these in their preset, or give a reason: {unexplained:#?}");
    let stale: Vec<_> = patterns.iter().filter(|it| !unhandled.iter().any(|field| matches(it, field))).collect();
    assert!(stale.is_empty(), "these reasons are for no field: {stale:#?}");
}

/// A misspelt path does nothing, and says nothing.
#[test]
fn every_path_of_a_preset_is_in_its_definition() {
    fn paths(entry: &Value) -> Vec<String> {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let rules = ["references", "selectors", "parts", "patches"].into_iter().flat_map(|key| items(entry, key));
        let below = rules.flat_map(|rule| {
            let inner = ["namePath", "kindPath", "namespacePath", "at"].into_iter().filter_map(|key| text(&rule[key]));
            inner.map(move |inner| format!("{}.{inner}", rule["path"].as_str().unwrap())).chain(text(&rule["path"]))
        });
        let refused = items(entry, "refuse").flat_map(|refusal| items(refusal, "paths")).filter_map(text);
        below.chain(refused).chain(items(entry, "makes").filter_map(|product| text(&product["unless"]))).collect()
    }
    for (name, entries) in presets() {
        let definitions = definitions(&name);
        for entry in &entries {
            let fields: Vec<_> =
                definitions.iter().filter(|it| entry["kind"] == it.kind).flat_map(|it| &it.fields).collect();
            for path in paths(entry).iter().filter(|path| !path.starts_with("metadata.")) {
                let leads_there = |field: &&Field| {
                    is_within(&field.path, path) || (field.shape != "string" && is_within(path, &field.path))
                };
                assert!(fields.iter().any(leads_there), "{name}: {} has no {path}", entry["kind"]);
            }
        }
    }
}

#[test]
fn the_hosts_roles_name_each_kind_as_its_definition_does() {
    for (name, _) in presets() {
        let rules = format!("{{version: 1, defaults: {{presets: [{name}]}}}}");
        let printed = vtranslate("rules rbac --tenant team-a/a --rules -", rules);
        let words: BTreeSet<_> = printed.output().split(|c: char| !c.is_ascii_lowercase()).collect();
        for Definition { plural, .. } in definitions(&name) {
            assert!(words.contains(&*plural), "{name}: {plural}");
        }
    }
}
