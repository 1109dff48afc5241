//! Reports every call once, however it ends.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use pin_project_lite::pin_project;
use tower::{Layer, Service, layer::layer_fn};

use crate::server::{
    exchange::{Exchange, Inbound, Reply},
    refusal::Refusal,
    telemetry::{Reporter, Start},
};

pub fn layer<S>(reporter: Arc<Reporter>) -> impl Layer<S, Service = Observe<S>> {
    layer_fn(move |inner| Observe { reporter: Arc::clone(&reporter), inner })
}

#[derive(Clone)]
pub struct Observe<S> {
    reporter: Arc<Reporter>,
    inner: S,
}

impl<B, S: Service<Inbound<B>, Response = Reply, Error = Refusal>> Service<Inbound<B>> for Observe<S> {
    type Response = Reply;
    type Error = Refusal;
    type Future = Observed<S::Future>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Refusal>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, call: Inbound<B>) -> Self::Future {
        let start = Some(Start::now(&call.headers));
        let report = Report { reporter: Arc::clone(&self.reporter), exchange: Arc::clone(&call.exchange), start };
        Observed { answer: self.inner.call(call), report }
    }
}

pin_project! {
    pub struct Observed<F> {
        #[pin]
        answer: F,
        report: Report,
    }
}

impl<F: Future<Output = Result<Reply, Refusal>>> Future for Observed<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let answer = ready!(this.answer.poll(context));
        this.report.file(answer.as_ref());
        Poll::Ready(answer)
    }
}

struct Report {
    reporter: Arc<Reporter>,
    exchange: Arc<Exchange>,
    start: Option<Start>,
}

impl Report {
    fn file(&mut self, outcome: Result<&Reply, &Refusal>) {
        if let Some(start) = self.start.take() {
            self.reporter.finish(&start, &self.exchange, outcome);
        }
    }
}

/// A call is dropped unanswered when its caller cancels it or goes away.
impl Drop for Report {
    fn drop(&mut self) {
        if self.start.is_some() {
            self.file(Err(&Refusal::abandoned()));
        }
    }
}
