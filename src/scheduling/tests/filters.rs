use super::*;

fn with(mut host: Vec<Value>, more: impl IntoIterator<Item = Value>) -> Vec<Value> {
    host.extend(more);
    host
}

#[test]
fn cordons_and_taints_yield_to_the_right_toleration() {
    let tainted = |name, key, effect| {
        merged(node(name), json!({"spec": {"taints": [{"key": key, "value": "v", "effect": effect}]}}))
    };
    let host = [
        merged(node("a"), json!({"spec": {"unschedulable": true}})),
        tainted("b", "k", "NoSchedule"),
        tainted("c", "k", "NoExecute"),
        tainted("d", "k", "PreferNoSchedule"),
        tainted("e", "node.kubernetes.io/not-ready", "NoExecute"),
    ];
    for (toleration, wanted) in [
        (json!({"key": "k", "value": "other"}), "d e"),
        (json!({"key": "k", "value": "v"}), "b c d e"),
        (json!({"key": "k", "operator": "Exists", "effect": "NoExecute"}), "c d e"),
        (json!({"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}), "a d e"),
        (json!({"key": "node.kubernetes.io/not-ready", "value": "other"}), "d"),
        (json!({"operator": "Exists"}), "a b c d e"),
    ] {
        assert_eq!(feasible(json!({"tolerations": [toleration]}), &host), wanted, "{toleration}");
    }
}

#[test]
fn node_name_selector_and_affinity_must_all_hold() {
    let sized = |name, cores| merged(node(name), json!({"metadata": {"labels": {"cores": cores}}}));
    let host = [sized("a1", "008"), sized("a2", "16"), sized("b1", "many"), node("b2")];
    let terms = |terms| json!({"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}});
    let cores =
        |operator, value| json!({"matchExpressions": [{"key": "cores", "operator": operator, "values": [value]}]});
    let named = json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["b2"]}]});
    for (spec, wanted) in [
        (json!({"nodeName": "b1"}), "b1"),
        (json!({"nodeSelector": {"zone": "a"}}), "a1 a2"),
        (terms(json!([cores("Gt", "8")])), "a2"),
        (terms(json!([cores("Lt", "9")])), "a1"),
        (terms(json!([cores("Gt", "few")])), ""),
        (terms(json!([cores("NotIn", "16")])), "a1 b1 b2"),
        (terms(json!([{}, cores("In", "16"), named])), "a2 b2"),
        (terms(json!([])), ""),
        (merged(terms(json!([named])), json!({"nodeSelector": {"zone": "a"}})), ""),
    ] {
        assert_eq!(feasible(spec.clone(), &host), wanted, "{spec}");
    }
}

#[test]
fn host_ports_conflict_by_protocol_and_address() {
    let port = |more| json!([{"name": "app", "ports": [merged(json!({"containerPort": 80, "hostPort": 80}), more)]}]);
    let mut sidecar = port(json!({"hostIP": "::"}));
    sidecar[0]["restartPolicy"] = json!("Always");
    let host = with(
        nodes("a b c d e"),
        [
            resident("a", json!({"containers": port(json!({}))})),
            resident("b", json!({"containers": port(json!({"hostIP": "10.0.0.1"}))})),
            resident("c", json!({"containers": port(json!({"protocol": "UDP"}))})),
            resident("d", json!({"initContainers": port(json!({}))})),
            resident("e", json!({"initContainers": sidecar})),
        ],
    );
    for (spec, wanted) in [
        (json!({"containers": port(json!({"hostIP": "0.0.0.0", "protocol": "TCP"}))}), "c d"),
        (json!({"containers": port(json!({"hostIP": "10.0.0.2"}))}), "b c d e"),
        (json!({"containers": port(json!({"hostPort": null}))}), "a b c d e"),
        (json!({"containers": port(json!({"hostPort": null})), "hostNetwork": true}), "c d"),
    ] {
        assert_eq!(feasible(spec.clone(), &host), wanted, "{spec}");
    }
}

#[test]
fn a_pods_request_is_summed_as_the_scheduler_sums_it() {
    let asks = |amount| json!({"name": "c", "resources": {"requests": {"cpu": amount}}});
    let sidecar = |amount| merged(asks(amount), json!({"restartPolicy": "Always"}));
    for (spec, millis) in [
        (json!({"containers": [asks("1"), {"resources": {"limits": {"cpu": "500m"}}}]}), 1500),
        (json!({"containers": [asks("100u"), asks("100u")]}), 2),
        (json!({"containers": [asks("1")], "initContainers": [asks("2"), asks("3")]}), 3000),
        (json!({"containers": [asks("1")], "initContainers": [asks("2"), sidecar("500m")]}), 2000),
        (json!({"containers": [asks("1")], "initContainers": [sidecar("500m"), asks("2")]}), 2500),
        (
            json!({"containers": [asks("1")], "overhead": {"cpu": "250m"}, "resources": {"requests": {"cpu": "2"}}}),
            2250,
        ),
        (json!({"containers": [asks("1")], "resources": {"limits": {"cpu": "3"}}}), 1000),
        (json!({"resources": {"limits": {"cpu": "3"}}}), 3000),
    ] {
        let sized =
            |name, millis| merged(node(name), json!({"status": {"allocatable": {"cpu": format!("{millis}m")}}}));
        assert_eq!(feasible(spec.clone(), &[sized("exact", millis), sized("short", millis - 1)]), "exact", "{spec}");
    }
}

#[test]
fn a_node_has_left_what_its_unfinished_pods_do_not_hold() {
    let held = |amount| json!({"containerStatuses": [{"name": "app", "resources": {"requests": {"cpu": amount}}}]});
    let infeasible = json!({"conditions": [{"type": "PodResizePending", "reason": "Infeasible"}]});
    let host = with(
        nodes("a b c d e"),
        [
            resident("a", cpu("9")),
            merged(resident("b", cpu("4")), json!({"status": {"phase": "Succeeded"}})),
            merged(resident("c", cpu("4")), json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}})),
            merged(resident("d", cpu("1")), json!({"status": held("4")})),
            merged(resident("e", cpu("64")), json!({"status": merged(held("1"), infeasible)})),
        ],
    );
    assert_eq!(feasible(cpu("1"), &host), "b e");
    assert_eq!(feasible(json!({}), &host), "a b c d e");
    assert_eq!(feasible(json!({"containers": [{"resources": {"limits": {"example.com/gpu": 1}}}]}), &host), "");
}

