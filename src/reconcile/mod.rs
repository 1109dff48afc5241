//! From what the copy should be, and what it is, to writes.

mod answer;

pub use answer::{Action, Answer, Side, Verb, Write};

use crate::{
    context::{Cluster, Related},
    error::{Error, Reason, Result},
    object::Object,
    tenant::Tenant,
};

/// Both sides of one object, and what surrounds it.
#[derive(Debug)]
pub struct Request<'a> {
    /// The source; `None` when it is gone.
    pub object: Option<Object<'a>>,
    /// The side that `current` is on.
    pub destination: Side,
    /// The object on the destination side, if it exists.
    pub current: Option<Object<'a>>,
    /// Other virtual objects.
    pub related: Related<'a>,
    /// What only the syncer knows.
    pub cluster: Option<&'a Cluster>,
    /// Whether to list each change.
    pub explain: bool,
}

/// Says what to write so that both sides agree.
pub fn reconcile<'a>(_tenant: &'a Tenant, _request: Request<'a>) -> Result<Answer<'a>> {
    Err(Error::new(Reason::UnknownKind, "object.kind", "no rule covers this kind"))
}
