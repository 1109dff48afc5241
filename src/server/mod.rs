//! The gRPC server.
//!
//! A call goes from [`connections`] through the [`router`] and the [`layers`] to tonic's generated [`service`].

mod admin;
mod codec;
pub mod config;
mod connections;
mod exchange;
pub mod identity;
mod layers;
mod limits;
mod outbox;
mod readiness;
mod refresh;
mod refusal;
pub mod reload;
mod router;
mod service;
mod shutdown;
mod standard;
mod telemetry;
mod tls;
mod watchdog;

use std::{net::SocketAddr, sync::Arc};

use arc_swap::ArcSwap;
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tower::BoxError;

use self::{
    admin::Admin,
    config::Config,
    connections::Connections,
    identity::Authenticator,
    limits::{Shares, connections_that_fit},
    readiness::Readiness,
    reload::RulesFiles,
    service::Translator,
    shutdown::{Signals, shut_down},
    standard::StandardServices,
    telemetry::{Reporter, metrics::Exporter, traces::Traces},
};
use crate::rules::Rules;

/// Serves until a signal says to stop, and the calls in flight are answered.
pub async fn serve(config: Config, rules: Rules, file: Option<RulesFiles>) -> Result<(), BoxError> {
    let Config { listen, metrics_listen, tls, identity, mut limits, rollout, logs } = config;
    let mut signals = Signals::listen()?;
    telemetry::logs::install(logs);
    limits.max_connections = connections_that_fit(limits.max_connections)?;
    let metrics = telemetry::metrics::install()?;
    let traces = Traces::from_environment().unwrap_or_else(|problem| {
        tracing::warn!(problem, "not exporting traces");
        None
    });

    let allow_unauthenticated = identity.allow_unauthenticated;
    let (tls, authenticator) = (tls::acceptor(tls).await?, Authenticator::start(identity).await?);
    check_exposure(listen, tls.is_some(), authenticator.is_some(), allow_unauthenticated)?;
    let (listener, admin_listener) = (bind(listen, "--listen")?, bind(metrics_listen, "--metrics-listen")?);
    let (listen, metrics_listen) = (listener.local_addr()?, admin_listener.local_addr()?);

    let rules = Arc::new(ArcSwap::from_pointee(rules));
    file.map(|file| file.follow(Arc::clone(&rules))).transpose()?;
    let (shares, readiness) = (Arc::new(Shares::new(limits)), Arc::new(Readiness::default()));
    let translator = Arc::new(Translator { rules: Arc::clone(&rules) });
    let reporter = Arc::new(Reporter::new(traces.clone()));
    let (draining, open) = (CancellationToken::new(), TaskTracker::new());
    let connections = Connections {
        stack: layers::stack(&reporter, authenticator.as_ref(), &shares, limits, translator),
        standard: Arc::new(StandardServices::new(readiness.health.clone(), limits.max_connections.get() as usize)?),
        tls,
        limits,
        max_age: rollout.max_connection_age,
        draining: draining.clone(),
        open: open.clone(),
    };
    let metrics = Exporter { handle: metrics, limits, shares, connections: open, rules };

    readiness.set(authenticator.as_ref().is_none_or(|authenticator| authenticator.has_keys())).await;
    tokio::spawn(Admin { readiness: Arc::clone(&readiness), metrics }.serve(admin_listener));
    let connections = tokio::spawn(connections.serve(listener));
    tracing::info!(%listen, %metrics_listen, version = env!("CARGO_PKG_VERSION"), "serving");

    let turn_ready = async {
        if let Some(authenticator) = authenticator {
            authenticator.wait_for_keys().await;
            readiness.set(true).await;
        }
        std::future::pending().await
    };
    let stop = tokio::select! {
        stop = signals.next() => stop,
        never = turn_ready => never,
    };
    tokio::select! {
        () = shut_down(stop, rollout, &readiness, &draining, connections) => {}
        _ = signals.next() => tracing::warn!("stopping at once, on a second signal"),
    }
    if let Some(traces) = traces {
        traces.flush().await;
    }
    tracing::info!("stopped");
    Ok(())
}

/// Tenant metadata is only a claim, so beyond this machine somebody has to check it.
fn check_exposure(
    listen: SocketAddr,
    has_tls: bool,
    has_tokens: bool,
    allow_unauthenticated: bool,
) -> Result<(), String> {
    if listen.ip().to_canonical().is_loopback() {
        return Ok(());
    }
    if !has_tokens && !allow_unauthenticated {
        return Err(format!(
            "{listen} is not loopback, so anyone who reaches it could act for any tenant; require tokens with \
             --token-keys-api-server or --token-keys-file, or pass --allow-unauthenticated if a mesh checks callers"
        ));
    }
    if has_tokens && !has_tls {
        tracing::warn!("tokens and Secrets cross the network in the clear unless a mesh encrypts them; see --tls-cert");
    }
    Ok(())
}

fn bind(address: SocketAddr, flag: &str) -> Result<TcpListener, String> {
    connections::listen(address).map_err(|error| format!("cannot listen on {address}: {error}; change {flag}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_served_without_tokens_unless_that_is_allowed() {
        let starts =
            |address: &str, tokens, allowed| check_exposure(address.parse().unwrap(), true, tokens, allowed).is_ok();
        for loopback in ["127.0.0.1:1", "127.8.8.8:1", "[::1]:1", "[::ffff:127.0.0.1]:1"] {
            assert!(starts(loopback, false, false), "{loopback}");
        }
        for open in ["0.0.0.0:1", "[::]:1", "192.0.2.1:1"] {
            assert_eq!(
                [starts(open, false, false), starts(open, true, false), starts(open, false, true)],
                [false, true, true]
            );
        }
    }
}
