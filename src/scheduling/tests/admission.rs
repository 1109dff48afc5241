//! What the host's API server makes of the replicas.

use super::*;

fn quota(hard: &Value, more: Value) -> Value {
    let used: Value = hard.as_object().unwrap().keys().map(|name| (name.clone(), 0)).collect();
    merged(
        stored("ResourceQuota", "team", json!({"spec": {"hard": hard}, "status": {"hard": hard, "used": used}})),
        more,
    )
}

fn range(limit: &Value) -> Value {
    stored("LimitRange", "bounds", json!({"spec": {"limits": [limit]}}))
}

fn asking(resources: &Value) -> Value {
    json!({"containers": [{"name": "app", "resources": resources}]})
}

/// On a node that has room for all.
fn report(object: &Value, objects: &[Value], untranslated: bool) -> Report {
    let room = json!({"cpu": "1k", "memory": "1Ti", "ephemeral-storage": "1Ti", "hugepages-2Mi": "1Ti", "a.b/gpu": 99});
    let host = [&[merged(node("a"), json!({"status": {"allocatable": room}}))], objects].concat();
    Ask { host: &host, untranslated, ..Ask::default() }.about(object).unwrap()
}

/// How many of 20 replicas fit.
fn fit(spec: Value, objects: &[Value]) -> u32 {
    report(&workload("Deployment", 20, spec), objects, true).placement.unwrap().replicas_that_fit
}

fn refusal(spec: Value, objects: &[Value]) -> String {
    report(&pod(spec), objects, true).refusal.map(|(_, refusal)| refusal.message).unwrap_or_default()
}

#[test]
fn the_answer_names_the_quota_the_resource_and_the_replica() {
    let team = quota(&json!({"requests.cpu": "2", "pods": 9}), json!({"status": {"used": {"requests.cpu": "500m"}}}));
    let report = report(&workload("Deployment", 4, cpu("700m")), &[team], true);
    let (replica, refusal) = report.refusal.unwrap();
    assert_eq!(
        (replica, refusal.plugin, refusal.cause.to_string()),
        (3, "ResourceQuota", "ResourceQuota shop/team".into())
    );
    assert_eq!(refusal.resources, ["requests.cpu"]);
    assert_eq!(
        report.placement.unwrap().summary,
        "1/1 nodes are available. 2 of 4 replicas fit. The host refuses replica 3: exceeded quota: team, requested: \
         requests.cpu=700m, used: requests.cpu=1900m, limited: requests.cpu=2; ask for less, or have the quota raised."
    );
}

#[test]
fn a_refused_pod_has_no_feasible_node_and_is_reported_even_without_nodes() {
    let full = [quota(&json!({"pods": 0}), json!({}))];
    let placement = report(&pod(json!({})), &full, true).placement.unwrap();
    assert_eq!((placement.feasible_nodes.len(), placement.rejections[0].filter), (0, "ResourceQuota"));
    let alone = Ask { host: &full, untranslated: true, ..Ask::default() }.about(&pod(json!({}))).unwrap();
    assert_eq!((alone.placement, alone.refusal.unwrap().0), (None, 1));
}

#[test]
fn where_the_nodes_run_out_first_both_obstacles_are_told() {
    let host = [node("a"), quota(&json!({"pods": 3}), json!({}))];
    let summary = place(&workload("Deployment", 5, cpu("2")), &host).summary;
    assert!(
        summary.contains("2 of 5 replicas fit") && summary.contains("1 Insufficient cpu. The host refuses replica 4")
    );
}

#[test]
fn each_resource_of_a_quota_is_charged_as_the_api_server_charges_it() {
    let limits = json!({"cpu": 2, "memory": "1Gi", "ephemeral-storage": "1Gi", "hugepages-2Mi": "4Mi", "a.b/gpu": 1});
    let spec = asking(&json!({"requests": {"cpu": 1}, "limits": limits}));
    for (name, hard, expected) in [
        ("pods", "3", 3),
        ("count/pods", "4", 4),
        ("cpu", "5", 5),
        ("limits.cpu", "5", 2),
        ("requests.memory", "2560Mi", 2),
        ("ephemeral-storage", "6Gi", 6),
        ("limits.ephemeral-storage", "7Gi", 7),
        ("hugepages-2Mi", "9Mi", 2),
        ("requests.hugepages-2Mi", "12Mi", 3),
        ("requests.a.b/gpu", "8", 8),
        ("limits.a.b/gpu", "0", 20),
        ("services", "0", 20),
        ("count/replicasets.apps", "0", 0),
        ("count/deployments.apps", "1", 20),
    ] {
        assert_eq!(fit(spec.clone(), &[quota(&json!({name: hard}), json!({}))]), expected, "{name}");
    }
    let overdrawn = quota(&json!({"cpu": 1}), json!({"status": {"used": {"cpu": 2}}}));
    assert_eq!((fit(cpu("0"), std::slice::from_ref(&overdrawn)), fit(cpu("1m"), &[overdrawn])), (20, 0));
    assert_eq!(fit(json!({}), &[quota(&json!({"pods": 0}), json!({"metadata": {"namespace": "other"}}))]), 20);
}

