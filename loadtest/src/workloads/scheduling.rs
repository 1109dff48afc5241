//! A Deployment, and a snapshot of the host to place it on.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Exchange, Tenant, at, pods, to_object};
use crate::proto::{CheckSchedulingRequest, CheckSchedulingResponse};

const CHECK: &str = "/vtranslate.v1.TranslatorService/CheckScheduling";
const PODS_PER_NODE: usize = 20;
const REPLICAS: i32 = 10;

/// The snapshot holds only what placement reads, as the clients send it. Every tenth node is full.
pub async fn check(tenant: &Tenant, nodes: u16) -> Result<Exchange> {
    let (pod, nodes) = (pods::parse(pods::TYPICAL)?, usize::from(nodes));
    let labels = at(&pod, "/metadata/labels");
    let deployment = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "catalog", "namespace": at(&pod, "/metadata/namespace")},
        "spec": {
            "replicas": REPLICAS,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": at(&pod, "/spec")},
        },
    });
    let host = (0..nodes).map(node).chain((0..nodes * PODS_PER_NODE).map(host_pod));
    let request = CheckSchedulingRequest {
        object: Some(to_object(&deployment)),
        host: host.map(|object| to_object(&object)).collect(),
        ..Default::default()
    };
    let (answer, exchange) = tenant.ask::<CheckSchedulingResponse>(CHECK, &request).await?;

    // A service's own rules may select other nodes, so only this much holds for every tenant.
    let rejected: Vec<_> = answer.rejections.iter().flat_map(|rejection| &rejection.nodes).collect();
    let is_judged_rightly =
        |index| match (rejected.contains(&&name(index)), answer.feasible_nodes.contains(&name(index))) {
            (true, false) => true,
            (false, true) => !is_full(index),
            _ => false,
        };
    ensure!(answer.replicas == REPLICAS && (0..nodes).all(is_judged_rightly), "wrong placement: {}", answer.summary);
    Ok(exchange)
}

fn name(node: usize) -> String {
    format!("node-{node}")
}

fn is_full(node: usize) -> bool {
    node.is_multiple_of(10)
}

fn node(index: usize) -> Value {
    let labels = json!({
        "kubernetes.io/hostname": name(index),
        "kubernetes.io/os": "linux",
        "topology.kubernetes.io/zone": format!("zone-{}", index % 3),
    });
    let cpu = if is_full(index) { "2" } else { "16" };
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name(index), "labels": labels},
        "status": {"allocatable": {"cpu": cpu, "memory": "64Gi", "pods": "110"}},
    })
}

fn host_pod(index: usize) -> Value {
    let (app, team) = (format!("app-{}", index % 500), format!("team-{}", index % 100));
    let labels = json!({"app": app, "vcluster.loft.sh/managed-by": team, "vcluster.loft.sh/namespace": "default"});
    let container = json!({"name": "main", "resources": {"requests": {"cpu": "100m", "memory": "256Mi"}}});
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": format!("{app}-{index}-x-default-x-{team}"), "namespace": team, "labels": labels},
        "spec": {"nodeName": name(index / PODS_PER_NODE), "containers": [container]},
        "status": {"phase": "Running"},
    })
}
