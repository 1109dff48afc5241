//! Metrics, logs and traces. None of them ever holds an object's body or a token.

mod bounded;
pub mod logs;
pub mod metrics;
pub mod traces;

use std::time::Duration;

use tonic::Code;

use self::{
    logs::CallLog,
    metrics::CallMetrics,
    traces::{TraceHeaders, Traces},
};
use super::{exchange::Exchange, refusal::Refusal};

/// Tells all three about each call.
pub struct Reporter {
    metrics: CallMetrics,
    log: CallLog,
    traces: Option<Traces>,
}

/// A call that has ended.
struct Finished<'a> {
    exchange: &'a Exchange,
    /// The size of its response, or why it has none.
    outcome: Result<usize, &'a Refusal>,
    duration: Duration,
    trace: &'a TraceHeaders,
}

impl Reporter {
    pub fn new(traces: Option<Traces>) -> Self {
        Self { metrics: CallMetrics::new(), log: CallLog::default(), traces }
    }

    pub fn finish(&self, exchange: &Exchange, trace: &TraceHeaders, outcome: Result<usize, &Refusal>) {
        let call = Finished { exchange, outcome, duration: exchange.arrived.elapsed(), trace };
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
