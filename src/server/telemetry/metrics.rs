//! The Prometheus metrics. Their names and labels are part of the product: see `docs/operations.md`.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use arc_swap::ArcSwap;
use metrics::{Counter, Histogram, counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram};
use metrics_exporter_prometheus::{BuildError, Matcher, PrometheusBuilder, PrometheusHandle};
use tokio_util::task::TaskTracker;
use tonic::Code;

use super::{Finished, bounded::Bounded};
use crate::{
    api::{Rpc, proto::SERVICE_NAME},
    rules::Rules,
    server::{config::LimitsConfig, limits::Shares, service::METHODS},
};

const SECONDS_BUCKETS: [f64; 14] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0];
const BYTES_BUCKETS: [f64; 8] = [1024.0, 4096.0, 16384.0, 65536.0, 262_144.0, 1_048_576.0, 16_777_216.0, 134_217_728.0];
/// Histograms keep every sample until then.
const UPKEEP_INTERVAL: Duration = Duration::from_secs(1);

const MAX_KINDS: usize = 100;
const MAX_KIND_BYTES: usize = 63;
const MAX_NAMESPACES: usize = 2000;
const MAX_REASONS: usize = 100;
const CODES: usize = Code::Unauthenticated as usize + 1;

/// Installs the process's recorder.
pub fn install() -> Result<PrometheusHandle, BuildError> {
    let handle = PrometheusBuilder::new()
        .set_buckets_for_metric(Matcher::Suffix("_seconds".into()), &SECONDS_BUCKETS)?
        .set_buckets_for_metric(Matcher::Suffix("_bytes".into()), &BYTES_BUCKETS)?
        .install_recorder()?;
    let upkeep = handle.clone();
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(UPKEEP_INTERVAL).await;
            upkeep.run_upkeep();
        }
    });
    describe();
    Ok(handle)
}

fn describe() {
    describe_counter!("vtranslate_calls_total", "Calls that have ended.");
    describe_histogram!("vtranslate_call_duration_seconds", "Time from a call's headers to its answer.");
    describe_histogram!("vtranslate_request_bytes", "Sizes of requests.");
    describe_histogram!("vtranslate_response_bytes", "Sizes of responses.");
    describe_counter!("vtranslate_tenant_calls_total", "Calls by tenant namespace.");
    describe_counter!("vtranslate_tenant_refusals_total", "Failed calls by tenant namespace.");
    describe_counter!("vtranslate_refusals_total", "Failed calls by reason.");
    describe_counter!("vtranslate_batch_item_refusals_total", "Failed items of batches by reason.");
    describe_counter!("vtranslate_findings_total", "Findings in answers.");
    describe_counter!("vtranslate_connections_dropped_total", "Connections that were refused or cut.");
    describe_gauge!("vtranslate_calls_in_flight", "Calls that are admitted and not yet written.");
    describe_gauge!("vtranslate_calls_in_flight_limit", "The value of --max-calls-in-flight.");
    describe_gauge!("vtranslate_bytes_in_flight", "Memory that calls are estimated to hold.");
    describe_gauge!("vtranslate_bytes_in_flight_limit", "The value of --max-bytes-in-flight.");
    describe_gauge!("vtranslate_connections", "Open gRPC connections.");
    describe_gauge!("vtranslate_rules_generation", "The generation of the rules in use.");
    describe_gauge!("vtranslate_refresh_failing", "1 while the last good version of a source stands in for it.");
    describe_gauge!("vtranslate_build_info", "1, with the version as a label.");
}

/// Makes the page, reading the gauges only then, so that calls pay nothing for them.
pub struct Exporter {
    pub handle: PrometheusHandle,
    pub limits: LimitsConfig,
    pub shares: Arc<Shares>,
    pub connections: TaskTracker,
    pub rules: Arc<ArcSwap<Rules>>,
}

impl Exporter {
    #[expect(clippy::cast_precision_loss, reason = "Prometheus has only doubles")]
    pub fn render(&self) -> String {
        let held = self.shares.total();
        gauge!("vtranslate_calls_in_flight").set(held.calls as f64);
        gauge!("vtranslate_calls_in_flight_limit").set(self.limits.max_calls_in_flight.get());
        gauge!("vtranslate_bytes_in_flight").set(held.bytes as f64);
        gauge!("vtranslate_bytes_in_flight_limit").set(self.limits.max_bytes_in_flight as f64);
        gauge!("vtranslate_connections").set(self.connections.len() as f64);
        gauge!("vtranslate_rules_generation").set(self.rules.load().generation() as f64);
        gauge!("vtranslate_build_info", "version" => env!("CARGO_PKG_VERSION")).set(1);
        self.handle.render()
    }
}

