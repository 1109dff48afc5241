//! Each place where two lists meet.

use super::*;

fn many(count: usize, each: impl Fn(usize) -> Value) -> Value {
    (0..count).map(each).collect()
}

fn host_of(nodes: usize, pods: usize, more: &Value) -> Vec<Value> {
    let name = |index| json!({"metadata": {"name": format!("p{index}")}});
    let pods = (0..pods).map(|index| merged(resident("n0", json!({})), name(index)));
    (0..nodes).map(|index| merged(node(&format!("n{index}")), more.clone())).chain(pods).collect()
}

#[test]
fn a_list_that_is_too_long_for_its_snapshot_is_refused_and_a_short_one_is_not() {
    let (of_nodes, of_pods) = (host_of(600, 0, &json!({})), host_of(1, 600, &json!({})));
    let taints = json!({"spec": {"taints": many(2000, |_| json!({"key": "k", "effect": "NoSchedule"}))}});
    let tainted = host_of(1, 0, &taints);
    let absent = |count| many(count, |_| json!({"key": "k", "operator": "DoesNotExist"}));
    let terms = |count| json!({"affinity": {"podAntiAffinity": {REQUIRED: many(count, |_| term("zone", json!({})))}}});
    let resources = |count| {
        let requests: Value = (0..count).map(|index| (format!("a/{index}"), 1)).collect();
        json!({"containers": [{"name": "app", "resources": {"requests": requests}}]})
    };
    let spread = |count| {
        let one = &spreading("zone", json!({}))["topologySpreadConstraints"][0];
        json!({"topologySpreadConstraints": many(count, |_| one.clone())})
    };
    let node_terms = |count| json!({"nodeSelectorTerms": [{"matchExpressions": absent(count)}]});
    let cases: [(_, &dyn Fn(usize) -> Value, _); 9] = [
        ("terms and nodes", &terms, &of_nodes),
        ("terms and pods", &terms, &of_pods),
        ("resources and nodes", &resources, &of_nodes),
        ("resources and pods", &resources, &of_pods),
        ("constraints and nodes", &spread, &of_nodes),
        (
            "requirements and pods",
            &|n| seeking("zone", json!({"labelSelector": {"matchExpressions": absent(n)}})),
            &of_pods,
        ),
        ("namespaces and pods", &|n| avoiding("zone", json!({"namespaces": many(4 * n, |_| json!("a"))})), &of_pods),
        ("requirements and nodes", &|n| json!({"affinity": {"nodeAffinity": {REQUIRED: node_terms(n)}}}), &of_nodes),
        ("tolerations and taints", &|n| json!({"tolerations": many(n, |_| json!({"key": "other"}))}), &tainted),
    ];
    for (what, spec, host) in cases {
        let ask = Ask { host, untranslated: true, ..Ask::default() };
        assert!(ask.about(&pod(spec(20))).unwrap().placement.unwrap().is_exact, "{what}");
        assert_eq!(
            ask.about(&pod(spec(2000))).map(drop).map_err(|error| error.reason()),
            Err(Reason::TooLarge),
            "{what}"
        );
    }
}

#[test]
fn a_count_that_takes_too_many_passes_is_cut_short_and_says_so() {
    // Each node fills in a pass of its own.
    let sized =
        |index: usize| merged(node(&format!("n{index}")), json!({"status": {"allocatable": {"pods": 3 * index}}}));
    let host: Vec<_> = (1..=3000).map(sized).collect();
    let ask = Ask { host: &host, untranslated: true, ..Ask::default() };
    let report = ask.about(&workload("Deployment", i32::MAX, json!({}))).unwrap();
    assert_eq!(report.findings.iter().map(|finding| finding.code).collect::<Vec<_>>(), ["count-incomplete"]);
    assert!((1..3 * 3000 * 3001 / 2).contains(&report.placement.unwrap().replicas_that_fit));
}

#[test]
fn a_status_counts_for_one_container_of_its_name() {
    let status = json!({"containerStatuses": [{"name": "app", "resources": {"requests": {"cpu": 3}}}]});
    let twins =
        merged(resident("a", json!({"containers": [{"name": "app"}, {"name": "app"}]})), json!({"status": status}));
    assert_eq!(feasible(cpu("1"), &[node("a"), twins]), "a");
}

#[test]
fn claims_quotas_and_ranges_pay_for_what_they_meet() {
    let each = |count, object: &dyn Fn(String) -> Value| -> Vec<Value> {
        (0..count).map(|index| object(format!("n{index}"))).chain([node("a")]).collect()
    };
    let containers = |count| json!({"containers": many(count, |index| json!({"name": format!("c{index}")}))});
    let claims = |count| {
        let template = json!({"volumeClaimTemplate": {"spec": claim_spec("local", "1Gi")}});
        json!({"volumes": many(count, |index| json!({"name": format!("v{index}"), "ephemeral": template}))})
    };
    let local =
        stored("StorageClass", "local", json!({"provisioner": "p", "volumeBindingMode": "WaitForFirstConsumer"}));
    let unsuited =
        json!({"spec": {"storageClassName": "local", "capacity": {"storage": "1Gi"}, "volumeMode": "Block"}});
    let defaults = json!({"spec": {"limits": [{"type": "Container", "default": {"cpu": "1m"}}]}});
    let quota = json!({"status": {"hard": {"cpu": 1}, "used": {"cpu": 0}}});
    let cases: [(_, &dyn Fn(usize) -> Value, _); 5] = [
        ("containers and ranges", &containers, each(600, &|name| stored("LimitRange", &name, defaults.clone()))),
        ("containers and quotas", &containers, each(600, &|name| stored("ResourceQuota", &name, quota.clone()))),
        ("claims and quotas", &claims, each(600, &|name| stored("ResourceQuota", &name, json!({})))),
        ("claims and nodes", &claims, each(600, &|name| node(&name))),
        ("claims and volumes", &claims, each(600, &|name| stored("PersistentVolume", &name, unsuited.clone()))),
    ];
    for (what, spec, mut host) in cases {
        host.push(local.clone());
        let ask = Ask { host: &host, untranslated: true, ..Ask::default() };
        assert!(ask.about(&pod(spec(10))).unwrap().placement.unwrap().is_exact, "{what}");
        assert_eq!(
            ask.about(&pod(spec(1000))).map(drop).map_err(|error| error.reason()),
            Err(Reason::TooLarge),
            "{what}"
        );
    }
}
