//! What a host's operator makes for a tenant's object comes back, and naming something is no way to read it.

use serde_json::{Value, json};

use super::{
    ask, confirmed,
    stored::{NOTHING, Pair, at, secret, with_metadata},
};
use crate::support::server::proto::{
    Action,
    Side::{Host, Virtual},
    SyncObjectRequest,
};

pub fn pair() -> Pair {
    Pair::new(&json!({"resources": [
        {"group": "example.com", "kind": "Certificate",
         "references": [{"path": "spec.secretName", "kind": "Secret", "madeOnHost": true}],
         "parts": [{"as": "metadata", "path": "spec.secretTemplate"}]},
        {"group": "example.com", "kind": "Export", "references": [{"path": "source", "kind": "Secret"}],
         "refuse": [{"name": "stuck", "paths": ["stuck"], "reason": "remove it"}]},
        {"group": "example.com", "kind": "Database", "makes": [
            {"kind": "Secret", "suffix": "-app", "unless": "spec.credentials"}, {"kind": "Service", "suffix": "-rw"}]},
    ]}))
}

pub fn certificate(place: &str, secret_name: &str) -> Value {
    at("example.com/v1", "Certificate", place, &json!({"spec": {"secretName": secret_name}}))
}

/// A Certificate `shop/web`, whose Secret the host has made.
fn issued() -> (Pair, Value, Value) {
    let (mut pair, original) = (pair(), secret("team-a/tls-x-shop-x-dev", "b25l"));
    pair.put(Virtual, &certificate("shop/web", "tls"));
    pair.put(Host, &original);
    (pair, secret("shop/tls", ""), original)
}

#[test]
fn the_original_comes_back_under_the_tenants_name_and_is_never_written() {
    let (mut pair, tls, original) = issued();
    let maker = pair.sync(&certificate("shop/web", "tls"));
    assert_eq!((maker.mirrors(), maker.last.after), (vec!["Secret shop/tls".into()], vec![]));

    let noted = json!({"annotations": {"example.com/for": "web-x-shop-x-dev"}, "finalizers": ["example.com/keep"]});
    pair.put(Host, &with_metadata(&original, &noted));
    assert_eq!(pair.sync(&tls).writes, ["Virtual Create Secret"]);
    let mirror = pair.get(Virtual, &tls).unwrap();
    assert_eq!((&mirror["data"], &mirror["metadata"]["finalizers"]), (&original["data"], &Value::Null));
    assert_eq!(mirror["metadata"]["annotations"]["example.com/for"], "web");
    assert_eq!(mirror["metadata"]["annotations"]["vcluster.loft.sh/controlled-by"], "vtranslate");
    assert_eq!(pair.sync_for_a_pod(&tls).writes, NOTHING);
    assert_eq!(pair.client.create(&mirror).unwrap().action, Action::Skip);

    for (side, object) in [(Host, &original), (Virtual, &tls)] {
        pair.edit(side, object, &json!({"data": {"key": null, "other": format!("{side:?}")}}));
        assert_eq!(pair.sync_for_a_pod(&tls).writes, ["Virtual Patch Secret"]);
        assert_eq!(pair.get(Virtual, &tls).unwrap()["data"], json!({"other": "Host"}));
    }
    pair.edit(Virtual, &tls, &json!({"immutable": true}));
    assert_eq!(pair.sync_for_a_pod(&tls).writes, ["Virtual Delete Secret", "Virtual Create Secret"]);
    pair.remove(Virtual, &tls);
    assert_eq!(pair.sync_for_a_pod(&tls).writes, ["Virtual Create Secret"]);
}

#[test]
fn no_metadata_of_a_mirror_depends_on_the_secrets_data() {
    let metadata = |value: &str| {
        let (mut pair, tls, original) = issued();
        let annotations =
            json!({"kubectl.kubernetes.io/last-applied-configuration": value, "kapp.k14s.io/original": value});
        pair.edit(Host, &original, &json!({"data": {"key": value}, "metadata": {"annotations": annotations}}));
        pair.sync(&tls);
        pair.get(Virtual, &tls).unwrap()["metadata"].clone()
    };
    assert_eq!(metadata("b25l"), metadata("dHdv"));
}

#[test]
fn the_mirror_goes_with_its_original_its_maker_or_the_makers_mention() {
    let ends: [fn(&mut Pair, &Value); 3] = [
        |pair, original| pair.remove(Host, original),
        |pair, _| pair.remove(Virtual, &certificate("shop/web", "")),
        |pair, _| pair.put(Virtual, &certificate("shop/web", "other")),
    ];
    for end in ends {
        let (mut pair, tls, original) = issued();
        pair.sync(&tls);
        end(&mut pair, &original);
        assert_eq!(pair.sync_for_a_pod(&tls).writes, ["Virtual Delete Secret"]);
    }
}

