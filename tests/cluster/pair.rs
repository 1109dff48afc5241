//! A virtual cluster's API server and a host's, with the service between them.

use serde_json::{Value, json};

use crate::support::{
    control_plane::ControlPlane,
    server::{
        Client, Server, Write,
        proto::{Side, Verb},
    },
};

const DUAL_STACK: &str = "--service-cluster-ip-range=10.96.0.0/16,fd00:96::/108";

/// A syncer in miniature.
pub struct Pair {
    pub tenant: ControlPlane,
    pub host: ControlPlane,
    pub client: Client,
    pub related: Vec<Value>,
    _server: Server,
}

pub fn collection(api_version: &str, kind: &str, namespace: &str) -> String {
    let plural = match kind.to_lowercase() {
        kind if kind == "endpoints" => kind,
        kind if kind.ends_with('s') => kind + "es",
        kind => kind.strip_suffix('y').map_or(format!("{kind}s"), |stem| format!("{stem}ies")),
    };
    let root = if api_version == "v1" { "api" } else { "apis" };
    let namespace = if namespace.is_empty() { String::new() } else { format!("/namespaces/{namespace}") };
    format!("/{root}/{api_version}{namespace}/{plural}")
}

pub fn collection_of(object: &Value) -> String {
    let text = |pointer| object.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    collection(text("/apiVersion"), text("/kind"), text("/metadata/namespace"))
}

pub fn url(object: &Value) -> String {
    format!("{}/{}", collection_of(object), object["metadata"]["name"].as_str().unwrap())
}

pub fn create(plane: &ControlPlane, object: &Value) -> Value {
    plane.call("POST", &format!("{}?fieldManager=helm", collection_of(object)), Some(object)).unwrap()
}

pub fn get(plane: &ControlPlane, object: &Value) -> Value {
    plane.call("GET", &url(object), None).unwrap()
}

pub fn patch(plane: &ControlPlane, object: &Value, subresource: &str, patch: &Value) -> Value {
    plane.call("PATCH", &format!("{}/{subresource}", url(object)), Some(patch)).unwrap()
}

impl Pair {
    pub fn start() -> Self {
        let [tenant, host] = std::thread::scope(|scope| {
            [(); 2]
                .map(|()| scope.spawn(|| ControlPlane::start_with(&[], DUAL_STACK)))
                .map(|starting| starting.join().unwrap())
        });
        for (plane, namespace, account) in [(&tenant, "shop", "default"), (&host, "team-a", "vc-workload-a")] {
            create(plane, &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}));
            let metadata = json!({"name": account, "namespace": namespace});
            create(plane, &json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
        }
        let server = Server::start();
        Self { tenant, host, client: server.client_for("team-a", "a"), related: Vec::new(), _server: server }
    }

    pub fn write(&self, writes: &[Write], object: &Value) {
        self.try_write(writes, object).unwrap();
    }

    /// Carries out writes, each with the version that the one before returned.
    pub fn try_write(&self, writes: &[Write], object: &Value) -> Result<(), String> {
        let mut version = Value::Null;
        for Write { side, verb, target, subresource, body } in writes {
            let plane = if *side == Side::Host { &self.host } else { &self.tenant };
            let all = collection(&target.api_version, &target.kind, &target.namespace);
            let one = format!("{all}/{}/{subresource}", target.name);
            let mut body = if body.is_null() { object.clone() } else { body.clone() };
            let (method, path) = match verb {
                Verb::Create => ("POST", if subresource.is_empty() { all } else { one }),
                Verb::Delete => ("DELETE", one),
                _ => ("PATCH", one),
            };
            if method == "PATCH" && !version.is_null() {
                body["metadata"]["resourceVersion"] = version;
            }
            let stored = plane.call(method, &format!("{path}?fieldManager=vtranslate"), Some(&body));
            let stored =
                stored.map_err(|status| format!("{side:?} refuses: {}\n{method} {path} {body}", status["message"]))?;
            version = stored["metadata"]["resourceVersion"].clone();
        }
        Ok(())
    }
}
