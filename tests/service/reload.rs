//! The rules file changes under a running server.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;
use tempfile::TempDir;

use crate::support::server::{Client, Server, eventually, from_struct, proto::Revision};

fn rules(generation: i64, pool: &str) -> String {
    let tenants = [json!({"match": {"namespace": "team-a"}, "pods": {"nodeSelector": {"pool": pool}}})];
    json!({"version": 1, "generation": generation, "tenants": tenants}).to_string()
}

fn revision(client: &Client) -> Revision {
    client.get_tenant().unwrap().revision.unwrap()
}

fn wait_for_generation(server: &Server, generation: i64) {
    eventually("the new rules", || (revision(&server.client()).generation == generation).then_some(()));
}

/// Waits until the metrics show this many successes and failures, and how the last reload went.
fn wait_for_reloads(server: &Server, [successes, failures]: [u8; 2], last_successful: bool) {
    let count = |result| server.metric("vtranslate_rules_reloads_total", &[result]);
    let expected = [successes, failures, last_successful.into()].map(|number| number.to_string());
    eventually("the reload metrics", || {
        let last = server.metric("vtranslate_rules_last_reload_successful", &[]);
        ([count("success"), count("failure"), last].map(|number| number.to_string()) == expected).then_some(())
    });
}

#[test]
fn an_edit_changes_the_digest_of_only_the_tenant_that_it_concerns_and_keeps_the_flags() {
    let server = Server::start_with(Some(&rules(1, "old")), &["--node-selector", "os=linux"]);
    let (concerned, other) = (server.client_for("team-a", "blue"), server.client_for("team-b", "blue"));
    let before = [revision(&concerned), revision(&other)];

    fs::write(server.rules_path(), rules(2, "new")).unwrap();
    wait_for_generation(&server, 2);

    assert_ne!(revision(&concerned).digest, before[0].digest);
    assert_eq!(revision(&other).digest, before[1].digest);
    let effective = from_struct(&concerned.get_tenant().unwrap().rules.unwrap());
    assert_eq!(effective["pods"]["nodeSelector"], json!({"os": "linux", "pool": "new"}));
    wait_for_reloads(&server, [1, 0], true);
    assert_eq!(server.metric("vtranslate_rules_generation", &[]).to_string(), "2");
}

#[test]
fn a_config_maps_swap_of_symlinks_is_followed_and_no_call_sees_a_mix() {
    let volume = TempDir::new().unwrap();
    let publish = |generation: i64| {
        let version = volume.path().join(format!("..{generation}"));
        fs::create_dir(&version).unwrap();
        fs::write(version.join("rules.yaml"), rules(generation, &format!("pool-{generation}"))).unwrap();
        symlink(&version, volume.path().join("..data_tmp")).unwrap();
        fs::rename(volume.path().join("..data_tmp"), volume.path().join("..data")).unwrap();
    };
    publish(1);
    symlink("..data/rules.yaml", volume.path().join("rules.yaml")).unwrap();
    let server = Server::spawn(Server::command().arg("--rules").arg(volume.path().join("rules.yaml")));
    let client = server.client_for("team-a", "blue");

    for generation in [2, 3] {
        publish(generation);
        eventually("the new rules", || {
            let tenant = client.get_tenant().unwrap();
            let seen = tenant.revision.unwrap().generation;
            assert_eq!(from_struct(&tenant.rules.unwrap())["pods"]["nodeSelector"]["pool"], format!("pool-{seen}"));
            (seen == generation).then_some(())
        });
    }
}

#[test]
fn a_bad_or_missing_file_keeps_the_last_good_rules_and_is_logged_once() {
    let server = Server::with_rules(&rules(5, "old"));
    wait_for_reloads(&server, [0, 0], true);

    fs::write(server.rules_path(), "version: 1\ngeneraton: 6\n").unwrap();
    wait_for_reloads(&server, [0, 1], false);
    fs::remove_file(server.rules_path()).unwrap();
    wait_for_reloads(&server, [0, 2], false);
    assert_eq!(revision(&server.client()).generation, 5);

    fs::write(server.rules_path(), rules(4, "new")).unwrap();
    wait_for_reloads(&server, [1, 2], true);
    eventually("a warning", || server.logged("the rules' generation fell").pop());
    let failures = server.logged("cannot reload the rules");
    assert_eq!(failures.len(), 2);
    assert!(failures[0]["problem"].as_str().unwrap().contains("rules.yaml:2:1: unknown key \"generaton\""));
}

#[test]
fn files_and_folders_merge_in_order_and_a_file_can_join_a_running_server() {
    let folder = TempDir::new().unwrap();
    let write = |name, rules: serde_json::Value| fs::write(folder.path().join(name), rules.to_string()).unwrap();
    let team = |name: &str, generation: u8| {
        let defaults = json!({"clusterDomain": name, "resources": [{"group": "example.com", "kind": name}]});
        json!({"version": 1, "generation": generation, "reservedTaints": [name], "defaults": defaults})
    };
    write("b.yaml", team("b", 2));
    let server = Server::start_with(Some(&rules(1, "gpu")), &["--rules", folder.path().to_str().unwrap()]);
    write("a.json", team("a", 4));
    wait_for_generation(&server, 7);
    let rules = from_struct(&server.client_for("team-a", "blue").get_tenant().unwrap().rules.unwrap());
    let kinds: Vec<_> = rules["resources"].as_array().unwrap().iter().map(|entry| &entry["kind"]).collect();
    assert_eq!(
        json!([rules["clusterDomain"], rules["reservedTaints"], kinds, rules["pods"]["nodeSelector"]["pool"]]),
        json!(["b", ["a", "b"], ["a", "b"], "gpu"])
    );

    fs::write(folder.path().join("c.yml"), "version: 1\nlables: {}").unwrap();
    eventually("the error", || server.log().contains("c.yml:2:1: unknown key").then_some(()));
    assert_eq!(revision(&server.client()).generation, 7);
}
