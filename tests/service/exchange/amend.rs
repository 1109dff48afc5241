//! `AmendCopy`: the rules on vcluster's copies, and the record that takes them off again.

use tonic::Code;

use super::*;
use crate::support::server::proto::{AmendCopyRequest, AmendCopyResponse, LabelMove, LabelSpelling};

const NAME: &str = "app.kubernetes.io/name";
const RECORD: &str = "vcluster.loft.sh/managed-labels";

fn serve(rules: &str) -> Server {
    Server::with_rules(&format!("version: 1\n{rules}"))
}

/// What vcluster makes of an object whose spec it leaves alone.
fn vclusters(own: &Value) -> Value {
    let name = own["metadata"]["name"].as_str().unwrap();
    let metadata = json!({
        "name": format!("{name}-x-shop-x-test"), "namespace": "vc-test", "uid": null,
        "labels": {"vcluster.loft.sh/managed-by": "test", "vcluster.loft.sh/namespace": "shop"},
        "annotations": {"vcluster.loft.sh/object-name": name, "vcluster.loft.sh/object-namespace": "shop"},
    });
    merged(own, &json!({"metadata": metadata}))
}

fn pod(spec: &Value) -> Value {
    let spec = merged(&json!({"containers": [{"name": "app", "image": "app:1"}]}), spec);
    object("v1", "Pod", "web", &json!({"metadata": {"labels": {NAME: "web"}}, "spec": spec}))
}

fn service() -> Value {
    object("v1", "Service", "web", &json!({"spec": {"selector": {NAME: "web"}, "ports": [{"port": 80}]}}))
}

fn policy() -> Value {
    let selector = json!({"matchExpressions": [{"key": NAME, "operator": "Exists"}]});
    let spec = json!({"podSelector": selector, "ingress": [{"from": [{"podSelector": selector}]}]});
    object("networking.k8s.io/v1", "NetworkPolicy", "web", &json!({"spec": spec}))
}

fn budget() -> Value {
    let spec = json!({"selector": {"matchLabels": {NAME: "web"}}, "maxUnavailable": 1});
    object("policy/v1", "PodDisruptionBudget", "web", &json!({"spec": spec}))
}

fn three_replicas() -> World {
    let owner =
        json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "web", "uid": "uid-web", "controller": true});
    let pod = merged(&pod(&json!({})), &json!({"metadata": {"ownerReferences": [owner]}}));
    let set = object("apps/v1", "StatefulSet", "web", &json!({"spec": {"replicas": 3}}));
    World { own: vec![pod, set, budget()], host: Vec::new() }
}

/// Applies edits as the API's reference describes them.
fn edited(target: &Value, edits: &Value) -> Value {
    match (target, edits) {
        (Value::Array(items), Value::Object(by_name)) => {
            let of = |item: &Value| by_name.get(item["name"].as_str().unwrap_or_default());
            items.iter().map(|item| of(item).map_or_else(|| item.clone(), |edits| edited(item, edits))).collect()
        }
        (_, Value::Object(fields)) => {
            let mut result = target.as_object().cloned().unwrap_or_default();
            for (key, edits) in fields {
                let value = edited(&result.remove(key).unwrap_or_default(), edits);
                result.extend((!value.is_null()).then(|| (key.clone(), value)));
            }
            result.into()
        }
        _ => edits.clone(),
    }
}

fn record(copy: &Value) -> Value {
    copy["metadata"]["annotations"][RECORD].as_str().map_or(json!({}), |text| serde_json::from_str(text).unwrap())
}

/// The copy as a read hook shows it.
fn shown(copy: &Value) -> Value {
    let undone = edited(copy, record(copy).get("undo").unwrap_or(&json!({})));
    merged(&undone, &json!({"metadata": {"annotations": {RECORD: null}}}))
}

fn write(own: &Value, proposed: &Value, current: Option<&Value>) -> AmendCopyRequest {
    AmendCopyRequest {
        proposed: Some(to_object(proposed)),
        virtual_object: Some(to_object(own)),
        current: current.map(to_object),
        ..AmendCopyRequest::default()
    }
}

