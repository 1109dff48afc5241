use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::{allowance::Allowance, context::Catalog};

fn object(api_version: &str, kind: &str, name: &str, spec: &Value) -> Value {
    let metadata = json!({"name": name, "namespace": "shop", "uid": format!("uid-{name}"), "labels": {"app": "web"}});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn workload(kind: &str, name: &str, replicas: i64) -> Value {
    object("apps/v1", kind, name, &json!({"replicas": replicas}))
}

fn owned(mut child: Value, owner: &Value) -> Value {
    child["metadata"]["ownerReferences"] = json!([{
        "apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": true,
        "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"],
    }]);
    child
}

fn pod(name: &str) -> Value {
    let mut pod = object("v1", "Pod", name, &json!({}));
    pod["status"] = json!({"conditions": [{"type": "Ready", "status": "True"}]});
    pod
}

fn pods_of(owner: &Value, number: usize) -> Vec<Value> {
    let name = owner["metadata"]["name"].as_str().unwrap();
    (0..number).map(|index| owned(pod(&format!("{name}-{index}")), owner)).collect()
}

fn pdb(mut spec: Value) -> Value {
    spec.as_object_mut().unwrap().entry("selector").or_insert(json!({"matchLabels": {"app": "web"}}));
    object("policy/v1", "PodDisruptionBudget", "budget", &spec)
}

fn with<T>(pdb: &Value, related: &[Value], looked_up: &[Need], call: impl Fn(&Object, Related) -> T) -> T {
    let objects: Vec<_> = related.iter().map(|value| Object::new(value.into(), "related".into()).unwrap()).collect();
    call(
        &Object::new(pdb.into(), "pdb".into()).unwrap(),
        Catalog::new(&objects, looked_up.to_vec()).related(&Allowance::default()),
    )
}

fn sums(spec: Value, related: &[Value]) -> Budget {
    with(&pdb(spec), related, &[Need::default()], |pdb, related| compute(pdb, related, None)).unwrap()
}

/// Expected, desired, healthy, allowed, and the host's `minAvailable`.
fn numbers(budget: &Budget) -> [i32; 5] {
    let Budget { expected_pods, desired_healthy, current_healthy, disruptions_allowed, host_min_available, .. } =
        budget;
    [*expected_pods, *desired_healthy, *current_healthy, *disruptions_allowed, *host_min_available]
}

fn codes(budget: &Budget) -> Vec<&str> {
    budget.findings.iter().map(|finding| finding.code).collect()
}

#[test]
fn each_form_of_budget_over_five_of_seven_pods() {
    let set = workload("StatefulSet", "db", 7);
    let related = [pods_of(&set, 5), vec![set]].concat();
    for (spec, wanted) in [
        (json!({"minAvailable": 2}), [5, 2, 5, 3, 2]),
        (json!({"minAvailable": "50%"}), [7, 4, 5, 1, 4]),
        (json!({"maxUnavailable": 1}), [7, 6, 5, 0, 6]),
        (json!({"maxUnavailable": 9}), [7, 0, 5, 5, 0]),
        (json!({"maxUnavailable": "50%"}), [7, 3, 5, 2, 3]),
        (json!({}), [0, 0, 5, 0, BLOCKING]),
        (json!({"maxUnavailable": 1, "selector": null}), [0, 0, 0, 0, BLOCKING]),
        (json!({"maxUnavailable": 3, "selector": {}}), [7, 4, 5, 1, 4]),
    ] {
        assert_eq!(numbers(&sums(spec.clone(), &related)), wanted, "{spec}");
    }
}

#[test]
fn only_ready_pods_of_the_namespace_that_are_not_terminating_are_healthy_and_each_counts_once() {
    let (mut unready, mut terminating, mut elsewhere) = (pod("b"), pod("c"), pod("d"));
    unready["status"]["conditions"][0]["status"] = json!("False");
    terminating["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:00Z");
    elsewhere["metadata"]["namespace"] = json!("blog");
    let budget = sums(json!({"minAvailable": 0}), &[pod("a"), pod("a"), unready, terminating, elsewhere]);
    assert_eq!(numbers(&budget), [3, 0, 1, 1, 0]);
}

#[test]
fn a_deployment_stands_for_its_replica_sets_until_it_is_gone() {
    let deployment = workload("Deployment", "web", 4);
    let [old, new] = [("old", 3), ("new", 2)].map(|(name, n)| owned(workload("ReplicaSet", name, n), &deployment));
    let orphans = [pods_of(&old, 3), pods_of(&new, 2), vec![old, new]].concat();
    assert_eq!(sums(json!({"maxUnavailable": 1}), &orphans).expected_pods, 5);
    assert_eq!(sums(json!({"maxUnavailable": 1}), &[orphans, vec![deployment]].concat()).expected_pods, 4);
}

#[test]
fn a_custom_controller_counts_through_its_scale_alone() {
    let widget = object("example.com/v1", "Widget", "w", &json!({"replicas": 9}));
    let mut related = [pods_of(&widget, 2), vec![widget]].concat();
    let blocked = sums(json!({"maxUnavailable": 1}), &related);
    assert_eq!((numbers(&blocked), codes(&blocked)), ([0, 0, 0, 0, BLOCKING], vec!["scale-unknown"]));
    related.push(object("autoscaling/v1", "Scale", "w", &json!({"replicas": 2})));
    assert_eq!(numbers(&sums(json!({"maxUnavailable": 1}), &related)), [2, 1, 2, 1, 1]);
}

