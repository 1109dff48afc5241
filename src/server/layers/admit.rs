//! Lets a call in if its namespace has room for it.
//!
//! This runs as the connection reads the call's headers, so calls that wait for a thread count as in flight.

use std::{sync::Arc, time::Instant};

use super::guard::GuardLayer;
use crate::server::{
    exchange::Inbound,
    limits::{Ledger, Ticket},
    refusal::Refusal,
};

/// A call that holds its place.
pub struct Admitted<B> {
    pub call: Inbound<B>,
    pub ticket: Ticket,
}

pub fn layer<B>(ledger: Arc<Ledger>) -> GuardLayer<impl Fn(Inbound<B>) -> Result<Admitted<B>, Refusal> + Clone> {
    GuardLayer(move |call: Inbound<B>| {
        let ticket = ledger.admit(call.exchange.tenant()?.namespace(), Instant::now)?;
        Ok(Admitted { call, ticket })
    })
}
