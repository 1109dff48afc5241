//! A healthy fleet, and then the same with one of each problem.

use serde_json::{Value, json};

use super::{HOSTNAME, Host, REQUIRED, ZONE, apart, budget, is_bound, is_refused, is_seen, pod, text};

const BLUE: &str = "team-a/blue";
const RED: &str = "team-b/red";
const GREEN: &str = "team-c/green";

fn start(host: &Host, pod: &Value) -> Value {
    let bound = host.wait(&host.create(pod), is_bound);
    host.set_status(&bound, "Running", true);
    bound
}

/// Two replicas, which the scheduler puts in two zones.
fn start_pair(host: &Host, tenant: &str, app: &str) -> [Value; 2] {
    let spec = json!({"affinity": apart(app, ZONE)});
    [0, 1].map(|index| start(host, &host.copy(tenant, &pod(app, index, Some("ReplicaSet"), spec.clone()))))
}

fn of_host(namespace: &str, mut pod: Value) -> Value {
    pod["metadata"]["namespace"] = json!(namespace);
    pod
}

fn start_healthy_fleet(host: &Host) {
    for (namespace, tenant) in [("team-a", "blue"), ("team-b", "red"), ("team-c", "green"), ("data", "none")] {
        host.add_namespace(namespace, &[tenant]);
    }
    for name in ["a1", "b1"] {
        host.add_node(name, json!({ZONE: name.get(..1)}), &Value::Null);
    }
    host.add_node(
        "b2",
        json!({ZONE: "b", "foo": "bar"}),
        &json!([{"key": "foo", "value": "bar", "effect": "NoSchedule"}]),
    );

    for tenant in [BLUE, RED] {
        start_pair(host, tenant, "web");
        host.wait(&host.create(&host.copy(tenant, &budget("web", "web", json!({"minAvailable": 1})))), is_seen);
    }
    let enforced = json!({"nodeSelector": {"foo": "bar"}, "tolerations": [{"key": "foo", "value": "bar", "effect": "NoSchedule"}]});
    for index in 0..2 {
        start(host, &host.copy(GREEN, &pod("web", index, Some("ReplicaSet"), enforced.clone())));
    }
    let mut control_plane = of_host("team-c", pod("green", 0, Some("StatefulSet"), enforced));
    control_plane["metadata"]["labels"] = json!({"app": "vcluster", "release": "green"});
    start(host, &control_plane);
    for node in ["a1", "b1", "b2"] {
        let spec = json!({"nodeName": node, "tolerations": [{"operator": "Exists"}]});
        start(host, &of_host("data", pod("agent", node, Some("DaemonSet"), spec)));
    }
    let mut affinity = apart("db", HOSTNAME);
    affinity["podAntiAffinity"][REQUIRED][0]["namespaceSelector"] = json!({});
    start(host, &of_host("data", pod("db", 0, Some("StatefulSet"), json!({"affinity": affinity}))));
}

pub fn check(host: &Host) {
    start_healthy_fleet(host);
    assert_eq!(host.audit(""), (0, Vec::new()));

    let add_budget =
        |tenant, name, app, spec| host.wait(&host.create(&host.copy(tenant, &budget(name, app, spec))), is_seen);
    let [api, _] = start_pair(host, BLUE, "api");
    let uncountable = add_budget(BLUE, "api", "api", json!({"maxUnavailable": 1}));
    assert!(text(&uncountable, "/status/conditions/0/reason") == "SyncFailed" && !host.evict(&api));

    let [queue, _] = start_pair(host, RED, "queue");
    for name in ["queue", "queue-too"] {
        add_budget(RED, name, "queue", json!({"minAvailable": 1}));
    }
    assert!(!host.evict(&queue));

    // The same app in a second virtual namespace falls under the first one's budget.
    let mut twin = pod("web", 0, Some("ReplicaSet"), json!({}));
    twin["metadata"]["namespace"] = json!("billing");
    start(host, &host.copy(RED, &twin));

    let one = |tenant, app, spec| host.copy(tenant, &pod(app, 0, Some("StatefulSet"), spec));
    start(host, &one(BLUE, "db", json!({})));
    start(
        host,
        &one(RED, "intruder", json!({"nodeSelector": {"foo": "bar"}, "tolerations": [{"operator": "Exists"}]})),
    );
    let token = json!([{"name": "token", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}]);
    start(host, &one(RED, "operator", json!({"volumes": token})));
    for index in 0..2 {
        start(host, &host.copy(BLUE, &pod("cache", index, Some("ReplicaSet"), json!({"nodeSelector": {ZONE: "a"}}))));
    }
    let huge = json!({"containers": [{"name": "app", "image": "app", "resources": {"requests": {"cpu": "5"}}}]});
    let refused = host.wait(&host.create(&one(BLUE, "huge", huge)), is_refused);

    let (status, entries) = host.audit("");
    let brief = |entry: &Value| ["/tenant", "/code", "/virtualObject"].map(|field| text(entry, field)).join(" ");
    assert_eq!(
        entries.iter().map(brief).collect::<Vec<_>>(),
        [
            "team-a/blue unschedulable Pod shop/huge-0",
            "team-a/blue budget-blocks-drain PodDisruptionBudget shop/api",
            "team-a/blue cross-tenant-anti-affinity Pod shop/db-0",
            "team-b/red foreign-pod-on-dedicated-node Pod shop/intruder-0",
            "team-b/red overlapping-budgets PodDisruptionBudget shop/queue-too",
            "team-b/red overlapping-budgets PodDisruptionBudget shop/queue",
            "team-b/red overlapping-budgets PodDisruptionBudget shop/web",
            "team-b/red token-in-annotation Pod shop/operator-0",
            "team-a/blue not-spread ReplicaSet shop/cache",
        ]
    );
    assert_eq!(status, 1);
    let said = [text(&entries[0], "/message"), text(&refused, "/status/conditions/0/message")];
    assert!(
        said.iter().all(|message| message.contains("0/3 nodes are available: 1 node(s) had untolerated")),
        "{said:?}"
    );
    assert!(said.iter().all(|message| message.contains("2 Insufficient cpu")), "{said:?}");
}
