//! `vtranslate translate`.

use std::fs;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::{SHOP, config_map, for_tenant, names};
use crate::support::cli::{Ran, command, run};

const CLUSTER: &str = "--dns-ip 10.96.0.10 --kubernetes-ip 10.96.0.2";

const RUNNING_POD: &str = "
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop, uid: u1, resourceVersion: '7', deletionTimestamp: '2026-01-01T00:00:00Z'}
spec:
  nodeName: node-a
  enableServiceLinks: true
  containers: [{name: web, image: nginx}]
status: {phase: Running, startTime: '2026-01-01T00:00:00Z'}
";

/// `{rules}` in the arguments stands for a file with these rules.
fn with_rules(rules: &str, arguments: &str, stdin: &str) -> Ran {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, rules).unwrap();
    let arguments = arguments.split(' ').map(|word| word.replace("{rules}", file.path().to_str().unwrap()));
    run(command("translate --tenant team-a/blue").args(arguments), stdin)
}

#[test]
fn a_running_pod_is_shown_as_it_would_be_created_with_the_other_objects_as_context() {
    let context = "
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tier: gold}}}
---
{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}, spec: {clusterIP: 10.96.0.7, ports: [{port: 5}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: far, namespace: other}, spec: {clusterIP: 10.96.0.8, ports: [{port: 5}]}}
";
    let list = for_tenant(&format!("translate -o json {CLUSTER} -"), format!("{RUNNING_POD}{context}")).json();
    assert_eq!(names(&list), ["web-x-shop-x-blue", "db-x-shop-x-blue", "far-x-other-x-blue"]);
    let pod = &list["items"][0];
    assert_eq!((&pod["status"], &pod["spec"]["nodeName"]), (&Value::Null, &Value::Null));
    assert_eq!(pod["spec"]["dnsConfig"]["nameservers"], json!(["10.96.0.10"]));
    assert!(pod["metadata"]["labels"].as_object().unwrap().values().any(|value| value == "gold"));
    let variables = pod["spec"]["containers"][0]["env"].to_string();
    assert!(variables.contains("DB_SERVICE_HOST") && !variables.contains("FAR_"), "{variables}");
}

#[test]
fn under_a_virtual_scheduler_a_running_pod_keeps_its_node() {
    let rules = "{version: 1, defaults: {pods: {virtualScheduler: true}}}";
    let pod = with_rules(rules, &format!("--rules {{rules}} -o json {CLUSTER} -"), RUNNING_POD).json();
    assert_eq!(pod["spec"]["nodeName"], "node-a");
}

#[test]
fn findings_go_to_stderr_and_missing_addresses_are_told_once() {
    let pod = RUNNING_POD.replace("nodeName: node-a", "tolerations: [{key: dedicated, operator: Exists}]");
    let ran = for_tenant(&format!("translate --rules examples/rules/fleet.yaml - {SHOP}"), pod);
    assert!(ran.output().starts_with("apiVersion: v1\nkind: Pod\n"));
    let first = ran.stderr.lines().next().unwrap();
    assert!(
        first.contains("<stdin>:2: Pod shop/web: spec.tolerations") && first.ends_with("[reserved-taint]"),
        "{first}"
    );
    assert_eq!(ran.stderr.matches("[missing-context]").count(), 1);
}

