//! From what the copy should be, and what it is, to writes.

mod answer;
pub(crate) mod ledger;
pub(crate) mod originals;
pub(crate) mod ownership;
pub(crate) mod plan;
mod to_host;
mod to_virtual;

pub use answer::{Action, Answer, Side, Verb, Write};
pub(crate) use to_host::{Deletion, Instead, Merge, Replacement, Update};
pub(crate) use to_virtual::{Glossary, WayBack};

use crate::{
    context::{Cluster, Related},
    error::{Error, Reason, Result},
    object::Object,
    rules::Tenant,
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
pub fn reconcile<'a>(tenant: &'a Tenant, request: &'a Request<'a>) -> Result<Answer<'a>> {
    let (source, current) = (request.object.as_ref(), request.current.as_ref());
    if let (Some(source), Some(current)) = (source, current)
        && !current.is(source.group(), &source.kind)
    {
        return Err(current.view().invalid("kind", "must be the group and kind of `object`"));
    }
    match (request.destination, source, current) {
        (Side::Host, Some(source), _) => to_host::sync(tenant, request, source),
        (Side::Host, None, Some(current)) => to_host::source_is_gone(tenant, request, current),
        (Side::Virtual, Some(source), _) => to_virtual::sync(tenant, request, source),
        (Side::Virtual, None, Some(current)) => to_virtual::source_is_gone(tenant, current),
        (_, None, None) => {
            let message = "is empty; send the object, or its copy as `current` if it is gone";
            Err(Error::new(Reason::UnreadableObject, "object", message))
        }
    }
}
