use super::*;

const DEDICATED: &str = "
reservedTaints: [team]
defaults: {pods: {nodeSelector: {zone: a}, tolerations: ['team=a', 'spot:NoSchedule']}}";

fn outcome(ask: &Ask, object: &Value, id: &str) -> Check {
    ask.about(object).unwrap().checks.into_iter().find(|check| check.id == id).unwrap()
}

#[test]
fn replicas_are_kept_apart_by_anti_affinity_or_by_spread() {
    let preferred =
        json!({"preferredDuringSchedulingIgnoredDuringExecution": [{"podAffinityTerm": term(HOSTNAME, json!({}))}]});
    let selecting = |selector: Value| json!({"labelSelector": merged(json!({"matchLabels": null}), selector)});
    let malformed = json!({"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["a b"]}]});
    for (replicas, spec, wanted) in [
        (1, json!({}), Grade::Skipped),
        (2, json!({}), Grade::Warning),
        (2, avoiding(HOSTNAME, json!({})), Grade::Ok),
        (2, json!({"affinity": {"podAntiAffinity": preferred}}), Grade::Ok),
        (2, avoiding("rack", json!({})), Grade::Warning),
        (2, avoiding(HOSTNAME, selecting(json!({}))), Grade::Ok),
        (2, avoiding(HOSTNAME, selecting(malformed)), Grade::Warning),
        (2, spreading("topology.kubernetes.io/zone", json!({})), Grade::Ok),
        (2, spreading(HOSTNAME, selecting(json!({"matchLabels": {"app": "db"}}))), Grade::Warning),
        (2, spreading(HOSTNAME, selecting(json!({}))), Grade::Warning),
        (
            2,
            spreading(HOSTNAME, merged(selecting(json!({})), json!({"matchLabelKeys": ["pod-template-hash"]}))),
            Grade::Ok,
        ),
    ] {
        let object = workload("Deployment", replicas, spec.clone());
        assert_eq!(outcome(&Ask::default(), &object, "deployment-has-host-podantiaffinity").grade, wanted, "{spec}");
    }
}

#[test]
fn a_budget_must_select_the_template_in_its_namespace() {
    for (namespace, selector, wanted) in [
        ("shop", json!({"matchLabels": {"app": "web"}}), Grade::Ok),
        ("shop", json!({}), Grade::Ok),
        ("shop", json!(null), Grade::Critical),
        ("shop", json!({"matchLabels": {"app": "db"}}), Grade::Critical),
        ("blog", json!({}), Grade::Critical),
    ] {
        let metadata = json!({"name": "budget", "namespace": namespace});
        let pdb = json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": {"selector": selector}});
        let ask = Ask { related: &[pdb], ..Ask::default() };
        let check = outcome(&ask, &workload("StatefulSet", 3, json!({})), "statefulset-has-poddisruptionbudget");
        assert_eq!(check.grade, wanted, "{namespace} {selector}");
    }
}

#[test]
fn a_malformed_spread_constraint_is_critical_and_named() {
    let check = |more| outcome(&Ask::default(), &pod(spreading("zone", more)), "pod-topology-spread-constraints");
    assert_eq!(check(json!({"minDomains": 2})).grade, Grade::Ok);
    for (field, value) in [
        ("labelSelector", json!(null)),
        ("topologyKey", json!("")),
        ("maxSkew", json!(0)),
        ("minDomains", json!(0)),
        ("whenUnsatisfiable", json!("Never")),
    ] {
        let Check { grade, message, .. } = check(json!({field: value}));
        assert_eq!(grade, Grade::Critical);
        assert!(message.starts_with("spec.topologySpreadConstraints[0] ") && message.contains(field), "{message}");
    }
}

#[test]
fn a_strangers_anti_affinity_is_critical_until_its_key_is_isolated() {
    let object = workload("StatefulSet", 1, json!({}));
    let check = |rules, resident| {
        outcome(&Ask { rules, host: &[node("a"), resident], ..Ask::default() }, &object, "cross-tenant-anti-affinity")
    };
    let stranger =
        |key, more| merged(resident("a", avoiding(key, more)), json!({"metadata": {"namespace": "vc-test"}}));
    let repelled = check("", stranger(HOSTNAME, json!({})));
    assert_eq!(repelled.grade, Grade::Critical);
    assert!(repelled.message.ends_with("(vc-test/on-a); have app renamed on the host, by the rule labels.isolate"));
    let isolating = "defaults: {labels: {isolate: [app]}}";
    assert_eq!(check(isolating, stranger(HOSTNAME, json!({}))).grade, Grade::Ok);
    assert!(
        check(isolating, stranger(HOSTNAME, json!({"labelSelector": {"matchLabels": null}})))
            .message
            .contains("narrow")
    );

    let sibling =
        merged(stranger(HOSTNAME, json!({})), json!({"metadata": {"labels": {"vcluster.loft.sh/managed-by": "test"}}}));
    for harmless in [sibling, stranger("rack", json!({})), resident("a", avoiding(HOSTNAME, json!({})))] {
        assert_eq!(check("", harmless).grade, Grade::Ok);
    }
    assert_eq!(outcome(&Ask::default(), &object, "cross-tenant-anti-affinity").grade, Grade::Skipped);
}

#[test]
fn dedicated_nodes_need_a_reserved_taint_that_the_rules_tolerate() {
    let check =
        |rules, node| outcome(&Ask { rules, host: &[node], ..Ask::default() }, &pod(json!({})), "dedicated-nodes");
    let tainted = |key, value, effect| {
        merged(node("a1"), json!({"spec": {"taints": [{"key": key, "value": value, "effect": effect}]}}))
    };
    assert_eq!(check(DEDICATED, tainted("team", "a", "NoExecute")).grade, Grade::Ok);
    assert_eq!(check(DEDICATED, node("b1")).grade, Grade::Warning);
    assert_eq!(check("", node("a1")).grade, Grade::Skipped);
    for open in [
        node("a1"),
        tainted("team", "a", "PreferNoSchedule"),
        tainted("team", "b", "NoSchedule"),
        tainted("spot", "", "NoSchedule"),
    ] {
        let Check { grade, message, .. } = check(DEDICATED, open);
        assert_eq!((grade, message.contains("run on a1;")), (Grade::Critical, true), "{message}");
    }
}

#[test]
fn the_rules_decide_where_a_translated_pod_goes() {
    let own = merged(node("a1"), json!({"spec": {"taints": [{"key": "team", "value": "a", "effect": "NoSchedule"}]}}));
    let host = [own, node("b1")];
    let feasible = |rules, spec| {
        Ask { rules, host: &host, ..Ask::default() }.about(&pod(spec)).unwrap().placement.unwrap().feasible_nodes
    };
    assert_eq!(feasible(DEDICATED, json!({})), ["a1"]);
    assert_eq!(feasible("reservedTaints: [team]", json!({"tolerations": [{"operator": "Exists"}]})), ["b1"]);
}
