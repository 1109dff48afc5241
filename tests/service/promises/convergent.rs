//! Any interleaving of edits, failed writes and the two directions settles, loses neither side's edit, and touches
//! nothing that is not ours. The API servers are a model here; `tests/cluster/kinds.rs` has real ones.

use proptest::{collection, option, prelude::*, sample};
use serde_json::{Value, json};

use super::{HOST_NAMESPACES, check, fleet};
use crate::support::{
    cases::{merged, mismatches},
    server::{
        Client, Write,
        proto::{Action, Side, Verb},
        request,
    },
};

const MOST_ROUNDS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Pod,
    Service,
    ConfigMap,
    Widget,
}

#[derive(Debug, Clone)]
enum Event {
    /// Sets or removes a label or annotation.
    TenantMetadata(&'static str, &'static str, Option<&'static str>),
    TenantSpec(u8),
    TenantRecreates,
    HostMetadata(&'static str, &'static str, &'static str),
    HostSpec,
    HostStatus(u8),
    /// The copy is gone, and someone else's object has its name.
    HostTakesTheName,
    /// A sync whose writes stop after so many.
    Sync(Side, usize),
}

fn event() -> impl Strategy<Value = Event> {
    let (map, value) = (|| sample::select(&["labels", "annotations"]), || sample::select(&["1", "2"]));
    let key = sample::select(&["team", "release", "app.kubernetes.io/name"]);
    prop_oneof![
        8 => (map(), key, option::of(value())).prop_map(|(map, key, value)| Event::TenantMetadata(map, key, value)),
        8 => (1..4_u8).prop_map(Event::TenantSpec),
        1 => Just(Event::TenantRecreates),
        4 => (map(), sample::select(&["host/own", "host/mirrored"]), value()).prop_map(|(m, k, v)| Event::HostMetadata(m, k, v)),
        3 => Just(Event::HostSpec),
        3 => (1..4_u8).prop_map(Event::HostStatus),
        1 => Just(Event::HostTakesTheName),
        20 => (sample::select(&[Side::Host, Side::Virtual]), 0..5_usize).prop_map(|(side, writes)| Event::Sync(side, writes)),
    ]
}

/// A merge patch with one version of the tenant's fields, which is also a pattern for the copy.
fn tenant_fields(kind: Kind, version: u8) -> Value {
    let sometimes = (version % 2 == 1).then_some("set");
    match kind {
        Kind::Pod => {
            let app = json!({"name": "app", "image": format!("app:{version}"), "resources": {"limits": {"cpu": version.to_string()}}});
            json!({"spec": {"containers": [app]}})
        }
        Kind::Service => json!({"spec": {"ports": [{"name": "a", "port": version}], "trafficDistribution": sometimes}}),
        Kind::ConfigMap => json!({"data": {"version": version.to_string(), "sometimes": sometimes}}),
        Kind::Widget => json!({"spec": {"deep": {"version": version, "sometimes": sometimes}}}),
    }
}

struct World {
    client: Client,
    kind: Kind,
    object: Value,
    copy: Option<Value>,
    /// What the host has done to the present copy, as a pattern.
    host_edits: Value,
    has_sidecar: bool,
    is_foreign: bool,
    version: u8,
    clock: u32,
}

impl World {
    fn new(client: Client, kind: Kind) -> Self {
        let api_version = if kind == Kind::Widget { "example.com/v1" } else { "v1" };
        let metadata = json!({"name": "x", "namespace": "shop", "uid": "0", "resourceVersion": "0"});
        let mut object = json!({"apiVersion": api_version, "kind": format!("{kind:?}"), "metadata": metadata});
        if kind == Kind::Service {
            object["spec"] = json!({"type": "NodePort", "clusterIP": "10.96.0.1"});
        }
        let object = merged(&object, &tenant_fields(kind, 1));
        Self {
            client,
            kind,
            object,
            copy: None,
            host_edits: json!({}),
            has_sidecar: false,
            is_foreign: false,
            version: 1,
            clock: 0,
        }
    }

    fn tick(&mut self) -> String {
        self.clock += 1;
        self.clock.to_string()
    }

    fn patch(&mut self, side: Side, patch: &Value) {
        let version = json!({"metadata": {"resourceVersion": self.tick()}});
        let object = if side == Side::Virtual { &mut self.object } else { self.copy.as_mut().unwrap() };
        *object = merged(&merged(object, patch), &version);
    }

    fn host_edit(&mut self, patch: &Value) {
        self.patch(Side::Host, patch);
        self.host_edits = merged(&self.host_edits, patch);
    }

    fn happen(&mut self, event: &Event) {
        match *event {
            Event::TenantMetadata(map, key, value) => {
                self.patch(Side::Virtual, &json!({"metadata": {map: {key: value}}}));
            }
            Event::TenantSpec(version) => {
                self.version = version;
                self.patch(Side::Virtual, &tenant_fields(self.kind, version));
            }
            Event::TenantRecreates => {
                let fresh = json!({"metadata": {"uid": self.tick()}, "spec": {"nodeName": null}, "status": null});
                self.patch(Side::Virtual, &fresh);
            }
            Event::Sync(side, writes) => _ = self.sync(side, writes),
            _ if self.copy.is_none() || self.is_foreign => {}
            Event::HostMetadata(map, key, value) => self.host_edit(&json!({"metadata": {map: {key: value}}})),
            Event::HostStatus(step) => self.host_edit(&json!({"status": {"message": step.to_string()}})),
            Event::HostSpec if self.kind == Kind::Widget => {
                self.host_edit(&json!({"spec": {"deep": {"default": true}}}));
            }
            Event::HostSpec if self.kind == Kind::Pod && !self.has_sidecar => {
                self.has_sidecar = true;
                let containers = self.copy.as_mut().unwrap()["spec"]["containers"].as_array_mut().unwrap();
                containers.insert(0, json!({"name": "mesh"}));
                self.host_edit(&json!({"spec": {"nodeName": "one"}}));
            }
            Event::HostSpec => {}
            Event::HostTakesTheName => {
                self.is_foreign = true;
                self.patch(Side::Host, &json!({"metadata": {"annotations": null}}));
            }
        }
    }

    /// Whether there was nothing to do.
    fn sync(&mut self, destination: Side, most_writes: usize) -> bool {
        let call = match (destination, &self.copy) {
            (Side::Host, None) => request(&self.object),
            (Side::Host, Some(copy)) => request(&self.object).current(copy),
            (_, None) => return true,
            (_, Some(copy)) => request(copy).current(&self.object).toward_virtual(),
        };
        if self.is_foreign {
            assert_eq!(self.client.translate(call.clone()).unwrap_err().reason, "NOT_OURS");
            assert_eq!(self.client.translate(call.source_gone()).unwrap().action, Action::Skip);
            return true;
        }
        let answer = self.client.translate(call).unwrap();
        answer.writes.iter().take(most_writes).for_each(|write| self.carry_out(write, &answer.object));
        answer.action == Action::None
    }

    /// Takes from a write only what an API server would.
    fn carry_out(&mut self, Write { side, verb, subresource, body, .. }: &Write, object: &Value) {
        match (verb, subresource.as_str()) {
            (Verb::Create, "binding") => self.patch(*side, &json!({"spec": {"nodeName": body["target"]["name"]}})),
            (Verb::Create, _) => {
                self.copy = Some(merged(object, &json!({"metadata": {"uid": self.tick()}})));
                (self.host_edits, self.has_sidecar) = (json!({}), false);
                if self.kind == Kind::Service {
                    self.copy.as_mut().unwrap()["spec"]["ports"][0]["nodePort"] = json!(30000);
                    self.host_edit(&json!({"spec": {"clusterIP": "10.96.0.2"}}));
                }
            }
            (Verb::Delete, _) => {
                let copy = self.copy.take().unwrap();
                assert_eq!((*side, &body["preconditions"]["uid"]), (Side::Host, &copy["metadata"]["uid"]));
                assert_ne!(
                    copy["metadata"]["annotations"]["vcluster.loft.sh/object-uid"],
                    self.object["metadata"]["uid"]
                );
            }
            (_, "status") => self.patch(*side, &json!({"status": body["status"]})),
            (_, "resize") => self.patch(*side, &json!({"spec": body["spec"]})),
            _ => {
                let address = |world: &Self| world.object["spec"]["clusterIP"].clone();
                let before = address(self);
                self.patch(*side, body);
                assert!(
                    before == address(self) || before.is_null() || address(self).is_null(),
                    "a cluster IP is immutable"
                );
            }
        }
    }

    /// How the settled copy departs from what both sides did.
    fn lost_edits(&self) -> Vec<String> {
        let copy = self.copy.as_ref().unwrap();
        // What a copy made now would have is what the tenant asks for.
        let fresh = self.client.create(&self.object).unwrap().object;
        let mut wanted = tenant_fields(self.kind, self.version);
        if self.has_sidecar {
            wanted["spec"]["containers"].as_array_mut().unwrap().insert(0, json!({"name": "mesh"}));
        }
        let mut lost =
            [mismatches(copy, &wanted, "copy"), mismatches(&self.object, &tenant_fields(self.kind, self.version), "")]
                .concat();
        if self.host_edits != json!({}) {
            lost.extend(mismatches(copy, &self.host_edits, "host edit"));
        }
        for map in ["labels", "annotations"] {
            let [held, asked] = [copy, &fresh].map(|object| {
                let mut entries = object["metadata"][map].as_object().unwrap().clone();
                entries.retain(|key, _| !key.starts_with("host/") && !key.starts_with("vtranslate/"));
                entries
            });
            lost.extend((held != asked).then(|| format!("{map} are {held:?}, not {asked:?}")));
        }
        for pointer in ["/status/message", "/spec/nodeName", "/spec/clusterIP", "/spec/ports/0/nodePort", "/spec/type"]
        {
            let is_behind = copy.pointer(pointer).is_some() && copy.pointer(pointer) != self.object.pointer(pointer);
            lost.extend(is_behind.then(|| format!("{pointer} has not flowed back")));
        }
        lost
    }
}

#[test]
fn any_history_settles_and_loses_no_edit() {
    let server = fleet();
    let clients = HOST_NAMESPACES.map(|namespace| server.client_for(namespace, "a"));
    let kinds = sample::select(&[Kind::Pod, Kind::Service, Kind::ConfigMap, Kind::Widget]);
    check(150, &(0..clients.len(), kinds, collection::vec(event(), 0..24)), |(rules, kind, history)| {
        let mut world = World::new(clients[rules].clone(), kind);
        for event in &history {
            world.happen(event);
        }
        let settles =
            (0..MOST_ROUNDS).any(|_| world.sync(Side::Virtual, usize::MAX) & world.sync(Side::Host, usize::MAX));
        prop_assert!(settles, "{} and {:?}", world.object, world.copy);
        if !world.is_foreign {
            prop_assert_eq!(world.lost_edits(), Vec::<String>::new());
        }
        Ok(())
    });
}
