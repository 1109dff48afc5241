//! Each finding where it is due, and not on what only looks like it.

use serde_json::{Value, json};

use super::*;

const NONE: [&str; 0] = [];
const FLEET_RULES: &str = "--rules examples/rules/fleet.yaml";

#[test]
fn a_healthy_fleet_has_nothing_to_report() {
    let everywhere = json!({"spec": {"tolerations": [{"operator": "Exists"}]}});
    let control_plane = json!({"metadata": {"labels": {"app": "vcluster", "release": "blue"}}});
    let scoped = json!({"labelSelector": {"matchLabels": {"vcluster.loft.sh/managed-by": "red"}}});
    let host = [
        nodes("a1 a2 b1"),
        vec![fenced("b2", "team-a")],
        replicas(RED, "web", "a1 b1", &repelling("web", scoped)),
        replicas(BLUE, "web", "a1 b1", &json!({})),
        vec![
            budget(RED, "web", json!({"minAvailable": 1})),
            budget(RED, "unused", json!({"maxUnavailable": 1})),
            pod(RED, "single-0", "a1"),
            pod_of("Job", RED, "batch-0", "a1"),
            pod_of("Job", RED, "batch-1", "a1"),
            pod(RED, "starting-0", ""),
            with(
                with(pod(RED, "gated-0", ""), requesting("9")),
                json!({"spec": {"schedulingGates": [{"name": "later"}]}}),
            ),
            with(with(pod(RED, "done-0", "b2"), everywhere.clone()), finished()),
            with(with(pod(RED, "leaving-0", "b2"), everywhere.clone()), terminating()),
            with(with(host_pod("team-a", "blue-0", "b2"), control_plane), owned_by("StatefulSet", "blue")),
            with(with(host_pod("logs", "agent-0", "b2"), everywhere.clone()), owned_by("DaemonSet", "agent")),
            with(host_pod("edge", "static-b2", "b2"), owned_by("Node", "b2")),
            with(host_pod("kube-system", "dns-0", "b2"), everywhere),
        ],
    ];
    assert_eq!(brief(&audit("", &host)), NONE);
    assert_eq!(run("", &host).output(), "No findings in 2 tenants.\n");
}

#[test]
fn budgets_that_can_never_allow_an_eviction() {
    let blocks = |spec: Value, pods: &[Value]| {
        let entries = audit("", &[nodes("a1 b1"), pods.to_vec(), vec![budget(BLUE, "web", spec)]]);
        entries.iter().any(|entry| entry["code"] == "budget-blocks-drain")
    };
    let two = replicas(BLUE, "web", "a1 b1", &json!({}));
    for spec in [json!({"maxUnavailable": 1}), json!({"minAvailable": "50%"}), json!({"minAvailable": 2}), json!({})] {
        assert!(blocks(spec.clone(), &two), "{spec}");
    }
    assert!(blocks(json!({"maxUnavailable": 1}), &[bare(BLUE, "web-0", "a1"), bare(BLUE, "web-1", "b1")]));

    let and = |third: Value| [two.clone(), vec![third]].concat();
    let keep_two = || json!({"minAvailable": 2});
    assert!(!blocks(keep_two(), &and(with(pod(BLUE, "web-2", "a1"), unready()))), "it may yet become ready");
    assert!(blocks(keep_two(), &and(with(pod(BLUE, "web-2", "a1"), finished()))));
    assert!(
        blocks(keep_two(), &and(with(pod(BLUE, "web-2", "a1"), terminating()))),
        "its replacement is among the two"
    );
    assert!(!blocks(keep_two(), &and(with(pod_of("StatefulSet", BLUE, "web-2", "a1"), terminating()))));

    let broken = replicas(BLUE, "web", "a1 b1", &unready());
    assert!(blocks(keep_two(), &broken));
    assert!(!blocks(json!({"minAvailable": 2, "unhealthyPodEvictionPolicy": "AlwaysAllow"}), &broken));

    let scalable = replicas(BLUE, "web", "a1 b1", &owned_by("ReplicaSet", "web"));
    assert!(!blocks(json!({"maxUnavailable": 1}), &scalable));
    assert!(blocks(json!({"maxUnavailable": 0}), &scalable) && blocks(json!({"minAvailable": "51%"}), &scalable));
}

