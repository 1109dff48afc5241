//! Whose copy a host object is.
//!
//! Markers alone prove nothing: a host's operator copies labels and annotations onto what it makes from our copy.

use super::Request;
use crate::{
    context::Cluster,
    error::{Error, Reason, Result},
    kinds::Coverage,
    object::{Node, Object, ObjectRef, group_of},
    tenant::{TenantId, keys},
};

/// Whether `copy` is the tenant's to delete, now that it has no virtual object.
pub fn is_orphan(tenant: &TenantId, coverage: Coverage<'_>, request: &Request<'_>, copy: &Object<'_>) -> bool {
    source_of(tenant, coverage, request.cluster, None, copy).is_some()
}

/// Refuses a host object that is not the copy of `object`.
pub fn check(
    tenant: &TenantId,
    coverage: Coverage<'_>,
    request: &Request<'_>,
    object: &Object<'_>,
    copy: &Object<'_>,
) -> Result<()> {
    let wanted = (object.name.as_ref(), coverage.naming.namespace(&object.namespace));
    let message = match source_of(tenant, coverage, request.cluster, Some(object), copy) {
        Some(source) if source == wanted => return Ok(()),
        Some((name, namespace)) => format!(
            "the host object is the copy of {name:.253} in {namespace:.63}, not of {:.253} in {:.63}; \
             if the two share a host name, rename one",
            wanted.0, wanted.1,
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
    stated(copy, keys::OBJECT_UID).is_some_and(|uid| !object.uid.is_empty() && uid != object.uid)
}

/// Whether `copy` says that it is of this virtual object.
pub fn names_source(copy: &Object<'_>, object: &ObjectRef) -> bool {
    stated(copy, keys::OBJECT_NAME) == Some(&object.name)
        && (object.namespace.is_empty() || stated(copy, keys::OBJECT_NAMESPACE) == Some(&object.namespace))
}

/// Whether the owner of this name is the one that all of the tenant's copies have.
pub fn is_tenants_owner(tenant: &TenantId, cluster: Option<&Cluster>, name: &str) -> bool {
    name == tenant.name() || cluster.and_then(|cluster| cluster.owner.as_ref()).is_some_and(|owner| owner.name == name)
}

fn stated<'a>(copy: &'a Object<'_>, key: &str) -> Option<&'a str> {
    copy.annotation(key).filter(|value| !value.is_empty())
}

/// Whether the marks on `copy` were written for another kind, as those that an operator has passed on are.
pub fn states_another_kind(copy: &Object<'_>) -> bool {
    stated(copy, keys::OBJECT_KIND).is_some_and(|stated| {
        let (api_version, kind) = stated.split_once(", Kind=").unwrap_or_default();
        !copy.is(group_of(api_version), kind)
    })
}

/// The virtual name and namespace that `copy` is the tenant's copy of. `object` is what has that name now.
///
/// All that it states must have been written for this very object, and the host must not have taken it over.
pub fn source_of<'a>(
    tenant: &TenantId,
    coverage: Coverage<'_>,
    cluster: Option<&Cluster>,
    object: Option<&Object<'_>>,
    copy: &'a Object<'_>,
) -> Option<(&'a str, &'a str)> {
    let naming = coverage.naming;
    let name = stated(copy, keys::OBJECT_NAME)?;
    let namespace = if naming.is_namespaced() { copy.annotation(keys::OBJECT_NAMESPACE)? } else { "" };
    let is_marked_for_tenant = copy.label(keys::MANAGED_BY).is_none_or(|marker| {
        if naming.is_namespaced() { marker == tenant.name() } else { marker == tenant.cluster_marker() }
    });
    let names = tenant.names(naming);
    let is_named_for_tenant = naming.namespace(&copy.namespace) == names.host_namespace()
        && copy.name == names.to_host(name, namespace)
        && !naming.is_api_service(name, namespace);
    // Older copies of vcluster's state neither their place nor their kind.
    let is_same_place = stated(copy, keys::OBJECT_HOST_NAME).is_none_or(|stated| stated == copy.name)
        && stated(copy, keys::OBJECT_HOST_NAMESPACE).is_none_or(|stated| stated == names.host_namespace());
    let is_stated = is_marked_for_tenant && is_named_for_tenant && is_same_place && !states_another_kind(copy);
    (is_stated && !is_hosts(tenant, coverage, cluster, object, copy)).then_some((name, namespace))
}

/// Whether a controller of the host has made `copy`, or has taken it over and outlasted its virtual object.
fn is_hosts(
    tenant: &TenantId,
    coverage: Coverage<'_>,
    cluster: Option<&Cluster>,
    object: Option<&Object<'_>>,
    copy: &Object<'_>,
) -> bool {
    let states_kind = stated(copy, keys::OBJECT_KIND).is_some();
    let has_maker = copy.tree.items_at("metadata.ownerReferences").iter().any(|owner| {
        let name = owner.text_at("name");
        let controls = owner.get("controller") == Some(&Node::Bool(true));
        (controls || (!states_kind && name == copy.name)) && !is_tenants_owner(tenant, cluster, name)
    });
    let is_in_use = object.is_some_and(|object| !is_of_earlier_object(object, copy));
    has_maker && !(states_kind && (is_in_use || coverage.kind.deletion.overrules_host_controller))
}
