//! Pods: created, found unchanged, reported on by the host, and in batches.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{Exchange, Tenant, Workload, at, cluster, everything, to_json, to_object, with};
use crate::proto::{
    Action, BatchTranslateObjectsRequest, BatchTranslateObjectsResponse, Direction, Object, TranslateObjectRequest,
    TranslateObjectResponse, batch_result::Outcome,
};

const TRANSLATE: &str = "/vtranslate.v1.TranslatorService/TranslateObject";
const BATCH: &str = "/vtranslate.v1.TranslatorService/BatchTranslateObjects";

pub const SMALL: &str = include_str!("../../../benches/data/pod-small.json");
pub const TYPICAL: &str = include_str!("../../../benches/data/pod-typical.json");
pub const LARGE: &str = include_str!("../../../benches/data/pod-large.json");
const NAMESPACE: &str = include_str!("../../../benches/data/namespace.json");

pub const TYPICAL_CREATE: &str = "create, typical pod";

pub fn parse(json: &str) -> Result<Value> {
    Ok(serde_json::from_str(json)?)
}

/// The workload that the targets are about.
pub async fn typical_create(tenant: &Tenant) -> Result<Workload> {
    Ok(Workload::of(TYPICAL_CREATE, Some(1), create(tenant, &parse(TYPICAL)?).await?))
}

/// The same request, for a baseline.
pub async fn typical_round_trip(tenant: &Tenant) -> Result<Workload> {
    Ok(Workload::of(TYPICAL_CREATE, Some(1), round_trip(tenant, &parse(TYPICAL)?).await?))
}

pub async fn create(tenant: &Tenant, pod: &Value) -> Result<Exchange> {
    let (answer, exchange) = tenant.ask(TRANSLATE, &request(pod)?).await?;
    created(tenant, pod, &answer)?;
    Ok(exchange)
}

/// A create as a baseline answers it: with the same pod.
pub async fn round_trip(tenant: &Tenant, pod: &Value) -> Result<Exchange> {
    let (answer, exchange) = tenant.ask::<TranslateObjectResponse>(TRANSLATE, &request(pod)?).await?;
    ensure!(to_json(answer.object.as_ref())? == *pod, "a baseline changed the pod");
    Ok(exchange)
}

/// What a syncer asks most: both sides exist, and agree.
pub async fn unchanged(tenant: &Tenant, pod: &Value) -> Result<Exchange> {
    let current = Some(to_object(&host_copy(tenant, pod).await?));
    let request = TranslateObjectRequest { current, ..request(pod)? };
    let (answer, exchange) = tenant.ask::<TranslateObjectResponse>(TRANSLATE, &request).await?;
    ensure!(answer.action() == Action::None && answer.writes.is_empty(), "a copy in step got {:?}", answer.action());
    Ok(exchange)
}

/// The host's copy has begun to run, and the virtual pod is to be told.
pub async fn started(tenant: &Tenant, pod: &Value) -> Result<Exchange> {
    let running = json!({"spec": {"nodeName": "node-0"}, "status": {"phase": "Running", "podIP": "10.244.0.7"}});
    let request = TranslateObjectRequest {
        direction: Direction::ToVirtual.into(),
        current: Some(to_object(pod)),
        ..request(&with(host_copy(tenant, pod).await?, running))?
    };
    let (answer, exchange) = tenant.ask::<TranslateObjectResponse>(TRANSLATE, &request).await?;
    ensure!(answer.action() == Action::Update, "a started pod got {:?}", answer.action());
    ensure!(at(&to_json(answer.object.as_ref())?, "/status/podIP") == "10.244.0.7", "the pod's address did not flow");
    Ok(exchange)
}

/// `count` replicas of `pod`, created in one call.
pub async fn batch(tenant: &Tenant, pod: &Value, count: u32) -> Result<Exchange> {
    let pods: Vec<_> = (0..count).map(|index| replica(pod, index)).collect();
    let item = |pod| TranslateObjectRequest { object: Some(to_object(pod)), ..Default::default() };
    let request = BatchTranslateObjectsRequest {
        requests: pods.iter().map(item).collect(),
        related: related()?,
        cluster: Some(cluster()),
        looked_up: everything(),
    };
    let (answer, exchange) = tenant.ask::<BatchTranslateObjectsResponse>(BATCH, &request).await?;
    ensure!(answer.results.len() == pods.len(), "{count} pods got {} results", answer.results.len());
    for (pod, result) in pods.iter().zip(answer.results) {
        match result.outcome.context("a result is empty")? {
            Outcome::Response(answer) => created(tenant, pod, &answer)?,
            Outcome::Error(error) => bail!("an item failed: {}", error.message),
        };
    }
    Ok(exchange)
}

