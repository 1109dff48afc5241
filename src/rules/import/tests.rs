use serde_json::{Value, json};

use super::import;
use crate::rules::{RuleFlags, Rules};

/// The `defaults` and the warnings. What is printed must load.
fn imported(config: &str) -> (Value, Vec<String>) {
    let imported = import(config.as_bytes(), "vcluster.yaml").unwrap_or_else(|errors| panic!("{errors}"));
    Rules::parse(crate::yaml::write(&imported.rules).as_bytes(), "rules.yaml", &RuleFlags::default()).unwrap();
    (imported.rules["defaults"].clone(), imported.warnings.iter().map(ToString::to_string).collect())
}

#[test]
fn an_empty_config_keeps_vclusters_labels_and_tokens() {
    let spelt_out = "sync: {toHost: {pods: {translateImage: {}, runtimeClassName: ''}, namespaces: {enabled: false}}}";
    for config in ["", "# nothing", "{}", spelt_out] {
        assert_eq!(
            imported(config),
            (json!({"labels": {"isolate": []}, "pods": {"tokensInSecrets": false}}), vec![]),
            "{config}"
        );
    }
}

#[test]
fn pod_settings_and_synced_kinds_are_carried_over() {
    let config = "
        controlPlane: {advanced: {virtualScheduler: {enabled: true}, workloadServiceAccount: {name: restricted}}}
        networking: {advanced: {clusterDomain: corp.internal}}
        sync:
          toHost:
            pods: {enforceTolerations: ['gpu:NoSchedule'], translateImage: {a: b}, useSecretsForSATokens: true}
            serviceAccounts: {enabled: true}
          fromHost:
            nodes: {selector: {labels: {pool: gpu}}}
            storageClasses: {enabled: 'true'}
            priorityClasses: {enabled: false}
    ";
    let pods = json!({
        "tolerations": ["gpu:NoSchedule"], "images": {"a": "b"}, "nodeSelector": {"pool": "gpu"},
        "tokensInSecrets": true, "virtualScheduler": true, "serviceAccountName": "restricted",
    });
    let sync = json!({"serviceAccounts": "toHost", "storageClasses": "fromHost"});
    let expected = json!({"clusterDomain": "corp.internal", "labels": {"isolate": []}, "pods": pods, "sync": sync});
    assert_eq!(imported(config), (expected, vec![]));
}

#[test]
fn the_hosts_image_is_put_together_as_vcluster_does() {
    for (image, mirror, expected) in [
        (json!(null), "mirror.io", "mirror.io/library/alpine:3.20"),
        (json!({"tag": "3.22"}), "", "mirror.gcr.io/library/alpine:3.22"),
        (json!({"registry": "", "repository": "busybox", "tag": ""}), "", "docker.io/library/busybox"),
        (json!("busybox:1"), "", "docker.io/library/busybox:1"),
        (json!("local:5000/base/sh:1"), "", "local:5000/base/sh:1"),
        (json!("quay.io/base/sh:1"), "mirror.io", "mirror.io/base/sh:1"),
    ] {
        let config = json!({
            "controlPlane": {"advanced": {"defaultImageRegistry": mirror}},
            "sync": {"toHost": {"pods": {"rewriteHosts": {"initContainer": {"image": image}}}}},
        });
        assert_eq!(imported(&config.to_string()).0["pods"]["rewriteHosts"]["image"], expected);
    }
}

#[test]
fn reference_and_label_patches_become_resources() {
    let (defaults, warnings) = imported(
        "
        sync:
          toHost:
            services:
              patches: [{path: 'metadata.annotations[\"cert\"]', reference: {apiVersion: v1, kind: Secret}}]
            customResources:
              disabled.example.com: {enabled: false}
              serviceentries.networking.istio.io/v1:
                enabled: true
                patches:
                  - {path: spec.workloadSelector.labels, labels: {}}
                  - {path: spec.to, reference: {apiVersion: a.io/v1, kind: A, namePath: name}}
        ",
    );
    let service = json!({
        "group": "", "kind": "Service",
        "references": [{"path": "metadata.annotations[\"cert\"]", "group": "", "kind": "Secret"}],
    });
    let entry = json!({
        "group": "networking.istio.io", "kind": "ServiceEntry", "scope": "Namespaced",
        "selectors": [{"path": "spec.workloadSelector.labels", "form": "labels"}],
        "references": [{"path": "spec.to", "group": "a.io", "kind": "A", "namePath": "name"}],
    });
    assert_eq!(defaults["resources"], json!([service, entry]));
    assert!(warnings.len() == 1 && warnings[0].contains("the kind ServiceEntry is a guess"), "{warnings:?}");
}

#[test]
fn cert_manager_becomes_its_preset_less_what_is_switched_off() {
    let (defaults, warnings) = imported("integrations: {certManager: {enabled: true}}");
    assert_eq!((&defaults["presets"], &defaults["resources"]), (&json!(["cert-manager"]), &Value::Null));
    assert_eq!(defaults["imports"], json!([{"group": "cert-manager.io", "kind": "ClusterIssuer", "from": "*"}]));
    assert!(warnings.len() == 1 && warnings[0].contains("rules preset cert-manager"), "{warnings:?}");

    let sync = "{toHost: {issuers: {enabled: false}}, fromHost: {clusterIssuers: {selector: {labels: {a: b}}}}}";
    let (defaults, _) = imported(&format!("integrations: {{certManager: {{enabled: true, sync: {sync}}}}}"));
    assert_eq!(defaults["resources"], json!([{"group": "cert-manager.io", "kind": "Issuer", "sync": "none"}]));
    assert_eq!(defaults["imports"][0]["selector"], json!({"matchLabels": {"a": "b"}}));
}

