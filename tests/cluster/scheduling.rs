//! Predictions against what a real API server and kube-scheduler then do.

mod admission;
mod volumes;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{
    control_plane::ControlPlane,
    server::{Client, Server, eventually, proto, raw_object, request, to_object},
};

const HOSTNAME: &str = "kubernetes.io/hostname";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PODS: &str = "/api/v1/namespaces/vc-test/pods";

struct Host {
    plane: ControlPlane,
    client: Client,
}

impl Host {
    /// Five nodes of 4 CPUs in three zones. Zone c's only node is tainted, and b2 is cordoned.
    fn start(client: Client) -> Self {
        let controllers =
            "controllers=deployment,replicaset,statefulset,daemonset,persistentvolume-binder,ephemeral-volume";
        let plane = ControlPlane::start(&["scheduler", controllers]);
        let host = Self { plane, client };
        host.create("/api/v1/namespaces", &json!({"metadata": {"name": "vc-test"}}));
        for name in ["default", "vc-workload-test"] {
            host.create("/api/v1/namespaces/vc-test/serviceaccounts", &json!({"metadata": {"name": name}}));
        }
        for name in ["a1", "a2", "b1", "b2", "c1"] {
            let taints = (name == "c1").then(|| json!([{"key": "spot", "effect": "NoSchedule"}]));
            let node = json!({
                "metadata": {"name": name, "labels": {HOSTNAME: name, "zone": name.get(..1), volumes::ZONE: name.get(..1)}},
                "spec": {"unschedulable": name == "b2", "taints": taints},
                "status": {"capacity": {"cpu": "4", "memory": "8Gi", "pods": "30"}},
            });
            host.create("/api/v1/nodes", &node);
        }
        host
    }

    fn create(&self, path: &str, object: &Value) -> Value {
        self.plane.call("POST", path, Some(object)).unwrap()
    }

    fn predict(&self, object: &Value, untranslated: bool) -> proto::CheckSchedulingResponse {
        let tenant = self.client.call(async |mut stub| stub.get_tenant(proto::GetTenantRequest {}).await).unwrap();
        let kinds: Vec<_> = tenant.snapshot.into_iter().map(|read| read.kind).collect();
        let mut kubectl = Command::new("kubectl");
        kubectl.args(["get", &kinds.join(","), "-A", "-o", "json"]).env("KUBECONFIG", self.plane.kubeconfig());
        let host = vec![raw_object(kubectl.output().unwrap().stdout)];
        let request =
            proto::CheckSchedulingRequest { object: Some(to_object(object)), host, untranslated, related: vec![] };
        self.client.call(async |mut stub| stub.check_scheduling(request).await).unwrap()
    }

    /// Waits until `count` pods match `selector` and each is bound or refused. Returns the refusals.
    fn settled(&self, selector: &str, count: i32) -> Vec<String> {
        eventually("the scheduler to decide", || {
            std::thread::sleep(std::time::Duration::from_millis(50));
            let list = self.plane.call("GET", &format!("{PODS}?labelSelector={selector}"), None).unwrap();
            let pods = list["items"].as_array().filter(|pods| pods.len().try_into() == Ok(count))?;
            let unbound = pods.iter().filter(|pod| pod["spec"]["nodeName"].is_null());
            unbound.map(|pod| pod["status"]["conditions"][0]["message"].as_str().map(str::to_owned)).collect()
        })
    }

    /// Scales a workload up by one until a pod is refused. Returns how many were bound, and the refusal.
    fn fill(&self, workload: &Value) -> (i32, String) {
        let name = workload["metadata"]["name"].as_str().unwrap();
        let path = format!("/apis/apps/v1/namespaces/vc-test/{}s", workload["kind"].as_str().unwrap().to_lowercase());
        let mut empty = workload.clone();
        empty["spec"]["replicas"] = json!(0);
        self.create(&path, &empty);
        let refused = (1..=workload["spec"]["replicas"].as_i64().unwrap()).find_map(|replicas| {
            self.plane
                .call("PATCH", &format!("{path}/{name}"), Some(&json!({"spec": {"replicas": replicas}})))
                .unwrap();
            let replicas = replicas.try_into().unwrap();
            Some((replicas - 1, self.settled(&format!("app={name}"), replicas).pop()?))
        });
        refused.unwrap()
    }
}

