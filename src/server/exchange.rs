//! One call on its way through the layers.

use std::{
    sync::{Arc, OnceLock},
    time::Instant,
};

use bytes::Bytes;
use http::{HeaderMap, Request};
use hyper::body::Incoming;

use super::{limits::Ticket, refusal::Refusal, service::Method};
use crate::{api::Call, tenant::TenantId};

/// What the layers and the handler learn about a call. The outermost layer reports it.
///
/// The thread that works on the call holds this, and so does the response until it is written. The ticket therefore
/// counts the memory that outlives a caller who leaves, or who does not read.
#[derive(Debug)]
pub struct Exchange {
    pub method: Method,
    pub arrived: Instant,
    /// Set once the caller is known to be allowed to act for it.
    pub tenant: OnceLock<TenantId>,
    pub ticket: OnceLock<Ticket>,
    pub deadline: OnceLock<Instant>,
    /// The size that the request declares.
    pub request_bytes: OnceLock<usize>,
    /// The size that a compressed request declares for its content.
    pub inflated_bytes: OnceLock<usize>,
    pub call: Call,
}

impl Exchange {
    pub fn new(method: Method) -> Self {
        let (tenant, ticket, deadline, request_bytes, inflated_bytes, call) = Default::default();
        Self { method, arrived: Instant::now(), tenant, ticket, deadline, request_bytes, inflated_bytes, call }
    }

    /// For whatever lies below the tenant layer.
    pub fn tenant(&self) -> Result<&TenantId, Refusal> {
        self.tenant.get().ok_or_else(Refusal::internal)
    }

    /// For whatever lies below the admit layer.
    pub fn ticket(&self) -> Result<&Ticket, Refusal> {
        self.ticket.get().ok_or_else(Refusal::internal)
    }

    /// The larger of the request's two sizes.
    pub fn message_bytes(&self) -> usize {
        self.request_bytes.get().max(self.inflated_bytes.get()).copied().unwrap_or_default()
    }
}

/// What goes into the layers. Its body is `Bytes` once it has arrived.
pub struct Inbound<B = Incoming> {
    pub exchange: Arc<Exchange>,
    pub request: Request<B>,
}

/// What comes out of them: tonic's response, encoded.
pub struct Reply {
    pub headers: HeaderMap,
    pub body: Bytes,
    pub trailers: Option<HeaderMap>,
}