/// Gives the copy to write, and the complete answer.
fn amend(server: &Server, mut request: AmendCopyRequest) -> (Value, AmendCopyResponse) {
    let client = server.client();
    for _ in 0..5 {
        let answer = client.call(async |mut stub| stub.amend_copy(request.clone()).await).unwrap();
        if !answer.incomplete {
            let edits = answer.edits.as_ref().map_or(json!({}), |edits| from_object(Some(edits)));
            return (edited(&from_object(request.proposed.as_ref()), &edits), answer);
        }
        request.look_ups = answer.look_ups.iter().map(|look_up| three_replicas().find(look_up)).collect();
    }
    panic!("the look-ups have no end");
}

fn create(server: &Server, own: &Value) -> Value {
    amend(server, write(own, &vclusters(own), None)).0
}

fn keys(map: &Value) -> Vec<&str> {
    let has = |prefix| map.as_object().unwrap().keys().any(|key| key.starts_with(prefix));
    [has(NAME).then_some("plain"), has("vcluster.loft.sh/label-").then_some("isolated")].into_iter().flatten().collect()
}

#[test]
fn vcluster_is_shown_what_it_wrote_and_a_renewal_writes_nothing() {
    let server = serve(
        "reservedTaints: [dedicated]
defaults:
  pods: {images: {'app:*': 'mirror/app:*'}, tolerations: [spot]}
  resources:
    - {kind: Service, patches: [{path: 'spec.ports[*].appProtocol', set: http}]}
    - {kind: PersistentVolumeClaim, patches: [{path: spec.storageClassName, default: slow}]}",
    );
    let claim = object("v1", "PersistentVolumeClaim", "data", &json!({"spec": {"accessModes": ["ReadWriteOnce"]}}));
    for own in [pod(&json!({"tolerations": [{"key": "dedicated"}]})), service(), policy(), budget(), claim] {
        let copy = create(&server, &own);
        assert_ne!(copy["spec"], own["spec"]);
        assert_eq!(shown(&copy), vclusters(&own));
        let (_, renewal) = amend(&server, write(&own, &shown(&copy), Some(&stored(&copy))));
        assert_eq!((renewal.host_patch, renewal.virtual_patch), (None, None), "{copy}");
    }
}

#[test]
fn a_copy_on_which_the_rules_have_no_say_gets_no_record() {
    let server = serve("defaults: {labels: {isolate: []}}");
    for own in [pod(&json!({})), service(), policy()] {
        assert_eq!(amend(&server, write(&own, &vclusters(&own), None)).1.edits, None, "{own}");
    }
}

#[test]
fn a_new_pod_gets_the_rules_and_waits_for_its_budget() {
    let server = serve(
        "reservedTaints: [dedicated]
defaults:
  pods: {nodeSelector: {pool: red, team: a}, priorityClassName: tenants, runtimeClassName: gvisor, serviceAccountName: low}",
    );
    let term = json!({"topologyKey": "zone", "labelSelector": {"matchLabels": {NAME: "web"}}});
    let variable =
        json!({"name": "NAME", "valueFrom": {"fieldRef": {"fieldPath": format!("metadata.labels['{NAME}']")}}});
    let own = pod(&json!({
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}},
        "containers": [{"name": "app", "env": [variable]}],
        "tolerations": [{"key": "dedicated", "operator": "Exists"}],
    }));
    let enforced = json!({"nodeSelector": {"pool": "blue"}, "tolerations": [{"key": "dedicated"}]});
    let request = AmendCopyRequest {
        enforced_tolerations: vec!["dedicated".into()],
        enforced_node_selector: [("pool".into(), "blue".into())].into(),
        ..write(&own, &merged(&vclusters(&own), &json!({"spec": enforced})), None)
    };
    let (copy, answer) = amend(&server, request);
    let spec = &copy["spec"];
    let term = &spec["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"][0];
    assert_eq!([keys(&copy["metadata"]["labels"]), keys(&term["labelSelector"]["matchLabels"])], [["isolated"]; 2]);
    let path = spec["containers"][0]["env"][0]["valueFrom"]["fieldRef"]["fieldPath"].as_str().unwrap();
    assert_eq!(copy["metadata"]["labels"][path.split('\'').nth(1).unwrap()], "web");
    assert_eq!(spec["tolerations"], json!([{"key": "dedicated"}]));
    assert_eq!(spec["nodeSelector"], json!({"pool": "blue", "team": "a"}));
    assert_eq!(
        [&spec["priorityClassName"], &spec["runtimeClassName"], &spec["serviceAccountName"]],
        ["tenants", "gvisor", "low"]
    );
    assert_eq!((&*answer.first[0].name, &*answer.findings[0].code), ("web", "reserved-taint"));
}

