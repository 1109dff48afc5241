//! The built binary, serving on loopback, and a blocking client for it.

use std::{
    future::Future,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, ExitStatus, Stdio},
    sync::{Arc, LazyLock, Mutex},
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use tonic::{
    Code, Request, Response, Status,
    metadata::MetadataMap,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Channel, Endpoint},
};
use tonic_types::StatusExt;

pub mod proto {
    #![allow(missing_docs, clippy::pedantic, clippy::large_enum_variant)]
    tonic::include_proto!("client/vtranslate.v1");
}

/// Long enough for a loaded machine.
pub const PATIENCE: Duration = Duration::from_mins(2);

pub static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

/// Polls until `probe` gives something.
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A `vtranslate serve` process, killed on drop.
pub struct Server {
    /// `127.0.0.1:port` of the gRPC service.
    pub address: String,
    /// `127.0.0.1:port` of the metrics and probes.
    pub metrics_address: String,
    child: Child,
    log: Arc<Mutex<Vec<String>>>,
    dir: TempDir,
}

impl Server {
    /// With the built-in rules.
    pub fn start() -> Self {
        Self::start_with(None, &[])
    }

    pub fn with_rules(rules: &str) -> Self {
        Self::start_with(Some(rules), &[])
    }

    pub fn with_flags(flags: &[&str]) -> Self {
        Self::start_with(None, flags)
    }

    pub fn start_with(rules: Option<&str>, flags: &[&str]) -> Self {
        let dir = TempDir::new().unwrap();
        let mut command = Self::command();
        if let Some(rules) = rules {
            std::fs::write(dir.path().join("rules.yaml"), rules).unwrap();
            command.arg("--rules").arg(dir.path().join("rules.yaml"));
        }
        Self::launch(command.args(flags), dir)
    }

