//! `vtranslate budget`.

use serde_json::{Value, json};

use super::{SHOP, for_tenant};

/// A budget and two ready pods of the controller `web`, as `kubectl get` lists them.
fn live(api_version: &str, kind: &str, others: &[Value]) -> String {
    let owner = json!({"apiVersion": api_version, "kind": kind, "name": "web", "uid": "u1", "controller": true});
    let pod = |name| {
        let metadata = json!({"name": name, "labels": {"app": "web"}, "ownerReferences": [owner]});
        let status = json!({"conditions": [{"type": "Ready", "status": "True"}]});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "status": status})
    };
    let items = [&[budget("web"), pod("a"), pod("b")], others].concat();
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

fn budget(name: &str) -> Value {
    let spec = json!({"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}});
    json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name}, "spec": spec})
}

fn sums(entry: &Value) -> Value {
    let keys = ["expectedPods", "desiredHealthy", "currentHealthy", "disruptionsAllowed", "hostMinAvailable"];
    keys.iter().map(|key| entry[key].clone()).collect()
}

#[test]
fn owners_are_followed_through_the_input() {
    let object = |kind: &str, uid: &str, owners: Value, replicas: i32| {
        let metadata = json!({"name": "web", "uid": uid, "ownerReferences": owners});
        json!({"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": {"replicas": replicas}})
    };
    let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": "u2", "controller": true});
    let owners = [object("ReplicaSet", "u1", json!([owner]), 2), object("Deployment", "u2", json!([]), 3)];
    let entry = &for_tenant("budget -o json -", live("apps/v1", "ReplicaSet", &owners)).json()[0];
    assert_eq!(sums(entry), json!([3, 2, 2, 0, 2]));
    assert_eq!(entry["hostPdb"]["spec"]["minAvailable"], 2);
}

#[test]
fn a_custom_controller_needs_a_scale_or_expected_pods() {
    let unknown = for_tenant("budget -", live("a.io/v1", "Rollout", &[]));
    assert!(unknown.output().contains("2147483647 (blocks)") && unknown.stderr.contains("[scale-unknown]"));

    let metadata = json!({"name": "web", "uid": "u1"});
    let scale = json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": metadata, "spec": {"replicas": 2}});
    let scaled = for_tenant("budget -o json -", live("a.io/v1", "Rollout", &[scale]));
    let told = for_tenant("budget -o json --expected-pods 2 -", live("a.io/v1", "Rollout", &[]));
    assert_eq!([sums(&scaled.json()[0]), sums(&told.json()[0])], [json!([2, 1, 2, 1, 1]), json!([2, 1, 2, 1, 1])]);
}

#[test]
fn budgets_of_the_input_that_overlap_are_reported() {
    let ran = for_tenant("budget --expected-pods 2 -", live("a.io/v1", "Rollout", &[budget("again")]));
    assert_eq!(ran.stderr.matches("[overlapping-budgets]").count(), 2, "{}", ran.stderr);
}

#[test]
fn a_workload_that_is_not_applied_yet_stands_for_its_replicas() {
    let ran = for_tenant(&format!("budget -o json {SHOP}"), "");
    assert_eq!(sums(&ran.json()[0]), json!([4, 3, 4, 1, 3]));
    assert!(ran.stderr.contains("every replica of Deployment shop/web counts as ready"), "{}", ran.stderr);
    assert_eq!(for_tenant(&format!("translate -o json {SHOP}"), "").json()["items"][1]["spec"]["minAvailable"], 3);
}

#[test]
fn a_workload_that_cannot_stand_in_for_its_pods_is_named() {
    for replicas in [json!("4"), json!(10_001)] {
        let spec = json!({"replicas": replicas, "template": {"metadata": {"labels": {"app": "web"}}}});
        let workload =
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec});
        let input = json!({"apiVersion": "v1", "kind": "List", "items": [budget("web"), workload]});
        let ran = crate::support::cli::vtranslate("budget --tenant team-a/a -", input.to_string());
        assert!(ran.stderr.contains("Deployment web is not counted: spec.replicas"), "{}", ran.stderr);
    }
}

#[test]
fn a_charts_test_pod_does_not_hide_its_workloads() {
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "test-connection", "namespace": "shop"}});
    assert_eq!(
        sums(&for_tenant(&format!("budget -o json {SHOP} -"), pod.to_string()).json()[0]),
        json!([4, 3, 4, 1, 3])
    );
}

#[test]
fn a_budget_that_blocks_for_want_of_pods_says_so() {
    let ran = for_tenant("budget -", budget("web").to_string());
    assert!(ran.output().contains("(blocks)") && ran.stderr.contains("it selects no pod of the input"), "{ran:?}");
}
