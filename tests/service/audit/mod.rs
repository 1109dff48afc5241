//! `vtranslate audit` and `PlanDrain`, on hosts as stock vcluster leaves them.

mod drain;
mod findings;
mod input;
mod output;

use serde_json::{Value, json};

use crate::support::cli::{Ran, vtranslate};

const EXAMPLE: &str = "examples/audit/host.yaml";
const HOSTNAME: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const BLUE: &str = "team-a/blue";
const RED: &str = "team-b/red";

/// An object with a merge patch applied.
fn with(mut object: Value, patch: Value) -> Value {
    let Value::Object(patch) = patch else { return patch };
    if object.is_null() {
        object = json!({});
    }
    for (key, value) in patch {
        object[&key] = with(object[&key].take(), value);
    }
    object
}

/// It has four CPUs, and its name starts with its zone.
fn node(name: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": name, "labels": {HOSTNAME: name, ZONE: name.get(..1)}},
        "status": {"allocatable": {"cpu": "4", "memory": "8Gi", "pods": "110"}},
    })
}

fn nodes(names: &str) -> Vec<Value> {
    names.split(' ').map(node).collect()
}

/// A ready pod with the label `app`, which is its name up to the last dash. Without a node it is pending.
fn host_pod(namespace: &str, name: &str, node: &str) -> Value {
    let ready = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": name, "namespace": namespace, "labels": {"app": app_of(name)}},
        "spec": {"nodeName": node, "containers": [{"name": "app", "image": "app"}]},
        "status": if node.is_empty() { json!({"phase": "Pending"}) } else { ready },
    })
}

fn app_of(name: &str) -> &str {
    name.rsplit_once('-').map_or(name, |(app, _)| app)
}

fn owned_by(kind: &str, name: &str) -> Value {
    json!({"metadata": {"ownerReferences": [{"kind": kind, "name": name, "controller": true}]}})
}

/// What makes an object the copy of `name` in the virtual namespace `shop`.
fn markers(tenant: &str, name: &str) -> Value {
    let (namespace, tenant) = tenant.split_once('/').unwrap();
    json!({"metadata": {
        "name": format!("{name}-x-shop-x-{tenant}"), "namespace": namespace,
        "labels": {"vcluster.loft.sh/managed-by": tenant, "vcluster.loft.sh/namespace": "shop"},
        "annotations": {"vcluster.loft.sh/object-name": name, "vcluster.loft.sh/object-namespace": "shop"},
    }})
}

/// The copy of a pod that has no controller.
fn bare(tenant: &str, name: &str, node: &str) -> Value {
    with(host_pod("", name, node), markers(tenant, name))
}

fn pod_of(kind: &str, tenant: &str, name: &str, node: &str) -> Value {
    let owners = owned_by(kind, app_of(name))["metadata"]["ownerReferences"].to_string();
    let annotated = json!({"metadata": {"annotations": {"vcluster.loft.sh/owner-references": owners}}});
    with(with(bare(tenant, name, node), owned_by("Service", tenant)), annotated)
}

fn pod(tenant: &str, name: &str, node: &str) -> Value {
    pod_of("ReplicaSet", tenant, name, node)
}

/// `APP-0`, `APP-1` and so on, on these nodes and with this patch.
fn replicas(tenant: &str, app: &str, nodes: &str, patch: &Value) -> Vec<Value> {
    let each = |(index, node)| with(pod(tenant, &format!("{app}-{index}"), node), patch.clone());
    nodes.split(' ').enumerate().map(each).collect()
}

/// Selects by `app` alone, as vcluster's copies do.
fn budget(tenant: &str, app: &str, spec: Value) -> Value {
    let selector = json!({"selector": {"matchLabels": {"app": app}}});
    with(
        json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "spec": with(selector, spec)}),
        markers(tenant, app),
    )
}

fn unready() -> Value {
    json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}})
}

fn terminating() -> Value {
    json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}})
}

fn finished() -> Value {
    json!({"status": {"phase": "Succeeded", "conditions": []}})
}

fn requesting(cpu: &str) -> Value {
    json!({"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": cpu}}}]}})
}

/// A required anti-affinity to the pods of `app`, one to a node.
fn repelling(app: &str, term: Value) -> Value {
    let term = with(json!({"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": app}}}), term);
    json!({"spec": {"affinity": {"podAntiAffinity": {REQUIRED: [term]}}}})
}

fn list(parts: &[Vec<Value>]) -> Value {
    json!({"apiVersion": "v1", "items": parts.concat(), "kind": "List", "metadata": {"resourceVersion": ""}})
}

fn run(flags: &str, host: &[Vec<Value>]) -> Ran {
    vtranslate(&format!("audit {flags} -"), list(host).to_string())
}

/// The entries of `-o json`, once the exit status has been seen to follow from them.
fn audit(flags: &str, host: &[Vec<Value>]) -> Vec<Value> {
    let ran = run(&format!("{flags} -o json"), host);
    let entries: Vec<Value> = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    assert_eq!(ran.status, i32::from(entries.iter().any(|entry| entry["severity"] == "critical")), "{ran:?}");
    entries
}

/// Each as its tenant, its code, and its object's name in the tenant.
fn brief(entries: &[Value]) -> Vec<String> {
    let each = |entry: &Value| {
        let [tenant, code, object] = ["tenant", "code", "object"].map(|field| entry[field].as_str().unwrap());
        format!("{tenant} {code} {}", object.rsplit(['/', ' ']).next().unwrap().split("-x-").next().unwrap())
    };
    entries.iter().map(each).collect()
}

#[track_caller]
fn assert_says(entry: &Value, parts: &[&str]) {
    let message = entry["message"].as_str().unwrap();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}