#[test]
fn affinity_wants_one_pod_for_all_terms_unless_it_starts_its_own_group() {
    let unzoned = merged(node("x"), json!({"metadata": {"labels": null}}));
    let host = with(nodes("a1 a2 b1"), [unzoned, resident("x", json!({}))]);
    let db = json!({"labelSelector": {"matchLabels": {"app": "db"}}});
    assert_eq!(feasible(seeking("zone", json!({})), &host), "a1 a2 b1");
    assert_eq!(feasible(seeking("zone", db.clone()), &host), "");

    let database = merged(resident("a2", json!({})), json!({"metadata": {"labels": {"app": "db"}}}));
    let host = with(host, [resident("a1", json!({})), database]);
    assert_eq!(feasible(seeking("zone", json!({})), &host), "a1 a2");
    let both = json!({"affinity": {"podAffinity": {REQUIRED: [term("zone", json!({})), term("zone", db)]}}});
    assert_eq!(feasible(both, &host), "");
}

#[test]
fn a_term_looks_at_its_own_namespace_or_at_those_it_names_or_selects() {
    let namespace = |name, env| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"env": env}}});
    let living_in = |node, namespace| merged(resident(node, json!({})), json!({"metadata": {"namespace": namespace}}));
    let host = with(
        nodes("a b c"),
        [
            living_in("a", "shop"),
            living_in("b", "blog"),
            living_in("c", "wiki"),
            namespace("shop", "prod"),
            namespace("blog", "test"),
            namespace("wiki", "prod"),
        ],
    );
    let not_prod = json!({"matchExpressions": [{"key": "env", "operator": "NotIn", "values": ["prod"]}]});
    for (more, wanted) in [
        (json!({}), "b c"),
        (json!({"labelSelector": null}), "a b c"),
        (json!({"mismatchLabelKeys": ["app"]}), "a b c"),
        (json!({"namespaces": ["blog"]}), "a c"),
        (json!({"namespaceSelector": {}}), ""),
        (json!({"namespaceSelector": not_prod}), "a c"),
        (
            json!({"namespaces": ["blog"], "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "wiki"}}}),
            "a",
        ),
    ] {
        assert_eq!(feasible(avoiding(HOSTNAME, more.clone()), &host), wanted, "{more}");
    }
}

#[test]
fn a_residents_anti_affinity_bars_its_whole_domain() {
    let placement = place(&pod(json!({})), &with(nodes("a1 a2 b1"), [resident("a1", avoiding("zone", json!({})))]));
    let [Rejection { filter, nodes, blocking_pods, .. }] = placement.rejections.as_slice() else {
        panic!("{placement:?}")
    };
    assert_eq!((*filter, nodes.join(" ")), ("InterPodAffinity", "a1 a2".to_owned()));
    assert_eq!(blocking_pods.iter().map(ToString::to_string).collect::<Vec<_>>(), ["Pod shop/on-a1"]);
}

#[test]
fn spread_is_measured_against_the_emptiest_eligible_domain() {
    let host = with(
        nodes("a1 b1"),
        [
            merged(node("c1"), json!({"spec": {"taints": [{"key": "k", "effect": "NoSchedule"}]}})),
            merged(node("x"), json!({"metadata": {"labels": null}})),
            resident("a1", json!({})),
            resident("b1", json!({})),
            merged(resident("b1", json!({})), json!({"metadata": {"name": "leaving", "deletionTimestamp": "soon"}})),
            merged(resident("b1", json!({})), json!({"metadata": {"namespace": "blog"}})),
        ],
    );
    for (more, wanted) in [
        (json!({}), ""),
        (json!({"maxSkew": 2}), "a1 b1"),
        (json!({"nodeTaintsPolicy": "Honor"}), "a1 b1"),
        (json!({"nodeTaintsPolicy": "Honor", "minDomains": 3}), ""),
        (json!({"whenUnsatisfiable": "ScheduleAnyway"}), "a1 b1 x"),
        (json!({"labelSelector": {"matchLabels": null}}), "a1 b1"),
        (json!({"labelSelector": {"matchLabels": null}, "matchLabelKeys": ["app"]}), ""),
    ] {
        assert_eq!(feasible(spreading("zone", more.clone()), &host), wanted, "{more}");
    }
    let in_a = |more| merged(spreading("zone", more), json!({"nodeSelector": {"zone": "a"}}));
    assert_eq!(feasible(in_a(json!({})), &host), "a1");
    assert_eq!(feasible(in_a(json!({"nodeAffinityPolicy": "Ignore"})), &host), "");
}

#[test]
fn rejections_give_the_first_filter_every_short_resource_and_the_ten_biggest_pods() {
    let crowd = (1..=12)
        .map(|n| merged(resident("b", cpu(&format!("{n}00m"))), json!({"metadata": {"name": format!("p{n}")}})));
    let cordoned = merged(node("a"), json!({"spec": {"unschedulable": true}}));
    let greedy = json!({"containers": [{"resources": {"requests": {"cpu": "1500m", "memory": "9Gi"}}}]});
    let placement = place(&pod(greedy), &with(vec![cordoned, node("b")], crowd));
    assert_eq!(
        placement.summary,
        "0/2 nodes are available: 1 Insufficient cpu, 1 Insufficient memory, 1 node(s) were unschedulable."
    );
    let [_, cpu, memory] = placement.rejections.as_slice() else { panic!("{placement:?}") };
    assert_eq!(cpu.message, "Insufficient cpu: the pod requests 1500m, and none of them has more than 0 left");
    assert_eq!((cpu.blocking_pods.len(), cpu.blocking_pods[0].name.as_str()), (10, "p12"));
    assert_eq!(memory.message, "Insufficient memory: the pod requests 9Gi, and none of them has more than 8Gi left");
    assert_eq!(memory.blocking_pods, []);
}

#[test]
fn a_fault_in_the_template_is_named_as_it_was_written() {
    let ask = Ask { host: &nodes("a"), ..Ask::default() };
    let field = |object| ask.about(&object).map(drop).map_err(|error| (error.reason(), error.field().to_owned()));
    let invalid = |field: &str| Err((Reason::InvalidField, field.to_owned()));
    assert_eq!(
        field(workload("Deployment", 1, cpu("lots"))),
        invalid("object.spec.template.spec.containers[0].resources.requests.cpu")
    );
    assert_eq!(field(workload("Deployment", -1, json!({}))), invalid("object.spec.replicas"));
    assert_eq!(field(node("a")), invalid("object.kind"));
}

#[test]
fn what_a_snapshot_cannot_decide_is_said() {
    let ask = Ask { host: &with(nodes("a"), [resident("a", json!({}))]), untranslated: true, ..Ask::default() };
    let not_evaluated = |object| ask.about(&object).unwrap().not_evaluated;
    assert!(not_evaluated(pod(json!({"volumes": [{"name": "v", "emptyDir": {}}]}))).is_empty());
    assert_eq!(not_evaluated(pod(json!({"resourceClaims": [{"name": "gpu"}]}))), ["DynamicResources"]);
    assert_eq!(not_evaluated(pod(spreading("zone", json!({"maxSkew": 0})))), ["PodTopologySpread"]);
    let claims = json!({"spec": {"volumeClaimTemplates": [{}]}});
    assert!(not_evaluated(merged(workload("StatefulSet", 1, json!({})), claims)).contains(&"VolumeBinding"));

    let by_label = avoiding("zone", json!({"namespaceSelector": {"matchLabels": {"env": "prod"}}}));
    let report = ask.about(&workload("Deployment", 1, merged(by_label, json!({"schedulerName": "other"})))).unwrap();
    let findings: Vec<_> = report.findings.iter().map(|finding| (finding.code, finding.path.as_str())).collect();
    assert_eq!(findings, [("scheduler-bypassed", "spec.template.spec.schedulerName"), ("missing-context", "")]);
}
