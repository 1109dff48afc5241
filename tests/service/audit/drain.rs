//! Drains, from the command line and as an RPC.

use serde_json::{Value, json};

use super::*;
use crate::support::server::{Server, proto, to_object};

/// Each step as its round, its code and its pod.
fn steps(flags: &str, host: &[Vec<Value>]) -> Vec<String> {
    let entries: Vec<_> =
        audit(flags, host).into_iter().filter(|entry| entry["code"].as_str().unwrap().starts_with("drain-")).collect();
    let each = |(entry, brief): (&Value, String)| {
        format!("{} {}", entry["round"].as_u64().unwrap_or(0), brief.split_once(" drain-").unwrap().1)
    };
    entries.iter().zip(brief(&entries)).map(each).collect()
}

fn keeping(count: u32) -> Vec<Value> {
    vec![budget(BLUE, "web", json!({"minAvailable": count}))]
}

#[test]
fn a_budget_lets_pods_go_as_their_replacements_become_ready() {
    let host = [nodes("a1 a2 b1"), replicas(BLUE, "web", "a1 a1 a2 b1", &json!({})), keeping(3)];
    assert_eq!(steps("--drain a2 --drain node/a1", &host), ["1 evicted web-2", "2 evicted web-0", "3 evicted web-1"]);
    assert!(run("--drain a1,a2", &host).output().ends_with("The drain completes: 3 pods evicted in 3 rounds.\n"));
}

#[test]
fn a_replacement_without_a_node_blocks_the_next_eviction() {
    let host = [nodes("a1 a2 b1"), replicas(BLUE, "web", "a1 a2 b1", &repelling("web", json!({}))), keeping(2)];
    assert_eq!(steps("--drain a1 --drain a2", &host), ["1 no-node web-0", "0 blocked web-1"]);
    let entries = audit("--drain a1 --drain a2", &host);
    assert_says(&entries[0], &["InterPodAffinity", "team-a/web-2-x-shop-x-blue"]);
    assert_says(&entries[1], &["web-x-shop-x-blue", "needs 2 ready pods and has 2"]);
}

#[test]
fn replacements_take_room_from_each_other() {
    let host = [
        nodes("a1 b1"),
        replicas(BLUE, "big", "a1 a1", &requesting("2")),
        vec![with(host_pod("ci", "hog-0", "b1"), requesting("1"))],
    ];
    assert_eq!(steps("--drain a1", &host), ["1 evicted big-0", "1 no-node big-1"]);
}

#[test]
fn a_pending_replacement_is_placed_once_what_it_needs_has_moved() {
    let term = json!({"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": "web"}}});
    let follower = with(pod(BLUE, "cache-0", "a1"), json!({"spec": {"affinity": {"podAffinity": {REQUIRED: [term]}}}}));
    let host = [nodes("a1 b1"), vec![follower, pod(BLUE, "web-0", "a1")]];
    assert_eq!(steps("--drain a1", &host), ["1 evicted cache-0", "1 evicted web-0"]);
}

#[test]
fn pods_that_budgets_do_not_hold_and_pods_that_stay() {
    let stock = |policy| vec![budget(BLUE, "web", json!({"maxUnavailable": 1, "unhealthyPodEvictionPolicy": policy}))];
    let pods = vec![
        pod(BLUE, "web-0", "a1"),
        with(pod(BLUE, "web-1", "a1"), unready()),
        with(pod(BLUE, "web-2", "a1"), json!({"status": {"phase": "Pending", "conditions": []}})),
        with(pod(BLUE, "web-3", "a1"), finished()),
        with(pod(BLUE, "web-4", "a1"), terminating()),
        bare(RED, "lone-0", "a1"),
        with(host_pod("logs", "agent-0", "a1"), owned_by("DaemonSet", "agent")),
        with(host_pod("edge", "static-a1", "a1"), owned_by("Node", "a1")),
    ];
    let free = ["1 evicted web-2", "1 evicted web-3", "1 evicted web-4", "1 not-replaced lone-0"];
    let played = |policy| steps("--drain a1", &[nodes("a1 b1"), pods.clone(), stock(policy)]);
    assert_eq!(played("IfHealthyBudget"), [&free[..], &["0 blocked web-1", "0 blocked web-0"]].concat());
    assert_eq!(played("AlwaysAllow"), [&["1 evicted web-1"], &free[..], &["0 blocked web-0"]].concat());
}

#[test]
fn volumes_tie_replacements_to_nodes_and_fill_them() {
    let mounting = |name: &str, node| {
        let volume = json!({"name": "data", "persistentVolumeClaim": {"claimName": name}});
        let zone =
            json!({"nodeSelectorTerms": [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["a"]}]}]});
        let annotations = json!({"pv.kubernetes.io/bind-completed": "yes"});
        let (namespace, tenant) = if name == "db-0" { ("team-a", BLUE) } else { ("team-b", RED) };
        vec![
            with(pod(tenant, name, node), json!({"spec": {"volumes": [volume]}})),
            json!({
                "apiVersion": "v1", "kind": "PersistentVolumeClaim", "spec": {"volumeName": name},
                "metadata": {"name": name, "namespace": namespace, "annotations": annotations},
            }),
            json!({
                "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name},
                "spec": {"csi": {"driver": "disks", "volumeHandle": name}, "nodeAffinity": {"required": zone}},
            }),
        ]
    };
    let outcome = |others: &[Vec<Value>]| audit("--drain a1", &[&[mounting("db-0", "a1")], others].concat()).remove(0);
    assert_says(&outcome(&[nodes("a1 b1")]), &["finds no node", "VolumeBinding"]);
    assert_eq!(outcome(&[nodes("a1 a2 b1")])["replacementNode"], "a2");
    let drivers = json!({"drivers": [{"name": "disks", "allocatable": {"count": 1}}]});
    let limit =
        json!({"apiVersion": "storage.k8s.io/v1", "kind": "CSINode", "metadata": {"name": "a2"}, "spec": drivers});
    assert_says(
        &outcome(&[nodes("a1 a2"), mounting("logs-0", "a2"), vec![limit]]),
        &["NodeVolumeLimits", "team-b/logs-0"],
    );

    let unsent = audit("--drain a1", &[nodes("a1 b1"), mounting("db-0", "a1")[..1].to_vec()]);
    assert_says(&unsent[0], &["fits on b1 (not evaluated: ", "VolumeBinding"]);
}

