//! Workloads with claims: the scheduler binds as many pods as predicted, and refuses the next in the same words.

use serde_json::{Value, json};

use super::{HOSTNAME, Host, PODS, REQUIRED, term, workload};
use crate::support::server::eventually;

const VOLUMES: &str = "/api/v1/persistentvolumes";
const CLAIMS: &str = "/api/v1/namespaces/vc-test/persistentvolumeclaims";
pub const ZONE: &str = "topology.kubernetes.io/zone";

fn claim(class: &str, mode: &str) -> Value {
    json!({"storageClassName": class, "accessModes": [mode], "resources": {"requests": {"storage": "2Gi"}}})
}

fn mounting(claim: &str) -> Value {
    json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]})
}

fn stateful(class: &str) -> Value {
    let mut set = workload("StatefulSet", class, json!({}));
    set["spec"]["volumeClaimTemplates"] =
        json!([{"metadata": {"name": "data"}, "spec": claim(class, "ReadWriteOnce")}]);
    set
}

impl Host {
    /// A class without a provisioner, and a volume for each size and node. The driver has the class's name.
    fn stock(&self, class: &str, binding: &str, mode: &str, volumes: &[(&str, Option<&str>)]) {
        let object = json!({"metadata": {"name": class}, "provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": binding});
        self.create("/apis/storage.k8s.io/v1/storageclasses", &object);
        for (index, (size, node)) in volumes.iter().enumerate() {
            let name = format!("{class}-{index}");
            let on = |node| json!({"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [node]}]});
            let spec = json!({
                "storageClassName": class, "accessModes": [mode], "capacity": {"storage": size},
                "csi": {"driver": class, "volumeHandle": name},
                "nodeAffinity": node.map(|node| json!({"required": {"nodeSelectorTerms": [on(node)]}})),
            });
            let labels = (class == "zoned").then(|| json!({ZONE: "a__c"}));
            self.create(VOLUMES, &json!({"metadata": {"name": name, "labels": labels}, "spec": spec}));
        }
    }

    fn wait_for_phase(&self, path: &str, phase: &str) {
        eventually(phase, || {
            let list = self.plane.call("GET", path, None).unwrap();
            list["items"].as_array()?.iter().all(|item| item["status"]["phase"] == phase).then_some(())
        });
    }
}

pub fn placements_come_true(host: &Host) {
    for (node, count) in [("a1", 1), ("a2", 2), ("b1", 0)] {
        let driver = json!({"name": "limited", "nodeID": node, "allocatable": {"count": count}});
        host.create(
            "/apis/storage.k8s.io/v1/csinodes",
            &json!({"metadata": {"name": node}, "spec": {"drivers": [driver]}}),
        );
    }
    let local = [("2Gi", Some("a1")), ("5Gi", Some("a1")), ("1Gi", Some("b1")), ("2Gi", Some("c1"))];
    host.stock("local", "WaitForFirstConsumer", "ReadWriteOnce", &local);
    host.stock("scratch", "WaitForFirstConsumer", "ReadWriteOnce", &local[1..]);
    host.stock("limited", "Immediate", "ReadWriteOnce", &[("2Gi", None); 4]);
    host.stock("single", "Immediate", "ReadWriteOncePod", &[("2Gi", None)]);
    host.stock("zoned", "Immediate", "ReadWriteMany", &[("2Gi", None)]);
    host.wait_for_phase(VOLUMES, "Available");
    for (name, mode) in [("single", "ReadWriteOncePod"), ("zoned", "ReadWriteMany")] {
        host.create(CLAIMS, &json!({"metadata": {"name": name}, "spec": claim(name, mode)}));
    }
    host.wait_for_phase(CLAIMS, "Bound");

    let template = json!({"volumeClaimTemplate": {"spec": claim("scratch", "ReadWriteOnce")}});
    let mut apart = mounting("zoned");
    apart["affinity"] = json!({"podAntiAffinity": {REQUIRED: [term("zoned", HOSTNAME)]}});
    let workloads = [
        (stateful("local"), 2),
        (stateful("limited"), 3),
        (workload("Deployment", "scratch", json!({"volumes": [{"name": "tmp", "ephemeral": template}]})), 1),
        (workload("Deployment", "single", mounting("single")), 1),
        (workload("Deployment", "zoned", apart), 2),
    ];
    // They do not compete, so they wait for the scheduler together.
    let started = workloads.map(|(mut workload, expected)| {
        let predicted = host.predict(&workload, true);
        assert_eq!((predicted.replicas_that_fit, &*predicted.not_evaluated), (Some(expected), &[][..]), "{workload}");
        workload["spec"]["replicas"] = json!(expected + 1);
        let kind = workload["kind"].as_str().unwrap().to_lowercase();
        host.create(&format!("/apis/apps/v1/namespaces/vc-test/{kind}s"), &workload);
        (workload["metadata"]["name"].as_str().unwrap().to_owned(), expected, predicted.summary)
    });
    for (name, expected, summary) in started {
        let (_, reasons) = summary.split_once("For the rest, ").unwrap();
        // Until its claim is there and bound, a pod is refused for that.
        eventually(&format!("{expected} pods of {name}, and then: {reasons}"), || {
            std::thread::sleep(std::time::Duration::from_millis(50));
            let list = host.plane.call("GET", &format!("{PODS}?labelSelector=app={name}"), None).unwrap();
            let (waiting, bound): (Vec<_>, Vec<_>) =
                list["items"].as_array()?.iter().partition(|pod| pod["spec"]["nodeName"].is_null());
            let refusal = waiting.first()?["status"]["conditions"][0]["message"].as_str()?;
            (bound.len().try_into() == Ok(expected) && refusal.starts_with(reasons)).then_some(())
        });
    }
}
