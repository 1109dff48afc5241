//! Each refusal of each preset has an object in `tests/presets/refusals.yaml` that it stops, and that `allow` lets pass.

use std::{collections::BTreeSet, fs};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{items, presets, server};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Examples {
    kind: String,
    /// The refusal's name, the field that the error names, and the object's body.
    #[serde(default)]
    refused: Vec<(String, String, Value)>,
    /// Bodies that come close.
    #[serde(default)]
    accepted: Vec<Value>,
}

#[test]
fn each_refusal_names_its_field_and_can_be_lifted() {
    let presets = presets();
    let server = server(&presets);
    let (strict, open) = (server.client_for("team-a", "a"), server.client_for("open", "a"));
    let entries: Vec<_> = presets.iter().flat_map(|(_, entries)| entries).collect();
    let all: Vec<Examples> =
        serde_saphyr::from_str(&fs::read_to_string("tests/presets/refusals.yaml").unwrap()).unwrap();
    let mut shown = BTreeSet::new();
    for Examples { kind, refused, accepted } in &all {
        let group = entries.iter().find(|entry| entry["kind"] == *kind).unwrap()["group"].as_str().unwrap();
        let object = |body: &Value| {
            let mut object = body.clone();
            (object["apiVersion"], object["kind"]) = (json!(format!("{group}/v1")), json!(kind));
            (object["metadata"]["name"], object["metadata"]["namespace"]) = (json!("one"), json!("shop"));
            object
        };
        for (name, field, body) in refused {
            let error = strict.create(&object(body)).err().unwrap_or_else(|| panic!("{kind} passes with {body}"));
            assert_eq!(
                (&*error.reason, &error.field),
                ("REFERENCE_NOT_PERMITTED", &format!("object.{field}")),
                "{body}"
            );
            assert!(error.message.ends_with(&format!("allow {name}")), "{}", error.message);
            open.create(&object(body)).unwrap();
            shown.insert(name.as_str());
        }
        for body in accepted {
            strict.create(&object(body)).unwrap_or_else(|error| panic!("{kind} with {body}: {error:?}"));
        }
    }
    // The sandbox depends on the tenant's rules, so `tests/cases/` has it.
    let names =
        entries.iter().flat_map(|entry| items(entry, "refuse")).map(|refusal| refusal["name"].as_str().unwrap());
    assert_eq!(names.filter(|name| !shown.contains(name)).collect::<Vec<_>>(), ["sandbox"]);
}