#[test]
fn a_stale_status_is_not_believed() {
    let stale = |allowed| json!({"metadata": {"generation": 2}, "status": {"observedGeneration": 1, "disruptionsAllowed": allowed}});
    let entries = |spec, allowed| {
        audit(
            "",
            &[
                nodes("a1 b1"),
                replicas(BLUE, "web", "a1 b1", &json!({})),
                vec![with(budget(BLUE, "web", spec), stale(allowed))],
            ],
        )
    };
    assert_eq!(brief(&entries(json!({"minAvailable": 1}), 0)), NONE);
    assert_says(&entries(json!({"maxUnavailable": 1}), 1)[0], &["maxUnavailable: 1", "integer minAvailable"]);
}

#[test]
fn budgets_that_overlap_or_stray() {
    let web = replicas(BLUE, "web", "a1 b1", &json!({}));
    let ours = budget(BLUE, "web", json!({"minAvailable": 1}));
    let second = with(ours.clone(), markers(BLUE, "second"));
    let entries = audit("", &[nodes("a1 b1"), web.clone(), vec![ours.clone(), second]]);
    assert_eq!(brief(&entries), ["team-a/blue overlapping-budgets second", "team-a/blue overlapping-budgets web"]);
    assert_says(&entries[0], &["2 pods", "web-x-shop-x-blue"]);

    let elsewhere = json!({"metadata": {"name": "other", "labels": {"vcluster.loft.sh/namespace": "billing"}}});
    for stray in
        [with(web[0].clone(), elsewhere), pod("team-a/green", "web-0", "a1"), host_pod("team-a", "web-9", "a1")]
    {
        let entries = audit("", &[nodes("a1 b1"), web.clone(), vec![ours.clone(), stray.clone()]]);
        assert_eq!(brief(&entries), ["team-a/blue overlapping-budgets web"]);
        assert_says(&entries[0], &["beyond its virtual namespace shop", stray["metadata"]["name"].as_str().unwrap()]);
    }
}

#[test]
fn anti_affinity_of_strangers() {
    let labelled =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team-a", "labels": {"tier": "gold"}}});
    let against =
        |repeller: Value| audit("", &[nodes("a1 b1"), vec![labelled.clone(), pod(BLUE, "db-0", "b1"), repeller]]);
    let in_data = |term| with(host_pod("data", "db-0", "a1"), repelling("db", term));
    for repeller in [
        with(host_pod("team-a", "db-0", "a1"), repelling("db", json!({}))),
        with(pod("team-a/green", "other-0", "a1"), repelling("db", json!({}))),
        in_data(json!({"namespaceSelector": {}})),
        in_data(json!({"namespaces": ["team-a"]})),
        in_data(json!({"namespaceSelector": {"matchLabels": {"tier": "gold"}}})),
    ] {
        let entries = against(repeller.clone());
        assert_eq!(brief(&entries), ["team-a/blue cross-tenant-anti-affinity db-0"], "{repeller}");
        assert_says(&entries[0], &[repeller["metadata"]["name"].as_str().unwrap(), "isolate app with"]);
    }
    for harmless in [
        in_data(json!({})),
        in_data(json!({"namespaceSelector": {"matchLabels": {"tier": "tin"}}})),
        in_data(json!({"namespaceSelector": {}, "topologyKey": "rack"})),
        with(in_data(json!({"namespaceSelector": {}})), finished()),
        with(pod(BLUE, "other-0", "a1"), repelling("db", json!({}))),
    ] {
        assert_eq!(brief(&against(harmless.clone())), NONE, "{harmless}");
    }
    let broad = in_data(json!({"namespaceSelector": {}, "labelSelector": {"matchLabels": null}}));
    assert_says(&against(broad)[0], &["narrow the terms"]);
}

