//! From a sample to a request of some RPC: first as JSON, which can grow, and then as protobuf.

use std::hint::black_box;

use fastrand::Rng;
use prost::Message;
use prost_types::{ListValue, Struct, value::Kind};
use serde_json::{Value, json};
use vtranslate::internals::{
    Tenant,
    api::{
        Call, Rpc,
        proto::{self, Direction, object::Form},
    },
};

use crate::samples::{Sample, merged};

const AMENDED: [&str; 6] =
    ["Pod", "Service", "PodDisruptionBudget", "NetworkPolicy", "Ingress", "PersistentVolumeClaim"];

/// `GetTenant` is missing because its request has no fields.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Method {
    Sync,
    Amend,
    Translate,
    Batch,
    Budget,
    Scheduling,
    Drain,
    Names,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stage {
    Create,
    Update,
    /// An update of a copy that has only the first format of the ledger.
    Upgrade,
    /// An update of a copy that has no ledger.
    Adopt,
    ToVirtual,
    /// The sample is the host's object.
    FromHost,
    Gone,
}

#[derive(Debug, Clone, Copy)]
pub struct Shape {
    method: Method,
    stage: Stage,
    /// Also stands for `untranslated`, `with_objects`, and whether an amended copy exists.
    explain: bool,
    as_struct: bool,
}

impl Shape {
    pub fn choose(sample: &Sample, rng: &mut Rng) -> Self {
        use {Method::*, Stage::*};
        let kind = &sample.objects["object"]["kind"];
        let method = match rng.u8(..100) {
            _ if sample.objects["drain"] != json!([]) => Drain,
            _ if sample.objects["host"] != json!([]) => Scheduling,
            ..15 if AMENDED.iter().any(|amended| kind == amended) => Amend,
            ..70 if kind == "PodDisruptionBudget" => Budget,
            ..40 => Sync,
            ..75 => Translate,
            ..99 => Batch,
            _ => Names,
        };
        let stages = [Create, Create, Update, Update, Upgrade, Adopt, ToVirtual, ToVirtual, Gone];
        let stage = match method {
            Budget | Scheduling | Drain | Names => Create,
            // vcluster's copies have no ledger.
            Amend => Adopt,
            _ if kind == "Event" || kind == "Node" => FromHost,
            _ => rng.choice(stages).unwrap(),
        };
        Self { method, stage, explain: rng.bool(), as_struct: rng.u8(..4) == 0 }
    }

    pub fn request(self, sample: &Sample, objects: Value) -> Value {
        let (object, related) = (&objects["object"], &objects["related"]);
        let owner = json!({"api_version": "v1", "kind": "Service", "name": "a", "uid": "owner"});
        let cluster = json!({"dns_ip": "10.96.0.53", "kubernetes_ip": "10.96.0.2", "owner": owner});
        let looked_up = json!([{"kind": "Pod", "namespace": "other", "label_selector": "a=b"}, {}]);
        let request = json!({"related": related, "cluster": cluster, "looked_up": looked_up});

        let copy = || {
            let copy = self.copy(&sample.tenant, &merged(&request, &json!({"object": object})));
            copy.map(|copy| merged(&copy, &objects["hostEdit"]))
        };
        let edited = || merged(object, &objects["edit"]);
        let sides = match self.stage {
            Stage::Create => json!({"object": object}),
            Stage::Update | Stage::Upgrade | Stage::Adopt | Stage::FromHost => {
                json!({"object": edited(), "current": copy()})
            }
            Stage::ToVirtual => json!({"object": copy(), "current": object}),
            Stage::Gone => json!({"current": copy()}),
        };
        let rest = match self.method {
            Method::Sync | Method::Translate | Method::Budget => sides,
            Method::Amend => {
                let spellings = json!([{"isolate": [], "from_host": ["c*"]}, {"isolate": ["a*"], "from_host": []}]);
                merged(&sides, &json!({"proposed": copy(), "spellings": spellings, "tolerations": ["a=b:NoSchedule"]}))
            }
            Method::Batch => json!({"requests": [sides]}),
            Method::Drain => return json!({"nodes": objects["drain"], "host": objects["host"]}),
            Method::Scheduling => return json!({"object": object, "related": related, "host": objects["host"]}),
            Method::Names => return json!({"names": [merged(&owner, &json!({"namespace": "shop"}))]}),
        };
        merged(&request, &rest)
    }

