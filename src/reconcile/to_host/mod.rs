//! From the virtual cluster to the host: whether the copy is made, changed or deleted.

mod deletion;
mod fields;
mod isolation;
mod metadata;
mod pod;
mod service;
mod update;

pub use deletion::source_is_gone;

use super::{Action, Answer, Request, interim, ownership};
use crate::{
    error::Result,
    object::Object,
    tenant::{Tenant, keys},
    translate::{self, Coverage, Lifecycle, Pass, Presence, Purpose, Translation},
};
use update::Update;

pub fn sync<'a>(tenant: &'a Tenant, request: &'a Request<'a>, source: &'a Object<'a>) -> Result<Answer<'a>> {
    let coverage = Coverage::of(tenant, source)?;
    let lifecycle = coverage.kind.lifecycle;
    source.view().required_text("metadata.name")?;
    let current = request.current.as_ref().filter(|_| lifecycle != Lifecycle::Workload);

    if source.label(keys::CONTROLLED_BY).is_some_and(|controller| !controller.is_empty()) {
        return Ok(Answer::only(Action::Skip));
    }
    match (coverage.kind.presence)(source, request.related)? {
        Presence::Copied => {}
        Presence::Skipped => return Ok(Answer::only(Action::Skip)),
        Presence::Needs(need) => return Ok(Answer::needing(need)),
        Presence::MadeByHost => return deletion::stale_copy(tenant, coverage, source, current),
    }
    if let Some(current) = current {
        ownership::check(&tenant.id, coverage.naming, source, current)?;
    }
    if let Some(answer) = deletion::instead_of_writing(tenant, request, lifecycle, source, current)? {
        return Ok(answer);
    }
    if lifecycle == Lifecycle::Service
        && let Some(whole) = interim::without_interim_state(source)?
    {
        // The restored Service lives only in this frame, so the answer must own what it takes from it.
        return write(tenant, request, coverage, &whole, current).map(Answer::into_owned);
    }
    write(tenant, request, coverage, source, current)
}

fn write<'a>(
    tenant: &'a Tenant,
    request: &'a Request<'a>,
    coverage: Coverage<'a>,
    source: &'a Object<'a>,
    current: Option<&'a Object<'a>>,
) -> Result<Answer<'a>> {
    let purpose = current.map_or(Purpose::Create, Purpose::Update);
    let pass =
        Pass::new(tenant, coverage, source, purpose, request.related, request.cluster).explaining(request.explain);
    let Translation { copy, notes } = translate::translate(pass)?;
    if notes.is_incomplete() || coverage.kind.lifecycle == Lifecycle::Workload {
        return Ok(Answer { object: Some(copy), ..Answer::only(Action::Preview) }.with(notes));
    }
    let update = Update::new(tenant, coverage.kind, request, source, notes);
    let Some(current) = current else { return update.create(copy) };
    deletion::check_same_volume(coverage.kind, source, &copy, current)?;
    update.merge_into(&copy, current)
}
