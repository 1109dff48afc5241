//! The requests that are sent, and the answers that they must get.
//!
//! A workload is made by asking the server once, and examining what it says.

pub mod budget;
pub mod fleet;
pub mod pods;
pub mod scheduling;

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use anyhow::{Context, Result, ensure};
use bytes::{BufMut, Bytes, BytesMut};
use prost::Message;
use serde_json::Value;

use crate::{
    client::{Call, Client},
    proto::{Cluster, Object, ObjectRef, object::Form},
    servers::{Lab, Server},
};

const PREFIX_BYTES: usize = 5;

/// A call, and its examined answer.
#[derive(Debug, Clone)]
pub struct Exchange {
    pub call: Call,
    pub answer: Bytes,
}

/// Exchanges that are repeated in turn.
#[derive(Debug, Clone)]
pub struct Workload {
    pub name: &'static str,
    /// How many pods a call translates, where that is what it does.
    pub pods_per_call: Option<u32>,
    exchanges: Arc<[Exchange]>,
    turn: Arc<AtomicUsize>,
}

impl Workload {
    pub fn of(name: &'static str, pods_per_call: Option<u32>, exchange: Exchange) -> Self {
        Self { name, pods_per_call, exchanges: [exchange].into(), turn: Arc::default() }
    }

    fn mix(name: &'static str, exchanges: Vec<Exchange>) -> Result<Self> {
        ensure!(!exchanges.is_empty(), "{name} has no calls");
        Ok(Self { name, pods_per_call: None, exchanges: exchanges.into(), turn: Arc::default() })
    }

    #[expect(clippy::indexing_slicing, reason = "there is at least one")]
    pub fn next(&self) -> &Exchange {
        &self.exchanges[self.turn.fetch_add(1, Ordering::Relaxed) % self.exchanges.len()]
    }

    pub fn mean_request_bytes(&self) -> usize {
        self.exchanges.iter().map(|exchange| exchange.call.message.len()).sum::<usize>() / self.exchanges.len()
    }
}

/// One virtual cluster that calls one server.
pub struct Tenant {
    client: Arc<Client>,
    namespace: String,
    name: String,
}

impl Tenant {
    /// Its namespace has the same name, unless `--namespace` is given.
    pub fn new(lab: &Lab, server: &Server, name: &str) -> Self {
        let namespace = lab.options.namespace.as_deref().unwrap_or(name).to_owned();
        Self { client: Arc::clone(&server.client), namespace, name: name.to_owned() }
    }

    /// The one that most parts use.
    pub fn usual(lab: &Lab, server: &Server) -> Self {
        Self::new(lab, server, "loadtest")
    }

    async fn ask<A: Message + Default>(&self, path: &'static str, request: &impl Message) -> Result<(A, Exchange)> {
        let mut message = BytesMut::with_capacity(PREFIX_BYTES + request.encoded_len());
        message.put_u8(0);
        message.put_u32(request.encoded_len().try_into()?);
        request.encode(&mut message)?;
        let (tenant_namespace, tenant_name) = (self.namespace.parse()?, self.name.parse()?);
        let call = Call { path, tenant_namespace, tenant_name, message: message.freeze() };
        let reply = match self.client.send(&call).await {
            Ok(reply) => reply,
            // On a slow machine, making a large request can outlast the server's wait for an answer to its ping.
            Err(_) => self.client.send(&call).await.context("no answer; is this the gRPC port? TLS needs --ca")?,
        };
        let answer = reply.with_context(|| format!("{path} as {}/{}", self.namespace, self.name))?;
        let decoded = A::decode(answer.get(PREFIX_BYTES..).context("the answer has no message")?)?;
        Ok((decoded, Exchange { call, answer }))
    }
}

fn to_object(json: &Value) -> Object {
    Object { form: Some(Form::Json(json.to_string().into())) }
}

fn to_json(object: Option<&Object>) -> Result<Value> {
    match object.and_then(|object| object.form.as_ref()) {
        Some(Form::Json(json)) => Ok(serde_json::from_slice(json)?),
        _ => anyhow::bail!("the answer has no object in the `json` form"),
    }
}

/// `null` where there is nothing.
fn at<'a>(json: &'a Value, pointer: &str) -> &'a Value {
    json.pointer(pointer).unwrap_or(&Value::Null)
}

/// Lays `patch` over `json`: maps merge, and anything else replaces.
fn with(mut json: Value, patch: Value) -> Value {
    match (&mut json, patch) {
        (Value::Object(fields), Value::Object(patch)) => {
            for (key, value) in patch {
                let field = fields.entry(key).or_insert(Value::Null);
                *field = with(field.take(), value);
            }
            json
        }
        (_, patch) => patch,
    }
}

fn cluster() -> Cluster {
    Cluster { dns_ip: "10.96.0.53".into(), kubernetes_ip: "10.96.0.2".into(), ..Default::default() }
}

/// The promise that `related` is complete.
fn everything() -> Vec<ObjectRef> {
    vec![ObjectRef::default()]
}