#[test]
fn a_quota_counts_only_the_pods_in_all_its_scopes() {
    let class = |operator, values| {
        let expression = json!({"scopeName": "PriorityClass", "operator": operator, "values": values});
        json!({"scopeSelector": {"matchExpressions": [expression]}})
    };
    let scopes = |names| json!({"scopes": names});
    let (plain, gold, timed) = (json!({}), json!({"priorityClassName": "gold"}), json!({"activeDeadlineSeconds": 5}));
    let preferred = json!([{"weight": 1, "podAffinityTerm": term("zone", json!({"namespaceSelector": {}}))}]);
    let roaming = json!({"affinity": {"podAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}}});
    for (scope, inside, outside) in [
        (scopes(json!(["BestEffort"])), cpu("0"), cpu("1")),
        (scopes(json!(["NotBestEffort"])), json!({"resources": {"limits": {"cpu": 1}}}), plain.clone()),
        (scopes(json!(["Terminating"])), timed.clone(), plain.clone()),
        (scopes(json!(["NotTerminating", "NotBestEffort"])), cpu("1"), merged(cpu("1"), timed)),
        (scopes(json!(["CrossNamespacePodAffinity"])), roaming, seeking("zone", json!({}))),
        (scopes(json!(["PriorityClass"])), gold.clone(), plain.clone()),
        (class("In", json!(["gold"])), gold.clone(), json!({"priorityClassName": "lead"})),
        (class("NotIn", json!(["gold"])), plain.clone(), gold.clone()),
        (class("DoesNotExist", json!([])), plain, gold),
    ] {
        let team = [quota(&json!({"pods": 2}), json!({"spec": scope}))];
        assert_eq!((fit(inside, &team), fit(outside, &team)), (2, 20), "{scope}");
    }
}

#[test]
fn a_quota_on_cpu_or_memory_needs_every_container_or_the_pod_to_state_it() {
    let team = quota(&json!({"limits.memory": "9Gi", "cpu": 9, "ephemeral-storage": "1Gi"}), json!({}));
    let spec = merged(cpu("1"), json!({"initContainers": [{"name": "setup"}]}));
    let message = refusal(spec.clone(), std::slice::from_ref(&team));
    assert!(message.starts_with("failed quota: team: must specify cpu for: setup; limits.memory for: app,setup;"));
    let defaults = range(&json!({"type": "Container", "default": {"cpu": 1, "memory": "3Gi"}}));
    assert_eq!(fit(spec.clone(), &[team.clone(), defaults]), 3);
    assert_eq!(fit(merged(spec, json!({"resources": {"limits": {"memory": "2Gi"}}})), &[team]), 4);
}

#[test]
fn a_quota_without_a_status_starts_from_nothing_and_says_so() {
    let manifest = stored("ResourceQuota", "team", json!({"spec": {"hard": {"pods": 2}}}));
    let report = report(&workload("Deployment", 3, json!({})), &[manifest], true);
    assert_eq!(codes(&report), ["quota-usage-unknown"]);
    assert_eq!(report.refusal.unwrap().0, 3);
}

#[test]
fn replicas_that_run_or_wait_for_a_node_are_in_the_quota_already() {
    let host = [
        of_tenant(quota(&json!({"pods": 3}), json!({"status": {"used": {"pods": 2}}}))),
        copy_of("web-a", json!({"nodeName": "a"})),
        copy_of("web-b", json!({})),
    ];
    let answer = |replicas| report(&workload("Deployment", replicas, json!({})), &host, false);
    assert_eq!(answer(3).refusal, None);
    assert_eq!((answer(9).refusal.unwrap().0, answer(9).placement.unwrap().replicas_that_fit), (4, 3));
}

#[test]
fn what_translation_adds_is_charged_too() {
    let fit = |object: &Value, hard| {
        report(object, &[of_tenant(quota(&hard, json!({})))], false).placement.unwrap().replicas_that_fit
    };
    let named = merged(workload("StatefulSet", 9, cpu("10m")), json!({"spec": {"serviceName": "web"}}));
    assert_eq!(fit(&named, json!({"cpu": "90m"})), 3, "the init container asks for 30m");
    assert_eq!(fit(&named, json!({"count/statefulsets.apps": 0})), 9);
    assert_eq!(fit(&named, json!({"secrets": 2})), 2);
    assert_eq!(
        fit(&workload("Deployment", 9, json!({"automountServiceAccountToken": false})), json!({"secrets": 2})),
        9
    );
}

#[test]
fn new_claims_are_charged_and_those_that_exist_are_not() {
    let fast =
        stored("StorageClass", "fast", json!({"provisioner": "disks", "volumeBindingMode": "WaitForFirstConsumer"}));
    let fast =
        merged(fast, json!({"metadata": {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}}));
    let kept = stored("PersistentVolumeClaim", "data-web-1", json!({"spec": claim_spec("fast", "2Gi")}));
    let set = stateful(9, &json!({"resources": {"requests": {"storage": "2Gi"}}}));
    let fit = |more| report(&set, &[fast.clone(), kept.clone(), more], true).placement.unwrap().replicas_that_fit;
    for (name, hard, expected) in [
        ("persistentvolumeclaims", "2", 3),
        ("count/persistentvolumeclaims", "0", 0),
        ("requests.storage", "7Gi", 4),
        ("fast.storageclass.storage.k8s.io/requests.storage", "2Gi", 2),
        ("fast.storageclass.storage.k8s.io/persistentvolumeclaims", "4", 5),
        ("slow.storageclass.storage.k8s.io/persistentvolumeclaims", "0", 9),
    ] {
        assert_eq!(fit(quota(&json!({name: hard}), json!({}))), expected, "{name}");
    }
    let scoped = |operator| {
        let selector = json!({"matchExpressions": [{"scopeName": "VolumeAttributesClass", "operator": operator}]});
        fit(quota(&json!({"requests.storage": 0}), json!({"spec": {"scopeSelector": selector}})))
    };
    assert_eq!((scoped("Exists"), scoped("DoesNotExist")), (9, 0));
    let bounded = |bound: &str| fit(range(&json!({"type": "PersistentVolumeClaim", bound: {"storage": "1Gi"}})));
    assert_eq!((bounded("min"), bounded("max")), (9, 0));
}

#[test]
fn a_limit_ranges_defaults_decide_what_a_pod_takes_of_a_node() {
    let on_node = |limit: Value, spec| {
        let host = [node("a"), range(&merged(json!({"type": "Container"}), limit))];
        place(&workload("Deployment", 20, spec), &host).replicas_that_fit
    };
    assert_eq!(on_node(json!({"defaultRequest": {"cpu": 1}, "default": {"cpu": 2}}), json!({})), 4);
    assert_eq!(on_node(json!({"max": {"cpu": 2}}), json!({})), 2, "the maximum is the default of the default");
    assert_eq!(on_node(json!({"min": {"cpu": "500m"}}), json!({})), 8);
    let limited = asking(&json!({"limits": {"cpu": 2}}));
    assert_eq!(on_node(json!({"defaultRequest": {"cpu": 1}}), limited), 2, "its own limit is its request by then");
}

#[test]
fn a_limit_range_refuses_what_is_out_of_bounds_or_made_invalid() {
    let both = asking(&json!({"requests": {"cpu": 1}, "limits": {"cpu": 3}}));
    let pair = merged(
        both.clone(),
        json!({"initContainers": [{"name": "proxy", "restartPolicy": "Always", "resources": {"limits": {"cpu": 1}}}]}),
    );
    let capped = json!({"resources": {"limits": {"cpu": 1}}});
    for (subject, limit, spec, expected) in [
        ("Container", json!({"min": {"cpu": 2}}), &both, "minimum cpu usage per Container is 2, but request is 1"),
        ("Container", json!({"max": {"cpu": 2}}), &both, "maximum cpu usage per Container is 2, but limit is 3"),
        ("Container", json!({"maxLimitRequestRatio": {"cpu": 2}}), &both, "but provided ratio is 3.000000"),
        ("Container", json!({"maxLimitRequestRatio": {"cpu": 2}}), &cpu("1"), "no limit is specified or limit is 0"),
        ("Pod", json!({"max": {"cpu": 3}}), &pair, "maximum cpu usage per Pod is 3, but limit is 4"),
        ("Pod", json!({"max": {"memory": "1Gi"}}), &both, "per Pod is 1Gi.  No limit is specified"),
        ("Container", json!({"default": {"cpu": "500m"}}), &cpu("1"), "less than or equal to its limit of 500m"),
        ("Container", json!({"default": {"cpu": 2}}), &capped, "cpu request of 2 is above the pod's own of 1"),
    ] {
        let message = refusal(spec.clone(), &[range(&merged(json!({"type": subject}), limit))]);
        assert!(message.contains(expected) && message.contains("LimitRange bounds"), "{message}");
    }
    let exact = json!({"type": "Container", "min": {"cpu": 1}, "max": {"cpu": 3}, "maxLimitRequestRatio": {"cpu": 3}});
    assert_eq!(refusal(both, &[range(&exact)]), "");
}

#[test]
fn a_pod_gets_the_lowest_default_priority_class_and_its_own_must_exist() {
    let class = |name, value| stored("PriorityClass", name, json!({"value": value, "globalDefault": true}));
    let expression = json!({"scopeName": "PriorityClass", "operator": "In", "values": ["low"]});
    let team = quota(&json!({"pods": 2}), json!({"spec": {"scopeSelector": {"matchExpressions": [expression]}}}));
    let host = [class("high", 9), class("low", 1), team];
    assert_eq!((fit(json!({}), &host), fit(json!({"priorityClassName": "high", "priority": 9}), &host)), (2, 20));
    assert_eq!(refusal(json!({"priorityClassName": "system-node-critical"}), &host), "");
    assert!(refusal(json!({"priorityClassName": "gold"}), &host).starts_with("no PriorityClass with name gold"));
    assert!(refusal(json!({"priority": 5}), &host).contains("gives 1"));
    assert!(refusal(json!({"preemptionPolicy": "Never"}), &host).contains("gives PreemptLowerPriority"));
}

fn sandbox() -> Value {
    let scheduling = json!({"nodeSelector": {"zone": "b"}, "tolerations": [{"key": "team", "operator": "Exists"}]});
    stored("RuntimeClass", "vm", json!({"overhead": {"podFixed": {"cpu": 1}}, "scheduling": scheduling}))
}

fn fenced(name: &str) -> Value {
    merged(node(name), json!({"spec": {"taints": [{"key": "team", "value": "b", "effect": "NoSchedule"}]}}))
}

#[test]
fn a_runtime_class_brings_its_overhead_selector_and_tolerations() {
    let vm = |spec| merged(json!({"runtimeClassName": "vm"}), spec);
    let placement = place(&workload("Deployment", 9, vm(cpu("1"))), &[node("a"), fenced("b"), sandbox()]);
    assert_eq!((placement.feasible_nodes, placement.replicas_that_fit), (vec!["b".to_owned()], 2));

    let limited = workload("Deployment", 9, vm(asking(&json!({"limits": {"cpu": "1m"}}))));
    assert_eq!(report(&limited, &[sandbox(), quota(&json!({"limits.cpu": 3}), json!({}))], true).refusal.unwrap().0, 3);
    for (spec, expected) in [
        (json!({"runtimeClassName": "other"}), "RuntimeClass \"other\" not found"),
        (json!({"nodeSelector": {"zone": "a"}}), "selects nodes with zone=b, and the pod those with zone=a"),
        (json!({"overhead": {"cpu": 2}}), "overhead is not that of the RuntimeClass vm"),
        (json!({"runtimeClassName": "", "overhead": {"cpu": 1}}), "no RuntimeClass"),
    ] {
        assert!(refusal(vm(spec), &[sandbox()]).contains(expected), "{expected}");
    }
    assert_eq!(refusal(vm(json!({"overhead": {"cpu": "1000m"}})), &[sandbox()]), "");
    assert_eq!(codes(&report(&pod(vm(json!({}))), &[], true)), ["runtime-class-unknown"]);
}

#[test]
fn a_runtime_class_that_opens_a_reserved_taint_is_reported_to_both_tenants() {
    let (host, object) = ([fenced("b1"), sandbox()], pod(json!({"runtimeClassName": "vm"})));
    let stranger = Ask { rules: "reservedTaints: [team]", host: &host, ..Ask::default() }.about(&object).unwrap();
    assert_eq!(codes(&stranger), ["reserved-taint-opened"]);
    assert!(stranger.findings[0].message.contains("taint team, which opens b1"), "{stranger:?}");

    let rules =
        "reservedTaints: [team]\ndefaults: {pods: {nodeSelector: {zone: b}, tolerations: ['team=b:NoSchedule']}}";
    let owner = Ask { rules, host: &host, ..Ask::default() }.about(&object).unwrap();
    let check = owner.checks.iter().find(|check| check.id == "dedicated-nodes").unwrap();
    assert!(owner.findings.is_empty() && check.grade == Grade::Warning && check.message.contains("RuntimeClass vm"));
}

#[test]
fn a_quota_holds_back_daemons_and_billions_of_replicas() {
    let host = [nodes("a b c"), vec![quota(&json!({"pods": 2}), json!({}))]].concat();
    assert_eq!(place(&workload("DaemonSet", 0, json!({})), &host).replicas_that_fit, 2);
    let vast = merged(node("a"), json!({"status": {"allocatable": {"pods": "2G"}}}));
    let placement =
        place(&workload("Deployment", i32::MAX, json!({})), &[vast, quota(&json!({"pods": "1G"}), json!({}))]);
    assert_eq!((placement.replicas_that_fit, placement.is_exact), (1_000_000_000, true));
}
