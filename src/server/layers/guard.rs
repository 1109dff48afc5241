//! A layer that decides from a call's headers alone: it passes the call on, enriched, or refuses it.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use pin_project_lite::pin_project;
use tower::{Layer, Service};

use crate::server::refusal::Refusal;

/// Made from a function of the call.
#[derive(Debug, Clone)]
pub struct GuardLayer<F>(pub F);

impl<F: Clone, S> Layer<S> for GuardLayer<F> {
    type Service = Guard<F, S>;

    fn layer(&self, inner: S) -> Self::Service {
        Guard { check: self.0.clone(), inner }
    }
}

#[derive(Debug, Clone)]
pub struct Guard<F, S> {
    check: F,
    inner: S,
}

impl<F, S, Call, Passed> Service<Call> for Guard<F, S>
where
    F: Fn(Call) -> Result<Passed, Refusal>,
    S: Service<Passed, Error = Refusal>,
{
    type Response = S::Response;
    type Error = Refusal;
    type Future = Guarded<S::Future>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Refusal>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, call: Call) -> Self::Future {
        match (self.check)(call) {
            Ok(call) => Guarded::Passed { answer: self.inner.call(call) },
            Err(refusal) => Guarded::Refused { refusal: Some(refusal) },
        }
    }
}

pin_project! {
    #[project = Projection]
    pub enum Guarded<F> {
        Passed { #[pin] answer: F },
        Refused { refusal: Option<Refusal> },
    }
}

impl<T, F: Future<Output = Result<T, Refusal>>> Future for Guarded<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        match self.project() {
            Projection::Passed { answer } => answer.poll(context),
            Projection::Refused { refusal } => Poll::Ready(Err(refusal.take().unwrap_or_else(Refusal::internal))),
        }
    }
}
