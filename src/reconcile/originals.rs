//! From a host name to the virtual object that has it.

use crate::{
    context::{Need, Related},
    error::Result,
    object::{Object, ObjectRef},
    tenant::{Names, Origin},
};

/// What it costs to work out one object's host name.
pub const PRICE_OF_A_NAME: usize = 2048;

/// The virtual object behind a host name.
pub enum Original<'a> {
    Found(&'a Object<'a>),
    /// There is none.
    Absent,
    /// The caller must look up these first: as few as the name allows.
    Needs(Need),
}

/// Finds the object of `kind`, given as its API version and name, whose copy would be called `host_name`.
pub fn original_of<'a>(
    names: Names<'_>,
    related: Related<'a>,
    [api_version, kind]: [&str; 2],
    host_name: &str,
) -> Result<Original<'a>> {
    let wanted = match names.to_virtual(host_name) {
        Origin::Certain { name, namespace } => ObjectRef::new(api_version, kind, namespace, name).into(),
        Origin::Uncertain { name_prefix, .. } => {
            Need { name_prefix: name_prefix.to_owned(), ..ObjectRef::new(api_version, kind, "", "").into() }
        }
        Origin::Foreign => return Ok(Original::Absent),
    };
    // The items of a batch share what was looked up, and may read more of it.
    let wanted = Need { is_bare: related.takes_surveys(), ..wanted };
    related.depend_on(&wanted);
    for object in related.filtered(&wanted.objects, 0, |object| object.name.starts_with(&wanted.name_prefix))? {
        related.allowance.spend(PRICE_OF_A_NAME, &object.origin)?;
        if names.to_host(&object.name, &object.namespace) == host_name {
            return Ok(Original::Found(object));
        }
    }
    Ok(if related.covers(&wanted)? { Original::Absent } else { Original::Needs(wanted) })
}
