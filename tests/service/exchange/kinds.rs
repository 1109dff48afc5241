//! Which kinds flow which way, and the roles that this takes.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::stored::{NOTHING, Pair, at, secret, with_metadata};
use crate::support::{
    cli::vtranslate,
    server::proto::{
        Action,
        Side::{Host, Virtual},
    },
};

/// By kind: the API version, the origin, the host's watches and the flags that are set.
fn kinds(defaults: &Value) -> BTreeMap<String, String> {
    let kinds = Pair::new(defaults).client.get_tenant().unwrap().kinds;
    let described = kinds.iter().map(|kind| {
        let objects = kind.objects.clone().unwrap();
        let flags =
            [("on_demand", kind.on_demand), ("has_definition", kind.has_definition), ("optional", kind.optional)];
        let mut words = vec![objects.api_version, format!("{:?}", kind.origin())];
        words.extend(kind.on_host.iter().map(|watch| format!("{}?{}", watch.namespace, watch.label_selector)));
        words.extend(flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| (*flag).to_owned()));
        (objects.kind, words.join(" "))
    });
    let by_name: BTreeMap<_, _> = described.collect();
    assert_eq!(by_name.len(), kinds.len());
    by_name
}

#[test]
fn by_default_all_that_is_translated_flows_but_for_workloads_and_the_kinds_under_sync() {
    let kinds = kinds(&json!({}));
    let copies = "Virtual team-a?vcluster.loft.sh/managed-by=dev";
    assert_eq!(kinds["NetworkPolicy"], format!("networking.k8s.io/v1 {copies}"));
    assert_eq!(kinds["Secret"], format!("v1 {copies} on_demand"));
    assert_eq!(kinds["HTTPRoute"], format!("gateway.networking.k8s.io/ {copies} has_definition optional"));
    assert_eq!([&kinds["Node"], &kinds["Event"]], ["v1 Host ? on_demand", "v1 Host team-a?"]);
    for absent in ["Deployment", "Namespace", "PersistentVolume", "PriorityClass", "ServiceAccount", "StorageClass"] {
        assert_eq!(kinds.get(absent), None);
    }
}

#[test]
fn the_rules_add_and_remove_kinds() {
    let references =
        json!([{"path": "spec.a", "kind": "Secret", "madeOnHost": true}, {"path": "spec.b", "kind": "ServiceAccount"}]);
    let kinds = kinds(&json!({
        "sync": {"priorityClasses": "toHost"},
        "resources": [
            {"group": "example.com", "kind": "Widget", "references": references},
            {"group": "networking.k8s.io", "kind": "Ingress", "sync": "none"},
        ],
        "imports": [{"group": "example.com", "kind": "Pool", "from": "*"}, {"kind": "Secret", "from": "a/b", "to": "*"}],
    }));
    let copies = "Virtual team-a?vcluster.loft.sh/managed-by=dev";
    assert_eq!(kinds["Widget"], format!("example.com/ {copies} has_definition"));
    assert_eq!(kinds["ServiceAccount"], format!("v1 {copies} on_demand"));
    assert_eq!(kinds["PriorityClass"], "scheduling.k8s.io/v1 Virtual ?vcluster.loft.sh/managed-by=team-a-x-dev");
    assert_eq!([&kinds["Secret"], &kinds["Event"]], ["v1 Virtual team-a? on_demand", "v1 Host team-a? default?"]);
    assert_eq!([&kinds["Pool"], &kinds["Namespace"]], ["example.com/ Virtual on_demand has_definition", "v1 Virtual"]);
    assert_eq!(kinds.get("Ingress"), None);
}

#[test]
fn a_kind_that_stays_virtual_is_skipped_and_holds_nothing_up() {
    let mut pair = Pair::new(&json!({"resources": [
        {"group": "example.com", "kind": "Note", "sync": "none"},
        {"group": "example.com", "kind": "Widget", "references": [{"path": "spec.note", "group": "example.com", "kind": "Note"}]},
    ]}));
    let note = at("example.com/v1", "Note", "shop/one", &json!({}));
    assert_eq!(pair.client.create(&note).unwrap().action, Action::Skip);
    let widget = at("example.com/v1", "Widget", "shop/one", &json!({"spec": {"note": "one"}}));
    pair.world.own.extend([note.clone(), widget.clone()]);
    assert_eq!((pair.sync_for_a_pod(&note).writes, pair.sync(&widget).last.after), (vec![], vec![]));
}

