//! Whole files, from their text to a tenant's rules.

use std::sync::Arc;

use serde_json::{Value, json};

use super::*;
use crate::{error::Reason, tenant::TenantId};

fn load(text: &str) -> Rules {
    Rules::parse(text.as_bytes(), "rules.yaml", &RuleFlags::default()).unwrap_or_else(|errors| panic!("{errors}"))
}

fn errors(text: &str) -> Vec<String> {
    let errors = Rules::parse(text.as_bytes(), "rules.yaml", &RuleFlags::default()).unwrap_err();
    errors.to_string().lines().map(str::to_owned).collect()
}

fn id(tenant: &str) -> TenantId {
    let (namespace, name) = tenant.split_once('/').unwrap();
    TenantId::new(name, namespace).unwrap()
}

fn effective(rules: &Rules, tenant: &str) -> Value {
    json!(rules.tenant(&id(tenant)).unwrap().rules)
}

#[test]
fn the_built_in_values_hold_without_a_file_and_under_empty_sections() {
    let built_in = effective(&Rules::builtin(), "team-a/blue");
    assert_eq!(built_in["labels"]["isolate"], json!(["app.kubernetes.io/instance", "app.kubernetes.io/name"]));
    assert_eq!(built_in["pods"]["serviceAccountName"], "vc-workload-blue");
    assert_eq!(built_in["pods"]["rewriteHosts"]["resources"]["limits"], json!({"cpu": "30m", "memory": "64Mi"}));
    for file in ["version: 1", "version: 1\ndefaults:\ntenants:", "version: 1\ndefaults:\n  pods:\n  labels:\n"] {
        assert_eq!(effective(&load(file), "team-a/blue"), built_in, "{file}");
    }
}

#[test]
fn matching_entries_apply_in_the_files_order() {
    let rules = load(
        r#"
        version: 1
        defaults: {pods: {nodeSelector: {os: linux, pool: shared}, tolerations: [shared]}}
        tenants:
          - {match: {name: blue}, pods: {nodeSelector: {last: name}}}
          - {match: {namespace: "team-*"}, pods: {nodeSelector: {pool: "${tenant.namespace}", last: glob}}}
          - {match: {namespace: team-a, name: "b*"}, pods: {nodeSelector: {os: null}, tolerations: [own]}}
        "#,
    );
    for (tenant, selector, toleration) in [
        ("team-a/blue", json!({"pool": "team-a", "last": "glob"}), "own"),
        ("team-a/red", json!({"os": "linux", "pool": "team-a", "last": "glob"}), "shared"),
        ("other/blue", json!({"os": "linux", "pool": "shared", "last": "name"}), "shared"),
    ] {
        let pods = &effective(&rules, tenant)["pods"];
        assert_eq!((&pods["nodeSelector"], &pods["tolerations"]), (&selector, &json!([{"key": toleration}])));
    }
}

#[test]
fn null_empties_a_collection_and_resets_a_setting() {
    let rules = load(
        "
        version: 1
        defaults: {clusterDomain: corp.internal, pods: {runtimeClassName: gvisor, nodeSelector: {a: b}}}
        tenants:
          - match: {name: blue}
            clusterDomain: null
            labels: {isolate: null}
            pods: {runtimeClassName: null, nodeSelector: null, rewriteHosts: {resources: {limits: null}}}
        ",
    );
    let rules = effective(&rules, "team-a/blue");
    assert_eq!((&rules["clusterDomain"], &rules["labels"]["isolate"]), (&json!("cluster.local"), &json!([])));
    assert_eq!((&rules["pods"]["runtimeClassName"], &rules["pods"]["nodeSelector"]), (&json!(""), &json!({})));
    assert_eq!(rules["pods"]["rewriteHosts"]["resources"], json!({"requests": {"cpu": "30m", "memory": "64Mi"}}));
}