#[test]
fn a_mirror_depends_on_its_own_maker_alone_and_passes_to_the_next() {
    let (mut pair, tls, _) = issued();
    let look_ups = pair.sync(&tls).last.look_ups;
    let names: Vec<_> = look_ups.iter().map(|it| it.objects.as_ref().unwrap().name.as_str()).collect();
    assert_eq!(names, ["web", "tls-x-shop-x-dev"]);
    pair.remove(Virtual, &certificate("shop/web", ""));
    pair.put(Virtual, &certificate("shop/renamed", "tls"));
    assert_eq!(pair.sync(&tls).writes, ["Virtual Patch Secret"]);
}

#[test]
fn a_tenants_own_secret_is_kept_and_so_is_its_copy_of_a_mirror() {
    let (mut pair, tls, _) = issued();
    pair.sync(&tls);
    let saved = with_metadata(&pair.get(Virtual, &tls).unwrap(), &json!({"name": "saved"}));
    pair.put(Virtual, &saved);
    assert_eq!(pair.sync_for_a_pod(&saved).writes, ["Host Create Secret"]);

    pair.put(Virtual, &secret("shop/tls", "bWluZQ=="));
    let blocked = pair.sync_for_a_pod(&tls);
    assert_eq!((blocked.refusal(), &blocked.writes, &blocked.findings), ("", &vec![], &vec!["mirror-blocked".into()]));
}

#[test]
fn tokens_copies_and_the_virtual_clusters_own_secrets_are_not_given_away() {
    let tokens = json!({
        "annotations": {"vtranslate/tokens-of": "web"},
        "labels": {"vcluster.loft.sh/managed-by": "dev", "vcluster.loft.sh/namespace": "shop"},
    });
    for (name, marks) in [
        ("web-sa-token", json!({"metadata": tokens})),
        ("web-sa-token", json!({"metadata": {"ownerReferences": [{"kind": "Pod", "name": "web-x-shop-x-dev"}]}})),
        ("tls", json!({"type": "kubernetes.io/service-account-token"})),
        ("tls", json!({"metadata": {"labels": {"app": "vcluster"}}})),
        ("tls", json!({"metadata": {"ownerReferences": [{"kind": "Service", "name": "dev"}]}})),
        ("tls", json!({"metadata": {"labels": {"vcluster.loft.sh/managed-by": "prod"}}})),
        ("tls", json!({"metadata": {"labels": {"vcluster.loft.sh/namespace": "other"}}})),
    ] {
        let (mut pair, original) = (pair(), secret(&format!("team-a/{name}-x-shop-x-dev"), "b25l"));
        pair.put(Virtual, &certificate("shop/web", name));
        pair.put(Host, &original);
        pair.edit(Host, &original, &marks);
        let synced = pair.sync(&secret(&format!("shop/{name}"), ""));
        assert_eq!((synced.writes, synced.findings), (vec![], vec!["mirror-refused".into()]), "{marks}");
    }
}

#[test]
fn marks_that_an_operator_passes_on_from_the_maker_do_no_harm() {
    let (mut pair, tls, original) = issued();
    let copy = pair.client.create(&certificate("shop/web", "tls")).unwrap().object;
    let passed_on = json!({"labels": copy["metadata"]["labels"], "annotations": copy["metadata"]["annotations"]});
    pair.put(Host, &with_metadata(&original, &passed_on));
    assert_eq!(pair.sync(&tls).writes, ["Virtual Create Secret"]);
    assert_eq!(pair.get(Virtual, &tls).unwrap()["metadata"]["labels"], json!({"vtranslate/mirror": "true"}));
}

#[test]
fn what_is_named_after_its_maker_is_mirrored_and_reaches_pods_by_a_copy() {
    let (mut pair, database) = (pair(), at("example.com/v1", "Database", "shop/pg", &json!({"spec": {}})));
    let spec = json!({"type": "NodePort", "clusterIP": "10.96.0.7", "selector": {"a": "b"}, "ports": [{"port": 1, "nodePort": 30001}]});
    pair.put(Virtual, &database);
    pair.put(Host, &secret("team-a/pg-x-shop-x-dev-app", "b25l"));
    pair.put(Host, &at("v1", "Service", "team-a/pg-x-shop-x-dev-rw", &json!({"spec": spec})));
    assert_eq!(pair.sync(&database).mirrors(), ["Secret shop/pg-app", "Service shop/pg-rw"]);

    let (credentials, service) = (secret("shop/pg-app", ""), at("v1", "Service", "shop/pg-rw", &json!({})));
    assert_eq!(pair.sync(&credentials).writes, ["Virtual Create Secret"]);
    assert_eq!(pair.sync_for_a_pod(&credentials).writes, ["Host Create Secret"]);
    assert_eq!(pair.sync(&service).writes, ["Virtual Create Service"]);
    let name_only = json!({"type": "ClusterIP", "clusterIP": "10.96.0.7", "ports": [{"port": 1}]});
    assert_eq!(pair.get(Virtual, &service).unwrap()["spec"], name_only);

    pair.edit(Virtual, &database, &json!({"spec": {"credentials": {"name": "mine"}}}));
    assert_eq!(pair.sync(&credentials).writes, ["Virtual Delete Secret", "Host Delete Secret"]);
}