#[test]
fn managed_fields_keep_a_chosen_node_port_and_stay_out_of_the_diff() {
    let fields = json!({"f:spec": {"f:ports": {r#"k:{"port":80,"protocol":"TCP"}"#: {"f:nodePort": {}}}}});
    let service = json!({
        "apiVersion": "v1", "kind": "Service",
        "metadata": {"name": "web", "uid": "u1", "managedFields": [{"manager": "helm", "fieldsV1": fields}]},
        "spec": {"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]},
    });
    let ran = for_tenant("translate --diff -", service.to_string());
    assert!(!ran.output().contains("managedFields") && !ran.stdout.contains("\n-  - nodePort"), "{}", ran.stdout);
    assert_eq!(for_tenant("translate -o json -", service.to_string()).json()["spec"]["ports"][0]["nodePort"], 30080);
}

#[test]
fn a_generated_name_is_completed() {
    let copy = for_tenant("translate -o json -", config_map("a-").replace("name:", "generateName:")).json();
    assert_eq!(copy["metadata"]["name"], "a-xxxxx-x-default-x-blue");
}

#[test]
fn the_namespace_flag_is_for_objects_that_name_none() {
    let input = format!("{}---\n{}  namespace: own\n", config_map("a"), config_map("b"));
    assert_eq!(names(&for_tenant("translate -n shop -o json -", input).json()), ["a-x-shop-x-blue", "b-x-own-x-blue"]);
}

#[test]
fn a_kind_without_a_rule_stays_virtual_and_only_a_custom_one_gets_advice() {
    let advice = "; to sync a custom kind, use `presets` or `resources` in the rules";
    for (api_version, kind, advice) in
        [("rbac.authorization.k8s.io/v1", "Role", ""), ("example.com/v1", "Widget", advice)]
    {
        let other = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "x"}});
        let ran = for_tenant("translate -", format!("{other}\n---\n{}", config_map("a")));
        assert!(ran.output().contains("a-x-default-x-blue"));
        assert_eq!(ran.stderr, format!("note: no rule covers these kinds, so they stay virtual: {kind}{advice}\n"));
    }
}

#[test]
fn a_copy_that_no_syncer_would_make_is_told_apart() {
    let rules = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&rules, "{version: 1, defaults: {sync: {serviceAccounts: toHost}}}").unwrap();
    let input = format!("{}---\n{}", config_map("a"), config_map("b").replace("ConfigMap", "ServiceAccount"));
    let note = "note: these kinds are shown, but `sync` in the rules leaves them virtual: ServiceAccount\n";
    assert_eq!(for_tenant("translate -", &input).stderr, note);
    assert_eq!(for_tenant(&format!("translate --rules {} -", rules.path().display()), &input).stderr, "");
}

#[test]
fn a_stored_job_loses_the_selector_and_labels_that_its_api_server_made() {
    let copy = |is_manual: bool| {
        let labels = json!({
            "app": "a", "controller-uid": "u1", "job-name": "a",
            "batch.kubernetes.io/controller-uid": "u1", "batch.kubernetes.io/job-name": "a",
        });
        let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a"}]}});
        let selector = json!({"matchLabels": {"batch.kubernetes.io/controller-uid": "u1"}});
        let spec = json!({"manualSelector": is_manual, "selector": selector, "template": template});
        let job =
            json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a", "uid": "u1"}, "spec": spec});
        for_tenant("translate -o json -", job.to_string()).json()["spec"].take()
    };
    let (generated, manual) = (copy(false), copy(true));
    let labels = generated["template"]["metadata"]["labels"].as_object().unwrap();
    assert!(labels.keys().filter(|key| !key.starts_with("vcluster.loft.sh/")).eq(["app"]), "{labels:?}");
    assert_eq!(generated.get("selector"), None);
    assert_eq!(manual["selector"]["matchLabels"]["batch.kubernetes.io/controller-uid"], "u1");
}

#[test]
fn a_namespace_that_the_input_knows_nothing_of_is_taken_to_permit_a_route() {
    let backends = json!([{"backendRefs": [{"name": "db", "namespace": "data", "port": 80}]}]);
    let spec = json!({"parentRefs": [{"name": "edge", "namespace": "ingress"}], "rules": backends});
    let route = json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": {"name": "a"}, "spec": spec});
    let alone = for_tenant("translate -o json -", route.to_string());
    let copy = &alone.json()["spec"];
    assert_eq!(copy["parentRefs"][0]["name"], "edge-x-ingress-x-blue");
    assert_eq!(copy["rules"][0]["backendRefs"][0]["name"], "db-x-data-x-blue");
    let notes: Vec<_> = alone.stderr.lines().collect();
    assert!(
        notes.len() == 2 && notes.iter().all(|note| note.ends_with("is taken to permit the reference")),
        "{notes:?}"
    );

    for (namespace, reason) in [("ingress", "a: spec.parentRefs[0]: this Gateway"), ("data", "ReferenceGrant")] {
        let ran = for_tenant("translate -", format!("{route}\n---\n{}  namespace: {namespace}\n", config_map("b")));
        assert!(ran.status == 1 && ran.stderr.contains(reason), "{ran:?}");
    }
}

#[test]
fn diff_shows_the_changed_lines_in_colour() {
    let plain = for_tenant("translate --diff -", config_map("a"));
    assert!(plain.output().starts_with("--- ConfigMap a (virtual)\n+++ ConfigMap a (host)\n@@ "), "{}", plain.stdout);
    for line in [" kind: ConfigMap", "-  name: a", "+  name: a-x-default-x-blue", "+  namespace: team-a"] {
        assert!(plain.stdout.lines().any(|shown| shown == line), "{line}");
    }
    assert!(!plain.stdout.contains("vtranslate/"));
    let coloured = run(command("translate --tenant team-a/blue --diff -").env("CLICOLOR_FORCE", "1"), config_map("a"));
    assert!(coloured.output().contains("\u{1b}[31m-  name: a\u{1b}[0m\n"));
}

#[test]
fn a_diff_hides_a_secrets_values_and_says_which_change() {
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "data": {"key": "aHVudGVyMg=="}, "stringData": {"word": "hunter2"},
        "Data": {"typo": "hunter2"}, "note": "hunter2",
        "metadata": {"name": "a", "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "hunter2"}},
    });
    let ran = for_tenant("translate --diff -", secret.to_string());
    assert!(ran.output().contains("+    vcluster.loft.sh/object-name: a\n"), "{}", ran.stdout);
    assert!(!ran.stdout.contains("hunter2") && !ran.stdout.contains("aHVudGVyMg"), "{}", ran.stdout);

    let patch = "{group: '', kind: Secret, patches: [{path: stringData.word, set: hunter3}]}";
    let rules = format!("{{version: 1, defaults: {{resources: [{patch}]}}}}");
    let ran = with_rules(&rules, "--diff-rules {rules} -", &secret.to_string());
    let changed: Vec<_> = ran.output().lines().filter(|line| line.starts_with(['+', '-'])).skip(2).collect();
    assert_eq!(changed, ["-  word: (hidden)", "+  word: (hidden, changed)"]);
}

