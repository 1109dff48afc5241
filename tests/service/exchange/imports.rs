//! The host's objects that the rules offer to a tenant.

use serde_json::{Value, json};

use super::{
    ask, confirmed,
    stored::{NOTHING, Pair, at, namespace, secret, with_metadata},
};
use crate::support::{
    cli::vtranslate,
    server::{
        proto::{
            Side::{Host, Virtual},
            SyncObjectRequest,
        },
        to_object,
    },
};

fn wildcard() -> (Pair, Value, Value) {
    let mut pair = Pair::new(&json!({"imports": [{"kind": "Secret", "from": "platform/wildcard", "to": "*/tls"}]}));
    let original = secret("platform/wildcard", "b25l");
    pair.put(Host, &original);
    (pair, secret("shop/tls", ""), original)
}

fn class(name: &str, labels: &Value) -> Value {
    at("storage.k8s.io/v1", "StorageClass", name, &json!({"provisioner": "disks", "metadata": {"labels": labels}}))
}

#[test]
fn an_import_reaches_each_namespace_and_the_host_only_for_a_pod() {
    let (mut pair, tls, original) = wildcard();
    assert_eq!(pair.sync(&namespace("shop")).mirrors(), ["Secret shop/tls"]);
    assert_eq!(pair.sync(&tls).writes, ["Virtual Create Secret"]);
    assert_eq!(pair.sync_for_a_pod(&tls).writes, ["Host Create Secret"]);

    let copy = secret("team-a/tls-x-shop-x-dev", "");
    pair.edit(Virtual, &tls, &json!({"data": {"key": "bWluZQ=="}, "metadata": {"labels": {"mine": "yes"}}}));
    assert_eq!(pair.sync(&tls).writes[0], "Virtual Patch Secret");
    assert_eq!(pair.get(Host, &copy).unwrap()["data"]["key"], "b25l");
    pair.edit(Host, &original, &json!({"data": {"key": "dHdv"}}));
    assert_eq!(pair.sync(&tls).writes, ["Virtual Patch Secret", "Host Patch Secret"]);
    assert_eq!(pair.get(Host, &copy).unwrap()["data"]["key"], "dHdv");
    assert_eq!(pair.get(Virtual, &tls).unwrap()["metadata"]["labels"]["mine"], "yes");

    pair.remove(Host, &original);
    assert_eq!(pair.sync(&tls).writes, ["Virtual Delete Secret", "Host Delete Secret"]);
}

#[test]
fn a_copy_never_asks_the_hosts_replicator_to_spread_it() {
    let (mut pair, tls, original) = wildcard();
    let keys = ["reflector.v1.k8s.emberstack.com/reflection-auto-enabled", "replicator.v1.mittwald.de/replicate-to"];
    pair.edit(Host, &original, &json!({"metadata": {"annotations": {keys[0]: "true", keys[1]: ".*", "note": "kept"}}}));
    pair.sync_for_a_pod(&tls);
    let annotations =
        pair.get(Host, &secret("team-a/tls-x-shop-x-dev", "")).unwrap()["metadata"]["annotations"].clone();
    assert_eq!(json!([annotations[keys[0]], annotations[keys[1]], annotations["note"]]), json!([null, null, "kept"]));
}

