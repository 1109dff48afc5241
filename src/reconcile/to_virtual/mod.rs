//! From the host to the virtual cluster: only what the host owns flows this way.

mod generations;
mod glossary;
mod status;

pub use glossary::Glossary;

use super::{Action, Answer, Replacement, Request, Side, ownership, plan::Plan};
use crate::{
    error::Result,
    kinds::{Coverage, Flow, FromHost, Kind, Presence, built_in},
    mirror::is_mirror,
    object::{Edit, Map, Object},
    rules::Tenant,
    tenant::keys,
    translate::Notes,
};

/// The state of one pass from a copy to its virtual object. The kind's `way_back` adds the patches.
pub struct WayBack<'a> {
    pub tenant: &'a Tenant,
    pub request: &'a Request<'a>,
    pub coverage: Coverage<'a>,
    /// The copy.
    pub host: &'a Object<'a>,
    /// The virtual object.
    pub current: &'a Object<'a>,
    pub plan: Plan<'a>,
    pub notes: Notes<'a>,
}

impl<'a> WayBack<'a> {
    /// Takes the host's keys, and then its status as `adapt` leaves it.
    pub fn mirror(&mut self, adapt: impl Fn(&Self, &mut Edit<'_, 'a>) -> Result<()>) -> Result<()> {
        self.take_keys(|_| Ok(()))?;
        self.take_status(adapt)
    }

    /// Adds the patch with the labels and annotations that belong to the host, and with what `more` does.
    pub fn take_keys(&mut self, more: impl FnOnce(&mut Edit<'_, 'a>) -> Result<()>) -> Result<()> {
        let mirror_keys = self.keys_mirror();
        self.plan.step("", |object| mirror_keys(object).and_then(|()| more(object)))
    }

    /// Sets those keys, for a kind that makes its own patches.
    pub fn keys_mirror(&self) -> impl Fn(&mut Edit<'_, 'a>) -> Result<()> + use<'a> {
        let (tenant, kind, host) = (self.tenant, self.coverage.kind, self.host);
        move |object| mirror_metadata(tenant, kind, host, object)
    }
}

fn from_host(object: &Object<'_>) -> Option<FromHost> {
    if let Flow::FromHost(flow) = built_in(object.group(), &object.kind)?.flow { Some(flow) } else { None }
}

pub fn sync<'a>(tenant: &'a Tenant, request: &'a Request<'a>, host: &'a Object<'a>) -> Result<Answer<'a>> {
    if let Some(flow) = from_host(host) {
        return (flow.sync)(tenant, request, host);
    }
    let coverage @ Coverage { kind, naming, .. } = Coverage::of(tenant, host)?;
    let flows = matches!(kind.flow, Flow::ToHost) && !coverage.stays_virtual();
    // A mirror follows its original, and not its own copy.
    let follows_copy = |it: &&Object<'_>| flows && !naming.is_api_service(&it.name, &it.namespace) && !is_mirror(it);
    let Some(current) = request.current.as_ref().filter(follows_copy) else { return Ok(Answer::only(Action::Skip)) };
    if let Err(not_ours) = ownership::check(&tenant.id, coverage, request, current, host) {
        // An object without a copy may have a namesake that the host made, as a Service's Endpoints have.
        return match (kind.presence)(current, request.related)? {
            Presence::Copied => Err(not_ours),
            Presence::Needs(need) => Ok(Answer::needing(need)),
            Presence::Skipped | Presence::MadeByHost => Ok(Answer::only(Action::Skip)),
        };
    }
    if !matches!(kind.replacement, Replacement::Never) && ownership::is_of_earlier_object(current, host) {
        return Ok(Answer::only(Action::Skip));
    }

    let (plan, notes) = (Plan::new(Side::Virtual, current), Notes::default());
    let mut back = WayBack { tenant, request, coverage, host, current, plan, notes };
    (kind.way_back)(&mut back)?;
    let WayBack { plan, mut notes, .. } = back;
    notes.settle();
    Ok(if notes.is_incomplete() { Answer::only(Action::Preview) } else { plan.into_answer() }.with(notes))
}

/// Deletion is decided in the other direction, for all that has a virtual original.
pub fn source_is_gone<'a>(tenant: &Tenant, current: &'a Object<'a>) -> Result<Answer<'a>> {
    match from_host(current) {
        Some(flow) => (flow.source_is_gone)(current),
        None => Coverage::of(tenant, current).map(|_| Answer::only(Action::Skip)),
    }
}

/// Makes the labels and annotations that belong to the host equal to the host's.
fn mirror_metadata<'a>(tenant: &Tenant, kind: &Kind, host: &'a Object<'a>, object: &mut Edit<'_, 'a>) -> Result<()> {
    let rules = &tenant.rules.annotations;
    // A controller of the virtual cluster that has set one would only set it again.
    let own = object.node().find("metadata.annotations");
    let lacking: Vec<_> =
        kind.mirrored_annotations.iter().filter(|key| own.and_then(|own| own.get(key)).is_none()).collect();
    let takes = |key: &str| lacking.contains(&&key);
    let is_mirrored_annotation = |key: &str| {
        let is_ours = key.starts_with(keys::VCLUSTER_PREFIX) || key.starts_with(keys::BOOKKEEPING_PREFIX);
        (takes(key) || rules.from_host.contains(key)) && !is_ours && !rules.exclude.contains(key)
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