#[test]
fn external_secrets_becomes_its_preset_only_where_that_opens_nothing_more() {
    let with = |sync: &str| imported(&format!("integrations: {{externalSecrets: {{enabled: true, sync: {sync}}}}}"));
    let entry = |defaults: &Value, kind: &str| {
        defaults["resources"].as_array().unwrap().iter().find(|entry| entry["kind"] == kind).cloned()
    };
    let (plain, _) = with("{toHost: {externalSecrets: {selector: {matchLabels: {}}}}}");
    assert_eq!((&plain["presets"], entry(&plain, "ExternalSecret")), (&json!(["external-secrets"]), None));
    assert!(["SecretStore", "PushSecret"].iter().all(|kind| entry(&plain, kind).unwrap()["sync"] == "none"));

    let (open, _) = with("{toHost: {stores: {enabled: true}}, fromHost: {clusterStores: {enabled: true}}}");
    assert_eq!(entry(&open, "SecretStore"), None);
    assert_eq!(entry(&open, "ExternalSecret").unwrap()["allow"], json!([{"name": "cluster-stores"}]));

    let (some, warnings) = with("{fromHost: {clusterStores: {enabled: true, selector: {matchLabels: {a: b}}}}}");
    assert_eq!(
        (entry(&some, "ExternalSecret"), &some["imports"][0]["selector"]["matchLabels"]["a"]),
        (None, &json!("b"))
    );
    assert!(warnings.iter().any(|warning| warning.contains("allow cluster-stores")), "{warnings:?}");

    for sync in ["{toHost: {externalSecrets: {selector: {matchLabels: {a: b}}}}}", "{stores: {enabled: true}}"] {
        let (defaults, warnings) = with(sync);
        assert!(defaults["presets"].is_null() && warnings[0].contains("not carried over"), "{warnings:?}");
    }
}

#[test]
fn each_setting_that_is_left_behind_is_named_with_its_line() {
    let (defaults, warnings) = imported(
        "sync:
  toHost:
    namespaces: {enabled: true}
    pods:
      enforceToleration: [a]
      patches:
        - {path: spec.hostname, expression: '`x-${value}`'}
        - {path: metadata.name, reference: {apiVersion: v1, kind: Secret}}
  fromHost:
    nodes: {patches: [{path: a, reverseExpression: value}]}
plugins: {hooks: {image: hooks}}
",
    );
    let (images, starred) = imported("sync: {toHost: {pods: {translateImage: {a/*: b/*, c: d}}}}");
    assert!(
        images["pods"] == json!({"images": {"c": "d"}, "tokensInSecrets": false})
            && starred[0].contains("a * matches no image")
    );
    assert_eq!(defaults, json!({"labels": {"isolate": []}, "pods": {"tokensInSecrets": false}}));
    let expected = [
        ":3:17: sync.toHost.namespaces: not carried over",
        "did you mean enforceTolerations?",
        ":7:11: sync.toHost.pods.patches[0]: not carried over: JavaScript",
        ":8:11: sync.toHost.pods.patches[1]: not carried over: references[0].path: no rule may change",
        ":10:23: sync.fromHost.nodes.patches: not carried over",
        ":11:10: plugins: not carried over",
    ];
    assert_eq!(warnings.len(), expected.len(), "{warnings:#?}");
    for (warning, expected) in warnings.iter().zip(expected) {
        assert!(warning.contains(expected), "{warning}");
    }
}

#[test]
fn a_misspelt_kind_is_named() {
    let (_, warnings) = imported("sync: {toHost: {storageClases: {enabled: true}}, fromHost: {node: {}}}");
    assert!(warnings[0].contains("did you mean storageClasses?") && warnings[1].contains("did you mean nodes?"));
}

#[test]
fn a_value_that_no_rule_could_hold_is_an_error_at_its_place() {
    for (config, expected) in [
        ("sync:\n  toHost:\n    pods:\n      enforceTolerations: ['a:NoShedule']", "vcluster.yaml:4:28: "),
        ("sync: {toHost: {pods: {rewriteHosts: {initContainer: {image: {tag: 3.20}}}}}}", "put it in quotes"),
        ("apiVersion: v1\nkind: Pod", "this is no vcluster.yaml"),
        ("just text", "this is no vcluster.yaml"),
        (
            "sync:\n  toHost:\n    storageClasses:\n      enabled:\u{a0}true",
            ":4:7: sync.toHost.storageClasses: must be",
        ),
        ("sync: {toHost: {serviceAccounts: true}}", "must be a map, not a boolean; write its settings below it"),
        ("networking: {advanced: [{clusterDomain: a}]}", "networking.advanced: must be a map, not a list"),
        ("integrations: {certManager: {enabled: ture}}", "integrations.certManager.enabled: must be true or false"),
    ] {
        let errors = import(config.as_bytes(), "vcluster.yaml").unwrap_err().to_string();
        assert!(errors.contains(expected), "{errors}");
    }
}
