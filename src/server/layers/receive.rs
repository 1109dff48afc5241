//! Buffers a request within the limits of size. tonic would allocate whatever a prefix asks for, uncounted.

use bytes::Bytes;
use futures_util::FutureExt;
use http::Request;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tower::service_fn;

use super::Stage;
use crate::{
    api::Work,
    server::{
        config::LimitsConfig,
        exchange::{Exchange, Inbound},
        refusal::Refusal,
    },
};

/// A gRPC message starts with a compression flag and its length.
const PREFIX_BYTES: usize = 5;
/// gzip can shrink a thousandfold, which real objects do not. Still, any one object fits in the second.
const MAX_INFLATION: usize = 256;
const ALWAYS_INFLATED_BYTES: usize = 4 << 20;

pub fn layer(limits: LimitsConfig, next: impl Stage<Inbound<Bytes>>) -> impl Stage {
    service_fn(move |Inbound { exchange, request }: Inbound| {
        let (mut next, (head, body)) = (next.clone(), request.into_parts());
        // Boxed, so that the layers above move a pointer.
        FutureExt::boxed(async move {
            let request = Request::from_parts(head, receive(body, &exchange, &limits).await?);
            next.call(Inbound { exchange, request }).await
        })
    })
}

async fn receive(mut body: Incoming, exchange: &Exchange, limits: &LimitsConfig) -> Result<Bytes, Refusal> {
    let (mut wire, mut expected) = (Vec::new(), None);
    while expected.is_none_or(|expected| wire.len() <= expected)
        && let Some(frame) = body.frame().await
    {
        wire.extend_from_slice(&frame.map_err(|_| Refusal::abandoned())?.into_data().unwrap_or_default());
        if let (None, Some(&[_, length @ ..])) = (expected, wire.first_chunk::<PREFIX_BYTES>()) {
            let length = *exchange.request_bytes.get_or_init(|| u32::from_be_bytes(length) as usize);
            make_room(exchange, limits, length)?;
            wire.reserve_exact(expected.insert(PREFIX_BYTES + length).saturating_sub(wire.len()));
        }
    }
    if expected != Some(wire.len()) {
        return Err(Refusal::unreadable_request("the request must be exactly one whole gRPC message"));
    }
    if let Some(([1, ..], compressed)) = wire.split_first_chunk::<PREFIX_BYTES>() {
        let inflated = *exchange.inflated_bytes.get_or_init(|| declared_by_gzip(compressed));
        make_room(exchange, limits, compressed.len() + inflated)?;
        if inflated > ALWAYS_INFLATED_BYTES.max(MAX_INFLATION * compressed.len()) {
            return Err(Refusal::too_large(format!("the gzip inflates over {MAX_INFLATION} times; send it plain")));
        }
    }
    Ok(wire.into())
}

/// A gzip ends with the size of its content, so a bomb is refused without inflating it.
fn declared_by_gzip(compressed: &[u8]) -> usize {
    let size = compressed.strip_prefix(b"\x1f\x8b").and_then(<[u8]>::last_chunk);
    size.map_or(0, |size| u32::from_le_bytes(*size) as usize)
}

fn make_room(exchange: &Exchange, limits: &LimitsConfig, buffered: usize) -> Result<(), Refusal> {
    let (limit, flag) = match exchange.method.work {
        Work::Snapshot => (limits.max_scheduling_request_size, "--max-scheduling-request-size"),
        Work::Linear | Work::Product => (limits.max_request_size, "--max-request-size"),
    };
    let bytes = exchange.message_bytes();
    if bytes > limit {
        let message = format!("the request's {bytes} bytes are past the limit of {limit}; send less, or raise {flag}");
        return Err(Refusal::too_large(message));
    }
    // Once as received, and as much again for what it becomes.
    exchange.ticket()?.hold(2 * buffered)
}