#[test]
fn diff_rules_shows_only_what_the_change_does() {
    let rules = "{version: 1, defaults: {pods: {runtimeClassName: gvisor}}}";
    let ran = with_rules(rules, &format!("--rules {{rules}} --diff-rules - {SHOP}"), "version: 1");
    let changed: Vec<_> = ran.output().lines().filter(|line| line.starts_with(['+', '-'])).collect();
    let heading = ["--- Deployment shop/web (old rules)", "+++ Deployment shop/web (new rules)"];
    assert_eq!(changed, [heading[0], heading[1], "+      runtimeClassName: gvisor"]);
    assert!(ran.stderr.ends_with("note: the new rules change 1 of 2 objects\n"), "{}", ran.stderr);
}

#[test]
fn diff_rules_warns_that_a_change_of_isolation_refuses_existing_copies() {
    let pod = RUNNING_POD.replace("uid: u1", "uid: u1, labels: {app.kubernetes.io/name: web}");
    let old = "{version: 1, defaults: {labels: {isolate: []}}}";
    for arguments in ["--diff-rules {rules} -".to_owned(), format!("--diff-rules {{rules}} {CLUSTER} -")] {
        let ran = with_rules(old, &arguments, &pod);
        assert!(ran.output().contains("\n-    app.kubernetes.io/name: web\n"));
        assert!(ran.stderr.contains("[ISOLATION_CHANGED]"), "{}", ran.stderr);
    }
}

#[test]
fn explain_names_the_rule_behind_each_change() {
    let arguments = format!("translate --explain --rules examples/rules/fleet.yaml {SHOP}");
    assert!(for_tenant(&arguments, "").output().contains(
        "  spec.template.spec.containers[0].image  (pods.images)\n    - \"docker.io/library/nginx:1.27\"\n    + \"mirror."
    ));
    let entries = for_tenant(&format!("{arguments} -o json"), "").json();
    let image = entries[0]["changes"].as_array().unwrap().iter().find(|change| change["rule"] == "pods.images");
    assert_eq!(image.unwrap()["after"], "mirror.example.com/docker/library/nginx:1.27");
}

#[test]
fn a_failing_expression_refuses_its_object_and_bad_rules_refuse_all() {
    let rules =
        "{version: 1, defaults: {resources: [{kind: ConfigMap, patches: [{path: data.a, expression: value + 1}]}]}}";
    let input = format!("{}data: {{a: text}}\n---\n{}", config_map("bad"), config_map("good"));
    let ran = with_rules(rules, "--rules {rules} -", &input);
    assert!(ran.status == 1 && ran.stderr.contains("patches[0]") && ran.stdout.contains("good-x-"), "{ran:?}");
    let ran = with_rules("version: 2", "--rules {rules} -", &input);
    assert!(ran.status == 1 && ran.stderr.contains(":1:10: version: must be 1") && ran.stdout.is_empty(), "{ran:?}");
}
