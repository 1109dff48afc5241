//! Stopping without failing a call.

use std::io;

use tokio::{
    signal::unix::{Signal, SignalKind, signal},
    task::JoinHandle,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{config::RolloutConfig, readiness::Readiness};

pub struct Signals {
    terminate: Signal,
    interrupt: Signal,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// SIGTERM: clients may still be sent here for a while.
    Terminate,
    /// Ctrl-C: somebody is waiting at a terminal.
    Interrupt,
}

impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self { terminate: signal(SignalKind::terminate())?, interrupt: signal(SignalKind::interrupt())? })
    }

    pub async fn next(&mut self) -> Stop {
        tokio::select! {
            _ = self.terminate.recv() => Stop::Terminate,
            _ = self.interrupt.recv() => Stop::Interrupt,
        }
    }
}

/// Turns unready, keeps serving while endpoints update, then drains `connections` under a deadline.
pub async fn shut_down(
    stop: Stop,
    config: RolloutConfig,
    readiness: &Readiness,
    draining: &CancellationToken,
    connections: JoinHandle<()>,
) {
    readiness.set(false).await;
    if stop == Stop::Terminate {
        tracing::info!(delay = ?config.shutdown_delay, "unready, and still serving while endpoints update");
        sleep(config.shutdown_delay).await;
    }
    tracing::info!(timeout = ?config.shutdown_timeout, "draining");
    draining.cancel();
    if timeout(config.shutdown_timeout, connections).await.is_err() {
        tracing::warn!("cutting the connections that did not drain in time");
    }
}
