//! What an object's copy on the host should be.

mod notes;

pub use notes::{Change, PodToken, Reference, TokenDestination};

use crate::{
    context::Related,
    error::{Error, Reason, Result},
    finding::Finding,
    object::{Node, Object, ObjectRef},
    tenant::Tenant,
};

/// The host's version of a Pod or workload, as far as it is known without `cluster`. For predicting placement.
pub fn preview<'a>(_: &'a Tenant, _object: &Object<'a>, _related: Related<'a>) -> Result<(Node<'a>, Vec<Finding>)> {
    Err(Error::new(Reason::UnknownKind, "object.kind", "no rule covers this kind"))
}

/// What a virtual object is called on the host. `field` is the reference's place in the request.
pub fn host_ref(_tenant: &Tenant, _virtual_object: &ObjectRef, field: &str) -> Result<ObjectRef> {
    Err(Error::new(Reason::UnknownKind, field, "no rule covers this kind"))
}
