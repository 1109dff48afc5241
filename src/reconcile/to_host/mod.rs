//! From the virtual cluster to the host: whether the copy is made, changed or deleted.

mod deletion;
mod fields;
mod isolation;
mod metadata;
mod sent;
mod update;

pub use deletion::{Deletion, Instead, Replacement, source_is_gone};
pub use sent::{Sent, is_sent};
pub use update::{Merge, Update};

use super::{Action, Answer, Request, Side, ownership, plan::delete};
use crate::{
    error::Result,
    kinds::{Coverage, Flow, Presence},
    mirror,
    object::Object,
    rules::Tenant,
    tenant::keys,
    translate::{self, Pass, Purpose, Translation},
};

pub fn sync<'a>(tenant: &'a Tenant, request: &'a Request<'a>, source: &'a Object<'a>) -> Result<Answer<'a>> {
    let coverage = Coverage::of(tenant, source)?;
    let kind = coverage.kind;
    source.view().required_text("metadata.name")?;
    let current = request.current.as_ref().filter(|_| matches!(kind.flow, Flow::ToHost));

    let is_anothers = source.label(keys::CONTROLLED_BY).is_some_and(|controller| !controller.is_empty());
    if is_anothers || coverage.stays_virtual() || mirror::stands_for_original(source) {
        return Ok(Answer::only(Action::Skip));
    }
    match (kind.presence)(source, request.related)? {
        Presence::Copied => {}
        Presence::Skipped => return Ok(Answer::only(Action::Skip)),
        Presence::Needs(need) => return Ok(Answer::needing(need)),
        Presence::MadeByHost => return deletion::stale_copy(tenant, coverage, request, source),
    }
    if let Some(current) = current {
        if (kind.deletion.is_leftover)(&tenant.id, current) {
            return delete(Side::Host, current, None);
        }
        ownership::check(&tenant.id, coverage, request, source, current)?;
    }
    if let Some(answer) = deletion::instead_of_writing(tenant, request, kind, source, current)? {
        return Ok(answer);
    }
    if let Some(whole) = (kind.as_written)(source)? {
        // The restored object lives only in this frame, so the answer must own what it takes from it.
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
    if notes.is_incomplete() || matches!(coverage.kind.flow, Flow::Preview) {
        return Ok(Answer { object: Some(copy), ..Answer::only(Action::Preview) }.with(notes));
    }
    let update = Update::new(tenant, coverage.kind, request.cluster, source, current, notes);
    let Some(current) = current else { return update.create(copy) };
    deletion::check_same_data(coverage.kind, source, &copy, current)?;
    update.merge_into(&copy, current)
}
