//! From the host to the virtual cluster: only what the host owns flows this way.

mod claim;
mod event;
mod node;
mod pod;
mod service;
mod status;

use super::{Action, Answer, Request, Side, ownership, plan::Plan};
use crate::{
    error::Result,
    object::{Edit, Map, Object},
    tenant::{Tenant, keys},
    translate::{Coverage, Kind, Lifecycle, Notes, is_api_service},
};

pub fn sync<'a>(tenant: &'a Tenant, request: &'a Request<'a>, host: &'a Object<'a>) -> Result<Answer<'a>> {
    let current = request.current.as_ref();
    if host.is("", "Node") {
        return node::sync(tenant, host, current);
    }
    if let Some(fields) = event::Fields::of(host) {
        return event::sync(tenant, request.related, fields, host, current);
    }
    let coverage @ Coverage { kind, .. } = Coverage::of(tenant, host)?;
    let Some(current) = current.filter(|current| has_copy(kind, current)) else {
        return Ok(Answer::only(Action::Skip));
    };
    ownership::check(&tenant.id, coverage.naming, current, host)?;
    if kind.lifecycle != Lifecycle::Service && ownership::is_of_earlier_object(current, host) {
        return Ok(Answer::only(Action::Skip));
    }

    let (mut plan, mut notes) = (Plan::new(Side::Virtual, current), Notes::default());
    let mirror = |object: &mut Edit<'_, 'a>| mirror_metadata(tenant, kind, host, object);
    match kind.lifecycle {
        Lifecycle::Service => service::take_allocations(tenant, request.related, host, current, &mut plan, mirror)?,
        Lifecycle::Claim => {
            let volume = claim::volume_name(tenant, request.related, host, current, &mut notes)?;
            plan.step("", |claim| {
                mirror(claim).and_then(|()| volume.map_or(Ok(()), |it| claim.set("spec.volumeName", it)))
            })?;
        }
        _ => plan.step("", mirror)?,
    }
    if let Some(status) = status::for_virtual_object(tenant, request, coverage, host, current)? {
        plan.step("status", |object| object.set("status", status))?;
    }
    if kind.lifecycle == Lifecycle::Pod {
        pod::bind(host, current, &mut plan, &mut notes)?;
    }
    notes.settle();
    Ok(if notes.is_incomplete() { Answer::only(Action::Preview) } else { plan.into_answer() }.with(notes))
}

fn has_copy(kind: &Kind, object: &Object<'_>) -> bool {
    kind.lifecycle != Lifecycle::Workload && !is_api_service(&object.kind, &object.namespace, &object.name)
}

/// Deletion is decided in the other direction, for all that has a virtual original.
pub fn source_is_gone<'a>(tenant: &Tenant, current: &'a Object<'a>) -> Result<Answer<'a>> {
    if current.is("", "Node") {
        return node::source_is_gone(current);
    }
    if event::Fields::of(current).is_none() {
        Coverage::of(tenant, current)?;
    }
    Ok(Answer::only(Action::Skip))
}

/// Makes the labels and annotations that belong to the host equal to the host's.
fn mirror_metadata<'a>(tenant: &Tenant, kind: &Kind, host: &'a Object<'a>, object: &mut Edit<'_, 'a>) -> Result<()> {
    let rules = &tenant.rules.annotations;
    let is_mirrored_annotation = |key: &str| {
        let is_ours = key.starts_with(keys::VCLUSTER_PREFIX) || key.starts_with(keys::BOOKKEEPING_PREFIX);
        (kind.mirrored_annotations.contains(&key) || rules.from_host.contains(key))
            && !is_ours
            && !rules.exclude.contains(key)
    };
    mirror(host.labels(), object, "metadata.labels", |key| tenant.takes_label_from_host(key))?;
    mirror(host.annotations(), object, "metadata.annotations", is_mirrored_annotation)
}

fn mirror<'a>(
    on_host: Option<&Map<'a>>,
    object: &mut Edit<'_, 'a>,
    path: &str,
    is_mirrored: impl Fn(&str) -> bool,
) -> Result<()> {
    let held = object.node().find(path).and_then(|held| held.as_map());
    let own = held.into_iter().flat_map(Map::iter).filter(|(key, _)| !is_mirrored(key));
    let hosts = on_host.into_iter().flat_map(Map::iter).filter(|(key, _)| is_mirrored(key));
    let merged: Map<'a> = own.chain(hosts).map(|(key, value)| (key.clone(), value.clone())).collect();
    if held.is_none() && merged.is_empty() { Ok(()) } else { object.set(path, merged) }
}
