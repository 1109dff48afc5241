//! Seeded fleets are drained for real, and each pod must fare as was predicted. `VTRANSLATE_SEEDS=10..50` tries others.
//!
//! The test plays kubectl, the kubelets and the tenants' controllers. Each workload has one constraint, so that whether a
//! replacement fits does not depend on which of several nodes the scheduler chose for an earlier one.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    ops::Range,
};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{HOSTNAME, Host, ZONE, apart, budget, is_bound, is_refused, is_seen, pod, text};

const SEEDS: Range<u64> = 0..4;
const WORKLOADS: usize = 8;

/// By pod: the round of its eviction, and the code of its step.
type Fates = BTreeMap<String, (Option<u64>, String)>;

struct Member {
    /// As it was created.
    object: Value,
    workload: usize,
    phase: &'static str,
    is_ready: bool,
    has_controller: bool,
}

struct Workload {
    /// The budget, if exactly one selects its pods. With two, their counts have no say.
    budget: Option<Value>,
    ready: usize,
}

struct Fleet<'h> {
    host: &'h Host,
    rng: Rng,
    name: String,
    nodes: Vec<String>,
    members: Vec<Member>,
    workloads: Vec<Workload>,
}

pub fn check(host: &Host) {
    let seeds = env::var("VTRANSLATE_SEEDS").map_or(SEEDS, |range| {
        let (first, end) = range.split_once("..").expect("VTRANSLATE_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let mut tally = BTreeMap::<_, usize>::new();
    for seed in seeds {
        let mut fleet = Fleet::new(host, seed);
        fleet.rng.shuffle(&mut fleet.nodes);
        let drained = fleet.nodes[..fleet.rng.usize(2..=3)].to_vec();
        let (_, entries) = host.audit(&format!("--drain {}", drained.join(" --drain ")));
        let fate = |step: &Value| {
            let name = text(step, "/object").rsplit('/').next().unwrap().to_owned();
            (name, (step["round"].as_u64(), text(step, "/code").to_owned()))
        };
        let predicted: Fates =
            entries.iter().filter(|entry| text(entry, "/code").starts_with("drain-")).map(fate).collect();
        assert_eq!(predicted, fleet.drain(&drained, &predicted), "seed {seed}");
        for (round, code) in predicted.into_values() {
            *tally.entry((code, round > Some(1))).or_default() += 1;
        }
    }
    println!("pods by outcome, and by whether they had to wait: {tally:?}");
    let codes: BTreeSet<_> = tally.keys().map(|(code, _)| code).collect();
    assert!(codes.len() == 4 && tally.keys().any(|&(_, waited)| waited), "the seeds try too little: {tally:?}");
}

impl<'h> Fleet<'h> {
    /// Five nodes in two zones, which only this fleet's pods select, and two tenants in one host namespace.
    fn new(host: &'h Host, seed: u64) -> Self {
        let name = format!("fleet-{seed}");
        let nodes: Vec<_> = ["a1", "a2", "a3", "b1", "b2"].map(|node| format!("{node}-{name}")).into();
        for node in &nodes {
            host.add_node(node, json!({"fleet": name, ZONE: node.get(..1)}), &Value::Null);
        }
        host.add_namespace(&name, &["blue", "red"]);
        let mut fleet =
            Self { host, rng: Rng::with_seed(seed), name, nodes, members: Vec::new(), workloads: Vec::new() };
        (0..WORKLOADS).for_each(|index| fleet.add_workload(index));
        (0..WORKLOADS).for_each(|index| fleet.settle(index));
        fleet
    }

    fn add_workload(&mut self, index: usize) {
        let (app, replicas) = (format!("{}-w{index}", self.name), self.rng.usize(2..=4));
        let spec = self.spec(&app, index);
        // The host's own pods have a controller with a scale.
        let tenant =
            self.rng.choice([Some("blue"), Some("red"), None]).unwrap().map(|name| format!("{}/{name}", self.name));
        let place = |mut object: Value| {
            object["metadata"]["namespace"] = json!(if tenant.is_some() { "shop" } else { &self.name });
            tenant.as_ref().map_or(object.clone(), |tenant| self.host.copy(tenant, &object))
        };
        let controller = (self.rng.usize(..8) > 0).then_some("ReplicaSet");
        let template =
            json!({"metadata": {"labels": {"app": app}}, "spec": {"containers": [{"name": "app", "image": "app"}]}});
        let set = self.host.create(&json!({
            "apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": app, "namespace": self.name},
            "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": app}}, "template": template},
        }));

        let (mut nodes, mut ready) = (self.nodes.clone(), 0);
        self.rng.shuffle(&mut nodes);
        for (replica, node) in nodes.iter().enumerate().take(replicas) {
            let mut object = place(pod(&app, replica, controller, spec.clone()));
            object["spec"]["nodeName"] = json!(node);
            if tenant.is_none() && controller.is_some() {
                object["metadata"]["ownerReferences"][0]["uid"] = set["metadata"]["uid"].clone();
            }
            if let Some(claim) =
                object.pointer("/spec/volumes/0/persistentVolumeClaim/claimName").filter(|_| replica == 0)
            {
                self.add_volume_in_zone_b(claim);
            }
            let (phase, is_ready) = match self.rng.usize(..12) {
                0 | 1 => ("Running", false),
                2 => ("Pending", false),
                3 => ("Succeeded", false),
                _ => ("Running", true),
            };
            self.host.set_status(&self.host.create(&object), phase, is_ready);
            ready += usize::from(is_ready);
            self.members.push(Member {
                object,
                workload: index,
                phase,
                is_ready,
                has_controller: controller.is_some(),
            });
        }

        let terms = [
            json!({"minAvailable": replicas - 1}),
            json!({"minAvailable": ready.saturating_sub(1)}),
            json!({"minAvailable": ready.saturating_sub(1)}),
            json!({"minAvailable": self.rng.usize(..=replicas)}),
            json!({"maxUnavailable": 1}),
            json!({"minAvailable": "50%"}),
        ];
        let mut terms = self.rng.choice(terms).unwrap();
        terms["unhealthyPodEvictionPolicy"] = json!(self.rng.choice([None, None, Some("AlwaysAllow")]).unwrap());
        // Under a spread constraint a later round's eviction frees a pending pod, at a time of the scheduler's choosing.
        let count = if spec["topologySpreadConstraints"].is_null() {
            self.rng.choice([0, 1, 1, 1, 1, 1, 1, 2]).unwrap()
        } else {
            0
        };
        let add = |number| self.host.create(&place(budget(&format!("{app}-{number}"), &app, terms.clone())));
        let mut budgets: Vec<_> = (0..count).map(add).collect();
        self.workloads.push(Workload { budget: budgets.pop().filter(|_| count == 1), ready });
    }

    fn spec(&mut self, app: &str, index: usize) -> Value {
        let container =
            |field: &str, value: Value| json!({"containers": [{"name": "app", "image": "app", field: value}]});
        let spread = json!({
            "topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": {"app": app}},
        });
        let specs = [
            json!({}),
            json!({"affinity": apart(app, HOSTNAME)}),
            json!({"affinity": apart(app, ZONE)}),
            json!({"nodeSelector": {ZONE: "b"}}),
            json!({"topologySpreadConstraints": [spread]}),
            json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": app}}]}),
            container("ports", json!([{"containerPort": 80, "hostPort": 8000 + index}])),
            container("resources", json!({"requests": {"cpu": "2"}})),
        ];
        let mut spec = self.rng.choice(specs).unwrap();
        spec["nodeSelector"]["fleet"] = json!(self.name);
        spec
    }

    fn add_volume_in_zone_b(&self, claim: &Value) {
        let (modes, size) = (json!(["ReadWriteMany"]), json!({"storage": "1Gi"}));
        let zone =
            json!({"nodeSelectorTerms": [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["b"]}]}]});
        self.host.create(&json!({
            "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": claim},
            "spec": {"accessModes": modes, "capacity": size, "local": {"path": "/data"}, "nodeAffinity": {"required": zone}},
        }));
        self.host.create(&json!({
            "apiVersion": "v1", "kind": "PersistentVolumeClaim",
            "metadata": {"name": claim, "namespace": self.name, "annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
            "spec": {"accessModes": modes, "resources": {"requests": size}, "volumeName": claim},
        }));
    }

    /// Waits until the disruption controller has caught up with a workload's pods.
    fn settle(&self, workload: usize) {
        let Workload { budget: Some(budget), ready } = &self.workloads[workload] else { return };
        let is_copy = !budget["metadata"]["labels"].is_null();
        let has_controller = self.members.iter().any(|member| member.workload == workload && member.has_controller);
        let is_uncountable = is_copy && has_controller && !budget["spec"]["minAvailable"].is_number();
        self.host.wait(budget, |seen| {
            let is_counted = seen["status"]["observedGeneration"] == 1 && seen["status"]["currentHealthy"] == *ready;
            is_seen(seen) && (is_uncountable || (is_counted && seen["status"]["disruptedPods"].is_null()))
        });
    }

    /// `predicted` only tells whether a refusal of the scheduler's is worth waiting out.
    fn drain(&mut self, drained: &[String], predicted: &Fates) -> Fates {
        for node in drained {
            self.host.patch(&format!("/api/v1/nodes/{node}"), &json!({"spec": {"unschedulable": true}}));
        }
        self.host.sync_scheduler(&drained[0], &self.name);
        let name_of = |member: &Member| text(&member.object, "/metadata/name").to_owned();
        let turn = |member: &Member| drained.iter().position(|node| member.object["spec"]["nodeName"] == **node);
        let mut waiting: Vec<_> = (0..self.members.len()).filter(|&at| turn(&self.members[at]).is_some()).collect();
        waiting.sort_by_key(|&at| (turn(&self.members[at]), self.members[at].is_ready, name_of(&self.members[at])));

        let (mut fates, mut stranded) = (Fates::new(), Vec::new());
        for round in 1.. {
            let evicted: Vec<_> = waiting.extract_if(.., |&mut at| self.evict(at)).collect();
            if evicted.is_empty() {
                break;
            }
            for at in evicted {
                let Member { phase, has_controller, .. } = self.members[at];
                let name = name_of(&self.members[at]);
                let code = if phase == "Succeeded" {
                    "drain-evicted"
                } else if !has_controller {
                    "drain-not-replaced"
                } else if let Some(pending) = self.replace(at, predicted[&name].1 == "drain-no-node") {
                    stranded.push(pending);
                    "drain-no-node"
                } else {
                    "drain-evicted"
                };
                fates.insert(name, (Some(round), code.to_owned()));
            }
        }
        assert!(stranded.iter().all(|pod| !is_bound(&self.host.wait(pod, |_| true))), "{stranded:?}");
        fates.extend(waiting.into_iter().map(|at| (name_of(&self.members[at]), (None, "drain-blocked".to_owned()))));
        fates
    }

    fn evict(&mut self, at: usize) -> bool {
        let Member { ref object, workload, is_ready, .. } = self.members[at];
        let is_evicted = self.host.evict(object);
        self.workloads[workload].ready -= usize::from(is_evicted && is_ready);
        self.settle(workload);
        is_evicted
    }

    /// Returns the replacement if it stays pending.
    fn replace(&mut self, at: usize, may_be_refused: bool) -> Option<Value> {
        let Member { ref object, workload, phase, is_ready, .. } = self.members[at];
        let mut next = object.clone();
        next["metadata"]["name"] = json!(format!("{}-next", text(object, "/metadata/name")));
        next["spec"]["nodeName"] = Value::Null;
        let decided =
            self.host.wait(&self.host.create(&next), |pod| is_bound(pod) || (may_be_refused && is_refused(pod)));
        if !is_bound(&decided) {
            return Some(decided);
        }
        self.host.set_status(&next, phase, is_ready);
        self.workloads[workload].ready += usize::from(is_ready);
        self.settle(workload);
        None
    }
}
