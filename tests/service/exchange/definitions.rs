//! The virtual cluster gets the host's definition of a synced kind.

use serde_json::{Value, json};

use super::stored::{NOTHING, Pair, at};
use crate::support::server::proto::Side::{Host, Virtual};

fn definition(kind: &str, strategy: &str, versions: &[(&str, bool)]) -> Value {
    let version =
        |(name, storage): &(&str, bool)| json!({"name": name, "served": true, "storage": storage, "schema": {}});
    let spec = json!({
        "group": "example.com", "names": {"kind": kind}, "scope": "Namespaced", "conversion": {"strategy": strategy},
        "versions": versions.iter().map(version).collect::<Vec<_>>(),
    });
    let name = format!("{}s.example.com", kind.to_lowercase());
    at(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        &name,
        &json!({"spec": spec, "status": {"conditions": [1]}}),
    )
}

fn pair() -> Pair {
    Pair::new(&json!({"resources": [{"group": "example.com", "kind": "Widget"}]}))
}

#[test]
fn it_is_installed_without_the_hosts_webhook_follows_upgrades_and_is_never_deleted() {
    let (mut pair, widgets) = (pair(), definition("Widget", "Webhook", &[("v1", true), ("v2", false)]));
    let gadgets = definition("Gadget", "None", &[("v1", true)]);
    pair.world.host.extend([widgets.clone(), gadgets.clone()]);
    assert_eq!(pair.sync(&gadgets).writes, NOTHING);
    assert_eq!(pair.sync(&widgets).writes, ["Virtual Create CustomResourceDefinition"]);
    let version = |name, is_live| json!({"name": name, "served": is_live, "storage": is_live, "schema": {}, "subresources": {"status": {}}});
    let spec = pair.get(Virtual, &widgets).unwrap()["spec"].clone();
    assert_eq!([&spec["conversion"], &spec["versions"]], [&json!({"strategy": "None"}), &json!([version("v1", true)])]);

    pair.edit(Virtual, &widgets, &json!({"status": {"storedVersions": ["v1"]}}));
    pair.put(Host, &definition("Widget", "Webhook", &[("v1", false), ("v2", true)]));
    assert_eq!(pair.sync(&widgets).writes, NOTHING, "the version of the stored objects is still served");
    let mut renamed_fields = definition("Widget", "Webhook", &[("v2", true)]);
    renamed_fields["spec"]["versions"][0]["schema"] = json!({"other": "fields"});
    pair.put(Host, &renamed_fields);
    assert_eq!(pair.sync(&widgets).writes, NOTHING, "this schema would prune them");
    pair.put(Host, &definition("Widget", "Webhook", &[("v2", true)]));
    pair.sync(&widgets);
    let versions = json!([version("v2", true), version("v1", false)]);
    assert_eq!(pair.get(Virtual, &widgets).unwrap()["spec"]["versions"], versions);

    pair.remove(Host, &widgets);
    assert_eq!(pair.sync(&widgets).writes, NOTHING);
}

#[test]
fn the_tenants_own_stays_with_a_finding_where_it_differs() {
    let (mut pair, hosts) = (pair(), definition("Widget", "None", &[("v1", true), ("v2", false)]));
    pair.put(Host, &hosts);
    for (edit, difference) in [
        (json!({"versions": [{"name": "v1", "served": true, "schema": {}}]}), None),
        (json!({"versions": [{"name": "v3", "served": true, "schema": {}}]}), Some("the host does not serve v3")),
        (json!({"versions": [{"name": "v1", "served": true, "schema": {"a": 1}}]}), Some("the schema of v1")),
        (json!({"scope": "Cluster"}), Some("spec.scope")),
    ] {
        pair.put(Virtual, &hosts);
        pair.edit(Virtual, &hosts, &json!({"spec": edit}));
        let synced = pair.sync(&hosts);
        let said = synced.last.findings.first().map(|it| it.message.split(['(', ')']).nth(1).unwrap());
        assert_eq!((said, synced.writes.len()), (difference, 0));
    }
}