#[test]
fn resources_merge_by_group_and_kind() {
    let rules = load(
        r#"
        version: 1
        defaults:
          resources:
            - {group: a.io, kind: A, podTemplates: [{path: spec.template}], patches: [{path: spec.x, remove: true}]}
            - {group: b.io, kind: A, scope: Cluster}
        tenants:
          - match: {name: blue}
            resources:
              - {group: a.io, kind: A, patches: [{path: spec.y, set: {owner: ["${tenant.name}"]}}]}
              - {kind: Service, patches: [{path: spec.z, remove: true}, {path: spec.n, expression: value + 1}]}
        "#,
    );
    let resources = &effective(&rules, "team-a/blue")["resources"];
    assert_eq!(resources[0]["podTemplates"], json!([{"path": "spec.template"}]));
    assert_eq!(resources[0]["patches"], json!([{"path": "spec.y", "set": {"owner": ["blue"]}}]));
    assert_eq!((&resources[1]["scope"], &resources[2]["group"]), (&json!("Cluster"), &json!("")));
    let patches = json!([{"path": "spec.z", "remove": true}, {"path": "spec.n", "expression": "value + 1"}]);
    assert_eq!(resources[2]["patches"], patches);
}

#[test]
fn flags_hold_on_top_of_every_entry() {
    let flags = RuleFlags {
        exclude_annotations: vec![" elb.io/* ".into(), String::new()],
        enforce_tolerations: vec!["own".into(), "pool=${tenant.name}".into()],
        node_selector: vec!["pool=${tenant.name}".into()],
        reserve_taints: vec!["pool".into()],
    };
    let file = "{version: 1, reservedTaints: [gpu], tenants: [
        {match: {name: blue}, annotations: null, pods: {tolerations: [own], nodeSelector: {pool: mine, os: linux}}}]}";
    let rules = effective(&Rules::parse(file.as_bytes(), "rules.yaml", &flags).unwrap(), "team-a/blue");
    assert_eq!(rules["reservedTaints"], json!(["gpu", "pool"]));
    assert_eq!(rules["annotations"]["exclude"], json!(["elb.io/*"]));
    assert_eq!(rules["pods"]["tolerations"], json!([{"key": "own"}, {"key": "pool", "value": "blue"}]));
    assert_eq!(rules["pods"]["nodeSelector"], json!({"os": "linux", "pool": "blue"}));
}

#[test]
fn a_bad_flag_is_named() {
    let flags = RuleFlags { node_selector: vec!["pool".into()], ..RuleFlags::default() };
    let expected = r#"--node-selector: "pool" has no value; write KEY=VALUE"#;
    assert_eq!(Rules::merge(&[], &flags).unwrap_err().to_string(), expected);
    assert_eq!(Rules::parse(b"version: 1", "rules.yaml", &flags).unwrap_err().to_string(), expected);
}

