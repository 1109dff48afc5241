//! Accepts gRPC connections, and ends each before it grows old, idle or stuck.
//!
//! tonic's own accept loop can neither jitter a connection's age, nor close an idle one, nor cut one that is stuck.

use std::{io, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use hyper::{server::conn::http2, service::service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::{
    io::{AsyncRead, AsyncWrite, join, split},
    net::{TcpListener, TcpSocket, TcpStream},
    time::{Instant, MissedTickBehavior, interval_at, sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    config::LimitsConfig,
    layers::Stage,
    outbox::Outbox,
    router::Router,
    standard::StandardServices,
    telemetry::metrics::count_dropped_connection,
    watchdog::{Health, Watchdog},
};

const TLS_HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(30);
const UNACCEPTED_CONNECTIONS: u32 = 4096;
const STREAM_WINDOW_BYTES: u32 = 1 << 20;

/// All that connections share.
pub struct Connections<S> {
    pub stack: S,
    pub standard: Arc<StandardServices>,
    pub tls: Option<TlsAcceptor>,
    pub limits: LimitsConfig,
    pub max_age: Duration,
    /// Cancelled to stop accepting, and to close the open ones once their calls are done.
    pub draining: CancellationToken,
    pub open: TaskTracker,
}

impl<S: Stage> Connections<S> {
    /// Returns when it has drained.
    pub async fn serve(self, listener: TcpListener) {
        let this = Arc::new(self);
        while let Some(socket) = this.draining.run_until_cancelled(accept(&listener)).await {
            if this.open.len() < this.limits.max_connections.get() as usize {
                this.open.spawn(Arc::clone(&this).secure_and_serve(socket));
            } else {
                count_dropped_connection("too_many");
            }
        }
        drop(listener);
        this.open.close();
        this.open.wait().await;
    }

    async fn secure_and_serve(self: Arc<Self>, socket: TcpStream) {
        let Some(tls) = &self.tls else { return self.serve_one(socket).await };
        match timeout(TLS_HANDSHAKE_TIMEOUT, tls.accept(socket)).await.unwrap_or_else(|late| Err(late.into())) {
            Ok(stream) => self.serve_one(stream).await,
            Err(error) => {
                tracing::debug!(%error, "TLS handshake failed");
                count_dropped_connection("tls_handshake");
            }
        }
    }

    async fn serve_one(&self, socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) {
        let ((reader, writer), outbox) = (split(socket), Outbox::default());
        tokio::select! {
            // First, so that it sends in the task's next poll, after the other calls that are ready have added theirs.
            biased;
            _ = outbox.send_to(writer) => {}
            () = self.converse(join(reader, outbox.clone())) => {}
        }
    }

    async fn converse(&self, io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) {
        let (watchdog, closing) = (Arc::new(Watchdog::default()), self.draining.child_token());
        let router = Router {
            stack: self.stack.clone(),
            standard: Arc::clone(&self.standard),
            watchdog: Arc::clone(&watchdog),
            closing: closing.clone(),
        };
        let service = service_fn(move |request| router.route(request));
        let mut connection = pin!(self.http2().serve_connection(TokioIo::new(io), service));

        let period = self.limits.request_timeout;
        let unhealthy = async {
            let mut ticks = interval_at(Instant::now() + period, period);
            ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
            loop {
                ticks.tick().await;
                match watchdog.tick() {
                    Health::Active => {}
                    health => break health,
                }
            }
        };
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            health = unhealthy => if health == Health::Stalled {
                return count_dropped_connection("stalled");
            },
            () = sleep(self.max_age.mul_f64(0.9 + fastrand::f64() / 5.0)) => {}
            () = closing.cancelled() => {}
        }
        // GOAWAY: the client sends new calls elsewhere, and those in flight have time to be answered and read.
        closing.cancel();
        connection.as_mut().graceful_shutdown();
        if timeout(2 * period, connection).await.is_err() {
            count_dropped_connection("stalled");
        }
    }

    fn http2(&self) -> http2::Builder<TokioExecutor> {
        // Above the limit of calls, so that excess is refused here, and does not queue unseen in the client.
        let streams = self.limits.max_calls_in_flight.get().saturating_mul(2).max(128);
        let mut builder = http2::Builder::new(TokioExecutor::new());
        builder
            .timer(TokioTimer::new())
            .auto_date_header(false)
            .keep_alive_interval(KEEPALIVE_INTERVAL)
            .initial_stream_window_size(STREAM_WINDOW_BYTES)
            // A big upload leaves room for the small calls beside it.
            .initial_connection_window_size(2 * STREAM_WINDOW_BYTES)
            .max_concurrent_streams(streams)
            // Under overload, honest clients cancel many calls and send data for many that we have refused.
            // The defaults would take either for an attack, and fail the connection's other calls too.
            .max_pending_accept_reset_streams(streams as usize)
            .max_local_error_reset_streams(None);
        builder
    }
}

/// Listens with room for a whole fleet, which connects at once to a new replica. With the usual queue of 128, the
/// rest would wait a second for their first retry.
pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(UNACCEPTED_CONNECTIONS)
}

/// The next connection. Running out of file descriptors is waited out.
pub async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((socket, _)) => {
                // It fails only on a socket that is already dead, which the first read shows.
                _ = socket.set_nodelay(true);
                return socket;
            }
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn hundreds_can_connect_before_any_is_accepted() {
        let listener = listen(([127, 0, 0, 1], 0).into()).unwrap();
        let connect = |_| std::net::TcpStream::connect_timeout(&listener.local_addr()?, Duration::from_secs(10));
        assert_eq!((0..200).map(connect).collect::<io::Result<Vec<_>>>().unwrap().len(), 200);
    }
}
