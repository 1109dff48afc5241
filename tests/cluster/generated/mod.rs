//! Whatever a real virtual API server accepts, a real host accepts once translated, and then both come to rest.
//!
//! `VTRANSLATE_SEEDS=100..200` tries other seeds, and `VTRANSLATE_KIND=Pod` only one kind.

mod edits;
mod objects;

use std::{env, ops::Range};

use fastrand::Rng;
use serde_json::{Value, json};

use self::objects::{Generator, mend};
use crate::{
    pair::{Pair, collection, collection_of, create, get, url},
    support::{
        cases::merged,
        server::{
            Answer, Client, Server, cluster,
            proto::{Action, Cluster, TranslateObjectRequest},
            request, to_object,
        },
    },
};

/// The API version, the type in the schema, the namespace, and how many objects each seed makes.
const KINDS: [(&str, &str, &str, usize); 16] = [
    ("v1", "core.v1.Pod", "shop", 8),
    ("v1", "core.v1.Service", "shop", 3),
    ("v1", "core.v1.Endpoints", "shop", 1),
    ("v1", "core.v1.ConfigMap", "shop", 1),
    ("v1", "core.v1.Secret", "shop", 1),
    ("v1", "core.v1.ServiceAccount", "shop", 1),
    ("v1", "core.v1.PersistentVolumeClaim", "shop", 1),
    ("v1", "core.v1.PersistentVolume", "", 1),
    ("discovery.k8s.io/v1", "discovery.v1.EndpointSlice", "shop", 1),
    ("networking.k8s.io/v1", "networking.v1.Ingress", "shop", 1),
    ("networking.k8s.io/v1", "networking.v1.NetworkPolicy", "shop", 1),
    ("policy/v1", "policy.v1.PodDisruptionBudget", "shop", 1),
    ("resource.k8s.io/v1", "resource.v1.ResourceClaim", "shop", 1),
    ("resource.k8s.io/v1", "resource.v1.ResourceClaimTemplate", "shop", 1),
    ("scheduling.k8s.io/v1", "scheduling.v1.PriorityClass", "", 1),
    ("storage.k8s.io/v1", "storage.v1.StorageClass", "", 1),
];

/// Odd seeds run under these, and even ones under the built-in rules.
const STRICT_RULES: &str = "
version: 1
reservedTaints: [dedicated]
defaults:
  pods: {tolerations: ['dedicated=a:NoSchedule'], nodeSelector: {pool: a}, tokensInSecrets: false}
  sync: {serviceAccounts: toHost, priorityClasses: toHost, storageClasses: toHost, persistentVolumes: toHost, resourceClaims: toHost}
";
const SEEDS: Range<u64> = 0..6;
const MOST_MENDS: usize = 12;
const EDITS: usize = 6;
/// A replacement takes two rounds, and a Service that takes the host's address one more.
const MOST_ROUNDS: usize = 4;

#[derive(Debug, Default)]
struct Tally {
    generated: usize,
    accepted: usize,
    edited: usize,
}

struct Trial<'t> {
    pair: &'t Pair,
    generator: &'t Generator,
    client: Client,
    cluster: &'t Cluster,
}

#[test]
fn the_host_accepts_what_the_virtual_cluster_accepts() {
    let (pair, strict) = (Pair::start(), Server::with_rules(STRICT_RULES));
    let generator = Generator::new(&pair.tenant, KINDS.iter().map(|kind| kind.0));
    let host_version = pair.host.call("GET", "/version", None).unwrap()["gitVersion"].as_str().unwrap().to_owned();
    let cluster = Cluster { host_version, ..cluster() };
    let trials = [pair.client.clone(), strict.client_for("team-a", "a")].map(|client| Trial {
        pair: &pair,
        generator: &generator,
        client,
        cluster: &cluster,
    });
    trials[1].furnish();

    let seeds = crate::seeds(SEEDS);
    let (only, mut failures, mut tallies) = (env::var("VTRANSLATE_KIND").ok(), Vec::new(), Vec::new());
    for (api_version, schema, namespace, count) in KINDS {
        let (kind, mut tally) = (schema.rsplit('.').next().unwrap(), Tally::default());
        if only.as_ref().is_some_and(|only| only != kind) {
            continue;
        }
        for seed in seeds.clone() {
            let (trial, mut random) = (&trials[usize::from(seed % 2 == 1)], Rng::with_seed(seed));
            for number in 0..count {
                let mut random = random.fork();
                let tail = if kind == "Service" || kind == "Endpoints" { "-quite-long" } else { ".with.dots" };
                let name = format!(
                    "{}-{seed}-{number}{}",
                    kind.to_lowercase(),
                    tail.repeat(random.usize(..4) * random.usize(..2))
                );
                let identity = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}});
                let outcome = trial.run(&mut random, schema, &identity, &mut tally);
                failures.extend(outcome.err().map(|failure| format!("{kind} {name}: {failure}")));
            }
        }
        println!("{kind}: {tally:?}");
        tallies.push((kind, tally));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert!(!tallies.is_empty(), "VTRANSLATE_KIND names no kind");
    for (kind, tally) in &tallies {
        assert!(tally.accepted * 2 >= tally.generated && tally.edited > 0, "{kind}: {tally:?}");
    }
}

