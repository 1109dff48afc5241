//! One call on its way through the layers.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use http::HeaderMap;

use super::{method::Method, refusal::Refusal, rpc::Call, watchdog::Pending};
use crate::tenant::TenantId;

/// What the layers and the handler learn about a call. The outermost layer reports it.
#[derive(Debug)]
pub struct Exchange {
    pub method: Method,
    /// Set once the caller is known to be allowed to act for it.
    pub tenant: OnceLock<TenantId>,
    /// The size that the request declares.
    pub request_bytes: OnceLock<usize>,
    pub call: Call,
}

impl Exchange {
    pub fn new(method: Method) -> Self {
        Self { method, tenant: OnceLock::new(), request_bytes: OnceLock::new(), call: Call::default() }
    }

    /// For whatever lies below the tenant layer.
    pub fn tenant(&self) -> Result<&TenantId, Refusal> {
        self.tenant.get().ok_or_else(Refusal::internal)
    }
}

/// What goes into the layers.
#[derive(Debug)]
pub struct Inbound<B> {
    pub exchange: Arc<Exchange>,
    pub headers: HeaderMap,
    pub body: B,
    pub pending: Pending,
}

/// What comes out of them: one gRPC message, with its prefix.
#[derive(Debug)]
pub struct Reply(pub Bytes);
