//! What an RPC declares, and what its handler and its transport tell each other while a call runs.

use std::sync::{
    OnceLock,
    atomic::{AtomicBool, Ordering},
};

use prost::Message;

use super::proto::{self, Finding, ItemError};
use crate::{
    error::Result,
    object::{Object, ObjectRef},
    rules::Tenant,
};

/// An RPC, implemented by its request.
pub trait Rpc: Message + Default + Clone + 'static {
    /// As the proto spells it.
    const NAME: &str;
    /// Decides where a server runs it, and how large it may be.
    const WORK: Work = Work::Linear;
    /// Its handler.
    const ANSWER: fn(&Tenant, Self, &Call) -> Result<Self::Response>;
    /// What it returns.
    type Response: Message + Default + 'static;

    /// The objects that are read for a few fields and never made into trees, and so take less memory.
    fn skimmed(&self) -> &[proto::Object] {
        &[]
    }

    /// For the metrics.
    fn findings(_: &Self::Response) -> impl IntoIterator<Item = &Finding> {
        []
    }

    /// For the metrics.
    fn failed_items(_: &Self::Response) -> impl IntoIterator<Item = &ItemError> {
        []
    }
}

/// How an RPC's work grows with its request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Work {
    /// A small request is soon answered.
    Linear,
    /// As items by context, which a small request can make large.
    Product,
    /// A product too, over the host's nodes and pods.
    Snapshot,
}

/// One call. In-process callers pass `&Call::default()`.
#[derive(Debug, Default)]
pub struct Call {
    abandoned: AtomicBool,
    subject: OnceLock<ObjectRef>,
}

impl Call {
    /// Whether the caller has gone. Long handlers poll this and return anything, since nobody will read it.
    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::Relaxed)
    }

    /// Asks the handler to stop.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    /// Names the request's main object, for logs, metrics and traces.
    pub fn concerns(&self, object: &Object<'_>) {
        self.subject.get_or_init(|| ObjectRef::new("", &object.kind, &object.namespace, &object.name));
    }

    /// The main object, if the handler came far enough to read it.
    pub fn subject(&self) -> Option<&ObjectRef> {
        self.subject.get()
    }
}