impl Trial<'_> {
    /// Makes what generated objects rely on, and a default class on the host that the virtual cluster lacks.
    fn furnish(&self) {
        let Pair { tenant, host, .. } = self.pair;
        let class = |name| json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": 7});
        create(host, &merged(&class("usual"), &json!({"globalDefault": true, "preemptionPolicy": "Never"})));
        create(tenant, &class("high"));
        create(tenant, &service_without_selector("manual"));
        let account =
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": "shop"}});
        for object in [class("high"), class("system-cluster-critical"), account] {
            self.settle(&object, &mut None).unwrap();
        }
    }

    /// One object's life.
    fn run(&self, random: &mut Rng, schema: &str, identity: &Value, tally: &mut Tally) -> Result<(), String> {
        let Pair { tenant, host, .. } = self.pair;
        tally.generated += 1;
        let Some(object) = self.admit(merged(&self.generator.generate(random, schema), identity)) else {
            return Ok(());
        };
        tally.accepted += 1;
        if object["kind"] == "Endpoints" {
            create(tenant, &service_without_selector(object["metadata"]["name"].as_str().unwrap()));
        }
        let mut copy = None;
        let outcome = self.settle(&object, &mut copy).and_then(|()| {
            let edits = self.edit(random, schema, &object);
            tally.edited += usize::from(!edits.is_empty());
            self.settle(&object, &mut copy).map_err(|failure| format!("{failure}\nafter {}", json!(edits)))
        });
        // So that its ports and addresses are free, and no object depends on the seeds before it.
        for (plane, object) in [(tenant, Some(&object)), (host, copy.as_ref())] {
            object.map(|it| plane.call("DELETE", &format!("{}?gracePeriodSeconds=0", url(it)), None));
        }
        outcome.map_err(|failure| {
            format!("{failure}\nfrom {}", merged(&object, &json!({"metadata": {"managedFields": null}})))
        })
    }

    /// Creates in the virtual cluster as much of `object` as is valid.
    fn admit(&self, mut object: Value) -> Option<Value> {
        for _ in 0..MOST_MENDS {
            match self.pair.tenant.call("POST", &collection_of(&object), Some(&object)) {
                Ok(stored) => return Some(stored),
                Err(refusal) if mend(&mut object, &refusal) => {}
                Err(_) => break,
            }
        }
        None
    }

    /// Tries some edits in the virtual cluster, and returns those that changed the object.
    fn edit(&self, random: &mut Rng, schema: &str, object: &Value) -> Vec<edits::Edit> {
        let mut stored = get(&self.pair.tenant, object);
        let mut edits = match schema {
            "core.v1.Pod" => edits::of_pod(random, self.generator, &stored),
            _ => edits::towards(&stored, &self.generator.generate(random, schema)),
        };
        random.shuffle(&mut edits);
        edits.truncate(EDITS);
        edits.retain(|(subresource, patch)| {
            let edited = self.pair.tenant.call("PATCH", &format!("{}/{subresource}", url(object)), Some(patch));
            edited.is_ok_and(|edited| std::mem::replace(&mut stored, edited) != stored)
        });
        edits
    }

    /// Syncs both ways until neither has a write. `copy` is the host's object, once there is one.
    fn settle(&self, object: &Value, copy: &mut Option<Value>) -> Result<(), String> {
        let Pair { tenant, host, .. } = self.pair;
        let mut writes = Vec::new();
        for _ in 0..MOST_ROUNDS {
            let object = get(tenant, object);
            let call = request(&object);
            let there = self.ask(copy.as_ref().map_or(call.clone(), |copy| call.current(copy)))?;
            self.pair.try_write(&there.writes, &there.object)?;
            writes = there.writes;
            match there.action {
                Action::Delete => *copy = None,
                Action::Create | Action::Update | Action::None => {
                    let copy = copy.insert(if writes.is_empty() { there.object } else { get(host, &there.object) });
                    let back = self.ask(request(copy).current(&object).toward_virtual())?;
                    self.pair.try_write(&back.writes, &back.object)?;
                    writes.extend(back.writes);
                }
                other => return Err(format!("the answer is {other:?}: {:?}", there.findings)),
            }
            if writes.is_empty() {
                return Ok(());
            }
        }
        Err(format!("it does not come to rest: {writes:?}"))
    }

    /// Calls until nothing more is needed. Both clusters have one version, so the host can make every change.
    fn ask(&self, call: TranslateObjectRequest) -> Result<Answer, String> {
        let mut call = TranslateObjectRequest { cluster: Some(self.cluster.clone()), looked_up: Vec::new(), ..call };
        loop {
            let answer = self.client.translate(call.clone()).map_err(|refused| format!("{refused:?}"))?;
            if answer.finding_codes().contains(&"immutable-field") {
                return Err(format!("an edit is lost: {:?}", answer.findings));
            }
            if answer.needs.is_empty() {
                return Ok(answer);
            }
            for need in answer.needs {
                let path = collection(&need.api_version, &need.kind, &need.namespace);
                let list = self.pair.tenant.call("GET", &path, None).unwrap();
                let items = list["items"].as_array().unwrap().iter();
                let found = items.filter(|it| need.name.is_empty() || it["metadata"]["name"] == *need.name);
                let kind = json!({"apiVersion": need.api_version, "kind": need.kind});
                call.related.extend(found.map(|it| to_object(&merged(it, &kind))));
                call.looked_up.push(need);
            }
        }
    }
}

fn service_without_selector(name: &str) -> Value {
    let metadata = json!({"name": name, "namespace": "shop"});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"clusterIP": "None"}})
}
