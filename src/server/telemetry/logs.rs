//! The log: one line per event, on standard error.

use std::{
    io::{IsTerminal, stderr},
    num::NonZeroU32,
    sync::{Mutex, PoisonError},
    time::Instant,
};

use opentelemetry::trace::TraceId;
use tracing::Level;
use tracing_subscriber::{Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use super::Finished;
use crate::{
    api::refusal::shorten,
    server::{
        config::{LogConfig, LogFormat},
        limits::Rate,
        refusal::Refusal,
    },
};

/// Logging every refusal of a flood would cost more than refusing it.
const FAILURES_PER_SECOND: NonZeroU32 = NonZeroU32::new(20).unwrap();
const MAX_NAME_BYTES: usize = 256;

/// Installs the process's logger.
pub fn install(config: LogConfig) {
    // Below `warn`, libraries log what they are given, which here is tokens and Secrets.
    let filter =
        Targets::new().with_default(config.log_level.min(Level::WARN)).with_target("vtranslate", config.log_level);
    let lines = fmt::layer().with_writer(stderr).with_target(false).log_internal_errors(false);
    let lines = match config.log_format {
        LogFormat::Json => lines.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed(),
        LogFormat::Text => lines.with_ansi(stderr().is_terminal()).boxed(),
    };
    tracing_subscriber::registry().with(filter).with(lines).init();
    // A panic's message can quote the data that caused it.
    std::panic::set_hook(Box::new(|panic| tracing::error!(location = panic.location().map(display), "panic")));
}

/// Logs the calls that fail, and at `debug` all of them.
#[derive(Debug, Default)]
pub struct CallLog(Mutex<Throttle>);

#[derive(Debug, Default)]
struct Throttle {
    rate: Rate,
    skipped: u64,
}

impl CallLog {
    /// `exported` is the trace that the call's span went to, if there is one.
    pub(super) fn record(&self, call: &Finished<'_>, exported: Option<TraceId>) {
        let skipped = if tracing::enabled!(Level::DEBUG) {
            0
        } else if let Some(skipped) = call.outcome.err().and_then(|_| self.pass()) {
            skipped
        } else {
            return;
        };
        let (exchange, refusal) = (call.exchange, call.outcome.err());
        let subject = exchange.call.subject();
        let object = subject.map(|subject| format!("{}/{}", subject.namespace, subject.name));
        // A macro, because a level must be a constant.
        macro_rules! log {
            ($level:expr, $message:literal) => {
                tracing::event!(
                    $level,
                    method = exchange.method.name,
                    code = call.code_name(),
                    tenant = exchange.tenant.get().map(display),
                    kind = subject.map(|subject| shorten(&subject.kind, MAX_NAME_BYTES)).as_deref(),
                    object = object.as_ref().map(|object| shorten(object, MAX_NAME_BYTES)).as_deref(),
                    reason = refusal.map(|refusal| refusal.reason),
                    field = refusal.map(|refusal| refusal.field.as_str()).filter(|field| !field.is_empty()),
                    detail = refusal.and_then(|refusal| refusal.loggable_message()),
                    seconds = call.duration.as_secs_f64(),
                    trace_id = exported.or_else(|| call.trace.trace_id()).map(display),
                    skipped = (skipped > 0).then_some(skipped),
                    $message
                )
            };
        }
        match refusal.map(|refusal| refusal.reason) {
            None => log!(Level::DEBUG, "call answered"),
            Some(Refusal::BUG) => log!(Level::ERROR, "call failed"),
            Some(_) => log!(Level::WARN, "call failed"),
        }
    }

    /// If a line may be written now, the number that were left out since the last.
    fn pass(&self) -> Option<u64> {
        let mut throttle = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if throttle.rate.take(FAILURES_PER_SECOND, Instant::now()).is_err() {
            throttle.skipped += 1;
            return None;
        }
        Some(std::mem::take(&mut throttle.skipped))
    }
}