fn workload(kind: &str, name: &str, mut spec: Value) -> Value {
    spec.as_object_mut().unwrap().entry("containers").or_insert(json!([{"name": "app", "image": "app"}]));
    let labels = json!({"app": name, "app.kubernetes.io/instance": name});
    json!({
        "apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, "namespace": "vc-test"},
        "spec": {
            "replicas": 20, "podManagementPolicy": "Parallel", "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": spec},
        },
    })
}

fn term(name: &str, key: &str) -> Value {
    json!({"topologyKey": key, "labelSelector": {"matchLabels": {"app.kubernetes.io/instance": name}}})
}

fn limited(name: &str, cpu: &str) -> Value {
    json!({"name": name, "image": "app", "resources": {"limits": {"cpu": cpu}}})
}

#[test]
fn predictions_come_true() {
    let server = Server::start();
    let host = Host::start(server.client());

    // First, since its binding shows that the scheduler has seen every node.
    let spec = json!({"tolerations": [{"key": "spot", "operator": "Exists"}], "containers": [limited("app", "100m")]});
    let daemons = workload("DaemonSet", "daemons", spec);
    let predicted = host.predict(&daemons, true);
    assert_eq!((predicted.replicas, predicted.replicas_that_fit), (5, Some(5)));
    host.create("/apis/apps/v1/namespaces/vc-test/daemonsets", &daemons);
    eventually("a daemon on each node", || host.settled("app=daemons", 5).is_empty().then_some(()));

    let apart = json!({"affinity": {"podAntiAffinity": {REQUIRED: [term("db", HOSTNAME)]}}});
    let mut spread = term("spread", "zone");
    (spread["maxSkew"], spread["whenUnsatisfiable"]) = (json!(2), json!("DoNotSchedule"));
    spread["matchLabelKeys"] = json!(["pod-template-hash"]);
    let listening = json!([{"name": "app", "image": "app", "ports": [{"containerPort": 53}]}]);
    let mut sidecar = limited("proxy", "0.3");
    sidecar["restartPolicy"] = json!("Always");
    for workload in [
        workload("StatefulSet", "db", apart.clone()),
        workload("Deployment", "spread", json!({"topologySpreadConstraints": [spread]})),
        workload(
            "Deployment",
            "dns",
            json!({"hostNetwork": true, "containers": listening, "nodeSelector": {"zone": "a"}}),
        ),
        workload("Deployment", "big", json!({"containers": [limited("app", "1")], "initContainers": [sidecar]})),
    ] {
        let predicted = host.predict(&workload, true);
        let (bound, refusal) = host.fill(&workload);
        assert_eq!(predicted.replicas_that_fit, Some(bound), "{workload}");
        let (_, reasons) = predicted.summary.split_once("For the rest, ").unwrap();
        assert!(refusal.starts_with(reasons), "predicted: {reasons}\nactual: {refusal}");
    }

    // The host's own `db` now holds every open node. A tenant's twin of it fits only because its labels are renamed.
    let mut twin = workload("StatefulSet", "db", apart);
    assert_eq!(host.predict(&twin, true).replicas_that_fit, Some(0));
    twin["metadata"]["namespace"] = json!("shop");
    assert_eq!(host.predict(&twin, false).replicas_that_fit, Some(3));
    for replicas in 1..=4 {
        let mut pod = twin["spec"]["template"].clone();
        (pod["apiVersion"], pod["kind"]) = (json!("v1"), json!("Pod"));
        (pod["metadata"]["name"], pod["metadata"]["namespace"]) = (json!(format!("db-{replicas}")), json!("shop"));
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
        host.create(PODS, &host.client.translate(request(&pod).related(&[namespace])).unwrap().object);
        assert_eq!(host.settled("vcluster.loft.sh/managed-by=test", replicas).len(), usize::from(replicas == 4));
        assert_eq!(host.predict(&twin, false).replicas_that_fit, Some(3), "running replicas are counted once");
    }

    volumes::placements_come_true(&host);
    // Last, since its default class would reach the others' pods.
    admission::refusals_come_true(&host);
}