#[test]
fn a_controller_that_was_made_anew_is_not_the_owner() {
    let mut set = workload("StatefulSet", "db", 3);
    let pods = pods_of(&set, 3);
    set["metadata"]["uid"] = json!("another");
    assert_eq!(codes(&sums(json!({"minAvailable": "1%"}), &[pods, vec![set]].concat())), ["scale-unknown"]);
}

#[test]
fn pods_without_a_controller_are_healthy_but_not_expected() {
    let budget = sums(json!({"maxUnavailable": 1}), &[pod("bare")]);
    assert_eq!((numbers(&budget), codes(&budget)), ([0, 0, 1, 0, BLOCKING], vec!["unmanaged-pods"]));
}

#[test]
fn huge_scales_saturate() {
    let sets = ["a", "b"].map(|name| workload("StatefulSet", name, i32::MAX.into()));
    let related = [pods_of(&sets[0], 1), pods_of(&sets[1], 1), sets.to_vec()].concat();
    assert_eq!(numbers(&sums(json!({"minAvailable": "100%"}), &related)), [i32::MAX, i32::MAX, 2, 0, i32::MAX]);
}

#[test]
fn needs_lead_from_pods_to_their_deployment_and_block_meanwhile() {
    let deployment = workload("Deployment", "web", 2);
    let replica_set = owned(workload("ReplicaSet", "web-1", 2), &deployment);
    let (mut related, mut looked_up) = (Vec::new(), Vec::new());
    for (wanted, found) in [
        ("every Pod of shop with app=web", pods_of(&replica_set, 2)),
        ("ReplicaSet shop/web-1", vec![replica_set]),
        ("Deployment shop/web", vec![deployment]),
    ] {
        let budget = with(&pdb(json!({"maxUnavailable": 1})), &related, &looked_up, host_min_available).unwrap();
        assert_eq!(budget.needs.iter().map(ToString::to_string).collect::<Vec<_>>(), [wanted]);
        assert_eq!(budget.host_min_available, BLOCKING);
        related.extend(found);
        looked_up.extend(budget.needs);
    }
    let budget = with(&pdb(json!({"maxUnavailable": 1})), &related, &looked_up, host_min_available).unwrap();
    assert_eq!((budget.needs, budget.host_min_available), (vec![], 1));
}

#[test]
fn an_integer_minimum_needs_pods_for_the_counts_but_not_for_the_host() {
    let pdb = pdb(json!({"minAvailable": 2}));
    assert_eq!(with(&pdb, &[], &[], |pdb, related| compute(pdb, related, None)).unwrap().needs.len(), 1);
    let budget = with(&pdb, &[], &[], host_min_available).unwrap();
    assert_eq!((budget.needs, budget.host_min_available), (vec![], 2));
}

#[test]
fn only_another_budget_over_the_same_pod_overlaps() {
    let other = |selector| object("policy/v1", "PodDisruptionBudget", "other", &json!({"selector": selector}));
    for (related, overlaps) in [
        (pdb(json!({})), false),
        (other(json!(null)), false),
        (other(json!({"matchLabels": {"app": "db"}})), false),
        (other(json!({"matchExpressions": [{"key": "app", "operator": "Near"}]})), false),
        (other(json!({})), true),
        (other(json!({"matchExpressions": [{"key": "app", "operator": "In", "values": ["db", "web"]}]})), true),
    ] {
        let budget = sums(json!({"minAvailable": 1}), &[pod("a"), related.clone()]);
        assert_eq!(codes(&budget) == ["overlapping-budgets"], overlaps, "{related}");
    }
}

#[test]
fn what_an_api_server_refuses_is_refused_with_its_field() {
    let field = |pdb: &Value, scale| {
        with(pdb, &[], &[], |pdb, related| compute(pdb, related, scale)).unwrap_err().field().to_owned()
    };
    for bad in
        [json!(-1), json!(1.5), json!(1_u64 << 31), json!("1"), json!("%"), json!("+5%"), json!("101%"), json!([])]
    {
        assert_eq!(field(&pdb(json!({"minAvailable": bad})), None), "pdb.spec.minAvailable", "{bad}");
    }
    assert_eq!(field(&pdb(json!({"minAvailable": 1, "maxUnavailable": 1})), None), "pdb.spec.maxUnavailable");
    assert_eq!(field(&pdb(json!({"minAvailable": 1})), Some(-1)), "expected_pods");
    assert_eq!(field(&pod("a"), None), "pdb.kind");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_percentage_is_the_least_count_that_reaches_it(percent in 0..=100_i64, scale in 1..=i32::MAX) {
        let pdb = pdb(json!({"minAvailable": format!("{percent}%")}));
        let budget = with(&pdb, &[], &[], |pdb, related| compute(pdb, related, Some(scale))).unwrap();
        let (pods, wanted) = (i64::from(budget.host_min_available), percent * i64::from(scale));
        prop_assert!(pods * 100 >= wanted && (pods - 1) * 100 < wanted);
    }
}
