//! Sends an HTTP request to the layers or to the standard services, and frames what comes back.

use std::{
    convert::Infallible,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Request, Response, header::CONTENT_TYPE};
use http_body::Frame;
use hyper::body::Incoming;
use tokio_util::{either::Either, sync::CancellationToken};
use tonic::{Status, body::Body, metadata::GRPC_CONTENT_TYPE};

use super::{
    exchange::{Exchange, Inbound, Reply},
    layers::Stack,
    method::Method,
    refusal::Refusal,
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

impl<S: Stack> Router<S> {
    pub fn route(
        &self,
        request: Request<Incoming>,
    ) -> impl Future<Output = Result<Response<Body>, Infallible>> + Send + use<S> {
        let pending = self.watchdog.begin_call();
        let Some(method) = Method::at(request.uri().path()) else {
            return Either::Left(Box::pin(Arc::clone(&self.standard).answer(request, self.closing.clone())));
        };
        let (parts, body) = request.into_parts();
        let call = Inbound { exchange: Arc::new(Exchange::new(method)), headers: parts.headers, body, pending };
        // Called here and not within the future, so that the call is admitted or refused before it is spawned.
        Either::Right(Framed { answer: self.stack.clone().call(call) })
    }
}

pin_project_lite::pin_project! {
    /// Not an async block, which would hold the layers' large future twice over.
    struct Framed<F> {
        #[pin]
        answer: F,
    }
}

impl<F: Future<Output = Result<Reply, Refusal>>> Future for Framed<F> {
    type Output = Result<Response<Body>, Infallible>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.project().answer.poll(context).map(|answer| match answer {
            Ok(Reply(message)) => {
                let mut response = Response::new(Body::new(Success { message: Some(message), ended: false }));
                response.headers_mut().insert(CONTENT_TYPE, GRPC_CONTENT_TYPE);
                Ok(response)
            }
            Err(refusal) => Ok(Status::from(&refusal).into_http()),
        })
    }
}

/// One message, then the status `OK`.
struct Success {
    message: Option<Bytes>,
    ended: bool,
}

impl http_body::Body for Success {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let frame = match self.message.take() {
            Some(message) => Some(Frame::data(message)),
            None if std::mem::replace(&mut self.ended, true) => None,
            None => Some(Frame::trailers(HeaderMap::from_iter([(Status::GRPC_STATUS, HeaderValue::from_static("0"))]))),
        };
        Poll::Ready(frame.map(Ok))
    }
}
