//! Seeded pods, quotas, ranges and classes: the API server refuses the replica that was predicted, for that reason.
//!
//! `VTRANSLATE_SEEDS=100..900` tries other seeds.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::Host;
use crate::{
    seeds,
    support::server::{eventually, proto, to_object},
};

const REPLICAS: i32 = 5;
const CPUS: [&str; 5] = ["0", "100m", "500m", "1", "2"];
const MEMORY: [&str; 5] = ["0", "128Mi", "512Mi", "1G", "2Gi"];

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    rng.choice(choices).unwrap().clone()
}

/// For each of `lists`, some amounts. A later list's are no smaller than an earlier one's.
fn ascending(rng: &mut Rng, lists: &[&str], one_in: u8) -> Value {
    let mut made = json!({});
    for (resource, amounts) in [("cpu", CPUS), ("memory", MEMORY)] {
        let mut steps: Vec<_> = lists.iter().map(|_| rng.usize(..5).max(rng.usize(..3))).collect();
        steps.sort_unstable();
        for (list, step) in lists.iter().zip(steps).filter(|_| rng.u8(..one_in) == 0) {
            made[list][resource] = json!(amounts[step]);
        }
    }
    made
}

fn pod_spec(rng: &mut Rng) -> Value {
    let container = |rng: &mut Rng, name: &str| {
        let mut resources = ascending(rng, &["requests", "limits"], 2);
        if rng.u8(..6) == 0 {
            resources["limits"][pick(rng, &["example.com/gpu", "ephemeral-storage"])] = json!("2");
        }
        json!({"name": name, "image": "app", "resources": resources})
    };
    let containers: Value = (0..rng.u8(1..3)).map(|index| container(rng, &format!("c{index}"))).collect();
    let mut spec = json!({"schedulerName": "nobody", "containers": containers, "initContainers": []});
    for index in 0..rng.u8(..3) {
        let mut init = container(rng, &format!("i{index}"));
        init["restartPolicy"] = json!(rng.bool().then_some("Always"));
        spec["initContainers"].as_array_mut().unwrap().push(init);
    }
    let term = json!({"weight": 1, "podAffinityTerm": {"topologyKey": "zone", "namespaces": ["other"]}});
    for (field, values) in [
        ("runtimeClassName", vec![json!("vm"), json!("vm"), json!("vm"), json!("missing")]),
        ("priorityClassName", vec![json!("gold"), json!("gold"), json!("gold"), json!("missing")]),
        ("activeDeadlineSeconds", vec![json!(60)]),
        ("nodeSelector", vec![json!({"zone": "a"}), json!({"zone": "b"})]),
        ("affinity", vec![json!({"podAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [term]}})]),
        ("resources", vec![json!({}), json!({"limits": {"cpu": "8"}}), json!({"requests": {"memory": "8Gi"}})]),
    ] {
        spec[field] = if rng.u8(..5) == 0 { pick(rng, &values) } else { Value::Null };
    }
    spec
}

fn limits(rng: &mut Rng) -> Value {
    let mut container = ascending(rng, &["min", "defaultRequest", "default", "max"], 3);
    container["type"] = json!("Container");
    let mut limits = vec![container];
    if rng.u8(..3) == 0 {
        let (bound, cpu) = pick(rng, &[("min", "500m"), ("max", "3"), ("maxLimitRequestRatio", "2.5")]);
        limits.push(json!({"type": "Pod", bound: {"cpu": cpu}}));
    }
    json!(limits)
}

/// With its status, which the test writes in the controller's place.
fn quota(rng: &mut Rng) -> Value {
    let class = |operator, values| json!({"scopeSelector": {"matchExpressions": [{"scopeName": "PriorityClass", "operator": operator, "values": values}]}});
    let named = ["Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "CrossNamespacePodAffinity"];
    let mut spec = match rng.u8(..8) {
        0..3 => json!({"scopes": [pick(rng, &named)]}),
        3 => class(pick(rng, &["In", "NotIn"]), json!([pick(rng, &["gold", "usual"])])),
        4 => class(pick(rng, &["Exists", "DoesNotExist"]), json!([])),
        _ => json!({}),
    };
    let resources = [
        ("pods", "4", "1"),
        ("count/pods", "3", "0"),
        ("cpu", "4", "250m"),
        ("requests.memory", "5Gi", "6Gi"),
        ("memory", "6Gi", "1G"),
        ("limits.cpu", "9", "1"),
        ("limits.memory", "7Gi", "0"),
        ("requests.example.com/gpu", "7", "1"),
        ("limits.ephemeral-storage", "5", "0"),
    ];
    // An API server lets a scope have only some resources.
    let allowed = if spec["scopes"][0] == "BestEffort" { 2 } else { 8 + usize::from(spec == json!({})) };
    let (mut hard, mut used) = (Map::new(), Map::new());
    for _ in 0..2 {
        let (name, most, taken) = pick(rng, &resources[..allowed]);
        hard.insert(name.into(), most.into());
        used.insert(name.into(), taken.into());
    }
    spec["hard"] = json!(hard);
    json!({"metadata": {"name": "team"}, "spec": spec, "status": {"hard": hard, "used": used}})
}

impl Host {
    fn create_quota(&self, namespace: &str, quota: &Value) -> Value {
        let path = format!("/api/v1/namespaces/{namespace}/resourcequotas");
        self.create(&path, quota);
        self.plane.call("PATCH", &format!("{path}/team/status"), Some(&json!({"status": quota["status"]}))).unwrap()
    }

    fn create_namespace(&self, name: &str) {
        self.create("/api/v1/namespaces", &json!({"metadata": {"name": name}}));
        self.create(&format!("/api/v1/namespaces/{name}/serviceaccounts"), &json!({"metadata": {"name": "default"}}));
    }

    /// The API server's reason, if it refuses the pod.
    fn try_pod(&self, namespace: &str, query: &str, spec: &Value) -> Option<String> {
        let pod = json!({"metadata": {"generateName": "p-"}, "spec": spec});
        let answer = self.plane.call("POST", &format!("/api/v1/namespaces/{namespace}/pods{query}"), Some(&pod));
        answer.err().map(|status| status["message"].as_str().unwrap().to_owned())
    }
}

pub fn refusals_come_true(host: &Host) {
    let vm = json!({
        "metadata": {"name": "vm"}, "handler": "vm",
        "overhead": {"podFixed": {"cpu": "250m", "memory": "100Mi"}}, "scheduling": {"nodeSelector": {"zone": "a"}},
    });
    let priorities = "/apis/scheduling.k8s.io/v1/priorityclasses";
    let classes = [
        host.create("/apis/node.k8s.io/v1/runtimeclasses", &vm),
        host.create(priorities, &json!({"metadata": {"name": "gold"}, "value": 9})),
        host.create(priorities, &json!({"metadata": {"name": "usual"}, "value": 0, "globalDefault": true})),
    ];
    let prepare = |seed| {
        let (rng, namespace) = (&mut Rng::with_seed(seed), format!("seed-{seed}"));
        host.create_namespace(&namespace);
        let mut objects = classes.to_vec();
        objects.push(host.create_quota(&namespace, &quota(rng)));
        if rng.bool() {
            let range = json!({"metadata": {"name": "bounds"}, "spec": {"limits": limits(rng)}});
            objects.push(host.create(&format!("/api/v1/namespaces/{namespace}/limitranges"), &range));
        }
        (namespace, pod_spec(rng), objects)
    };
    let cases: Vec<_> = seeds(0..60).map(prepare).collect();

    // The API server reads quotas from a cache. Once that has the last one, it has them all.
    host.create_namespace("last");
    let closed = json!({"hard": {"pods": "0"}, "used": {"pods": "0"}});
    host.create_quota("last", &json!({"metadata": {"name": "team"}, "status": closed}));
    let plain = json!({"containers": [{"name": "app", "image": "app"}]});
    eventually("the quotas", || host.try_pod("last", "?dryRun=All", &plain).filter(|why| why.contains("exceeded")));

    let mut plugins = BTreeSet::new();
    for (namespace, spec, objects) in cases {
        let object = json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "namespace": namespace},
            "spec": {"replicas": REPLICAS, "template": {"spec": spec}},
        });
        let request = proto::CheckSchedulingRequest {
            object: Some(to_object(&object)),
            host: objects.iter().map(to_object).collect(),
            untranslated: true,
            related: vec![],
        };
        let predicted = host.client.call(async |mut stub| stub.check_scheduling(request).await).unwrap().refusal;
        let actual = (1..=REPLICAS).find_map(|replica| Some((replica, host.try_pod(&namespace, "", &spec)?)));
        let context = format!("{namespace}: {spec}\npredicted: {predicted:?}\nactual: {actual:?}");
        assert_eq!(predicted.as_ref().map(|it| it.replica), actual.as_ref().map(|it| it.0), "{context}");
        if let Some((predicted, (_, reason))) = predicted.zip(actual) {
            let words: &[_] = match &*predicted.plugin {
                "ResourceQuota" => &["quota: team"],
                "LimitRanger" => &["usage per", "ratio per", "is invalid"],
                "Priority" => &["PriorityClass"],
                _ => &["untimeClass"],
            };
            assert!(words.iter().any(|word| reason.contains(word)), "{context}");
            assert!(predicted.resources.iter().all(|resource| reason.contains(resource)), "{context}");
            plugins.insert(predicted.plugin);
        }
    }
    assert_eq!(Vec::from_iter(plugins), ["LimitRanger", "Priority", "ResourceQuota", "RuntimeClass"]);
}
