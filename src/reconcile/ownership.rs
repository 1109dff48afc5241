//! Whose copy a host object is.

use crate::{
    error::{Error, Reason, Result},
    object::Object,
    tenant::{TenantId, keys},
    translate::Naming,
};

/// The virtual object that a host object is a copy of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Original<'a> {
    name: &'a str,
    namespace: &'a str,
}

/// `None` unless `copy` is provably this tenant's: its annotations give its own name, and its marker names no other tenant.
pub fn original_of<'a>(tenant: &TenantId, naming: Naming, copy: &'a Object<'_>) -> Option<Original<'a>> {
    let name = copy.annotation(keys::OBJECT_NAME).filter(|name| !name.is_empty())?;
    let namespace = if naming.is_namespaced() { copy.annotation(keys::OBJECT_NAMESPACE)? } else { "" };
    let is_marked_for_tenant = copy.label(keys::MANAGED_BY).is_none_or(|marker| {
        if naming.is_namespaced() { marker == tenant.name() } else { marker == tenant.cluster_marker() }
    });
    let is_named_for_tenant = naming.namespace(&copy.namespace) == naming.host_namespace(tenant)
        && copy.name == naming.host_name(tenant, name, namespace);
    (is_marked_for_tenant && is_named_for_tenant).then_some(Original { name, namespace })
}

/// Refuses a host object that is not the copy of `object`.
pub fn check(tenant: &TenantId, naming: Naming, object: &Object<'_>, copy: &Object<'_>) -> Result<()> {
    let wanted = Original { name: &object.name, namespace: naming.namespace(&object.namespace) };
    let message = match original_of(tenant, naming, copy) {
        Some(original) if original == wanted => return Ok(()),
        Some(Original { name, namespace }) => format!(
            "the host object is the copy of {name:.253} in {namespace:.63}, not of {:.253} in {:.63}; \
             if the two share a host name, rename one",
            wanted.name, wanted.namespace,
        ),
        None => format!(
            "the host object {:.253} is not a copy of this tenant's, so it is left alone; \
             rename the virtual object, or have the host's removed",
            copy.name,
        ),
    };
    Err(Error::new(Reason::NotOurs, format!("{}.metadata", copy.origin), message))
}

/// Whether `copy` was made for an earlier object of the same name.
pub fn is_of_earlier_object(object: &Object<'_>, copy: &Object<'_>) -> bool {
    copy.annotation(keys::OBJECT_UID).is_some_and(|uid| !uid.is_empty() && !object.uid.is_empty() && uid != object.uid)
}