#[test]
fn an_unused_secret_gets_no_copy_unless_it_asks_and_one_that_it_has_is_kept_up() {
    let (mut pair, own) = (Pair::new(&json!({})), secret("shop/db", "b25l"));
    pair.put(Virtual, &own);
    assert_eq!(pair.sync(&own).writes, NOTHING);
    pair.put(Virtual, &with_metadata(&own, &json!({"annotations": {"vcluster.loft.sh/force-sync": "true"}})));
    assert_eq!(pair.sync(&own).writes, ["Host Create Secret"]);
    pair.put(Virtual, &secret("shop/db", "dHdv"));
    pair.sync(&own);
    assert_eq!(pair.get(Host, &secret("team-a/db-x-shop-x-dev", "")).unwrap()["data"]["key"], "dHdv");
}

#[test]
fn only_a_service_without_a_selector_uses_its_endpoints() {
    for (spec, used) in [(json!({}), 1), (json!({"selector": {"app": "web"}}), 0)] {
        let (mut pair, service) = (Pair::new(&json!({})), at("v1", "Service", "shop/db", &json!({"spec": spec})));
        pair.put(Virtual, &service);
        assert_eq!(pair.sync(&service).last.after.iter().filter(|it| it.kind == "Endpoints").count(), used);
    }
}

#[test]
fn the_roles_allow_what_the_rules_call_for_and_no_more() {
    let rules = json!({"version": 1, "defaults": {
        "resources": [
            {"group": "example.com", "kind": "Policy", "makes": [{"group": "example.com", "kind": "Box"}]},
            {"group": "example.com", "kind": "Mouse", "plural": "mice"},
            {"group": "networking.k8s.io", "kind": "Ingress", "sync": "none"},
        ],
        "imports": [
            {"kind": "Secret", "from": "platform/wildcard", "to": "*/tls"},
            {"kind": "ConfigMap", "from": "team-a/shared", "to": "*"},
        ],
    }});
    let ran = vtranslate("rules rbac --tenant team-a/dev --rules -", rules.to_string());
    let mut granted = BTreeMap::<String, Vec<String>>::new();
    for role in ran.output().split("---\n").map(|document| serde_saphyr::from_str::<Value>(document).unwrap()) {
        let texts = |list: &Value| {
            list.as_array().into_iter().flatten().map(|it| it.as_str().unwrap()).collect::<Vec<_>>().join(",")
        };
        for rule in role["rules"].as_array().into_iter().flatten() {
            let scope = role["metadata"]["namespace"].as_str().unwrap_or("cluster");
            let grant = format!("{scope} {} {}", texts(&rule["verbs"]), texts(&rule["resourceNames"]));
            for resource in texts(&rule["resources"]).split(',') {
                granted.entry(resource.into()).or_default().push(grant.trim_end().into());
            }
        }
    }
    let (all, read) = ("team-a get,list,watch,create,patch,delete", "get,list,watch");
    for resource in ["policies", "mice", "networkpolicies", "endpoints", "gateways", "configmaps"] {
        assert_eq!(granted[resource], [all], "{resource}");
    }
    assert_eq!(granted["secrets"], [all.into(), format!("platform {read} wildcard")]);
    assert_eq!([&granted["boxes"], &granted["events"]], [&[format!("team-a {read}")]; 2]);
    assert_eq!([&granted["nodes"], &granted["persistentvolumes"]], [&[format!("cluster {read}")]; 2]);
    assert!(granted["customresourcedefinitions"][0].contains(",mice.example.com,policies.example.com,"));
    assert_eq!((granted.get("ingresses"), granted.get("storageclasses")), (None, None));
}