#[test]
fn a_running_pod_changes_only_where_the_tenant_changes_it() {
    let own = pod(&json!({}));
    let running = stored(&create(&Server::start(), &own));
    let server = serve(
        "reservedTaints: [dedicated]
defaults: {pods: {images: {'app:*': 'mirror/app:*'}, nodeSelector: {pool: red}}}",
    );
    let (renewed, _) = amend(&server, write(&own, &shown(&running), Some(&running)));
    assert_eq!((&renewed["spec"], &record(&renewed)["guarded"]), (&running["spec"], &json!(true)));

    let edit = json!({"spec": {
        "containers": [{"name": "app", "image": "app:2"}], "tolerations": [{"key": "dedicated"}, {"key": "spot"}],
    }});
    let (updated, _) = amend(&server, write(&merged(&own, &edit), &merged(&shown(&renewed), &edit), Some(&renewed)));
    let wanted = json!({"containers": [{"name": "app", "image": "mirror/app:2"}], "tolerations": [{"key": "spot"}]});
    assert_eq!((&updated["spec"], &shown(&updated)["spec"]), (&wanted, &edit["spec"]));
}

#[test]
fn a_budget_gets_a_number_that_no_amendment_lowers() {
    let (server, own) = (Server::start(), budget());
    let copy = stored(&create(&server, &own));
    assert_eq!((&copy["spec"]["minAvailable"], copy["spec"].get("maxUnavailable")), (&json!(2), None));
    assert_eq!(copy["spec"]["selector"]["matchLabels"]["vcluster.loft.sh/namespace"], "shop");

    let raised = merged(&copy, &json!({"spec": {"minAvailable": 7}}));
    assert_eq!(shown(&raised)["spec"], own["spec"]);
    assert_eq!(amend(&server, write(&own, &shown(&raised), Some(&raised))).1.host_patch, None);
}

#[test]
fn selectors_match_the_pods_at_every_step_of_a_move_and_back() {
    let (isolating, plain) = (Server::start(), serve("defaults: {labels: {isolate: []}}"));
    let (old, new) = (LabelSpelling::default(), LabelSpelling { isolate: vec![NAME.into()], from_host: Vec::new() });
    let mut pairs = [pod(&json!({})), service(), budget()].map(|own| (stored(&vclusters(&own)), own));
    for (server, labels, selectors, wanted) in [
        (&isolating, vec![&new], &old, "plain isolated, plain, plain"),
        (&isolating, vec![&old], &new, "plain isolated, isolated, isolated"),
        (&isolating, vec![], &new, "isolated, isolated, isolated"),
        (&plain, vec![&old], &new, "plain isolated, isolated, isolated"),
        (&plain, vec![&new], &old, "plain isolated, plain, plain"),
        (&plain, vec![], &old, "plain, plain, plain"),
    ] {
        let step = LabelMove { labels: labels.into_iter().cloned().collect(), selectors: Some(selectors.clone()) };
        for (copy, own) in &mut pairs {
            let request = AmendCopyRequest { label_move: Some(step.clone()), ..write(own, &shown(copy), Some(copy)) };
            if let Some(patch) = amend(server, request).1.host_patch {
                *copy = merged(copy, &from_object(Some(&patch)));
            }
        }
        let [(pod, _), (service, _), (budget, _)] = &pairs;
        let places =
            [&pod["metadata"]["labels"], &service["spec"]["selector"], &budget["spec"]["selector"]["matchLabels"]];
        assert_eq!(places.map(|place| keys(place).join(" ")).join(", "), wanted);
    }
    assert_eq!(pairs[0].0, stored(&vclusters(&pairs[0].1)));
}

#[test]
fn a_running_pod_keeps_the_label_that_it_reads_of_itself() {
    let item = json!({"path": "name", "fieldRef": {"fieldPath": format!("metadata.labels['{NAME}']")}});
    let own = pod(&json!({"volumes": [{"name": "labels", "downwardAPI": {"items": [item]}}]}));
    let running = stored(&vclusters(&own));
    let (renewed, _) = amend(&Server::start(), write(&own, &running, Some(&running)));
    assert_eq!(keys(&renewed["metadata"]["labels"]), ["plain", "isolated"]);
}

