//! The server itself, whatever it translates.

mod bad_input;
mod batches;
mod flags;
mod forms;
mod limits;
mod protocol;
mod rollouts;
mod telemetry;
mod tls;
mod tokens;
mod wire;

use serde_json::{Value, json};

fn pod(name: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "shop", "uid": "0a0a"},
        "spec": {"containers": [{"name": "app", "image": "app:1", "ports": [{"containerPort": 8080}]}]},
    })
}

/// A Pod with a field that no rule reads, which an answer must carry along.
fn pod_with(extra: impl Into<Value>) -> Value {
    let mut pod = pod("web");
    pod["spec"]["extra"] = extra.into();
    pod
}
