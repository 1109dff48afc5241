//! Below the layers: receives an admitted call's message, finds it a thread, and answers it.

mod dispatch;
mod inspect;
mod receive;

use std::sync::Arc;

use arc_swap::ArcSwap;
use bytes::{Buf, Bytes};
use hyper::body::Incoming;

use self::{dispatch::dispatch, inspect::Schema, receive::receive};
use super::{
    config::LimitsConfig,
    exchange::{Exchange, Inbound, Reply},
    layers::Admitted,
    limits::{Lane, Lanes, Ticket},
    method::Method,
    refusal::Refusal,
    watchdog::Pending,
};
use crate::rules::Rules;

/// A gRPC message starts with a compression flag and its length.
const PREFIX_BYTES: usize = 5;

pub struct Endpoint {
    rules: Arc<ArcSwap<Rules>>,
    schema: Schema,
    lanes: Lanes,
    limits: LimitsConfig,
}

impl Endpoint {
    pub fn new(rules: Arc<ArcSwap<Rules>>, limits: LimitsConfig) -> Result<Self, prost::DecodeError> {
        Ok(Self { rules, schema: Schema::of_api()?, lanes: Lanes::default(), limits })
    }

    pub async fn answer(self: Arc<Self>, Admitted { call, mut ticket }: Admitted<Incoming>) -> Result<Reply, Refusal> {
        let Inbound { exchange, body, pending, .. } = call;
        let _stops_the_handler = AbandonOnDrop(&exchange);
        let timeout = self.limits.request_timeout;
        let answer = async {
            let request = receive(body, |bytes| self.make_room(&exchange, bytes, &mut ticket)).await?;
            let lane = Lane::of(exchange.method, request.len());
            let (endpoint, exchange, turns) = (Arc::clone(&self), Arc::clone(&exchange), ticket.turns());
            // The ticket goes with the work, whose memory outlives a caller that leaves.
            self.lanes.run(lane, &turns, move || endpoint.work(&exchange, request, ticket)).await
        };
        let (message, ticket) =
            tokio::time::timeout(timeout, answer).await.map_err(|_| Refusal::timed_out(timeout))??;
        Ok(Reply(Bytes::from_owner(Unsent { message, _held: (ticket, pending) })))
    }

    /// Decides on a request from its declared size, before the rest of it is read.
    fn make_room(&self, exchange: &Exchange, bytes: usize, ticket: &mut Ticket) -> Result<(), Refusal> {
        exchange.request_bytes.get_or_init(|| bytes);
        let (limit, flag) = match exchange.method {
            Method::CheckScheduling => (self.limits.max_scheduling_request_size, "--max-scheduling-request-size"),
            _ => (self.limits.max_request_size, "--max-request-size"),
        };
        if bytes > limit {
            return Err(Refusal::request_too_large(bytes, limit, flag));
        }
        // Once as received, and as much again for what it becomes.
        ticket.hold(2 * bytes)
    }

    fn work(&self, exchange: &Exchange, mut message: Bytes, mut ticket: Ticket) -> Result<(Vec<u8>, Ticket), Refusal> {
        message.advance(PREFIX_BYTES.min(message.len()));
        let decoded_bytes = self.schema.inspect(exchange.method, &message)?;
        ticket.hold(message.len() + decoded_bytes.max(message.len()))?;
        // Resolved once, so that a call sees one revision even while the rules are reloaded.
        let tenant = self.rules.load().tenant(exchange.tenant()?)?;
        let response = dispatch(exchange.method, &tenant, &exchange.call, message)?;
        ticket.hold(response.len())?;
        Ok((response, ticket))
    }
}

struct AbandonOnDrop<'a>(&'a Exchange);

impl Drop for AbandonOnDrop<'_> {
    fn drop(&mut self) {
        self.0.call.abandon();
    }
}

/// A response counts against its namespace until the connection has written it, so not reading it gains nothing.
struct Unsent {
    message: Vec<u8>,
    _held: (Ticket, Pending),
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.message
    }
}