pub fn replica(pod: &Value, index: u32) -> Value {
    let name = format!("{}{index:05}", at(pod, "/metadata/generateName").as_str().unwrap_or_default());
    with(pod.clone(), json!({"metadata": {"name": name, "uid": format!("00000000-0000-4000-8000-{index:012}")}}))
}

/// `pod` with ever more containers, volumes, labels, annotations and managers, until it is `factor` times the size.
pub fn enlarged(pod: &Value, factor: usize) -> Value {
    let (mut large, mut bytes) = (pod.clone(), pod.to_string().len());
    let goal = factor * bytes;
    for copy in 1.. {
        let renamed = |name: &str| format!("{name}-{copy}");
        for (list, key) in
            [("/spec/containers", "name"), ("/spec/volumes", "name"), ("/metadata/managedFields", "manager")]
        {
            for item in at(pod, list).as_array().into_iter().flatten() {
                let name = item.get(key).and_then(Value::as_str).map(renamed);
                let item = with(item.clone(), json!({key: name}));
                bytes += item.to_string().len();
                large
                    .pointer_mut(list)
                    .and_then(Value::as_array_mut)
                    .into_iter()
                    .for_each(|list| list.push(item.clone()));
            }
        }
        for map in ["labels", "annotations"] {
            let entries = at(pod, &format!("/metadata/{map}")).as_object().into_iter().flatten();
            let entries: Value = entries.map(|(key, value)| (renamed(key), value.clone())).collect();
            bytes += entries.to_string().len();
            large = with(large, json!({"metadata": {map: entries}}));
        }
        if bytes >= goal {
            break;
        }
    }
    large
}

fn related() -> Result<Vec<Object>> {
    Ok(vec![to_object(&parse(NAMESPACE)?)])
}

fn request(object: &Value) -> Result<TranslateObjectRequest> {
    Ok(TranslateObjectRequest {
        object: Some(to_object(object)),
        related: related()?,
        cluster: Some(cluster()),
        looked_up: everything(),
        ..Default::default()
    })
}

/// The copy as the host's API server would return it, with `managedFields` of a likely size.
async fn host_copy(tenant: &Tenant, pod: &Value) -> Result<Value> {
    let (answer, _) = tenant.ask(TRANSLATE, &request(pod)?).await?;
    let metadata = json!({
        "uid": "7d1f3c52-9b0e-4a6d-8c47-2e5a90b1f634",
        "resourceVersion": "48211",
        "managedFields": at(pod, "/metadata/managedFields").as_array().cloned().unwrap_or_default(),
    });
    Ok(with(created(tenant, pod, &answer)?, json!({"metadata": metadata, "status": at(pod, "/status")})))
}

/// The host's pod, if `answer` creates this tenant's copy of `pod`.
fn created(tenant: &Tenant, pod: &Value, answer: &TranslateObjectResponse) -> Result<Value> {
    ensure!(answer.action() == Action::Create && !answer.writes.is_empty(), "a new pod got {:?}", answer.action());
    let host = to_json(answer.object.as_ref())?;
    for (pointer, expected) in [
        ("/metadata/namespace", &json!(tenant.namespace)),
        ("/metadata/labels/vcluster.loft.sh~1managed-by", &json!(tenant.name)),
        ("/metadata/annotations/vcluster.loft.sh~1object-name", at(pod, "/metadata/name")),
        ("/spec/containers/0/name", at(pod, "/spec/containers/0/name")),
        ("/spec/dnsConfig/nameservers/0", &json!(cluster().dns_ip)),
    ] {
        ensure!(at(&host, pointer) == expected, "{pointer} of the copy is {}, not {expected}", at(&host, pointer));
    }
    ensure!(at(&host, "/metadata/name") != at(pod, "/metadata/name"), "the copy was not renamed");
    Ok(host)
}
