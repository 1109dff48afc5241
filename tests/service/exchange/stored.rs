//! Two clusters that store what an answer writes, for rules that take several exchanges.

use serde_json::{Value, json};

use super::{World, ask, body, confirmed, writes};
use crate::support::{
    cases::merged,
    server::{
        Client, Server,
        proto::{Action, Side, SyncObjectRequest, SyncObjectResponse, Verb},
    },
};

pub struct Pair {
    pub world: World,
    pub client: Client,
    _server: Server,
}

/// What came of syncing one object until it was at rest.
#[derive(Default)]
pub struct Synced {
    pub writes: Vec<String>,
    pub findings: Vec<String>,
    pub last: SyncObjectResponse,
}

/// `place` is `NAMESPACE/NAME`, or `NAME` alone.
pub fn at(api_version: &str, kind: &str, place: &str, rest: &Value) -> Value {
    let (namespace, name) = place.split_once('/').map_or((None, place), |(namespace, name)| (Some(namespace), name));
    let metadata = json!({"name": name, "namespace": namespace, "uid": format!("uid-{place}")});
    merged(&merged(&json!({"apiVersion": api_version, "kind": kind}), &json!({"metadata": metadata})), rest)
}

pub fn secret(place: &str, value: &str) -> Value {
    at("v1", "Secret", place, &json!({"data": {"key": value}, "type": "Opaque"}))
}

pub fn namespace(name: &str) -> Value {
    at("v1", "Namespace", name, &json!({}))
}

pub fn with_metadata(object: &Value, metadata: &Value) -> Value {
    merged(object, &json!({"metadata": metadata}))
}

fn is_same(a: &Value, b: &Value) -> bool {
    ["/kind", "/metadata/namespace", "/metadata/name"].iter().all(|field| a.pointer(field) == b.pointer(field))
}

impl Pair {
    /// With the virtual namespace `shop`, under these `defaults`.
    pub fn new(defaults: &Value) -> Self {
        let server = Server::with_rules(&json!({"version": 1, "defaults": defaults}).to_string());
        let world = World { own: vec![namespace("shop")], host: Vec::new() };
        Self { world, client: server.client_for("team-a", "dev"), _server: server }
    }

    fn side(&mut self, side: Side) -> &mut Vec<Value> {
        if side == Side::Host { &mut self.world.host } else { &mut self.world.own }
    }

    pub fn get(&mut self, side: Side, like: &Value) -> Option<Value> {
        self.side(side).iter().find(|object| is_same(object, like)).cloned()
    }

    pub fn remove(&mut self, side: Side, like: &Value) {
        self.side(side).retain(|object| !is_same(object, like));
    }

    pub fn put(&mut self, side: Side, object: &Value) {
        self.remove(side, object);
        self.side(side).push(object.clone());
    }

    pub fn edit(&mut self, side: Side, like: &Value, patch: &Value) {
        let edited = merged(&self.get(side, like).unwrap(), patch);
        self.put(side, &edited);
    }

    /// Syncs an object that nothing uses.
    pub fn sync(&mut self, subject: &Value) -> Synced {
        self.run(subject, true)
    }

    pub fn sync_for_a_pod(&mut self, subject: &Value) -> Synced {
        self.run(subject, false)
    }

    fn run(&mut self, subject: &Value, unused: bool) -> Synced {
        let mut synced = Synced::default();
        let request = |sides| SyncObjectRequest { unused, ..confirmed(ask(subject, sides)) };
        let on_host = self.world.sync(&self.client, request([None, None])).host_name.map(|name| {
            let place = [name.namespace, name.name].join("/");
            at(&name.api_version, &name.kind, place.trim_start_matches('/'), &json!({}))
        });
        for _ in 0..6 {
            let (own, host) =
                (self.get(Side::Virtual, subject), on_host.as_ref().and_then(|it| self.get(Side::Host, it)));
            let request = SyncObjectRequest { unused, ..confirmed(ask(subject, [own.as_ref(), host.as_ref()])) };
            synced.last = self.world.sync(&self.client, request);
            assert_ne!(synced.last.action(), Action::Preview, "{:?}", synced.last.findings);
            synced.findings = synced.last.findings.iter().map(|finding| finding.code.clone()).collect();
            if synced.last.writes.is_empty() {
                return synced;
            }
            synced.writes.extend(writes(&synced.last));
            self.carry_out(&synced.last);
        }
        panic!("no rest after {:?}", synced.writes);
    }

    fn carry_out(&mut self, answer: &SyncObjectResponse) {
        for (index, write) in answer.writes.iter().enumerate() {
            let (side, body, target) = (write.side(), body(answer, index), write.target.as_ref().unwrap());
            let place = [&*target.namespace, &target.name].join("/");
            let target = at(&target.api_version, &target.kind, place.trim_start_matches('/'), &json!({}));
            let held = self.get(side, &target);
            match write.verb() {
                Verb::Create => {
                    assert_eq!(held, None);
                    self.put(side, &merged(&target, &body));
                }
                Verb::Patch => self.edit(side, &target, &body),
                _ if held.unwrap()["metadata"]["finalizers"][0].is_string() => {
                    self.edit(side, &target, &json!({"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}}));
                }
                _ => self.remove(side, &target),
            }
            let is_done = |it: &Value| {
                it["metadata"]["deletionTimestamp"].is_string() && it["metadata"]["finalizers"][0].is_null()
            };
            self.side(side).retain(|object| !is_done(object));
        }
    }
}

impl Synced {
    pub fn mirrors(&self) -> Vec<String> {
        self.last.mirrors.iter().map(|it| format!("{} {}/{}", it.kind, it.namespace, it.name)).collect()
    }

    pub fn refusal(&self) -> &str {
        self.last.refusal.as_ref().map_or("", |refusal| &refusal.reason)
    }
}

pub const NOTHING: [&str; 0] = [];
