//! The audit on a real host, with its scheduler and disruption controller, and copies as stock vcluster makes them.

mod drains;
mod manual;
mod planted;

use std::{process::Command, time::Duration};

use serde_json::{Value, json};

use crate::support::{
    cli::vtranslate,
    control_plane::ControlPlane,
    server::{Server, cluster, eventually, proto, request},
};

const HOSTNAME: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
/// With these the service makes vcluster's copies of pods.
const STOCK_RULES: &str = "{version: 1, defaults: {labels: {isolate: []}, pods: {tokensInSecrets: false}}}";

struct Host {
    plane: ControlPlane,
    server: Server,
}

/// One test, so that they share a control plane.
#[test]
fn the_audit_finds_what_was_planted_and_its_drains_come_true() {
    let plane = ControlPlane::start(&["scheduler", "controllers=disruption"]);
    let host = Host { plane, server: Server::with_rules(STOCK_RULES) };
    manual::check(&host);
    planted::check(&host);
    drains::check(&host);
}

fn text<'v>(object: &'v Value, pointer: &str) -> &'v str {
    object.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

fn collection_of(object: &Value) -> String {
    let (version, namespace) = (text(object, "/apiVersion"), text(object, "/metadata/namespace"));
    let group = if version == "v1" { "api" } else { "apis" };
    let within = if namespace.is_empty() { String::new() } else { format!("/namespaces/{namespace}") };
    format!("/{group}/{version}{within}/{}s", text(object, "/kind").to_lowercase())
}

fn path_of(object: &Value) -> String {
    format!("{}/{}", collection_of(object), text(object, "/metadata/name"))
}

/// A pod of the workload `app`, in the namespace `shop`. It is gone as soon as it is evicted.
fn pod(app: &str, index: impl std::fmt::Display, controller: Option<&str>, mut spec: Value) -> Value {
    spec.as_object_mut().unwrap().entry("containers").or_insert(json!([{"name": "app", "image": "app"}]));
    spec["terminationGracePeriodSeconds"] = json!(0);
    let owner = |kind| json!([{"apiVersion": "apps/v1", "kind": kind, "name": app, "uid": app, "controller": true}]);
    let (name, owners) = (format!("{app}-{index}"), controller.map(owner));
    let metadata =
        json!({"name": name, "namespace": "shop", "uid": name, "labels": {"app": app}, "ownerReferences": owners});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
}

fn budget(name: &str, app: &str, mut spec: Value) -> Value {
    spec["selector"] = json!({"matchLabels": {"app": app}});
    json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name, "namespace": "shop"}, "spec": spec})
}

fn apart(app: &str, key: &str) -> Value {
    json!({"podAntiAffinity": {REQUIRED: [{"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}}]}})
}

impl Host {
    fn create(&self, object: &Value) -> Value {
        self.plane.call("POST", &collection_of(object), Some(object)).unwrap()
    }

    fn patch(&self, path: &str, patch: &Value) {
        self.plane.call("PATCH", path, Some(patch)).unwrap();
    }

    /// Reads an object until `is_done` holds for it.
    fn wait(&self, object: &Value, is_done: impl Fn(&Value) -> bool) -> Value {
        let path = path_of(object);
        eventually(&path, || {
            std::thread::sleep(Duration::from_millis(5));
            self.plane.call("GET", &path, None).ok().filter(&is_done)
        })
    }

    fn add_namespace(&self, name: &str, tenants: &[&str]) {
        self.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
        for account in tenants.iter().map(|tenant| format!("vc-workload-{tenant}")).chain(["default".to_owned()]) {
            self.create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": account, "namespace": name}}));
        }
    }

    fn add_node(&self, name: &str, mut labels: Value, taints: &Value) {
        labels[HOSTNAME] = json!(name);
        self.create(&json!({
            "apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "spec": {"taints": taints},
            "status": {"capacity": {"cpu": "4", "memory": "8Gi", "pods": "110"}},
        }));
    }

    /// Waits until the scheduler has seen every change of a node so far: it must see one more to place a probe.
    fn sync_scheduler(&self, node: &str, mark: &str) {
        self.patch(&format!("/api/v1/nodes/{node}"), &json!({"metadata": {"labels": {"probe": mark}}}));
        let mut probe =
            pod("probe", mark, None, json!({"nodeSelector": {"probe": mark}, "tolerations": [{"operator": "Exists"}]}));
        probe["metadata"]["namespace"] = json!("data");
        self.wait(&self.create(&probe), is_bound);
        self.plane.call("DELETE", &path_of(&probe), None).unwrap();
    }

    /// What vcluster would write for a virtual object. It leaves a budget's spec as it is.
    fn copy(&self, tenant: &str, object: &Value) -> Value {
        let (namespace, name) = tenant.split_once('/').unwrap();
        let owner = proto::ObjectRef {
            api_version: "v1".into(),
            kind: "Service".into(),
            name: name.into(),
            uid: name.into(),
            ..Default::default()
        };
        let shop = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
        let mut call = request(object).related(&[shop]);
        call.cluster = Some(proto::Cluster { owner: Some(owner), ..cluster() });
        let mut copy = self.server.client_for(namespace, name).translate(call).unwrap().object;
        if object["kind"] == "PodDisruptionBudget" {
            copy["spec"] = object["spec"].clone();
        }
        let annotations = copy["metadata"]["annotations"].as_object_mut().unwrap();
        annotations.retain(|key, _| !key.starts_with("vtranslate/"));
        for (_, token) in annotations.iter_mut().filter(|(key, _)| key.starts_with("vcluster.loft.sh/token-")) {
            *token = json!("s3cr3t");
        }
        copy
    }

    /// Does a kubelet's part.
    fn set_status(&self, pod: &Value, phase: &str, is_ready: bool) {
        let ready = json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }});
        self.patch(&format!("{}/status", path_of(pod)), &json!({"status": {"phase": phase, "conditions": [ready]}}));
    }

    /// Whether the API server carried it out.
    fn evict(&self, pod: &Value) -> bool {
        let eviction =
            json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["metadata"]["name"]}});
        let refusal = self.plane.call("POST", &format!("{}/eviction", path_of(pod)), Some(&eviction)).err();
        refusal.inspect(|status| assert!(status.to_string().to_lowercase().contains("budget"), "{status}")).is_none()
    }

    fn audit(&self, flags: &str) -> (i32, Vec<Value>) {
        let mut kubectl = Command::new("kubectl");
        kubectl
            .args(["get", "nodes,pods,pdb,namespaces,pv,pvc", "-A", "-o", "json"])
            .env("KUBECONFIG", self.plane.kubeconfig());
        let ran = vtranslate(&format!("audit -o json {flags} -"), kubectl.output().unwrap().stdout);
        assert!(!ran.stdout.contains("s3cr3t"));
        (ran.status, serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}")))
    }
}

fn is_bound(pod: &Value) -> bool {
    !pod["spec"]["nodeName"].is_null()
}

fn is_refused(pod: &Value) -> bool {
    text(pod, "/status/conditions/0/reason") == "Unschedulable"
}

/// Whether the disruption controller has counted a budget, or has given up.
fn is_seen(budget: &Value) -> bool {
    budget["status"]["conditions"][0].is_object()
}
