//! gRPC health and reflection, which need no tenant and no token, and whose streams must not hold anything up.

use std::{
    convert::Infallible,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use http::{Request, Response};
use http_body::Frame;
use hyper::body::Incoming;
use pin_project_lite::pin_project;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};
use tonic::{Status, body::Body, service::Routes};
use tonic_health::{
    pb::health_server::HealthServer,
    server::{HealthReporter, HealthService},
};
use tower::ServiceExt;

use super::refusal::Refusal;
use crate::api::proto::DESCRIPTORS;

/// Their requests hold a name and little else.
const MAX_REQUEST_BYTES: usize = 4096;

pub struct StandardServices {
    routes: Routes,
    streams: Arc<Semaphore>,
}

impl StandardServices {
    pub fn new(health: HealthReporter, max_streams: usize) -> Result<Self, tonic_reflection::server::Error> {
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
                // So that tools can print an error's details.
                .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
        };
        let health = HealthServer::new(HealthService::from_health_reporter(health));
        let routes = Routes::new(health.max_decoding_message_size(MAX_REQUEST_BYTES))
            .add_service(reflection().build_v1()?.max_decoding_message_size(MAX_REQUEST_BYTES))
            .add_service(reflection().build_v1alpha()?.max_decoding_message_size(MAX_REQUEST_BYTES));
        Ok(Self { routes: routes.prepare(), streams: Arc::new(Semaphore::new(max_streams)) })
    }

    /// Any other path is `UNIMPLEMENTED`.
    pub async fn answer(
        self: Arc<Self>,
        request: Request<Incoming>,
        closing: CancellationToken,
    ) -> Result<Response<Body>, Infallible> {
        let Ok(permit) = Arc::clone(&self.streams).try_acquire_owned() else {
            let refusal = Refusal::unavailable("TOO_MANY_CALLS", "too many health and reflection streams are open");
            return Ok(Status::from(refusal).into_http());
        };
        let response = self.routes.clone().oneshot(request).await?;
        Ok(response.map(|body| Body::new(UntilClosing { body, closing: closing.cancelled_owned(), permit })))
    }
}

pin_project! {
    /// Ends a stream that has nothing to say once its connection is closing.
    struct UntilClosing {
        #[pin]
        body: Body,
        #[pin]
        closing: WaitForCancellationFutureOwned,
        permit: OwnedSemaphorePermit,
    }
}

impl http_body::Body for UntilClosing {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let mut this = self.project();
        let frame = this.body.as_mut().poll_frame(context);
        if frame.is_ready() || this.closing.poll(context).is_pending() {
            return frame;
        }
        this.body.set(Body::empty());
        let mut trailers = http::HeaderMap::new();
        Status::from(Refusal::unavailable("DRAINING", "this connection is closing; reconnect"))
            .add_header(&mut trailers)?;
        Poll::Ready(Some(Ok(Frame::trailers(trailers))))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}
