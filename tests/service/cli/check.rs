//! `vtranslate check`.

use std::fs;

use serde_json::json;

use super::{SHOP, for_tenant};
use crate::support::server::Server;

const HOST: &str = "examples/rules/samples/host.yaml";
const RULES: &str = "--rules examples/rules/fleet.yaml";

fn shop() -> String {
    fs::read_to_string(SHOP).unwrap()
}

#[test]
fn a_warning_passes_and_a_critical_check_exits_1() {
    let with_budget = for_tenant("check -", shop());
    assert!(with_budget.output().contains("  warning  deployment-has-host-podantiaffinity"), "{with_budget:?}");
    let without = for_tenant("check -", shop().split("---").next().unwrap());
    assert!(without.status == 1 && without.stdout.contains("  critical  deployment-has-poddisruptionbudget"));
}

#[test]
fn the_report_names_the_nodes_and_replicas_that_do_not_fit_exit_1() {
    let fits = for_tenant(&format!("check {RULES} --host {HOST} -"), shop());
    let has_line = |words: &[&str]| fits.output().lines().any(|line| words.iter().all(|word| line.contains(word)));
    assert!(has_line(&["ok", "4 of 4 replicas fit"]) && has_line(&["room on", "node-a"]), "{}", fits.stdout);
    assert!(has_line(&["TaintToleration", "node-b"]), "{}", fits.stdout);

    let crowded = for_tenant(&format!("check {RULES} --host {HOST} -"), shop().replace("replicas: 4", "replicas: 9"));
    assert!(crowded.status == 1 && crowded.stdout.contains("8 of 9 replicas fit"), "{crowded:?}");
    let untranslated = for_tenant(&format!("check {RULES} --host {HOST} --untranslated -"), shop());
    assert!(untranslated.status == 1 && untranslated.stdout.contains("0 of 4 replicas fit"), "{untranslated:?}");
}

#[test]
fn json_has_the_apis_field_names() {
    let entry = &for_tenant(&format!("check {RULES} --host {HOST} -o json {SHOP}"), "").json()[0];
    assert_eq!(
        entry["object"],
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "shop", "name": "web"})
    );
    assert_eq!((&entry["verdict"], &entry["replicasThatFit"]), (&json!("VERDICT_ALL_FIT"), &json!(4)));
    assert_eq!((&entry["feasibleNodes"], &entry["rejections"][0]["nodes"]), (&json!(["node-a"]), &json!(["node-b"])));
}

#[test]
fn a_controller_in_the_input_speaks_for_its_pods() {
    let pod = "{apiVersion: v1, kind: Pod, spec: {containers: [{name: a}]}, metadata: {name: web-1, namespace: shop,
        ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: u1, controller: true}]}}";
    let input = format!("{}---\n{pod}", shop().replacen("namespace: shop", "namespace: shop, uid: u1", 1));
    let subjects = |input| for_tenant("check -o json -", input).json().as_array().unwrap().len();
    assert_eq!((subjects(input.clone()), subjects(input.replacen("uid: u1", "uid: u2", 1))), (1, 2));
}

#[test]
fn the_snapshot_is_trimmed_before_it_is_sent() {
    let server = Server::start();
    let metadata = json!({"name": "node-a", "annotations": {"bulk": "x".repeat(1 << 20)}});
    let status = json!({"allocatable": {"cpu": "4", "pods": "110"}});
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status});
    let ran = for_tenant(&format!("check --server {} --host - {SHOP}", server.address), node.to_string());
    assert!(ran.output().contains("4 of 4 replicas fit"));
    assert!((1.0..10_000.0).contains(&server.metric("vtranslate_request_bytes_sum", &["CheckScheduling"])));
}

#[test]
fn the_host_may_have_quotas_and_classes_and_the_manifests_their_claims() {
    let directory = tempfile::tempdir().unwrap();
    let more = directory.path().join("more.yaml");
    let objects = "
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: disks}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: team, namespace: team-a},
 status: {hard: {requests.storage: 5Gi}, used: {requests.storage: 1Gi}}}";
    fs::write(&more, objects).unwrap();
    let manifests = |size| {
        let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
        let pod = json!({"containers": [{"name": "db"}], "volumes": volumes});
        let claim = json!({"storageClassName": "fast", "resources": {"requests": {"storage": size}}});
        [("Pod", pod), ("PersistentVolumeClaim", claim)]
            .map(|(kind, spec)| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "data"}, "spec": spec}))
            .map(|object| format!("---\n{object}\n"))
            .concat()
    };
    let check =
        |flags: &str, size| for_tenant(&format!("check {RULES} {flags} --host {} -", more.display()), manifests(size));
    assert!(check(&format!("--host {HOST}"), "4Gi").output().contains("not evaluated"));
    let refused = check(&format!("--host {HOST} -o json"), "5Gi");
    let refusal = &serde_json::from_str::<serde_json::Value>(&refused.stdout).unwrap()[0]["refusal"];
    assert_eq!((refused.status, &refusal["cause"]["name"]), (1, &json!("team")));
    assert_eq!(refusal["resources"], json!(["requests.storage"]));
    let without_nodes = check("", "5Gi");
    assert!(without_nodes.status == 1 && without_nodes.stdout.contains("exceeded quota: team"), "{without_nodes:?}");
}