fn fenced(name: &str, value: &str) -> Value {
    let taint = json!({"key": "dedicated", "value": value, "effect": "NoSchedule"});
    with(node(name), json!({"metadata": {"labels": {"dedicated": value}}, "spec": {"taints": [taint]}}))
}

fn tolerating(value: &str) -> Value {
    json!({"spec": {"tolerations": [{"key": "dedicated", "value": value, "effect": "NoSchedule"}]}})
}

fn confined(value: &str) -> Value {
    with(tolerating(value), json!({"spec": {"nodeSelector": {"dedicated": value}}}))
}

#[test]
fn foreign_pods_with_rules_by_the_taints_name_and_by_who_lives_there() {
    for (flags, value) in [(FLEET_RULES, "team-a"), ("", "team-a"), ("", "blue"), ("", "pool-7")] {
        let any = |toleration| json!({"spec": {"tolerations": [toleration]}});
        let host = [
            vec![node("a1"), fenced("a2", value), with(pod(BLUE, "own-0", "a2"), confined(value))],
            vec![
                pod(RED, "bound-0", "a2"),
                pod(RED, "plain-0", "a1"),
                with(pod(RED, "all-0", "a1"), any(json!({"operator": "Exists"}))),
                with(pod(RED, "key-0", "a1"), any(json!({"key": "dedicated", "operator": "Exists"}))),
                with(pod(RED, "other-0", "a1"), tolerating("another")),
                with(
                    with(pod(RED, "pinned-0", "a1"), tolerating(value)),
                    json!({"spec": {"nodeSelector": {HOSTNAME: "a1"}}}),
                ),
            ],
        ];
        let entries = audit(flags, &host);
        let wanted =
            ["bound-0", "all-0", "key-0"].map(|name| format!("team-b/red foreign-pod-on-dedicated-node {name}"));
        assert_eq!(brief(&entries), wanted, "{flags} {value}");
        assert_says(&entries[0], &["runs on a2", BLUE, "evict it"]);
        assert_says(&entries[1], &["can be scheduled on a2", "reservedTaints"]);
    }
}

#[test]
fn shared_pools_are_no_ones_own() {
    let spot = json!({"spec": {"taints": [{"key": "nvidia.com/gpu", "value": "blue", "effect": "NoSchedule"}]}});
    let any = json!({"spec": {"tolerations": [{"operator": "Exists"}]}});
    let host = [
        vec![node("a1"), fenced("a2", "tenants"), with(node("a3"), spot)],
        vec![with(pod(BLUE, "web-0", "a2"), confined("tenants")), with(pod(RED, "web-0", "a2"), confined("tenants"))],
        vec![with(pod("team-c/green", "web-0", "a3"), any)],
    ];
    assert_eq!(brief(&audit("", &host)), NONE);
}

#[test]
fn the_owner_hears_of_an_open_node_and_of_the_hosts_pods() {
    let open = with(node("a1"), json!({"metadata": {"labels": {"dedicated": "team-a"}}}));
    let host = [
        vec![open, fenced("a2", "team-a"), node("a3"), with(pod(BLUE, "own-0", "a2"), confined("team-a"))],
        vec![pod(RED, "web-0", "a3"), host_pod("tools", "ci-0", "a2")],
    ];
    let entries = audit(FLEET_RULES, &host);
    assert_eq!(brief(&entries), ["a1", "ci-0"].map(|name| format!("team-a/blue foreign-pod-on-dedicated-node {name}")));
    assert_eq!([&entries[0]["severity"], &entries[1]["severity"]], ["critical", "warning"]);
}