    /// `vtranslate serve` on free ports, which flags override.
    pub fn command() -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vtranslate"));
        command.arg("serve").envs([("VTRANSLATE_LISTEN", "127.0.0.1:0"), ("VTRANSLATE_METRICS_LISTEN", "127.0.0.1:0")]);
        command
    }

    /// Runs a command of one's own making, and learns the addresses from its log.
    pub fn spawn(command: &mut Command) -> Self {
        Self::launch(command, TempDir::new().unwrap())
    }

    fn launch(command: &mut Command, dir: TempDir) -> Self {
        let mut child = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let (log, lines) = (Arc::<Mutex<Vec<String>>>::default(), BufReader::new(child.stderr.take().unwrap()).lines());
        let reader = std::thread::spawn({
            let log = Arc::clone(&log);
            move || lines.map_while(Result::ok).for_each(|line| log.lock().unwrap().push(line))
        });
        let mut server = Self { address: String::new(), metrics_address: String::new(), child, log, dir };
        let serving = eventually("the server to start", || {
            assert!(!reader.is_finished(), "the server did not start:\n{}", server.log());
            server.logged("serving").pop()
        });
        serving["listen"].as_str().unwrap().clone_into(&mut server.address);
        serving["metrics_listen"].as_str().unwrap().clone_into(&mut server.metrics_address);
        server
    }

    /// The file that holds the rules that the server was started with.
    pub fn rules_path(&self) -> PathBuf {
        self.dir.path().join("rules.yaml")
    }

    /// For the tenant `vc-test/test`.
    pub fn client(&self) -> Client {
        self.client_for("vc-test", "test")
    }

    pub fn client_for(&self, namespace: &str, name: &str) -> Client {
        Client::new(&Endpoint::from_shared(format!("http://{}", self.address)).unwrap(), namespace, name)
    }

    /// All that it has logged so far.
    pub fn log(&self) -> String {
        self.log.lock().unwrap().join("\n")
    }

    /// The log's entries so far whose message starts with `message`.
    pub fn logged(&self, message: &str) -> Vec<Value> {
        let log = self.log.lock().unwrap();
        let entries = log.iter().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        entries.filter(|entry| entry["message"].as_str().is_some_and(|text| text.starts_with(message))).collect()
    }

    /// The status and body of a page on the metrics port.
    pub fn get(&self, path: &str) -> (u16, String) {
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
        let mut response = agent.get(format!("http://{}{path}", self.metrics_address)).call().unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    /// The sum of the series of `name` that have all of `labels`, each written as `key="value"`.
    pub fn metric(&self, name: &str, labels: &[&str]) -> f64 {
        let (_, page) = self.get("/metrics");
        let named =
            page.lines().filter(|line| line.strip_prefix(name).is_some_and(|rest| rest.starts_with(['{', ' '])));
        let series = named.filter(|line| labels.iter().all(|label| line.contains(label)));
        series.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }

    /// Waits until [`Self::metric`] is `value`.
    pub fn await_metric(&self, name: &str, labels: &[&str], value: f64) {
        let reached = || (self.metric(name, labels) - value).abs() < f64::EPSILON;
        eventually(&format!("{name} {labels:?} to be {value}"), || reached().then_some(()));
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Sends a signal such as `TERM`.
    pub fn signal(&self, name: &str) {
        let kill = Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, &self.pid().to_string()]).status();
        assert!(kill.unwrap().success());
    }

    pub fn wait_for_exit(&mut self) -> ExitStatus {
        eventually("the server to exit", || self.child.try_wait().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The generated client, adding a [`Client`]'s metadata to every call.
pub type Stub = proto::translator_service_client::TranslatorServiceClient<InterceptedService<Channel, Metadata>>;

#[derive(Clone, Default)]
pub struct Metadata(MetadataMap);

impl Interceptor for Metadata {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().as_mut().extend(self.0.clone().into_headers());
        Ok(request)
    }
}

/// A blocking client for one tenant.
#[derive(Clone)]
pub struct Client {
    pub channel: Channel,
    metadata: Metadata,
}

impl Client {
    pub fn new(endpoint: &Endpoint, namespace: &str, name: &str) -> Self {
        let _runtime = RUNTIME.enter();
        let client = Self { channel: endpoint.connect_lazy(), metadata: Metadata::default() };
        client.with("x-tenant-namespace", namespace).with("x-tenant-name", name)
    }

    /// The same connection, with a metadata entry set.
    pub fn with(&self, key: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.metadata.0.insert(key, value.parse().unwrap());
        client
    }

    pub fn with_token(&self, token: &str) -> Self {
        self.with("authorization", &format!("Bearer {token}"))
    }

    /// The same connection, without a metadata entry.
    pub fn without(&self, key: &'static str) -> Self {
        let mut client = self.clone();
        client.metadata.0.remove(key);
        client
    }

    pub fn stub(&self) -> Stub {
        let service = InterceptedService::new(self.channel.clone(), self.metadata.clone());
        Stub::new(service).max_decoding_message_size(usize::MAX)
    }

    /// Any RPC: `client.call(async |mut stub| stub.check_scheduling(request).await)`.
    pub fn call<T, F>(&self, rpc: impl FnOnce(Stub) -> F) -> Result<T, Refused>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        RUNTIME.block_on(rpc(self.stub())).map(Response::into_inner).map_err(Refused::from)
    }

    pub fn get_tenant(&self) -> Result<proto::GetTenantResponse, Refused> {
        self.call(async |mut stub| stub.get_tenant(proto::GetTenantRequest {}).await)
    }

    pub fn translate(&self, request: proto::TranslateObjectRequest) -> Result<Answer, Refused> {
        self.call(async |mut stub| stub.translate_object(request).await).map(Answer::from)
    }

    /// Translates a new object, as in [`request`].
    pub fn create(&self, object: &Value) -> Result<Answer, Refused> {
        self.translate(request(object))
    }

    /// Translates an object whose host copy is `current`.
    pub fn update(&self, object: &Value, current: &Value) -> Result<Answer, Refused> {
        self.translate(request(object).current(current))
    }
}

/// A request to the host with complete context: a `cluster`, and the promise that nothing else is related.
pub fn request(object: &Value) -> proto::TranslateObjectRequest {
    proto::TranslateObjectRequest {
        object: Some(to_object(object)),
        cluster: Some(cluster()),
        looked_up: vec![proto::ObjectRef::default()],
        ..Default::default()
    }
}

pub fn cluster() -> proto::Cluster {
    proto::Cluster { dns_ip: "10.96.0.53".into(), kubernetes_ip: "10.96.0.2".into(), ..Default::default() }
}

impl proto::TranslateObjectRequest {
    pub fn current(self, current: &Value) -> Self {
        Self { current: Some(to_object(current)), ..self }
    }

    pub fn related(self, related: &[Value]) -> Self {
        Self { related: related.iter().map(to_object).collect(), ..self }
    }

    /// `object` is then the host's, and `current` the virtual one.
    pub fn toward_virtual(self) -> Self {
        Self { direction: proto::Direction::ToVirtual.into(), ..self }
    }

    pub fn source_gone(self) -> Self {
        Self { object: None, ..self }
    }

    pub fn explained(self) -> Self {
        Self { explain: true, ..self }
    }
}

