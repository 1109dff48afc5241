//! What a handler and its transport tell each other while a call runs.

use std::sync::{
    OnceLock,
    atomic::{AtomicBool, Ordering},
};

use crate::object::{Object, ObjectRef};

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