#[test]
fn the_rpc_answers_as_the_command_does() {
    let host = [
        nodes("a1 b1"),
        replicas(BLUE, "web", "a1 a1 b1", &json!({})),
        keeping(2),
        vec![pod(RED, "db-0", "a1"), budget(RED, "db", json!({"maxUnavailable": 1}))],
    ];
    let server = Server::start();
    let plan = |nodes: &[&str], host: &Value| {
        let nodes = nodes.iter().map(|&node| node.to_owned()).collect();
        let request = proto::PlanDrainRequest { nodes, host: vec![to_object(host)] };
        server.client().call(async |mut stub| stub.plan_drain(request).await)
    };
    let answer = plan(&["a1"], &list(&host)).unwrap();
    let messages: Vec<_> = audit("--drain a1", &host).iter().skip(1).map(|entry| entry["message"].clone()).collect();
    assert_eq!(messages, answer.evictions.iter().map(|eviction| eviction.message.clone()).collect::<Vec<_>>());
    let [_, second, blocked] = &answer.evictions[..] else { panic!("{answer:?}") };
    assert_eq!(
        (second.round, &*second.replacement_node, &*second.virtual_pod.as_ref().unwrap().name),
        (2, "b1", "web-1")
    );
    assert_eq!(
        (blocked.outcome(), &*blocked.tenant, &*blocked.budgets[0].name),
        (proto::EvictionOutcome::Blocked, RED, "db-x-shop-x-red")
    );
    assert!(!answer.completes && plan(&["b1"], &list(&host)).unwrap().completes);

    assert_eq!(plan(&[], &list(&host)).unwrap_err().field, "nodes");
    assert_eq!(plan(&["a1", "z9"], &list(&host)).unwrap_err().field, "nodes[1]");
    let bad = list(&[vec![budget(BLUE, "web", json!({"minAvailable": "1"}))]]);
    assert_eq!(plan(&["a1"], &bad).unwrap_err().field, "host[0].items[0].spec.minAvailable");

    let each = |index| {
        with(budget(BLUE, &format!("b{index}"), json!({})), json!({"spec": {"selector": {"matchLabels": null}}}))
    };
    let crowd =
        [nodes("a1"), (0..1000).map(each).collect(), replicas(BLUE, "web", &["a1"; 1000].join(" "), &json!({}))];
    assert_eq!(plan(&["a1"], &list(&crowd)).unwrap_err().reason, "TOO_LARGE");
}

#[test]
fn an_overdrawn_quota_refuses_replacements_until_it_is_met() {
    let played = |hard: &str, scopes: Value| {
        let quota = json!({
            "apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "compute", "namespace": "team-a"},
            "spec": {"hard": {"requests.cpu": hard}, "scopes": scopes}, "status": {"used": {"requests.cpu": "3"}},
        });
        [nodes("a1 b1"), replicas(BLUE, "web", "a1 a1 b1", &requesting("1")), vec![quota]]
    };
    let all = ["1 evicted web-0", "1 evicted web-1"];
    assert_eq!(steps("--drain a1", &played("3", json!([]))), all);
    assert_eq!(steps("--drain a1", &played("2", json!(["BestEffort"]))), all);
    assert_eq!(steps("--drain a1", &played("2", json!([]))), ["1 no-node web-0", "1 evicted web-1"]);
    assert_says(&audit("--drain a1", &played("2", json!([])))[0], &["compute allows requests.cpu=2, and 3 is in use"]);
}

#[test]
fn an_unreachable_node_keeps_its_pods() {
    let taint = json!({"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"});
    let pods = vec![with(pod(BLUE, "db-0", "a1"), terminating()), with(pod(BLUE, "job-0", "a1"), finished())];
    let host = [vec![with(node("a1"), json!({"spec": {"taints": [taint]}})), node("b1")], pods];
    assert_eq!(steps("--drain a1", &host), ["1 evicted job-0", "0 blocked db-0"]);
    assert_says(&audit("--drain a1", &host)[1], &["unreachable", "out-of-service"]);
}

#[test]
fn a_replacement_that_tolerates_the_cordon_is_a_warning() {
    let any = json!({"spec": {"tolerations": [{"operator": "Exists"}]}});
    let pods = vec![with(pod_of("DaemonSet", BLUE, "agent-0", "a1"), any.clone()), with(pod(BLUE, "web-0", "a1"), any)];
    assert_eq!(steps("--drain a1", &[nodes("a1"), pods]), ["1 evicted agent-0", "1 returns web-0"]);
}
