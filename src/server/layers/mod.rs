//! What a call to `TranslatorService` passes through, one concern per file.

mod authenticate;
mod deadline;
mod observe;
mod queue;
mod receive;
mod tenant;

use std::{future::ready, sync::Arc, time::Instant};

use futures_util::future::Either;
use tower::{Service, ServiceBuilder, service_fn};

use super::{
    config::LimitsConfig,
    exchange::{Inbound, Reply},
    identity::Authenticator,
    limits::Shares,
    refusal::Refusal,
    service::Translator,
    telemetry::Reporter,
};

pub fn stack(
    reporter: &Arc<Reporter>,
    authenticator: Option<&Arc<Authenticator>>,
    shares: &Arc<Shares>,
    limits: LimitsConfig,
    translator: Arc<Translator>,
) -> impl Stage + use<> {
    ServiceBuilder::new()
        // Outermost, so that refused and abandoned calls are counted too.
        .layer_fn(|next| observe::layer(Arc::clone(reporter), next))
        // Before the tenant, so that a stranger learns nothing else.
        .layer_fn(|next| authenticate::layer(authenticator.cloned(), next))
        .layer_fn(tenant::layer)
        // After the tenant, so that nobody spends another's share. Before the body, so that a refusal is cheap.
        .layer_fn(|next| admit(Arc::clone(shares), next))
        // Around everything that waits.
        .layer_fn(|next| deadline::layer(limits.request_timeout, next))
        // Before the queue, so that a slow sender holds no thread.
        .layer_fn(|next| receive::layer(limits, next))
        .layer_fn(queue::layer)
        .service(move |call| Arc::clone(&translator).serve(call))
}

/// A layer with all that lies below it. It is always ready: a call that has no room is refused.
pub trait Stage<Call = Inbound>:
    Service<Call, Response = Reply, Error = Refusal, Future: Send + 'static> + Clone + Send + Sync + 'static
{
}

impl<S, Call> Stage<Call> for S where
    S: Service<Call, Response = Reply, Error = Refusal, Future: Send + 'static> + Clone + Send + Sync + 'static
{
}

/// A layer that decides from a call's headers alone, as the connection reads them.
fn guard<Call, Passed>(
    mut next: impl Stage<Passed>,
    check: impl Fn(Call) -> Result<Passed, Refusal> + Clone + Send + Sync + 'static,
) -> impl Stage<Call> {
    service_fn(move |call| match check(call) {
        Ok(call) => Either::Left(next.call(call)),
        Err(refusal) => Either::Right(ready(Err(refusal))),
    })
}

/// Lets a call in if its namespace has room for it. From here on it counts as in flight.
fn admit(shares: Arc<Shares>, next: impl Stage) -> impl Stage {
    guard(next, move |call: Inbound| {
        let ticket = shares.admit(call.exchange.tenant()?.namespace(), Instant::now)?;
        call.exchange.ticket.get_or_init(|| ticket);
        Ok(call)
    })
}
