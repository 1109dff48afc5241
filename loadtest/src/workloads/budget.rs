//! A disruption budget over a ReplicaSet of typical pods.

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Exchange, Tenant, at, cluster, everything, pods, to_object, with};
use crate::proto::{ComputePdbBudgetRequest, ComputePdbBudgetResponse};

const BUDGET: &str = "/vtranslate.v1.TranslatorService/ComputePdbBudget";

/// Ten pods, of which one is not ready, and a quarter may be away.
pub async fn count(tenant: &Tenant) -> Result<Exchange> {
    let pod = pods::parse(pods::TYPICAL)?;
    let (namespace, owner) = (at(&pod, "/metadata/namespace"), at(&pod, "/metadata/ownerReferences/0"));
    let budget = json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": "quorum", "namespace": namespace},
        "spec": {"maxUnavailable": "25%", "selector": {"matchLabels": at(&pod, "/metadata/labels")}},
    });
    let controller = json!({
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "metadata": {"name": at(owner, "/name"), "namespace": namespace, "uid": at(owner, "/uid")},
        "spec": {"replicas": 10},
    });
    let replicas = (0..10).map(|index| {
        let ready = json!({"type": "Ready", "status": if index == 0 { "False" } else { "True" }});
        with(pods::replica(&pod, index), json!({"status": {"phase": "Running", "conditions": [ready]}}))
    });
    let request = ComputePdbBudgetRequest {
        pdb: Some(to_object(&budget)),
        related: replicas.chain([controller]).map(|object| to_object(&object)).collect(),
        looked_up: everything(),
        cluster: Some(cluster()),
        expected_pods: None,
    };
    let (answer, exchange) = tenant.ask::<ComputePdbBudgetResponse>(BUDGET, &request).await?;
    let counts = [answer.expected_pods, answer.desired_healthy, answer.current_healthy, answer.disruptions_allowed];
    ensure!(counts == [10, 7, 9, 2] && answer.host_min_available == 7, "the budget's counts are {counts:?}");
    Ok(exchange)
}
