//! Finds a call its turn and its thread. What lies below is synchronous.

use std::{future::pending, sync::Arc, time::Instant};

use bytes::Bytes;
use tower::service_fn;

use super::Stage;
use crate::server::{
    exchange::{Exchange, Inbound, Reply},
    limits::{Lane, Lanes},
    refusal::Refusal,
};

pub fn layer(
    work: impl Fn(Inbound<Bytes>) -> Result<Reply, Refusal> + Clone + Send + Sync + 'static,
) -> impl Stage<Inbound<Bytes>> {
    let lanes = Arc::new(Lanes::default());
    service_fn(move |call: Inbound<Bytes>| {
        let (lanes, work, waiter) = (Arc::clone(&lanes), work.clone(), Waiter(Arc::clone(&call.exchange)));
        async move {
            let Waiter(exchange) = &waiter;
            let (lane, turns) = (Lane::of(exchange.method.work, exchange.message_bytes()), exchange.ticket()?.turns());
            // A busy thread looks at its timers late, so a turn can come after the deadline. The timer then answers.
            let is_late = |exchange: &Exchange| exchange.deadline.get().is_some_and(|at| *at <= Instant::now());
            match lanes.run(lane, &turns, move || (!is_late(&call.exchange)).then(|| work(call)).transpose()).await? {
                Some(reply) => Ok(reply),
                None => pending().await,
            }
        }
    })
}

/// Stops the handler once nobody waits for it.
struct Waiter(Arc<Exchange>);

impl Drop for Waiter {
    fn drop(&mut self) {
        self.0.call.abandon();
    }
}
