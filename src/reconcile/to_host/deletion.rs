//! When one side is deleted or replaced.

use crate::{
    error::{Error, Reason, Result},
    kinds::{Coverage, Flow, Kind},
    mirror::is_mirror,
    object::{Node, Object},
    reconcile::{
        Action, Answer, Request, Side,
        ownership::{self, is_of_earlier_object},
        plan::delete,
    },
    rules::Tenant,
    tenant::TenantId,
};

/// An answer that stands in for the usual one, if the kind has one for this object.
pub type Instead<'a> = Result<Option<Answer<'a>>>;

/// How a kind's objects end.
#[derive(Debug, Clone, Copy)]
pub struct Deletion {
    /// For a virtual object that has no copy, instead of making one.
    pub without_copy: for<'a> fn(&Tenant, &Request<'_>, &'a Object<'a>) -> Instead<'a>,
    /// For a virtual object and its copy, instead of an update. Without it, a terminating copy is waited for.
    pub with_copy: for<'a> fn(&'a Object<'a>, &'a Object<'a>) -> Instead<'a>,
    /// For a host object that has no virtual one, instead of deleting it if it is a copy.
    pub without_source: for<'a> fn(&Tenant, &Request<'_>, &'a Object<'a>) -> Instead<'a>,
    /// Whether the host made this in the copy's place for one of the tenant's objects, and has since given it up.
    pub is_leftover: fn(&TenantId, &Object<'_>) -> bool,
    /// Whether a copy goes with its object even if a controller of the host has taken it over.
    pub overrules_host_controller: bool,
}

impl Deletion {
    /// The copy goes when its object is gone.
    pub const PLAIN: Self = Self {
        without_copy: |_, _, _| Ok(None),
        with_copy: |_, _| Ok(None),
        without_source: |_, _, _| Ok(None),
        is_leftover: |_, _| false,
        overrules_host_controller: false,
    };

    /// No copy is made for a terminating object: the host would provision storage that nobody wants.
    pub const OF_STORAGE: Self = Self {
        without_copy: |_, _, source| Ok(source.is_terminating().then(|| Answer::only(Action::Skip))),
        ..Self::PLAIN
    };
}

/// When a kind's copy is deleted, to be made again.
#[derive(Debug, Clone, Copy)]
pub enum Replacement {
    /// When its object has a new uid.
    OnNewUid,
    /// Also when a field changes that the host keeps fixed. For what is cheap to make again.
    OnAnyConflict,
    /// Never: a later object of the same name takes it over.
    Never,
    /// Never, as it holds data. A later object takes it over only if the wanted copy asks for the data of the held one.
    HoldsData(fn(wanted: &Node<'_>, held: &Node<'_>) -> bool),
}

/// The answer for a host object whose virtual object is gone.
pub fn source_is_gone<'a>(tenant: &Tenant, request: &Request<'_>, current: &'a Object<'a>) -> Result<Answer<'a>> {
    let coverage = Coverage::of(tenant, current)?;
    if let Some(answer) = (coverage.kind.deletion.without_source)(tenant, request, current)? {
        return Ok(answer);
    }
    if matches!(coverage.kind.flow, Flow::ToHost) && ownership::is_orphan(&tenant.id, coverage, request, current) {
        return delete(Side::Host, current, None);
    }
    Ok(Answer::only(Action::Skip))
}

/// The answer for an object that the host makes for itself: a copy from when it did not must go.
pub fn stale_copy<'a>(
    tenant: &Tenant,
    coverage: Coverage<'_>,
    request: &'a Request<'a>,
    source: &Object<'_>,
) -> Result<Answer<'a>> {
    match request.current.as_ref().filter(|copy| ownership::check(&tenant.id, coverage, request, source, copy).is_ok())
    {
        Some(copy) => delete(Side::Host, copy, None),
        None => Ok(Answer::only(Action::Skip)),
    }
}

/// The answer where the copy is neither made nor updated. `current` is known to be the copy of `source`.
pub fn instead_of_writing<'a>(
    tenant: &Tenant,
    request: &Request<'_>,
    kind: &Kind,
    source: &'a Object<'a>,
    current: Option<&'a Object<'a>>,
) -> Instead<'a> {
    let Some(current) = current else { return (kind.deletion.without_copy)(tenant, request, source) };
    if matches!(kind.replacement, Replacement::OnNewUid | Replacement::OnAnyConflict)
        && is_of_earlier_object(source, current)
        // A mirror that the tenant deleted is made again, which must not reach the host.
        && !is_mirror(source)
    {
        return delete(Side::Host, current, None).map(Some);
    }
    let answer = (kind.deletion.with_copy)(source, current)?;
    Ok(answer.or_else(|| current.is_terminating().then(|| Answer::only(Action::Wait))))
}

/// Refuses to hand the data of an earlier object to a new one, unless that asks for it, as a restored one does.
pub fn check_same_data(kind: &Kind, source: &Object<'_>, wanted: &Node<'_>, current: &Object<'_>) -> Result<()> {
    let Replacement::HoldsData(is_same) = kind.replacement else { return Ok(()) };
    if !is_of_earlier_object(source, current) || is_same(wanted, &current.tree) {
        return Ok(());
    }
    let message = format!(
        "the host's {} holds the data of an earlier object of this name; name the same volume to take it over, \
         or have the host's deleted",
        current.kind,
    );
    Err(Error::new(Reason::ClaimReplaced, format!("{}.spec", source.origin), message))
}