#[test]
fn the_hosts_annotations_are_not_the_tenants_to_change() {
    let server = serve("defaults: {annotations: {exclude: [private/*], fromHost: [elb/*]}}");
    let annotated =
        |object: &Value, annotations: Value| merged(object, &json!({"metadata": {"annotations": annotations}}));
    let wrote = |manager: &str, keys: &[&str]| {
        let fields: Value = keys.iter().map(|key| (format!("f:{key}"), json!({}))).collect();
        json!({"manager": manager, "fieldsV1": {"f:metadata": {"f:annotations": fields}}})
    };
    let managers = [wrote("syncer", &["vcluster.loft.sh/object-name", "own"]), wrote("cloud", &["added", "elb/id"])];
    let current = annotated(&vclusters(&service()), json!({"own": "1", "added": "2", "elb/id": "3"}));
    let current = merged(&current, &json!({"metadata": {"managedFields": managers}}));

    let own = annotated(&service(), json!({"elb/id": "forged", "private/note": "4", RECORD: "{}"}));
    let (copy, answer) = amend(&server, write(&own, &vclusters(&own), Some(&current)));
    let kept = ["own", "added", "elb/id", "private/note"].map(|key| copy["metadata"]["annotations"][key].as_str());
    assert_eq!(kept, [None, Some("2"), Some("3"), None]);
    assert_eq!(record(&copy)["hide"], json!(["private/*"]));
    assert_eq!(Vec::from_iter(answer.withheld), [("private/note".into(), "4".into())]);
    assert_eq!(from_object(answer.virtual_patch.as_ref()), json!({"metadata": {"annotations": {"elb/id": "3"}}}));
}

#[test]
fn a_service_is_amended_before_its_virtual_object_exists() {
    let (server, own) = (Server::start(), service());
    let request = AmendCopyRequest { virtual_object: None, ..write(&own, &vclusters(&own), None) };
    assert_eq!(amend(&server, request).0, create(&server, &own));
}

#[test]
fn refusals_name_their_field() {
    let server = serve(
        "defaults:
  pods: {nodeSelector: {pool: red}}
  resources: [{kind: Service, refuse: [{name: addresses, paths: [spec.externalIPs], reason: ask for none}]}]",
    );
    let plain = |own: &Value| write(own, &vclusters(own), None);
    let (own, secret) = (pod(&json!({})), object("v1", "Secret", "web", &json!({})));
    let endless = LabelMove { labels: vec![LabelSpelling::default(); 17], selectors: None };
    for (request, field) in [
        (AmendCopyRequest::default(), "proposed"),
        (plain(&secret), "proposed.kind"),
        (write(&own, &own, None), "proposed.metadata.annotations"),
        (AmendCopyRequest { virtual_object: None, ..plain(&own) }, "virtual_object"),
        (write(&service(), &vclusters(&own), None), "virtual_object.kind"),
        (AmendCopyRequest { label_move: Some(endless), ..plain(&own) }, "label_move.labels"),
        (plain(&pod(&json!({"nodeName": "one"}))), "virtual_object.spec.nodeName"),
        (
            plain(&merged(&service(), &json!({"spec": {"externalIPs": ["192.0.2.1"]}}))),
            "virtual_object.spec.externalIPs",
        ),
    ] {
        let refused = server.client().call(async |mut stub| stub.amend_copy(request).await).unwrap_err();
        assert!(matches!(refused.kind().0, Code::InvalidArgument | Code::FailedPrecondition), "{refused:?}");
        assert_eq!(refused.field, field);
    }
}