#[test]
fn every_error_comes_at_once_with_its_place_and_a_way_out() {
    let file = "\
version: 2
defaults:
  lables: {}
  tolerations: []
  pods:
    tolerations: [a=b:NoShedule]
    nodeSelector: {gpu: yes}
    images: {a/*: b}
  sync: {storageClasses: tohost}
  sync: {}
tenants:
  - pods: {}
";
    assert_eq!(
        errors(file),
        [
            "rules.yaml:1:10: version: must be 1, not 2",
            r#"rules.yaml:3:3: defaults: unknown key "lables"; did you mean labels?"#,
            r#"rules.yaml:4:3: defaults: unknown key "tolerations"; it belongs under pods"#,
            r#"rules.yaml:6:19: defaults.pods.tolerations[0]: "NoShedule" is unknown; did you mean NoSchedule?"#,
            "rules.yaml:7:25: defaults.pods.nodeSelector.gpu: must be a string, not a boolean; put it in quotes",
            r#"rules.yaml:8:13: defaults.pods.images: "a/*" and "b" must both end in *, or neither"#,
            r#"rules.yaml:10:3: the key "sync" is also on line 9; keep one"#,
            "rules.yaml:12:5: tenants[0]: needs the key match: a map",
        ]
    );
}

#[test]
fn mistakes_in_a_block_with_aliases_are_each_told_once() {
    let file = "
        version: 1
        defaults: &shared {resources: [{kind: A, references: [{}]}]}
        tenants: [{match: {namespace: a}, <<: *shared}, {match: {namespace: b}, <<: *shared}]
    ";
    let place = "rules.yaml:3:63: defaults.resources[0].references[0]";
    assert_eq!(errors(file), ["kind", "path"].map(|key| format!("{place}: needs the key {key}: a string")));
}

#[test]
fn each_kind_of_mistake_is_refused() {
    let resource = |rest: &str| format!("{{version: 1, defaults: {{resources: [{{kind: A, {rest}}}]}}}}");
    for (file, reason) in [
        ("# nothing".into(), "the file is empty"),
        ("version: 1\n---\nversion: 1".into(), "a second document"),
        ("[version]".into(), "must be a map"),
        ("defaults: {}".into(), "needs the key version"),
        ("{version: 1, generation: -1}".into(), "a whole number from 0"),
        ("{version: 1, tenants: [{match: {}}]}".into(), "needs a namespace"),
        ("{version: 1, tenants: [{match: {name: Blue}}]}".into(), "can match no tenant"),
        ("{version: 1, tenants: [{match: {name: '${tenant.namespace}'}}]}".into(), "takes no placeholders"),
        ("{version: 1, defaults: {clusterDomain: '${domain}'}}".into(), "unknown placeholder"),
        ("{version: 1, defaults: {labels: {isolate: ['a,b']}}}".into(), "can match no key"),
        ("{version: 1, defaults: {pods: {rewriteHosts: {resources: {limits: {cpu: 1x}}}}}}".into(), "no quantity"),
        ("{version: 1, defaults: {resources: [{kind: A}, {kind: A, group: ''}]}}".into(), "same group and kind"),
        (resource("group: a.io/v1"), "without a version"),
        (resource("references: [{path: spec.a, kind: B, kindPath: kind}]"), "needs a namePath"),
        (resource("selectors: [{path: 'spec[a'}]"), "cannot read the path"),
        (resource("patches: [{path: spec.a}]"), "needs one of"),
        (resource("patches: [{path: spec.a, remove: false}]"), "needs one of"),
        (resource("patches: [{path: spec.a, set: 1, remove: true}]"), "needs one of"),
        (resource("patches: [{path: spec.a, set: {a: ['${x}']}}]"), "unknown placeholder"),
        (resource("patches: [{path: spec.a, expression: 'value +'}]"), "not CEL"),
    ] {
        let errors = errors(&file);
        assert!(errors.len() == 1 && errors[0].contains(reason), "{file}: {errors:?}");
    }
}

#[test]
fn no_rule_may_touch_what_says_whose_copy_an_object_is() {
    let file = |path: &str| {
        let patches = [json!({"path": path, "remove": true})];
        json!({"version": 1, "defaults": {"resources": [{"kind": "A", "patches": patches}]}}).to_string()
    };
    for path in [
        "kind",
        "metadata",
        "metadata.name",
        "['metadata']['namespace']",
        "metadata.labels",
        "metadata.labels['vcluster.loft.sh/managed-by']",
        "metadata.labels['vcluster.loft.sh/ns-label-a']",
        "metadata.annotations['vcluster.loft.sh/object-name']",
        "metadata.annotations['vtranslate/labels']",
    ] {
        assert!(errors(&file(path))[0].contains("no rule may change"), "{path}");
    }
    for path in ["metadata.labels.team", "metadata.annotations['a.io/b']", "spec.metadata.name"] {
        assert_eq!(effective(&load(&file(path)), "a/b")["resources"][0]["patches"][0]["path"], path);
    }
}

#[test]
fn a_value_that_one_tenants_name_makes_invalid_refuses_only_that_tenant() {
    let rules = load("{version: 1, defaults: {pods: {nodeSelector: {pool: 'pool-${tenant.namespace}'}}}}");
    assert_eq!(effective(&rules, "short/blue")["pods"]["nodeSelector"]["pool"], "pool-short");
    let error = rules.tenant(&id(&format!("{}/blue", "n".repeat(60)))).unwrap_err();
    assert_eq!(error.reason(), Reason::RuleFailed);
    assert!(error.to_string().contains("pods.nodeSelector.pool: \"pool-nnn"), "{error}");
}

#[test]
fn a_digest_changes_only_with_the_tenants_own_rules() {
    let before = load("{version: 1, tenants: [{match: {name: red}, pods: {tolerations: [a], images: {a: b, c: d}}}]}");
    let respelt = "{version: 1, generation: 7, tenants: [
        {match: {name: 'r*'}, pods: {images: {c: d, a: b}, tolerations: [{key: a}]}},
        {match: {name: blue}, labels: {relabel: true}}]}";
    let revision = |rules: &Rules, tenant| rules.tenant(&id(tenant)).unwrap().revision.clone();
    let after = load(respelt);
    assert_eq!(revision(&before, "a/red").digest, revision(&after, "a/red").digest);
    assert_ne!(revision(&before, "a/blue").digest, revision(&after, "a/blue").digest);
    assert_eq!((revision(&before, "a/red").generation, revision(&after, "a/red").generation), (0, 7));
}

#[test]
fn a_tenant_is_resolved_once() {
    let rules = Rules::builtin();
    assert!(Arc::ptr_eq(&rules.tenant(&id("a/b")).unwrap(), &rules.tenant(&id("a/b")).unwrap()));
}

#[test]
fn rules_that_protect_less_than_they_seem_to_are_warned_of() {
    let file = "\
version: 1
reservedTaints: [dedicated, 'pool.example.com/*']
defaults: {pods: {tolerations: ['dedicated=a:NoSchedule', {key: gpu}]}}
tenants:
  - {match: {name: blue, namespace: '*'}, pods: {tolerations: ['pool.example.com/${tenant.name}', '*']}}
  - {match: {name: red, namespace: 'team-*'}}
";
    let warnings = advise(&[RulesText { name: "rules.yaml", bytes: file.as_bytes() }]).unwrap();
    assert_eq!(
        warnings.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            r#"rules.yaml:3:59: any tenant can tolerate the taint "gpu" by itself; add it to reservedTaints"#,
            "rules.yaml:5:13: this matches by name alone, which any caller can choose; add the namespace",
            "rules.yaml:5:99: a toleration without a key tolerates every taint, reserved ones too; name a key",
        ]
    );
}

#[test]
fn the_json_schema_has_every_key_of_the_effective_rules() {
    fn assert_described(value: &Value, schema: &Value) {
        for (key, value) in value.as_object().into_iter().flatten().filter(|_| schema["properties"].is_object()) {
            assert!(schema["properties"][key]["description"].is_string(), "{key}");
            assert_described(value, &schema["properties"][key]);
        }
    }
    let (schema, mut rules) = (json_schema(), effective(&Rules::builtin(), "a/b"));
    let reserved = rules.as_object_mut().unwrap().shift_remove("reservedTaints");
    assert_described(&json!({"version": 1, "reservedTaints": reserved, "defaults": rules}), &schema);
    assert_eq!((&schema["required"], &schema["additionalProperties"]), (&json!(["version"]), &json!(false)));
    let domain = &schema["properties"]["defaults"]["properties"]["clusterDomain"];
    assert_eq!((&domain["type"], &domain["default"]), (&json!(["string", "null"]), &json!("cluster.local")));
}
