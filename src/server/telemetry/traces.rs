//! W3C trace context, and one span per call when the standard `OTEL_*` variables ask for export.

use std::time::{Duration, SystemTime};

use http::{HeaderMap, HeaderValue};
use opentelemetry::{
    Context, KeyValue,
    propagation::{Extractor, TextMapPropagator},
    trace::{Span, SpanKind, Status, TraceContextExt, TraceId, Tracer, TracerProvider},
};
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::{
    Resource,
    propagation::TraceContextPropagator,
    trace::{SdkTracer, SdkTracerProvider},
};
use tonic::Code;

use super::Finished;
use crate::api::{proto::SERVICE_NAME, refusal::shorten};

const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_ATTRIBUTE_BYTES: usize = 256;

/// A call's trace context, unparsed until a span or a log line needs it.
pub struct TraceHeaders {
    parent: Option<HeaderValue>,
    state: Option<HeaderValue>,
}

impl TraceHeaders {
    pub fn of(headers: &HeaderMap) -> Self {
        let parent = headers.get("traceparent").cloned();
        Self { state: parent.as_ref().and_then(|_| headers.get("tracestate").cloned()), parent }
    }

    pub fn trace_id(&self) -> Option<TraceId> {
        Some(self.context().span().span_context().trace_id()).filter(|id| *id != TraceId::INVALID)
    }

    fn context(&self) -> Context {
        TraceContextPropagator::new().extract(self)
    }
}

impl Extractor for TraceHeaders {
    fn get(&self, key: &str) -> Option<&str> {
        let value = if key == "traceparent" { &self.parent } else { &self.state };
        value.as_ref()?.to_str().ok()
    }

    fn keys(&self) -> Vec<&str> {
        vec!["traceparent", "tracestate"]
    }
}

/// Exports spans over OTLP/gRPC.
#[derive(Clone)]
pub struct Traces {
    provider: SdkTracerProvider,
    tracer: SdkTracer,
}

impl Traces {
    /// `None` unless the environment asks for export.
    pub fn from_environment() -> Result<Option<Self>, String> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        if !export_is_wanted(variable) {
            return Ok(None);
        }
        let protocol =
            variable("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL").or_else(|| variable("OTEL_EXPORTER_OTLP_PROTOCOL"));
        if protocol.is_some_and(|protocol| protocol != "grpc") {
            return Err("traces are exported over gRPC only; set OTEL_EXPORTER_OTLP_PROTOCOL=grpc".into());
        }
        let exporter = SpanExporter::builder().with_tonic().build().map_err(|error| error.to_string())?;
        let mut resource =
            Resource::builder().with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
        let is_named = variable("OTEL_RESOURCE_ATTRIBUTES").is_some_and(|all| all.contains("service.name="));
        if !is_named && variable("OTEL_SERVICE_NAME").is_none() {
            resource = resource.with_service_name("vtranslate");
        }
        let provider =
            SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource.build()).build();
        Ok(Some(Self { tracer: provider.tracer("vtranslate"), provider }))
    }

    /// Makes the span after the fact, so that nothing has to carry it through the layers.
    pub(super) fn record(&self, call: &Finished<'_>) -> TraceId {
        let (exchange, end) = (call.exchange, SystemTime::now());
        let mut span = self
            .tracer
            .span_builder(format!("{SERVICE_NAME}/{}", exchange.method.name))
            .with_kind(SpanKind::Server)
            .with_start_time(end - call.duration)
            .start_with_context(&self.tracer, &call.trace.context());
        if span.is_recording() {
            span.set_attributes([
                KeyValue::new("rpc.system", "grpc"),
                KeyValue::new("rpc.service", SERVICE_NAME),
                KeyValue::new("rpc.method", exchange.method.name),
                KeyValue::new("rpc.grpc.status_code", call.code() as i64),
            ]);
            let text = |key, value: &str| KeyValue::new(key, shorten(value, MAX_ATTRIBUTE_BYTES).into_owned());
            span.set_attributes(exchange.tenant.get().map(|tenant| text("vtranslate.tenant", &tenant.to_string())));
            span.set_attributes(exchange.call.subject().map(|object| text("vtranslate.object", &object.to_string())));
            if let Err(refusal) = call.outcome {
                span.set_attribute(KeyValue::new("vtranslate.reason", refusal.reason));
                // By OpenTelemetry's conventions, a caller's mistake is no error of the server.
                if matches!(refusal.code, Code::Internal | Code::Unavailable | Code::DeadlineExceeded) {
                    span.set_status(Status::error(refusal.reason));
                }
            }
        }
        let trace_id = span.span_context().trace_id();
        span.end_with_timestamp(end);
        trace_id
    }

    /// Sends the spans that are still queued.
    pub async fn flush(self) {
        let flush = tokio::task::spawn_blocking(move || self.provider.shutdown_with_timeout(FLUSH_TIMEOUT));
        if let Ok(Err(error)) = flush.await {
            tracing::warn!(%error, "cannot export the last spans");
        }
    }
}

fn export_is_wanted(variable: impl Fn(&str) -> Option<String>) -> bool {
    if variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        return false;
    }
    match variable("OTEL_TRACES_EXPORTER") {
        Some(exporters) => exporters.split(',').any(|exporter| exporter.trim() == "otlp"),
        None => variable("OTEL_EXPORTER_OTLP_ENDPOINT").or(variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")).is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn export_is_off_unless_asked_for() {
        let wanted = |set: &[(&str, &str)]| {
            export_is_wanted(|name| set.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).to_owned()))
        };
        let endpoint = ("OTEL_EXPORTER_OTLP_ENDPOINT", "http://collector:4317");
        assert!(wanted(&[endpoint]) && wanted(&[("OTEL_TRACES_EXPORTER", "console,otlp")]));
        assert!(wanted(&[("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://collector:4317")]));
        assert!(!wanted(&[]) && !wanted(&[("OTEL_SERVICE_NAME", "a")]));
        assert!(!wanted(&[endpoint, ("OTEL_SDK_DISABLED", "TRUE")]));
        assert!(!wanted(&[endpoint, ("OTEL_TRACES_EXPORTER", "none")]));
    }
}
