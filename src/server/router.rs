//! Sends an HTTP request to the layers, or to the standard services.

use std::{convert::Infallible, future::ready, sync::Arc};

use bytes::Bytes;
use futures_util::{FutureExt, future::BoxFuture};
use http::{HeaderMap, Request, Response, StatusCode, header::CONTENT_TYPE};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use tokio_util::sync::CancellationToken;
use tonic::{Status, body::Body};

use super::{
    exchange::{Exchange, Inbound, Reply},
    layers::Stage,
    refusal::Refusal,
    service::Method,
    standard::StandardServices,
    watchdog::Watchdog,
};

/// The service of one connection.
pub struct Router<S> {
    pub stack: S,
    pub standard: Arc<StandardServices>,
    pub watchdog: Arc<Watchdog>,
    /// Cancelled when the connection has been asked to close.
    pub closing: CancellationToken,
}

impl<S: Stage> Router<S> {
    pub fn route(&self, request: Request<Incoming>) -> BoxFuture<'static, Result<Response<Body>, Infallible>> {
        let pending = self.watchdog.begin_call();
        if !is_grpc(request.headers()) {
            let refusal = Refusal::unreadable_request("this port serves gRPC; send `content-type: application/grpc`");
            let mut response = Status::from(refusal).into_http();
            *response.status_mut() = StatusCode::UNSUPPORTED_MEDIA_TYPE;
            return Box::pin(ready(Ok(response)));
        }
        let Some(method) = Method::at(request.uri().path()) else {
            return Box::pin(Arc::clone(&self.standard).answer(request, self.closing.clone()));
        };
        let exchange = Arc::new(Exchange::new(method));
        // Called here and not within the future, so that the call is admitted or refused before it is spawned.
        let answer = self.stack.clone().call(Inbound { exchange: Arc::clone(&exchange), request });
        Box::pin(answer.map(|answer| {
            Ok(match answer {
                Ok(reply) => respond(reply, (exchange, pending)),
                Err(refusal) => Status::from(refusal).into_http(),
            })
        }))
    }
}

fn is_grpc(headers: &HeaderMap) -> bool {
    let media_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    matches!(media_type, Some("application/grpc" | "application/grpc+proto"))
}

/// `held` lives until the connection has written the last byte, so not reading a response gains nothing.
fn respond(Reply { headers, body, trailers }: Reply, held: impl Send + 'static) -> Response<Body> {
    struct Unsent<T>(Bytes, T);
    impl<T> AsRef<[u8]> for Unsent<T> {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    let body = Full::new(Bytes::from_owner(Unsent(body, held))).with_trailers(ready(trailers.map(Ok)));
    let mut response = Response::new(Body::new(body));
    *response.headers_mut() = headers;
    response
}
