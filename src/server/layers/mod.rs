//! What a call to `TranslatorService` passes through, one concern per file.

mod admit;
mod authenticate;
mod guard;
mod observe;
mod tenant;

use std::sync::Arc;

use hyper::body::Incoming;
use tower::{Service, ServiceBuilder};

pub use self::admit::Admitted;
use super::{
    endpoint::Endpoint,
    exchange::{Inbound, Reply},
    identity::Authenticator,
    limits::Ledger,
    refusal::Refusal,
    telemetry::Reporter,
};

/// The layers around the endpoint. All are always ready: they refuse a call rather than queue it.
pub trait Stack:
    Service<Inbound<Incoming>, Response = Reply, Error = Refusal, Future: Send + 'static> + Clone + Send + Sync + 'static
{
}

impl<S> Stack for S where
    S: Service<Inbound<Incoming>, Response = Reply, Error = Refusal, Future: Send + 'static>
        + Clone
        + Send
        + Sync
        + 'static
{
}

pub fn stack(
    reporter: Arc<Reporter>,
    authenticator: Option<Arc<Authenticator>>,
    ledger: Arc<Ledger>,
    endpoint: Arc<Endpoint>,
) -> impl Stack {
    ServiceBuilder::new()
        // Outermost, so that refused and abandoned calls are counted too.
        .layer(observe::layer(reporter))
        // Before the tenant, so that a stranger learns nothing else.
        .layer(authenticate::layer(authenticator))
        .layer(tenant::layer())
        // After the tenant, so that nobody spends another's share. Before the body, so that a refusal is cheap.
        .layer(admit::layer(ledger))
        .service_fn(move |call| Arc::clone(&endpoint).answer(call))
}
