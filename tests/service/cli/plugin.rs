//! `vtranslate plugin`.

use serde_json::{Value, json};

use crate::support::cli::vtranslate;

const VALUES: &str = "plugin values --tenant team-a/blue --image plugin:1";
const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
const RULES: &str = "
version: 1
defaults:
  resources: [{group: example.com, kind: Widget}]
  imports: [{kind: Secret, from: platform/wildcard, to: '*/tls'}]";

fn values(arguments: &str, stdin: &str) -> Value {
    serde_saphyr::from_str(vtranslate(&format!("{VALUES} {arguments}"), stdin).output()).unwrap()
}

#[test]
fn values_hold_the_authority_but_never_a_key_and_open_the_way_to_the_service() {
    let bundle = CERTIFICATE.replace("CERTIFICATE", "PRIVATE KEY") + &CERTIFICATE.replace('\n', "\r\n");
    let values = values("--ca - --address rules.platform.svc.cluster.local:443", &format!("\u{feff}{bundle}"));
    assert_eq!(values["plugins"]["vtranslate"]["config"]["tls"], json!({"ca": CERTIFICATE, "caFile": ""}));
    let to = json!([{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "platform"}}}]);
    let egress = json!([{"to": to, "ports": [{"port": 443, "protocol": "TCP"}]}]);
    assert_eq!(values["policies"]["networkPolicy"]["controlPlane"]["egress"], egress);
    assert_eq!(values["sync"]["toHost"]["podDisruptionBudgets"]["enabled"], true);

    let refused = vtranslate(&format!("{VALUES} --ca -"), "apiVersion: v1");
    assert!(refused.status == 1 && refused.stderr.contains("holds no certificate"), "{refused:?}");
}

#[test]
fn observing_turns_no_sync_on() {
    let values = values("--plaintext --observe", "");
    assert_eq!((&values["plugins"]["vtranslate"]["config"]["observe"], values.get("sync")), (&json!(true), None));
}

#[test]
fn the_permissions_are_only_those_that_vcluster_lacks() {
    let rbac = values("--plaintext --rules -", RULES)["plugins"]["vtranslate"]["rbac"].clone();
    let named = |role: &str, key: &str| -> Value {
        rbac[role]["extraRules"].as_array().unwrap().iter().map(|rule| rule[key].clone()).collect()
    };
    assert_eq!(named("role", "resources"), json!([["widgets"]]));
    assert_eq!(named("clusterRole", "resourceNames"), json!([["widgets.example.com"]]));

    let roles = vtranslate("plugin roles --tenant team-a/blue --rules -", RULES);
    let roles: Vec<Value> = roles.output().split("---\n").map(|it| serde_saphyr::from_str(it).unwrap()).collect();
    let seen = json!([roles.len(), roles[0]["metadata"]["namespace"], roles[1]["subjects"][0]["name"]]);
    assert_eq!(seen, json!([2, "platform", "vc-blue"]));
}