    /// What the service makes of `object` on the other side.
    fn copy(self, tenant: &Tenant, request: &Value) -> Option<Value> {
        let stage = if self.stage == Stage::FromHost { Stage::FromHost } else { Stage::Create };
        let request = Self { stage, explain: false, as_struct: false, ..self }.translation(request);
        let answer = proto::TranslateObjectRequest::ANSWER(tenant, request, &Call::default()).ok()?;
        let Some(Form::Json(copy)) = answer.object?.form else { return None };
        let dropped = match self.stage {
            Stage::Upgrade => json!({"vtranslate/ledger": null}),
            Stage::Adopt => json!({"vtranslate/ledger": null, "vtranslate/applied": null}),
            _ => json!({}),
        };
        let stored = json!({"metadata": {"uid": "host-uid", "resourceVersion": "1", "annotations": dropped}});
        Some(merged(&serde_json::from_slice(&copy).ok()?, &stored))
    }

    pub fn encode(self, tenant: &Tenant, request: &Value) -> Encoded {
        let whole = self.translation(request);
        let proto::TranslateObjectRequest { object, related, cluster, looked_up, .. } = whole.clone();
        match self.method {
            Method::Sync => Encoded::new(&self.exchange(tenant, request)),
            Method::Amend => Encoded::new(&self.amendment(tenant, request)),
            Method::Translate => Encoded::new(&whole),
            Method::Drain => Encoded::new(&proto::PlanDrainRequest {
                nodes: texts(&request["nodes"]),
                host: self.objects(&request["host"]),
            }),
            Method::Batch => {
                let requests = items(&request["requests"]).map(|item| self.translation(item)).collect();
                Encoded::new(&proto::BatchTranslateObjectsRequest { requests, related, cluster, looked_up })
            }
            Method::Budget => Encoded::new(&proto::ComputePdbBudgetRequest {
                pdb: object,
                related,
                expected_pods: None,
                looked_up,
                cluster,
            }),
            Method::Scheduling => {
                let (host, untranslated) = (self.objects(&request["host"]), self.explain);
                Encoded::new(&proto::CheckSchedulingRequest { object, related, host, untranslated })
            }
            Method::Names => {
                let virtual_objects = items(&request["names"]).map(reference).collect();
                Encoded::new(&proto::TranslateNameRequest { virtual_objects })
            }
        }
    }

    fn exchange(self, tenant: &Tenant, request: &Value) -> proto::SyncObjectRequest {
        let is_from_host = matches!(self.stage, Stage::ToVirtual | Stage::FromHost);
        let (own, copy) = if is_from_host { ("current", "object") } else { ("object", "current") };
        let named = [own, copy].map(|side| &request[side]).into_iter().find(|it| it.is_object()).unwrap_or_default();
        let name = |key| {
            let stated = named["metadata"]["annotations"][format!("vcluster.loft.sh/object-{key}")].as_str();
            stated.map_or_else(|| text(&named["metadata"], key), str::to_owned)
        };
        let subject = proto::ObjectRef {
            api_version: text(named, "apiVersion"),
            kind: text(named, "kind"),
            namespace: name("namespace"),
            name: name("name"),
            ..Default::default()
        };
        let exchange = proto::SyncObjectRequest {
            subject: Some(subject),
            virtual_object: self.object(&request[own]),
            host_object: self.object(&request[copy]),
            confirmed: true,
            cluster: self.translation(request).cluster,
            now: 1,
            with_objects: self.explain,
            ..Default::default()
        };
        let ask = |look_ups| proto::SyncObjectRequest { look_ups, ..exchange.clone() };
        self.with_look_ups(tenant, request, ask, |answer| answer.look_ups)
    }

    fn amendment(self, tenant: &Tenant, request: &Value) -> proto::AmendCopyRequest {
        let spelling =
            |it: &Value| proto::LabelSpelling { isolate: texts(&it["isolate"]), from_host: texts(&it["from_host"]) };
        let labels: Vec<_> = items(&request["spellings"]).map(spelling).collect();
        let ask = |look_ups| proto::AmendCopyRequest {
            proposed: self.object(&request["proposed"]),
            virtual_object: self.object(&request["object"]),
            current: self.object(&request["current"]).filter(|_| self.explain),
            look_ups,
            label_move: Some(proto::LabelMove { selectors: labels.last().cloned(), labels: labels.clone() }),
            enforced_tolerations: texts(&request["tolerations"]),
            ..Default::default()
        };
        self.with_look_ups(tenant, request, ask, |answer| answer.look_ups)
    }

