//! Objects of two virtual namespaces that would have one host name, as `a-x-b` in `c` and `a` in `b-x-c` do.
//!
//! The host cannot tell them apart. So neither may have something made under the other's name, nor mount the other.

use super::{
    Search,
    made::{CREATED, Made, claim_to, made_for, made_kinds},
};
use crate::{
    context::Need,
    error::{Error, Reason, Result},
    exchange::Request,
    object::{Object, ObjectRef},
    rules::Tenant,
    tenant::namesakes,
    translate::Reference,
};

fn get<'a>(search: &mut Search<'a>, place: &ObjectRef) -> Result<Option<&'a Object<'a>>> {
    let found = search.all(&Need { more: vec![CREATED.into()], ..place.clone().into() })?;
    // It comes twice if another rule has asked for less of it.
    Ok(found.into_iter().max_by_key(|object| object.tree.text_at(CREATED)))
}

fn others(place: &ObjectRef, stem: &str, suffix: &str) -> Vec<ObjectRef> {
    let others = namesakes(stem, &place.namespace).into_iter();
    others.map(|(stem, namespace)| ObjectRef { namespace, name: stem + suffix, ..place.clone() }).collect()
}

/// Whether the host could make this object at any time, or have one left from an earlier maker.
fn may_be_made(search: &mut Search<'_>, place: &ObjectRef) -> Result<bool> {
    let is_made = made_kinds(search.tenant).any(|(_, kind)| kind == place.kind);
    Ok(is_made && !search.all(&ObjectRef::new("v1", "Namespace", "", &place.namespace).into())?.is_empty())
}

/// A namesake with at least as good a claim. The older claim is the better, and then the one whose object exists.
pub(super) fn stronger_than(search: &mut Search<'_>, made: &Made<'_>) -> Result<Option<ObjectRef>> {
    let place = made.place();
    for other in others(&place, &made.stem, made.suffix) {
        let own_claim = (made.maker.tree.text_at(CREATED), get(search, &place)?.is_none());
        let (object, maker) = (get(search, &other)?, claim_to(search, &other, None)?.map(|it| it.maker));
        let since = object.into_iter().chain(maker).map(|it| it.tree.text_at(CREATED)).min();
        if since.is_some_and(|since| (since, object.is_none()) <= own_claim) {
            return Ok(Some(other));
        }
    }
    Ok(None)
}

/// Refuses a subject whose copy would reach another namespace's object through `references`, or through what the host
/// makes for it. Tells whether the caller has looked up enough to be sure.
pub fn check_references<'a>(tenant: &'a Tenant, request: &'a Request<'a>, references: &[Reference]) -> Result<bool> {
    let Some(subject) = request.virtual_object() else { return Ok(true) };
    let (mut search, mut clash, made) = (Search::new(tenant, request), None, made_for(tenant, subject));
    for made in &made {
        clash = clash.or(stronger_than(&mut search, made)?.map(|other| (made.place(), other)));
    }
    // One that exists is synced first, which fails if the other has the name.
    let holds_data = |named: &&ObjectRef| matches!(&*named.kind, "Secret" | "ConfigMap" | "PersistentVolumeClaim");
    for named in references.iter().map(|reference| &reference.virtual_object).filter(holds_data) {
        for other in others(named, &named.name, "") {
            let is_made = made.iter().any(|made| made.kind == named.kind && made.stem == named.name);
            let (own, others) = (get(&mut search, named)?, get(&mut search, &other)?);
            if own.is_none() && !is_made && (others.is_some() || may_be_made(&mut search, &other)?) {
                clash.get_or_insert((named.clone(), other));
            }
        }
    }
    let Some((named, other)) = clash.filter(|_| !search.is_incomplete()) else { return Ok(!search.is_incomplete()) };
    let message = format!("{named} would have the same name on the host as {other}; choose a name without -x-");
    Err(Error::new(Reason::ReferenceNotPermitted, &subject.origin, message))
}