#[test]
fn replicas_together_where_they_need_not_be() {
    let on = |all: Vec<Value>, used, patch| audit("", &[all, replicas(BLUE, "web", used, &patch)]);
    assert_says(&on(nodes("a1 a2"), "a1 a1", json!({}))[0], &["all 2 replicas are on the node a1", HOSTNAME]);
    let pinned = json!({"spec": {"nodeSelector": {ZONE: "a"}}});
    let entries = on(nodes("a1 a2 b1"), "a1 a2 a2", pinned);
    assert_says(&entries[0], &["all 3 replicas are in the zone a", ZONE]);
    assert_eq!([&entries[0]["severity"], &entries[0]["virtualObject"]], ["warning", "ReplicaSet shop/web"]);

    let cordoned = with(node("b1"), json!({"spec": {"unschedulable": true}}));
    for (all, used, patch) in [
        (nodes("a1"), "a1 a1", json!({})),
        (nodes("a1 a2"), "a1 a2", json!({})),
        (vec![node("a1"), cordoned], "a1 a1", json!({})),
        (vec![node("a1"), fenced("b1", "other")], "a1 a1", json!({})),
        (vec![fenced("a1", "blue"), node("b1")], "a1 a1", confined("blue")),
    ] {
        assert_eq!(brief(&on(all.clone(), used, patch)), NONE, "{all:?}");
    }

    // In a rollout, a Deployment's ReplicaSets count together.
    let of_revision = |hash: &str, used| {
        replicas(BLUE, &format!("web-{hash}"), used, &json!({"metadata": {"labels": {"pod-template-hash": hash}}}))
    };
    assert_eq!(brief(&audit("", &[nodes("a1 a2"), of_revision("5d4", "a1 a1"), of_revision("7f8", "a2")])), NONE);
}

#[test]
fn pending_pods_name_the_filter_and_the_blockers() {
    let hogs = ["a1", "b1"].map(|node| with(host_pod("ci", &format!("hog-{node}"), node), requesting("3"))).to_vec();
    let entries = audit("", &[nodes("a1 b1"), hogs, replicas(BLUE, "big", " ", &requesting("2"))]);
    assert_eq!(brief(&entries), ["team-a/blue unschedulable big-0", "team-a/blue unschedulable big-1"]);
    assert_says(&entries[1], &["2 Insufficient cpu", "NodeResourcesFit", "ci/hog-a1, ci/hog-b1"]);

    // Their specs are the same, and only one is repelled.
    let repeller = with(host_pod("team-a", "db-9", "a1"), repelling("db", json!({})));
    let entries = audit("", &[nodes("a1"), vec![repeller, pod(BLUE, "cache-0", ""), pod(BLUE, "db-0", "")]]);
    assert_eq!(brief(&entries), ["team-a/blue unschedulable db-0", "team-a/blue cross-tenant-anti-affinity db-0"]);
    assert_says(&entries[0], &["InterPodAffinity", "team-a/db-9"]);

    let condition = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no disk"});
    let entries =
        audit("", &[nodes("a1"), vec![with(pod(BLUE, "db-0", ""), json!({"status": {"conditions": [condition]}}))]]);
    assert_eq!(entries[0]["severity"], "warning");
    assert_says(&entries[0], &["It said: no disk"]);
}

#[test]
fn a_token_is_reported_and_never_printed() {
    let holding = |token| json!({"metadata": {"annotations": {"vcluster.loft.sh/token-abcdefgh": token}}});
    let pods = vec![with(pod(BLUE, "web-0", "a1"), holding("s3cr3t")), with(pod(BLUE, "db-0", "a1"), holding(""))];
    let host = [nodes("a1"), pods];
    assert_eq!(brief(&audit("", &host)), ["team-a/blue token-in-annotation web-0"]);
    for format in ["table", "json", "html"] {
        let ran = run(&format!("--drain a1 -o {format}"), &host);
        assert!(ran.stdout.contains("token-in-annotation") && !format!("{ran:?}").contains("s3cr3t"), "{format}");
    }
}

fn tainted(name: &str, key: &str, value: &str) -> Value {
    let taint = json!({"key": key, "value": value, "effect": "NoSchedule"});
    with(node(name), json!({"metadata": {"labels": {"pool": value}}, "spec": {"taints": [taint]}}))
}

fn living_behind(key: &str, value: &str) -> Value {
    json!({"spec": {"tolerations": [{"key": key, "value": value}], "nodeSelector": {"pool": value}}})
}

