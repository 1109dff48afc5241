//! Metrics, logs and traces. None of them ever holds an object's body or a token.

mod bounded;
pub mod logs;
pub mod metrics;
pub mod remarks;
pub mod traces;

use std::time::{Duration, Instant};

use http::HeaderMap;
use tonic::Code;

use self::{
    logs::CallLog,
    metrics::CallMetrics,
    traces::{TraceHeaders, Traces},
};
use super::{
    exchange::{Exchange, Reply},
    refusal::Refusal,
};

/// Tells all three about each call.
pub struct Reporter {
    metrics: CallMetrics,
    log: CallLog,
    traces: Option<Traces>,
}

/// What is noted as a call comes in.
pub struct Start {
    at: Instant,
    trace: TraceHeaders,
}

impl Start {
    pub fn now(headers: &HeaderMap) -> Self {
        Self { at: Instant::now(), trace: TraceHeaders::of(headers) }
    }
}

/// A call that has ended.
struct Finished<'a> {
    exchange: &'a Exchange,
    outcome: Result<&'a Reply, &'a Refusal>,
    duration: Duration,
    trace: &'a TraceHeaders,
}

impl Reporter {
    pub fn new(traces: Option<Traces>) -> Self {
        Self { metrics: CallMetrics::new(), log: CallLog::default(), traces }
    }

    pub fn finish(&self, start: &Start, exchange: &Exchange, outcome: Result<&Reply, &Refusal>) {
        let call = Finished { exchange, outcome, duration: start.at.elapsed(), trace: &start.trace };
        self.metrics.record(&call);
        let exported = self.traces.as_ref().map(|traces| traces.record(&call));
        self.log.record(&call, exported);
    }
}

impl Finished<'_> {
    fn code(&self) -> Code {
        self.outcome.map_or_else(|refusal| refusal.code, |_| Code::Ok)
    }

    /// As grpc-go spells it, which is what gRPC dashboards expect.
    fn code_name(&self) -> String {
        match self.code() {
            Code::Ok => "OK".to_owned(),
            Code::Cancelled => "Canceled".to_owned(),
            code => format!("{code:?}"),
        }
    }
}
