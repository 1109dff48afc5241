//! The presets, against the fields of the definitions that they were written from. `tests/cases/` has their behaviour.

mod fields;
mod refusals;

use serde_json::{Value, json};

use crate::support::{cases::rules_file, cli::vtranslate, server::Server};

/// Every preset's name, with its entries.
fn presets() -> Vec<(String, Vec<Value>)> {
    let schema = vtranslate("rules schema", "").json();
    let names = schema.pointer("/properties/defaults/properties/presets/items/enum").unwrap().as_array().unwrap();
    let entries = |name| {
        // The parser's own limits take so many aliases for an attack.
        let mut options = serde_saphyr::Options::default();
        options.budget = None;
        serde_saphyr::from_str_with_options(vtranslate(&format!("rules preset {name}"), "").output(), options).unwrap()
    };
    names.iter().map(|name| name.as_str().unwrap()).map(|name| (name.to_owned(), entries(name))).collect()
}

fn items<'v>(record: &'v Value, key: &str) -> impl Iterator<Item = &'v Value> + use<'v> {
    record[key].as_array().into_iter().flatten()
}

/// Serves every preset. They hold in full for the tenant `team-a/a`, and `open/a` is allowed all that they refuse.
fn server(presets: &[(String, Vec<Value>)]) -> Server {
    let allow_all = |entry: &Value| {
        let allow: Value = items(entry, "refuse").map(|refusal| json!({"name": refusal["name"]})).collect();
        json!({"group": entry["group"], "kind": entry["kind"], "allow": allow})
    };
    let open: Value = presets.iter().flat_map(|(_, entries)| entries).map(allow_all).collect();
    Server::with_rules(&rules_file(Some(&json!({
        "reservedTaints": ["probe"],
        "defaults": {
            "presets": presets.iter().map(|(name, _)| name.as_str()).collect::<Value>(),
            "labels": {"isolate": ["probe"]},
            "annotations": {"exclude": ["probe"]},
            "pods": {"images": {"probe": "mirrored"}, "nodeSelector": {"probe": "enforced"}},
            "sync": {"storageClasses": "toHost", "persistentVolumes": "toHost"},
        },
        "tenants": [{"match": {"namespace": "open"}, "resources": open}],
    }))))
}

#[test]
fn what_the_command_prints_is_valid_under_resources() {
    for (name, entries) in presets() {
        let rules = rules_file(Some(&json!({"defaults": {"resources": entries}})));
        assert_eq!(vtranslate("rules check -", rules).output(), "<stdin> is valid\n", "{name}");
    }
}

#[test]
fn a_manifest_without_a_namespace_is_in_the_default_one() {
    let cluster =
        json!({"apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster", "metadata": {"name": "db"}, "spec": {}});
    let server = Server::with_rules("{version: 1, defaults: {presets: [cloudnative-pg]}}");
    let copy = server.client().create(&cluster).unwrap().object;
    assert_eq!(copy["spec"]["certificates"]["serverAltDNSNames"][2], "db-rw.default.svc");
}

#[test]
fn a_misspelt_name_gets_the_right_one() {
    let in_file = vtranslate("rules check -", "{version: 1, defaults: {presets: [certmanager]}}");
    for ran in [in_file, vtranslate("rules preset certmanager", "")] {
        assert!(ran.status != 0 && ran.stderr.contains("did you mean cert-manager?"), "{}", ran.stderr);
    }
}

#[test]
fn check_warns_of_an_exception_that_lifts_nothing() {
    let rules = |name| {
        let entry = json!({"group": "external-secrets.io", "kind": "ExternalSecret", "allow": [{"name": name}]});
        let tenant = json!({"match": {"namespace": "team-a"}, "resources": [entry]});
        rules_file(Some(&json!({"defaults": {"presets": ["external-secrets"]}, "tenants": [tenant]})))
    };
    assert_eq!(vtranslate("rules check -", rules("cluster-stores")).output(), "<stdin> is valid\n");
    let misspelt = vtranslate("rules check -", rules("cluster-store"));
    assert!(misspelt.stderr.contains("did you mean cluster-stores?"), "{}", misspelt.stderr);
}

#[test]
fn the_manual_names_every_kind_and_refusal() {
    let manual = std::fs::read_to_string("docs/presets.md").unwrap();
    for (name, entries) in presets() {
        let section = manual.split("\n## ").find(|section| section.starts_with(&format!("`{name}`"))).expect(&name);
        for entry in &entries {
            assert!(section.contains(entry["kind"].as_str().unwrap()), "{name}: {}", entry["kind"]);
            for refusal in items(entry, "refuse").map(|refusal| refusal["name"].as_str().unwrap()) {
                assert!(section.contains(&format!("`{refusal}`")), "{name}: {refusal}");
            }
        }
    }
}