#[test]
fn a_broken_snapshot_gives_no_verdict() {
    let ran = for_tenant(&format!("check --host {HOST} --host - {SHOP}"), r#"{"kind": "List", "items": ["#);
    assert!(ran.status == 1 && ran.stdout.is_empty() && ran.stderr.contains("take it again"), "{ran:?}");
}

#[test]
fn a_note_says_that_several_workloads_are_each_placed_alone() {
    let is_noted =
        |flags: &str, more| for_tenant(&format!("check {flags} {SHOP} -"), more).stderr.contains("placed alone");
    let (host, other) = (format!("--host {HOST}"), shop().replace("web", "api"));
    assert_eq!([is_noted(&host, &*other), is_noted(&host, ""), is_noted("", &other)], [true, false, false]);
}

#[test]
fn a_fault_in_the_snapshot_is_named_by_its_own_file_and_line() {
    let ran = for_tenant(&format!("check --host {HOST} --host - {SHOP}"), "\n{apiVersion: v1, kind: Node}");
    assert!(ran.status == 1 && ran.stderr.starts_with("error: <stdin>:2: metadata.name: is required"), "{ran:?}");
}

#[test]
fn an_empty_snapshot_is_refused_and_a_kind_that_is_not_read_is_named() {
    for nothing in ["", r#"{"apiVersion": "v1", "kind": "List", "items": []}"#] {
        let ran = for_tenant(&format!("check --host - {SHOP}"), nothing);
        assert!(ran.status == 1 && ran.stdout.is_empty() && ran.stderr.contains("--host has nothing"), "{ran:?}");
    }
    let ran = for_tenant(&format!("check {RULES} --host {HOST} --host - {SHOP}"), "{apiVersion: v1, kind: NODE}");
    assert_eq!((ran.status, &*ran.stderr), (0, "warning: these kinds of --host are not read: \"NODE\" of v1\n"));
}

#[test]
fn the_report_has_no_skipped_line_and_none_of_the_apis_words() {
    let ran = for_tenant("check -", shop().split("---").next().unwrap());
    assert!(
        ran.stdout.contains("add the one it has to the input")
            && !ran.stdout.contains("skipped")
            && !ran.stdout.contains('`'),
        "{ran:?}"
    );
}

#[test]
fn an_autoscaler_gives_the_replicas_and_its_peak_is_tried() {
    let under = |max: u8| {
        let spec =
            json!({"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "minReplicas": 3, "maxReplicas": max});
        let metadata = json!({"name": "load", "namespace": "shop"});
        let autoscaler = json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": metadata, "spec": spec});
        format!("{}---\n{autoscaler}", shop().replace("replicas: 4", "replicas: null"))
    };
    let check = |flags: &str, max| for_tenant(&format!("check {RULES} --host {HOST} {flags} -"), under(max));
    assert!(check("", 8).output().contains("load scales it from 3 to 8, and 8 fit"));
    assert!(
        check("", 9).output().contains("warning  autoscaler") && check("", 9).output().contains("and 9 do not fit")
    );
    let entry = &check("-o json", 9).json()[0];
    assert_eq!(json!([entry["replicas"], entry["autoscaler"]["replicasThatFit"]]), json!([3, 8]));
    assert_eq!(for_tenant("budget -o json -", under(9)).json()[0]["expectedPods"], 3);
}

#[test]
fn sarif_has_each_warning_and_error_at_its_file_and_line() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("a#b.yaml"), format!("\n\n{}", shop().split("---").next().unwrap())).unwrap();
    let ran = for_tenant(&format!("check -o sarif {}", directory.path().display()), "");
    let log: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    let seen: Vec<_> = results.iter().map(|result| json!([result["ruleId"], result["level"]])).collect();
    let wanted =
        json!([["deployment-has-host-podantiaffinity", "warning"], ["deployment-has-poddisruptionbudget", "error"]]);
    assert_eq!((ran.status, &log["version"], json!(seen)), (1, &json!("2.1.0"), wanted));
    let place = &results[0]["locations"][0]["physicalLocation"];
    assert!(place["artifactLocation"]["uri"].as_str().unwrap().ends_with("/a%23b.yaml"));
    let first_line = shop().lines().position(|line| !line.starts_with('#')).unwrap() + 3;
    assert_eq!(place["region"]["startLine"], first_line);
}
