//! One workload's entry in `-o json` and `-o yaml`.

use serde_json::{Value, json};

use super::Checked;
use crate::{
    api::proto::{AdmissionRefusal, Check, Rejection},
    cli::manifests::{findings_json, in_users_words},
};

pub(super) fn entry(Checked { subject, answer, peak }: &Checked<'_>) -> Value {
    let check = |check: &Check| json!({"id": check.id, "grade": check.grade().as_str_name(), "message": in_users_words(&check.message)});
    let rejection = |Rejection { filter, message, nodes, blocking_pods }: &Rejection| {
        let pods: Value =
            blocking_pods.iter().map(|pod| json!({"namespace": pod.namespace, "name": pod.name})).collect();
        json!({"filter": filter, "message": message, "nodes": nodes, "blockingPods": pods})
    };
    let refusal = |AdmissionRefusal { plugin, replica, cause, resources, message }: &AdmissionRefusal| {
        let cause = cause.as_ref().map(|it| json!({"kind": it.kind, "namespace": it.namespace, "name": it.name}));
        json!({"plugin": plugin, "replica": replica, "cause": cause, "resources": resources, "message": message})
    };
    let autoscaler = peak.as_ref().map(|(autoscaler, peak)| {
        let (min, max) = (autoscaler.min, autoscaler.max);
        json!({"name": autoscaler.name, "minReplicas": min, "maxReplicas": max, "replicasThatFit": peak.replicas_that_fit})
    });
    json!({
        "object": subject.identity(),
        "verdict": answer.verdict().as_str_name(),
        "summary": answer.summary,
        "replicas": answer.replicas,
        "replicasThatFit": answer.replicas_that_fit,
        "autoscaler": autoscaler,
        "feasibleNodes": answer.feasible_nodes,
        "rejections": answer.rejections.iter().map(rejection).collect::<Value>(),
        "refusal": answer.refusal.as_ref().map(refusal),
        "notEvaluated": answer.not_evaluated,
        "checks": answer.checks.iter().map(check).collect::<Value>(),
        "findings": findings_json(&answer.findings),
    })
}
