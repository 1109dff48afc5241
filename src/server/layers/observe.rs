//! Reports every call once, however it ends.

use std::sync::Arc;

use futures_util::FutureExt;
use tower::service_fn;

use super::Stage;
use crate::server::{
    exchange::{Exchange, Inbound},
    refusal::Refusal,
    telemetry::{Reporter, traces::TraceHeaders},
};

pub fn layer(reporter: Arc<Reporter>, mut next: impl Stage) -> impl Stage {
    service_fn(move |call: Inbound| {
        let (exchange, trace) = (Arc::clone(&call.exchange), TraceHeaders::of(call.request.headers()));
        let mut report = Report { reporter: Arc::clone(&reporter), exchange, trace, outcome: None };
        next.call(call).inspect(move |answer| report.end(answer.as_ref().map(|reply| reply.body.len())))
    })
}

/// Filed on drop, which is all that happens to a call whose caller cancels it or goes away.
struct Report {
    reporter: Arc<Reporter>,
    exchange: Arc<Exchange>,
    trace: TraceHeaders,
    outcome: Option<Result<usize, Refusal>>,
}

impl Report {
    fn end(&mut self, outcome: Result<usize, &Refusal>) {
        self.outcome = Some(outcome.map_err(Refusal::clone));
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        let outcome = self.outcome.get_or_insert_with(|| Err(Refusal::abandoned()));
        self.reporter.finish(&self.exchange, &self.trace, outcome.as_ref().copied());
    }
}