#[test]
fn only_what_the_rule_names_crosses_and_only_into_a_living_namespace() {
    let (mut pair, tls, _) = wildcard();
    pair.world.host.extend([secret("platform/tls", "b25l"), secret("platform/other", "b25l")]);
    for place in ["shop/wildcard", "shop/other", "missing/tls"] {
        assert_eq!(pair.sync(&secret(place, "")).writes, NOTHING, "{place}");
    }
    pair.edit(Virtual, &namespace("shop"), &json!({"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}}));
    assert_eq!([pair.sync(&tls).writes, pair.sync(&namespace("shop")).mirrors()], [NOTHING; 2]);
}

#[test]
fn a_tenants_own_object_stays_and_flows_as_usual() {
    let (mut pair, tls, original) = wildcard();
    pair.put(Virtual, &secret("shop/tls", "bWluZQ=="));
    let synced = pair.sync_for_a_pod(&tls);
    assert_eq!((synced.writes, synced.findings), (vec!["Host Create Secret".into()], vec!["mirror-blocked".into()]));
    pair.remove(Host, &original);
    assert_eq!(pair.sync(&tls).writes, NOTHING);
}

#[test]
fn a_selector_picks_among_the_hosts_own_and_a_mirror_goes_with_its_rule() {
    let selector = json!({"matchLabels": {"offered": "yes"}});
    let mut pair =
        Pair::new(&json!({"imports": [{"group": "storage.k8s.io", "kind": "StorageClass", "selector": selector}]}));
    let of_a_tenant = class("vcluster-bait", &json!({"offered": "yes", "vcluster.loft.sh/managed-by": "b-x-prod"}));
    let (fast, slow) = (class("fast", &json!({"offered": "yes"})), class("slow", &json!({"offered": "no"})));
    pair.world.own.push(namespace("default"));
    pair.put(Host, &fast);
    assert_eq!(pair.sync(&namespace("default")).mirrors(), ["StorageClass /fast"]);
    assert_eq!(pair.sync(&namespace("shop")).mirrors(), NOTHING);
    pair.world.host.extend([slow.clone(), of_a_tenant.clone()]);
    assert_eq!([pair.sync(&slow).writes, pair.sync(&of_a_tenant).writes], [NOTHING; 2]);

    let made = pair.sync(&fast);
    assert_eq!((made.writes, made.last.host_name), (vec!["Virtual Create StorageClass".into()], None));
    pair.edit(Host, &fast, &json!({"provisioner": "other"}));
    assert_eq!(pair.sync(&fast).writes, ["Virtual Delete StorageClass", "Virtual Create StorageClass"]);

    let mut without_rule = Pair::new(&json!({}));
    without_rule.world = pair.world;
    assert_eq!(without_rule.sync(&fast).writes, ["Virtual Delete StorageClass"]);
}

#[test]
fn any_kind_can_be_imported_with_its_status() {
    let rule = json!({"group": "example.com", "kind": "Widget", "from": "platform/*", "to": "sh*"});
    let mut pair = Pair::new(&json!({"imports": [rule]}));
    let widget =
        |place| at("example.com/v1", "Widget", place, &json!({"spec": {"size": 1}, "status": {"ready": true}}));
    pair.put(Host, &widget("platform/one"));
    assert_eq!(pair.sync(&namespace("shop")).mirrors(), ["Widget shop/one"]);
    assert_eq!(pair.sync(&widget("shop/one")).writes, ["Virtual Create Widget", "Virtual Patch Widget status"]);
    assert_eq!(pair.get(Virtual, &widget("shop/one")).unwrap()["status"]["ready"], true);
    pair.edit(Host, &widget("platform/one"), &json!({"status": {"ready": null, "failed": true}}));
    pair.sync(&widget("shop/one"));
    assert_eq!(pair.get(Virtual, &widget("shop/one")).unwrap()["status"], json!({"failed": true}));
}

#[test]
fn a_mirror_is_not_deleted_on_the_word_of_a_cache_or_for_an_unreadable_original() {
    let (mut pair, tls, original) = wildcard();
    pair.sync(&tls);
    let mirror = with_metadata(&pair.get(Virtual, &tls).unwrap(), &json!({"resourceVersion": "1"}));
    pair.remove(Host, &original);
    let request =
        SyncObjectRequest { unused: true, virtual_object: Some(to_object(&mirror)), ..ask(&tls, [None, None]) };
    let cached = pair.world.sync(&pair.client, request.clone());
    assert!(cached.confirm && cached.writes.is_empty());

    let request = SyncObjectRequest { look_up_failure: "forbidden".into(), ..confirmed(request) };
    let blind = pair.client.call(async |mut stub| stub.sync_object(request).await).unwrap();
    assert_eq!((blind.writes.len(), &*blind.findings[0].code), (0, "mirror-stale"));
}

#[test]
fn a_mistaken_import_is_refused_with_the_way_out() {
    for (entry, complaint) in [
        ("{kind: Secret, selector: {matchLabels: {a: b}}}", "needs from as NAMESPACE/NAME"),
        ("{kind: Secret, from: a/b}", "needs to"),
        ("{kind: Secret, from: '*/b', to: a}", "must start with one host namespace"),
        ("{kind: Secret, from: 'a/b*', to: a}", "neither an object's name nor a lone *"),
        ("{kind: Secret, from: a/*, to: a/b}", "gives many objects one name"),
        ("{kind: Secret, from: a/b, to: A/b}", "must start with a virtual namespace"),
        ("{group: apps, kind: Deployment, from: a/b, to: a}", "controllers write that kind too"),
        ("{kind: Pod, from: a/b, to: a}", "controllers write that kind too"),
        ("{kind: Service, from: a/b, to: 'team-*'}", "can reach only one namespace"),
        ("{kind: ConfigMap, from: a/kube-root-ca.crt, to: '*'}", "give it another name"),
        ("{kind: Namespace, from: a}", "would remove all that the tenant has"),
        ("{group: a.io, kind: Class, selector: {}}", "needs from, or a selector that is not empty"),
        ("{group: a.io, kind: Class, from: a, to: b}", "no to"),
        ("{group: a.io, kind: Class, from: a, selector: {matchExpressions: [{key: a, operator: In}]}}", "values"),
    ] {
        let ran = vtranslate("rules check -", format!("version: 1\ndefaults:\n  imports: [{entry}]\n"));
        assert!(ran.status == 1 && ran.stderr.contains("<stdin>:3:") && ran.stderr.contains(complaint), "{ran:?}");
    }
}

#[test]
fn an_import_of_many_leaves_out_tokens_and_what_each_cluster_makes_for_itself() {
    for (kind, name, rest) in [
        ("Secret", "token", json!({"type": "kubernetes.io/service-account-token"})),
        ("Secret", "release", json!({"type": "helm.sh/release.v1"})),
        ("Secret", "vc-dev", json!({"metadata": {"labels": {"app": "vcluster"}}})),
        ("ConfigMap", "kube-root-ca.crt", json!({})),
        ("ServiceAccount", "default", json!({})),
    ] {
        for (from, to, writes) in [("*", name, 0), (name, "named", 1)] {
            let everywhere = if from == "*" { "*".into() } else { format!("*/{to}") };
            let mut pair =
                Pair::new(&json!({"imports": [{"kind": kind, "from": format!("platform/{from}"), "to": everywhere}]}));
            pair.put(Host, &at("v1", kind, &format!("platform/{name}"), &rest));
            let synced = pair.sync(&at("v1", kind, &format!("shop/{to}"), &json!({})));
            assert_eq!(synced.writes.iter().filter(|it| it.starts_with("Virtual")).count(), writes, "{from} {name}");
        }
    }
}

#[test]
fn neither_deleting_nor_marking_a_mirror_disturbs_its_copy() {
    let (mut pair, tls, original) = wildcard();
    pair.sync(&tls);
    pair.edit(Virtual, &tls, &json!({"metadata": {"uid": "first"}}));
    pair.sync_for_a_pod(&tls);
    pair.edit(Virtual, &tls, &json!({"metadata": {"uid": "second"}}));
    assert_eq!(pair.sync_for_a_pod(&tls).writes, ["Host Patch Secret"]);

    pair.edit(Virtual, &tls, &json!({"metadata": {"annotations": {"vtranslate/made-for": "A b"}}}));
    pair.edit(Host, &original, &json!({"data": {"key": "dHdv"}}));
    assert_eq!(pair.sync_for_a_pod(&tls).writes, ["Virtual Patch Secret", "Host Patch Secret"]);
}

#[test]
fn a_mirror_that_has_lost_its_labels_and_annotations_is_one_until_the_tenant_asks_to_keep_it() {
    let (mut pair, tls, _) = wildcard();
    let replaced = json!({"data": {"key": "bWluZQ=="}, "metadata": {"annotations": null, "labels": null}});
    pair.sync(&tls);
    let mirror = pair.get(Virtual, &tls).unwrap();
    pair.edit(Virtual, &tls, &replaced);
    assert_eq!(pair.sync(&tls).writes, ["Virtual Patch Secret"]);
    assert_eq!(pair.get(Virtual, &tls).unwrap(), mirror);

    pair.edit(Virtual, &tls, &json!({"data": {"key": ""}, "metadata": {"annotations": {"vtranslate/own": "true"}}}));
    let kept = pair.sync(&tls);
    assert_eq!((kept.writes, kept.findings), (vec![], vec!["mirror-blocked".into()]));

    let elsewhere = with_metadata(&mirror, &json!({"namespace": "other"}));
    pair.world.own.extend([namespace("other"), elsewhere.clone()]);
    assert_eq!(pair.sync(&elsewhere).findings, ["mirror-blocked"]);
}

#[test]
fn what_the_virtual_clusters_controllers_write_is_left_to_them() {
    let (rbac, status) = ("rbac.authorization.k8s.io", json!({"status": {"used": "host"}}));
    let mut pair = Pair::new(&json!({"imports": [
        {"group": "example.com", "kind": "Widget", "from": "platform/one", "to": "*"},
        {"kind": "ResourceQuota", "from": "platform/one", "to": "*"},
        {"group": rbac, "kind": "ClusterRole", "from": "one"},
    ]}));
    let widget = |place| at("example.com/v1", "Widget", place, &status);
    let quota = |place| at("v1", "ResourceQuota", place, &status);
    let role = at(&format!("{rbac}/v1"), "ClusterRole", "one", &json!({"aggregationRule": {"a": 1}, "rules": [{}]}));
    pair.world.host.extend([widget("platform/one"), quota("platform/one"), role.clone()]);
    assert_eq!(pair.sync(&quota("shop/one")).writes, ["Virtual Create ResourceQuota"]);
    pair.sync(&role);
    let mirror = pair.get(Virtual, &role).unwrap();
    assert_eq!([&mirror["aggregationRule"], &mirror["rules"]], [&Value::Null, &role["rules"]]);

    pair.sync(&widget("shop/one"));
    for (manager, writes) in [("vtranslate", 1), ("widget-controller", 0)] {
        let metadata = json!({"managedFields": [{"manager": manager, "subresource": "status"}]});
        pair.edit(Virtual, &widget("shop/one"), &json!({"metadata": metadata, "status": {"used": "virtual"}}));
        assert_eq!(pair.sync(&widget("shop/one")).writes.len(), writes, "{manager}");
    }
}

#[test]
fn a_rule_cannot_have_a_workload_mirrored_that_the_host_makes() {
    let rule = "{group: a.io, kind: App, makes: [{group: apps, kind: Deployment}]}";
    let ran = vtranslate("rules check -", format!("version: 1\ndefaults:\n  resources: [{rule}]\n"));
    assert!(ran.status == 1 && ran.stderr.contains("cannot mirror a Deployment"), "{ran:?}");
}

#[test]
fn a_mirror_of_any_kind_is_made_again_for_a_later_original() {
    let group = "networking.k8s.io";
    let mut pair = Pair::new(&json!({"imports": [{"group": group, "kind": "IngressClass", "from": "edge"}]}));
    let class = at(&format!("{group}/v1"), "IngressClass", "edge", &json!({"spec": {"controller": "one"}}));
    pair.put(Host, &class);
    pair.sync(&class);
    pair.edit(Host, &class, &json!({"metadata": {"uid": "later"}, "spec": {"controller": "two"}}));
    assert_eq!(pair.sync(&class).writes, ["Virtual Delete IngressClass", "Virtual Create IngressClass"]);
}