    /// With the look-ups that the service asks for. Each finds all related objects of its kind.
    fn with_look_ups<R: Rpc>(
        self,
        tenant: &Tenant,
        request: &Value,
        ask: impl Fn(Vec<proto::LookUp>) -> R,
        asked_for: fn(R::Response) -> Vec<proto::LookUp>,
    ) -> R {
        let mut call = ask(Vec::new());
        for _ in 0..3 {
            // A request past the limit may take any amount of memory, so it is not sent.
            let is_small = call.encoded_len() < crate::MAX_REQUEST_BYTES;
            let Some(Ok(answer)) = is_small.then(|| R::ANSWER(tenant, call.clone(), &Call::default())) else { break };
            let mut look_ups = asked_for(answer);
            for look_up in &mut look_ups {
                let kind = look_up.objects.as_ref().map_or("", |objects| &objects.kind);
                let found = items(&request["related"]).filter(|object| object["kind"] == kind);
                look_up.found = found.filter_map(|object| self.object(object)).collect();
                if look_up.summary() == proto::Summary::Counted {
                    look_up.counts = vec![1000; look_up.found.len()];
                }
            }
            call = ask(look_ups);
        }
        call
    }

    fn translation(self, request: &Value) -> proto::TranslateObjectRequest {
        let is_to_virtual = matches!(self.stage, Stage::ToVirtual | Stage::FromHost);
        proto::TranslateObjectRequest {
            object: self.object(&request["object"]),
            direction: if is_to_virtual { Direction::ToVirtual } else { Direction::ToHost }.into(),
            current: self.object(&request["current"]),
            related: self.objects(&request["related"]),
            cluster: request.get("cluster").map(|cluster| proto::Cluster {
                dns_ip: text(cluster, "dns_ip"),
                kubernetes_ip: text(cluster, "kubernetes_ip"),
                owner: Some(reference(&cluster["owner"])),
                ..Default::default()
            }),
            looked_up: items(&request["looked_up"]).map(reference).collect(),
            explain: self.explain,
            ..Default::default()
        }
    }

    fn object(self, object: &Value) -> Option<proto::Object> {
        let fields = object.as_object()?;
        let form = if self.as_struct { Form::Value(to_struct(fields)) } else { Form::Json(object.to_string().into()) };
        Some(proto::Object { form: Some(form) })
    }

    fn objects(self, list: &Value) -> Vec<proto::Object> {
        items(list).filter_map(|item| self.object(item)).collect()
    }
}

/// A request as it arrives, and its RPC.
pub struct Encoded {
    bytes: Vec<u8>,
    serve: fn(&Tenant, &[u8]),
}

impl Encoded {
    fn new<R: Rpc>(request: &R) -> Self {
        let serve = |tenant: &Tenant, bytes: &[u8]| {
            let answer = R::ANSWER(tenant, R::decode(bytes).unwrap(), &Call::default());
            black_box(answer.map(|answer| answer.encode_to_vec()).ok());
        };
        Self { bytes: request.encode_to_vec(), serve }
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Does what a server would: decodes, answers and encodes.
    pub fn call(&self, tenant: &Tenant) {
        (self.serve)(tenant, &self.bytes);
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(fields: &Value, key: &str) -> String {
    fields[key].as_str().unwrap_or_default().to_owned()
}

fn texts(list: &Value) -> Vec<String> {
    items(list).filter_map(Value::as_str).map(str::to_owned).collect()
}

fn reference(fields: &Value) -> proto::ObjectRef {
    let [api_version, kind, namespace, name, uid, label_selector] =
        ["api_version", "kind", "namespace", "name", "uid", "label_selector"].map(|key| text(fields, key));
    proto::ObjectRef { api_version, kind, namespace, name, uid, label_selector, ..Default::default() }
}

fn to_struct(fields: &serde_json::Map<String, Value>) -> Struct {
    Struct { fields: fields.iter().map(|(key, value)| (key.clone(), to_value(value))).collect() }
}

fn to_value(value: &Value) -> prost_types::Value {
    let kind = match value {
        Value::Null => Kind::NullValue(0),
        Value::Bool(flag) => Kind::BoolValue(*flag),
        Value::Number(number) => Kind::NumberValue(number.as_f64().unwrap()),
        Value::String(text) => Kind::StringValue(text.clone()),
        Value::Array(items) => Kind::ListValue(ListValue { values: items.iter().map(to_value).collect() }),
        Value::Object(fields) => Kind::StructValue(to_struct(fields)),
    };
    prost_types::Value { kind: Some(kind) }
}