#[test]
fn the_copy_of_a_tenants_own_secret_is_no_original() {
    let (mut pair, tls) = (pair(), secret("shop/tls", "bWluZQ=="));
    pair.put(Virtual, &tls);
    assert_eq!(pair.sync_for_a_pod(&tls).writes, ["Host Create Secret"]);
    pair.put(Virtual, &certificate("shop/web", "tls"));
    let held = pair.sync_for_a_pod(&tls);
    assert_eq!((held.writes, held.findings), (vec![], vec!["mirror-blocked".into()]));

    pair.remove(Virtual, &tls);
    assert_eq!(pair.sync_for_a_pod(&tls).writes, ["Host Delete Secret"]);
    pair.put(Host, &secret("team-a/tls-x-shop-x-dev", "b25l"));
    assert_eq!(pair.sync_for_a_pod(&tls).writes, ["Virtual Create Secret"]);
}

#[test]
fn only_what_is_ours_to_delete_counts_as_an_earlier_copy() {
    let taken_over =
        json!({"ownerReferences": [{"kind": "Certificate", "name": "web-x-shop-x-dev", "controller": true}]});
    let of_another_group = json!({"annotations": {"vcluster.loft.sh/object-kind": "example.com/v1, Kind=Secret"}});
    let of_another_place = json!({"annotations": {"vcluster.loft.sh/object-host-name": "web-x-shop-x-dev"}});
    let of_an_old_vcluster = json!({"annotations": {"vcluster.loft.sh/object-kind": null}});
    for (marks, write) in [
        (taken_over, "Virtual Create Secret"),
        (of_another_group, "Virtual Create Secret"),
        (of_another_place, "Virtual Create Secret"),
        (of_an_old_vcluster, "Host Delete Secret"),
    ] {
        let (mut pair, tls, _) = issued();
        let copy = with_metadata(&pair.client.create(&tls).unwrap().object, &json!({"uid": "copy"}));
        pair.put(Host, &with_metadata(&copy, &marks));
        assert_eq!(pair.sync(&tls).writes, [write], "{marks}");
    }
}

#[test]
fn a_mirror_has_the_labels_of_its_template_under_the_tenants_keys() {
    let (mut pair, tls, original) = issued();
    let (maker, labels) = (certificate("shop/web", "tls"), json!({"app.kubernetes.io/name": "web", "tier": "edge"}));
    pair.edit(Virtual, &maker, &json!({"spec": {"secretTemplate": {"labels": labels}}}));
    pair.sync(&maker);
    let on_host =
        pair.get(Host, &certificate("team-a/web-x-shop-x-dev", "")).unwrap()["spec"]["secretTemplate"].clone();
    assert_ne!(on_host["labels"], labels);
    pair.put(Host, &with_metadata(&original, &on_host));
    pair.sync(&tls);
    let wanted = json!({"app.kubernetes.io/name": "web", "tier": "edge", "vtranslate/mirror": "true"});
    assert_eq!(pair.get(Virtual, &tls).unwrap()["metadata"]["labels"], wanted);
}

#[test]
fn a_maker_takes_its_name_from_an_import() {
    let mut pair = Pair::new(&json!({
        "resources": [{"group": "example.com", "kind": "Certificate",
                       "references": [{"path": "spec.secretName", "kind": "Secret", "madeOnHost": true}]}],
        "imports": [{"kind": "Secret", "from": "platform/wildcard", "to": "*/tls"}],
    }));
    let tls = secret("shop/tls", "");
    pair.put(Host, &secret("platform/wildcard", "b25l"));
    assert_eq!(pair.sync_for_a_pod(&tls).writes, ["Virtual Create Secret", "Host Create Secret"]);
    pair.put(Virtual, &certificate("shop/web", "tls"));
    assert_eq!(pair.sync_for_a_pod(&tls).writes, ["Virtual Delete Secret", "Host Delete Secret"]);
    pair.put(Host, &secret("team-a/tls-x-shop-x-dev", "dHdv"));
    assert_eq!(pair.sync_for_a_pod(&tls).writes, ["Virtual Create Secret"]);
    assert_eq!(pair.get(Virtual, &tls).unwrap()["data"]["key"], "dHdv");
}

#[test]
fn an_answer_rests_only_on_the_look_ups_that_it_lists() {
    let (mut pair, tls, _) = issued();
    let of_all_makers = pair.world.sync(&pair.client, confirmed(ask(&tls, [None, None]))).look_ups;
    pair.sync(&tls);
    let look_ups = of_all_makers.iter().map(|it| pair.world.find(it)).collect();
    let request = confirmed(ask(&tls, [pair.get(Virtual, &tls).as_ref(), None]));
    let mut request = SyncObjectRequest { look_ups, ..request };
    let call = |pair: &Pair, request: &SyncObjectRequest| {
        pair.client.call(async |mut stub| stub.sync_object(request.clone()).await).unwrap()
    };
    let preview = call(&pair, &request);
    assert_eq!(preview.action(), Action::Preview);

    // The maker goes between the two look-ups.
    pair.remove(Virtual, &certificate("shop/web", ""));
    request.look_ups.push(pair.world.find(&preview.look_ups[0]));
    assert_ne!(call(&pair, &request).action(), Action::None);
}