/// A `TranslateObjectResponse` with its objects parsed; an absent one is `null`.
#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    pub object: Value,
    pub action: proto::Action,
    pub writes: Vec<Write>,
    pub needs: Vec<proto::ObjectRef>,
    pub references: Vec<proto::Reference>,
    pub tokens: Vec<proto::PodToken>,
    pub findings: Vec<proto::Finding>,
    pub changes: Vec<proto::Change>,
    pub revision: proto::Revision,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Write {
    pub side: proto::Side,
    pub verb: proto::Verb,
    pub target: proto::ObjectRef,
    pub subresource: String,
    pub body: Value,
}

impl Answer {
    pub fn finding_codes(&self) -> Vec<&str> {
        self.findings.iter().map(|finding| finding.code.as_str()).collect()
    }
}

impl From<proto::TranslateObjectResponse> for Answer {
    fn from(response: proto::TranslateObjectResponse) -> Self {
        let write = |write: &proto::Write| Write {
            side: write.side(),
            verb: write.verb(),
            target: write.target.clone().unwrap(),
            subresource: write.subresource.clone(),
            body: from_object(write.body.as_ref()),
        };
        Self {
            object: from_object(response.object.as_ref()),
            action: response.action(),
            writes: response.writes.iter().map(write).collect(),
            needs: response.needs,
            references: response.references,
            tokens: response.tokens,
            findings: response.findings,
            changes: response.changes,
            revision: response.revision.unwrap(),
        }
    }
}

/// A failed call with its details unpacked; those that are absent are empty.
#[derive(Debug, Clone, PartialEq)]
pub struct Refused {
    pub code: Code,
    pub reason: String,
    pub field: String,
    pub message: String,
    pub retry_after: Option<Duration>,
}

impl Refused {
    pub fn kind(&self) -> (Code, &str) {
        (self.code, &self.reason)
    }
}

impl From<Status> for Refused {
    fn from(status: Status) -> Self {
        let (reason, mut metadata) =
            status.get_details_error_info().map(|info| (info.reason, info.metadata)).unwrap_or_default();
        Self {
            code: status.code(),
            reason,
            field: metadata.remove("field").unwrap_or_default(),
            message: status.message().to_owned(),
            retry_after: status.get_details_retry_info().and_then(|info| info.retry_delay),
        }
    }
}

/// In the `json` form.
pub fn to_object(object: &Value) -> proto::Object {
    raw_object(object.to_string())
}

/// Any bytes, in the `json` form.
pub fn raw_object(json: impl Into<bytes::Bytes>) -> proto::Object {
    proto::Object { form: Some(proto::object::Form::Json(json.into())) }
}

/// In the `value` form.
pub fn to_struct_object(object: &Value) -> proto::Object {
    proto::Object { form: Some(proto::object::Form::Value(to_struct(object))) }
}

/// From either form.
pub fn from_object(object: Option<&proto::Object>) -> Value {
    match object.and_then(|object| object.form.as_ref()) {
        None => Value::Null,
        Some(proto::object::Form::Json(json)) => serde_json::from_slice(json).unwrap(),
        Some(proto::object::Form::Value(value)) => from_struct(value),
    }
}

pub fn to_struct(object: &Value) -> prost_types::Struct {
    use prost_types::{ListValue, value::Kind};
    fn convert(value: &Value) -> prost_types::Value {
        prost_types::Value::from(match value {
            Value::Null => Kind::NullValue(0),
            Value::Bool(flag) => Kind::BoolValue(*flag),
            Value::Number(number) => Kind::NumberValue(number.as_f64().unwrap()),
            Value::String(text) => Kind::StringValue(text.clone()),
            Value::Array(items) => Kind::ListValue(ListValue { values: items.iter().map(convert).collect() }),
            Value::Object(_) => Kind::StructValue(to_struct(value)),
        })
    }
    let fields = object.as_object().unwrap().iter().map(|(key, value)| (key.clone(), convert(value)));
    prost_types::Struct { fields: fields.collect() }
}

pub fn from_struct(object: &prost_types::Struct) -> Value {
    use prost_types::value::Kind;
    fn convert(value: &prost_types::Value) -> Value {
        match value.kind.as_ref().unwrap() {
            Kind::NullValue(_) => Value::Null,
            Kind::BoolValue(flag) => json!(flag),
            // Rust prints a whole number without a fraction, so it is read back as an integer.
            Kind::NumberValue(number) => number.to_string().parse().unwrap(),
            Kind::StringValue(text) => json!(text),
            Kind::ListValue(list) => list.values.iter().map(convert).collect(),
            Kind::StructValue(object) => from_struct(object),
        }
    }
    object.fields.iter().map(|(key, value)| (key.clone(), convert(value))).collect()
}