#[test]
fn pools_that_only_look_dedicated() {
    let control_plane = |name| {
        let labels = json!({"metadata": {"labels": {"app": "vcluster", "release": name}}});
        with(with(host_pod("planes", &format!("{name}-0"), "a2"), labels), living_behind("dedicated", "vcluster"))
    };
    let by_key = json!({"spec": {"tolerations": [{"key": "pool", "operator": "Exists"}]}});
    let on_pool = |tenant, key, value| with(pod(tenant, "web-0", "a2"), living_behind(key, value));
    let prod = |namespace: &str| pod(&format!("{namespace}/prod"), "web-0", "a1");
    let any = with(pod(RED, "web-0", "a2"), json!({"spec": {"tolerations": [{"operator": "Exists"}]}}));
    for (key, value, pods) in [
        ("dedicated", "vcluster", vec![control_plane("vcluster"), control_plane("blue")]),
        ("env", "prod", vec![prod("team-a"), on_pool(RED, "env", "prod")]),
        ("tenant", "prod", vec![prod("team-a"), prod("team-c"), on_pool(RED, "tenant", "prod")]),
        ("pool", "all", vec![on_pool(BLUE, "pool", "all"), with(on_pool(RED, "pool", "all"), by_key)]),
        ("sku", "gpu", vec![on_pool(BLUE, "sku", "gpu"), any]),
    ] {
        assert_eq!(brief(&audit("", &[vec![node("a1"), tainted("a2", key, value)], pods])), NONE, "{key}={value}");
    }
}

#[test]
fn a_taint_that_names_its_owner_dedicates_any_hardware() {
    for (key, value) in [("dedicated-gpu", "team-a"), ("dedicated-gpu", "blue"), ("hotspot.example.com/for", "team-a")]
    {
        let host = [vec![node("a1"), tainted("a2", key, value), pod(BLUE, "web-0", "a1"), pod(RED, "web-0", "a2")]];
        assert_eq!(brief(&audit("", &host)), ["team-b/red foreign-pod-on-dedicated-node web-0"], "{key}={value}");
    }
}

#[test]
fn anti_affinity_that_costs_no_node_or_parts_tenants_on_purpose() {
    let everywhere = json!({"namespaceSelector": {}});
    let behind_a_taint = with(host_pod("data", "db-0", "a2"), repelling("db", everywhere.clone()));
    let marker = "vcluster.loft.sh/managed-by";
    let others =
        json!([{"key": marker, "operator": "Exists"}, {"key": marker, "operator": "NotIn", "values": ["red"]}]);
    let term = with(everywhere, json!({"labelSelector": {"matchLabels": null, "matchExpressions": others}}));
    for repeller in [behind_a_taint, with(pod(RED, "web-0", "a1"), repelling("", term))] {
        let host = [nodes("a1 b1"), vec![tainted("a2", "disks", "fast"), pod(BLUE, "db-0", "b1"), repeller.clone()]];
        assert_eq!(brief(&audit("", &host)), NONE, "{repeller}");
    }
}

#[test]
fn replicas_that_no_other_node_could_hold_and_a_rollout_of_one() {
    let large = with(node("a1"), json!({"status": {"allocatable": {"cpu": "64"}}}));
    assert_eq!(brief(&audit("", &[vec![large, node("b1")], replicas(BLUE, "web", "a1 a1", &requesting("8"))])), NONE);
    let of_revision = |hash: &str| {
        replicas(BLUE, &format!("web-{hash}"), "a1", &json!({"metadata": {"labels": {"pod-template-hash": hash}}}))
    };
    assert_eq!(brief(&audit("", &[nodes("a1 b1"), of_revision("5d4"), of_revision("7f8")])), NONE);
}

#[test]
fn each_tenant_under_a_hosts_budget_hears_of_it() {
    let hosts = json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "all", "namespace": "team-a"},
        "spec": {"selector": {}, "minAvailable": 2},
    });
    let host = [nodes("a1 b1"), vec![hosts, pod(BLUE, "web-0", "a1"), pod("team-a/green", "web-0", "b1")]];
    assert_eq!(
        brief(&audit("", &host)),
        ["team-a/blue budget-blocks-drain all", "team-a/green budget-blocks-drain all"]
    );
}
