//! The plain HTTP port: `/metrics`, `/readyz` and `/livez`.

use std::{convert::Infallible, future::ready, sync::Arc, time::Duration};

use http::{HeaderValue, Response, StatusCode, header::CONTENT_TYPE};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{net::TcpListener, sync::Semaphore, time::timeout};

use super::{connections::accept, readiness::Readiness, telemetry::metrics::Exporter};

const MAX_CONNECTIONS: usize = 256;
/// A connection carries one request, and has this long for it.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REQUEST_BYTES: usize = 16 << 10;

pub struct Admin {
    pub readiness: Arc<Readiness>,
    pub metrics: Exporter,
}

impl Admin {
    pub async fn serve(self, listener: TcpListener) {
        let (this, slots) = (Arc::new(self), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
        while let Ok(slot) = Arc::clone(&slots).acquire_owned().await {
            let (socket, this) = (TokioIo::new(accept(&listener).await), Arc::clone(&this));
            let service = service_fn(move |request| ready(Ok::<_, Infallible>(this.page(request.uri().path()))));
            let connection = http1::Builder::new()
                .keep_alive(false)
                .max_buf_size(MAX_REQUEST_BYTES)
                .serve_connection(socket, service);
            tokio::spawn(async move {
                _ = timeout(CONNECTION_TIMEOUT, connection).await;
                drop(slot);
            });
        }
    }

    fn page(&self, path: &str) -> Response<String> {
        let (status, text) = match path {
            "/metrics" => (StatusCode::OK, self.metrics.render()),
            "/readyz" if !self.readiness.is_ready() => (StatusCode::SERVICE_UNAVAILABLE, "not ready\n".into()),
            "/readyz" | "/livez" => (StatusCode::OK, "ok\n".into()),
            _ => (StatusCode::NOT_FOUND, "try /metrics, /readyz or /livez\n".into()),
        };
        let mut response = Response::new(text);
        *response.status_mut() = status;
        response
            .headers_mut()
            .insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; version=0.0.4; charset=utf-8"));
        response
    }
}