pub fn count_dropped_connection(reason: &'static str) {
    counter!("vtranslate_connections_dropped_total", "reason" => reason).increment(1);
}

/// Counts what a successful response has to remark.
pub fn count_remarks<Q: Rpc>(response: &Q::Response) {
    for finding in Q::findings(response) {
        counter!("vtranslate_findings_total", "code" => finding.code.clone()).increment(1);
    }
    for error in Q::failed_items(response) {
        counter!("vtranslate_batch_item_refusals_total", "reason" => error.reason.clone()).increment(1);
    }
}

/// The handles that every call needs, each resolved on its first use.
pub struct CallMetrics {
    kinds: Bounded<[[OnceLock<Box<Series>>; CODES]; METHODS.len()]>,
    namespaces: Bounded<OnceLock<[Counter; 2]>>,
    reasons: Bounded<OnceLock<Counter>>,
}

struct Series {
    calls: Counter,
    duration: Histogram,
    request_bytes: Histogram,
    response_bytes: Histogram,
}

impl CallMetrics {
    pub(super) fn new() -> Self {
        Self {
            kinds: Bounded::new(MAX_KINDS),
            namespaces: Bounded::new(MAX_NAMESPACES),
            reasons: Bounded::new(MAX_REASONS),
        }
    }

    pub(super) fn record(&self, call: &Finished<'_>) {
        let kind = call.exchange.call.subject().map_or("", |subject| &subject.kind);
        // A kind earns its own series by being answered, so that made-up ones cannot crowd out the real ones.
        let is_real = kind.is_empty() || call.outcome.is_ok() && is_plain(kind);
        self.kinds.with(kind, is_real, |kind, by_method| {
            let series =
                by_method.get(call.exchange.method.index).and_then(|by_code| by_code.get(call.code() as usize));
            if let Some(series) = series {
                series.get_or_init(|| Box::new(Series::new(call, kind))).record(call);
            }
        });
        if let Some(tenant) = call.exchange.tenant.get() {
            self.namespaces.with(tenant.namespace(), true, |namespace, counters| {
                let names = ["vtranslate_tenant_calls_total", "vtranslate_tenant_refusals_total"];
                let resolve = |name| counter!(name, "tenant_namespace" => namespace.to_owned());
                let [calls, refusals] = counters.get_or_init(|| names.map(resolve));
                calls.increment(1);
                refusals.increment(call.outcome.is_err().into());
            });
        }
        if let Err(refusal) = call.outcome {
            self.reasons.with(refusal.reason, true, |reason, refusals| {
                refusals
                    .get_or_init(|| counter!("vtranslate_refusals_total", "reason" => reason.to_owned()))
                    .increment(1);
            });
        }
    }
}

fn is_plain(kind: &str) -> bool {
    kind.len() <= MAX_KIND_BYTES && kind.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

impl Series {
    fn new(call: &Finished<'_>, kind: &str) -> Self {
        let labels = [
            ("grpc_service", SERVICE_NAME.to_owned()),
            ("grpc_method", call.exchange.method.name.to_owned()),
            ("grpc_code", call.code_name()),
            ("kind", kind.to_owned()),
        ];
        Self {
            calls: counter!("vtranslate_calls_total", &labels),
            duration: histogram!("vtranslate_call_duration_seconds", &labels),
            request_bytes: histogram!("vtranslate_request_bytes", &labels),
            response_bytes: call
                .outcome
                .map_or(Histogram::noop(), |_| histogram!("vtranslate_response_bytes", &labels)),
        }
    }

    #[expect(clippy::cast_precision_loss, reason = "Prometheus has only doubles")]
    fn record(&self, call: &Finished<'_>) {
        self.calls.increment(1);
        self.duration.record(call.duration);
        if let Some(bytes) = call.exchange.request_bytes.get() {
            self.request_bytes.record(*bytes as f64);
        }
        if let Ok(bytes) = call.outcome {
            self.response_bytes.record(bytes as f64);
        }
    }
}