#[test]
fn a_name_that_the_host_already_uses_is_not_redirected() {
    let server = Server::start();
    let alias =
        |target| object("v1", "Service", "db", &json!({"spec": {"type": "ExternalName", "externalName": target}}));
    let issued = |issuer| {
        let annotations = json!({"metadata": {"annotations": {"cert-manager.io/issuer": issuer}}});
        object("networking.k8s.io/v1", "Ingress", "web", &annotations)
    };
    for (old, edited, pointer) in [
        (alias("pg.data.svc.cluster.local"), alias("db.data.svc.cluster.local"), "/spec/externalName"),
        (issued("public"), issued("private"), "/metadata/annotations/cert-manager.io~1issuer"),
    ] {
        let current = vclusters(&old);
        let (copy, answer) = amend(&server, write(&old, &current, Some(&current)));
        assert_eq!(copy.pointer(pointer), old.pointer(pointer));
        assert!(answer.findings.iter().any(|it| it.code == "left-untranslated"), "{answer:?}");

        let (copy, _) = amend(&server, write(&edited, &vclusters(&edited), Some(&current)));
        assert!(copy.pointer(pointer).unwrap().as_str().unwrap().contains("-x-"), "{copy}");
    }
}

/// Replaces one value anywhere in a tree.
fn damage(tree: &mut Value, random: &mut fastrand::Rng) {
    let inner: Vec<&mut Value> = match tree {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    if let Some(inner) = random.choice(inner).filter(|_| random.u8(..8) > 0) {
        return damage(inner, random);
    }
    let undo = json!({"undo": {"spec": {"containers": {"app": 1}, "tolerations": [1]}}}).to_string();
    let twice = json!([tree, tree]);
    let odd =
        json!([null, true, -1, 1e99, "", "é*", "metadata.labels['']", undo, [], [null], [{}], {}, {"": {}}, twice]);
    *tree = random.choice(odd.as_array().unwrap()).unwrap().clone();
}

#[test]
fn no_damage_to_an_object_passes_for_a_bug() {
    let server = serve(
        "reservedTaints: [dedicated]
defaults:
  annotations: {exclude: [private/*], fromHost: [elb/*]}
  pods: {images: {'app:*': 'mirror/app:*'}, tolerations: [spot], nodeSelector: {pool: red}, priorityClassName: low}
  resources: [{kind: Service, patches: [{path: 'spec.ports[*].appProtocol', set: http}]}]",
    );
    let term =
        json!({"topologyKey": "zone", "labelSelector": {"matchLabels": {NAME: "web"}}, "matchLabelKeys": [NAME]});
    let variable = json!({"name": "A", "valueFrom": {"fieldRef": {"fieldPath": format!("metadata.labels['{NAME}']")}}});
    let busy_pod = pod(&json!({
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}},
        "containers": [{"name": "app", "image": "app:1", "env": [variable]}],
        "dnsConfig": {"options": [{"name": "ndots"}]},
        "tolerations": [{"key": "dedicated"}, {"operator": "Exists"}],
        "topologySpreadConstraints": [term],
    }));
    let claim = object("v1", "PersistentVolumeClaim", "data", &json!({"spec": {"resources": {"requests": {}}}}));
    let backend = json!({"spec": {"defaultBackend": {"service": {"name": "web"}}}});
    let ingress = object("networking.k8s.io/v1", "Ingress", "web", &backend);
    let annotations = json!({"private/note": "1", "elb/id": "2", "cert-manager.io/issuer": "public"});
    let fields = json!({"f:metadata": {"f:annotations": {"f:vcluster.loft.sh/object-name": {}}}});
    let managed = json!({"metadata": {"managedFields": [{"manager": "syncer", "fieldsV1": fields}]}});
    let samples = [busy_pod.clone(), busy_pod, service(), policy(), budget(), claim, ingress].map(|own| {
        let own = merged(&own, &json!({"metadata": {"annotations": annotations}}));
        [vclusters(&own), merged(&stored(&create(&server, &own)), &managed), own]
    });

    let (client, mut random, mut answered) = (server.client(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..1000 {
        let mut sides = random.choice(&samples).unwrap().clone();
        for _ in 0..random.u8(1..4) {
            damage(&mut sides[random.usize(..3)], &mut random);
        }
        let [proposed, current, own] = &sides;
        let mut request = write(own, proposed, random.bool().then_some(current));
        request.look_up_failure = "forbidden".into();
        match client.call(async |mut stub| stub.amend_copy(request).await) {
            Ok(answer) => answered += usize::from(!answer.incomplete),
            Err(refused) => {
                let is_callers = matches!(refused.code, Code::InvalidArgument | Code::FailedPrecondition);
                assert!(is_callers && !refused.field.is_empty(), "{refused:?} for {sides:?}");
            }
        }
    }
    assert!(answered > 100, "only {answered} requests reached the end");
}
