//! Ends a call at its caller's deadline or the server's, whichever comes first.

use std::time::Duration;

use futures_util::FutureExt;
use http::HeaderValue;
use tokio::time::timeout_at;
use tower::service_fn;

use super::Stage;
use crate::server::{exchange::Inbound, refusal::Refusal};

pub fn layer(longest: Duration, mut next: impl Stage) -> impl Stage {
    service_fn(move |call: Inbound| {
        let asked = call.request.headers().get("grpc-timeout").and_then(parse).filter(|asked| *asked < longest);
        let deadline = *call.exchange.deadline.get_or_init(|| call.exchange.arrived + asked.unwrap_or(longest));
        timeout_at(deadline.into(), next.call(call)).map(move |answer| match (answer, asked) {
            (Ok(answer), _) => answer,
            (Err(_), Some(asked)) => Err(Refusal::timed_out(asked, "its own deadline")),
            (Err(_), None) => Err(Refusal::timed_out(longest, "this server's --request-timeout")),
        })
    })
}

fn parse(timeout: &HeaderValue) -> Option<Duration> {
    let (unit, digits) = timeout.as_bytes().split_last()?;
    let unit = match unit {
        b'H' => Duration::from_hours(1),
        b'M' => Duration::from_mins(1),
        b'S' => Duration::from_secs(1),
        b'm' => Duration::from_millis(1),
        b'u' => Duration::from_micros(1),
        b'n' => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(str::from_utf8(digits).ok()?.parse().ok()?)
}
