//! Runs tonic's generated service on a message that has fully arrived.
//!
//! Nothing is left to wait for, so decoding, the handler and encoding all finish in one poll, on whichever thread
//! the caller has chosen.

use std::{
    convert::Infallible,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::pin,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use bytes::Bytes;
use http::{Request, Response, Uri};
use http_body_util::{BodyExt, Full};
use tonic::body::Body;
use tower::{Service, ServiceExt};

use super::PREFIX_BYTES;
use crate::server::{exchange::Exchange, refusal::Refusal, translator::Payload};

/// From a request's message to its response's, which has its prefix. A panic costs this call alone.
pub fn dispatch<S>(service: S, exchange: &Arc<Exchange>, message: Bytes) -> Result<Bytes, Refusal>
where
    S: Service<Request<Full<Bytes>>, Response = Response<Body>, Error = Infallible>,
{
    let mut request = Request::new(Full::new(Bytes::from_static(&[0; PREFIX_BYTES])));
    request.extensions_mut().insert(Payload(message));
    *request.uri_mut() = Uri::from_static(exchange.method.path());
    request.extensions_mut().insert(Arc::clone(exchange));
    let answer = pin!(async {
        let Ok(mut response) = service.oneshot(request).await;
        response.body_mut().frame().await?.ok()?.into_data().ok()
    });
    match catch_unwind(AssertUnwindSafe(|| answer.poll(&mut Context::from_waker(Waker::noop())))) {
        Ok(Poll::Ready(Some(response))) => Ok(response),
        _ => Err(exchange.refusal.get().cloned().unwrap_or_else(Refusal::internal)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::method::Method;

    #[test]
    fn a_panic_costs_one_call() {
        let echo_or_panic = tower::service_fn(async |request: Request<Full<Bytes>>| {
            let Payload(message) = request.extensions().get().cloned().unwrap();
            assert_ne!(message, "panic");
            Ok(Response::new(Body::new(Full::new(message))))
        });
        let call = |message: &'static str| {
            dispatch(echo_or_panic, &Arc::new(Exchange::new(Method::TranslateObject)), message.into())
        };
        assert_eq!(call("panic"), Err(Refusal::internal()));
        assert_eq!(call("next").unwrap(), "next");
    }
}
