//! Mirrors: read-only virtual copies of what the host has.
//!
//! An *original* is an import, something that the host made for a tenant's object, or what a kind finds for itself,
//! as a volume does. All come by a look-up, so a syncer needs to know none of this.

mod copy;
pub mod imports;
mod made;
mod marks;
pub mod namesakes;
mod search;

pub use copy::follow_keys;
pub use made::made_kinds;
pub use marks::is_mirror;
pub use search::Search;

use self::search::Reservation;
use crate::{
    error::Result,
    exchange::Request,
    finding::Finding,
    kinds::{Kind, built_in},
    object::{Edit, Map, Node, Object, ObjectRef, group_of},
    reconcile::{Action, Answer},
    rules::Tenant,
};

/// What is particular to the mirrors of one kind.
#[derive(Debug, Clone, Copy)]
pub struct Mirroring {
    /// Finds an original that no rule has to name.
    pub original: for<'a> fn(&mut Search<'a>) -> Result<Option<Original<'a>>>,
    /// Whether a host object is kept from tenants, unless an import names that very object.
    pub is_withheld: fn(&Tenant, &Object<'_>) -> bool,
    /// Makes an original fit for the virtual cluster, given the mirror that is there.
    pub adapt: for<'a> fn(&mut Edit<'_, 'a>, Option<&'a Object<'a>>) -> Result<()>,
    /// What to say of a tenant's own object that has the name of the mirror of this original.
    pub beside_own: fn(own: &Object<'_>, original: &Object<'_>) -> Option<Finding>,
    /// Whether a mirror flows to the host as a tenant's own object would, so that pods can use it.
    pub gets_a_copy: bool,
    /// Whether a mirror stays when its original has gone.
    pub outlives_original: bool,
    /// A finalizer that would hold a mirror for ever.
    pub lifted_finalizer: &'static str,
    /// The mirrors that a tenant's object of this kind calls for, whatever the rules' `resources` say.
    pub calls_for: fn(&mut Search<'_>, &Object<'_>) -> Result<Vec<ObjectRef>>,
    /// The groups and kinds, all cluster-scoped, that the syncer must be allowed to read for those.
    pub calls_for_kinds: &'static [(&'static str, &'static str)],
}

impl Mirroring {
    /// An exact copy, where a rule asks for one.
    pub const PLAIN: Self = Self {
        original: |_| Ok(None),
        is_withheld: |_, _| false,
        adapt: |_, _| Ok(()),
        beside_own: |_, _| {
            let message = "the host offers an object under this name, but this one is your own and stays as it is; \
                           delete or rename it to get the host's";
            Some(Finding::warning("mirror-blocked", "metadata.name", message))
        },
        gets_a_copy: true,
        outlives_original: false,
        lifted_finalizer: "",
        calls_for: |_, _| Ok(Vec::new()),
        calls_for_kinds: &[],
    };
}

/// A host object that the subject is to mirror.
#[derive(Debug)]
pub struct Original<'a> {
    /// As the host has it.
    pub object: &'a Object<'a>,
    /// A merge patch with what only the finder knows.
    pub amendment: Option<Node<'a>>,
}

impl<'a> Original<'a> {
    /// With nothing to add.
    pub fn of(object: &'a Object<'a>) -> Self {
        Self { object, amendment: None }
    }
}

/// What mirroring makes of an exchange's subject.
#[derive(Debug)]
pub struct Outcome<'a> {
    /// The writes to the virtual side.
    pub answer: Answer<'a>,
    /// Whether the subject may also flow to the host.
    pub may_flow: bool,
}

/// Whether a virtual object is a mirror that must not flow to the host, as its original has that name there.
pub fn stands_for_original(object: &Object<'_>) -> bool {
    is_mirror(object) && (made::is_in_place(object) || !table_of(object.group(), &object.kind).mirroring.gets_a_copy)
}

/// Whether a host object holds tokens, or belongs to one of the two clusters themselves.
fn is_withheld(tenant: &Tenant, object: &Object<'_>) -> bool {
    (table_of(object.group(), &object.kind).mirroring.is_withheld)(tenant, object)
        || object.label("app") == Some("vcluster")
        || object.label("vcluster-name").is_some()
}

fn table_of(group: &str, kind: &str) -> &'static Kind {
    built_in(group, kind).unwrap_or(&Kind::PLAIN)
}

/// A tree's root and all that lies below it.
fn descendants<'n>(root: &'n Node<'n>) -> impl Iterator<Item = &'n Node<'n>> {
    let mut unseen = vec![root];
    std::iter::from_fn(move || {
        let node = unseen.pop()?;
        unseen.extend(node.as_list().unwrap_or_default());
        unseen.extend(node.as_map().into_iter().flat_map(Map::iter).map(|(_, value)| value));
        Some(node)
    })
}

/// Makes, keeps or removes the subject as a mirror, if it is one or should be.
pub fn sync<'a>(tenant: &'a Tenant, request: &'a Request<'a>) -> Result<Outcome<'a>> {
    let (subject, mut search) = (&request.subject, Search::new(tenant, request));
    let kind = table_of(group_of(&subject.api_version), &subject.kind);
    let mut original = None;
    // What a tenant asks the host for wins over an import, as its own object does.
    for find in [made::original, imports::original, kind.mirroring.original] {
        if original.is_none() && search.reservation == Reservation::None {
            original = find(&mut search)?;
        }
    }
    let mirror = request.virtual_object().filter(|it| is_mirror(it));
    let mut answer = match (original, search.own(), mirror) {
        _ if search.is_incomplete() => Answer::default(),
        (Some(original), Some(own), _) => {
            search.findings.extend((kind.mirroring.beside_own)(own, original.object));
            Answer::default()
        }
        (Some(original), None, _) => copy::write(&mut search, kind, &original, mirror)?,
        (None, _, Some(mirror)) => copy::remove(kind, mirror)?,
        (None, ..) => Answer::default(),
    };
    match (search.is_incomplete(), request.related().failure()) {
        (false, _) => {}
        (true, None) => answer = Answer::only(Action::Preview),
        // All stays as it is, and a tenant's own object goes its way.
        (true, Some(_)) if search.own().is_some() => {}
        (true, Some(reason)) => {
            let message = format!("the host's original cannot be read, so this does not follow it: {reason:.500}");
            search.findings.push(Finding::warning("mirror-stale", "", message));
        }
    }
    // A tenant's edit of a mirror is undone before it can reach the host.
    let may_flow = answer.action == Action::None
        && search.reservation != Reservation::Held
        && !mirror.is_some_and(stands_for_original);
    answer.findings.extend(search.findings);
    Ok(Outcome { answer, may_flow })
}

/// The mirrors that the subject calls for, or `None` until the caller has looked up more.
pub fn called_for<'a>(tenant: &'a Tenant, request: &'a Request<'a>) -> Result<Option<Vec<ObjectRef>>> {
    let Some(object) = request.virtual_object() else { return Ok(Some(Vec::new())) };
    let mut search = Search::new(tenant, request);
    let mut mirrors = (table_of(object.group(), &object.kind).mirroring.calls_for)(&mut search, object)?;
    mirrors.extend(made::called_for(tenant, object));
    mirrors.sort_unstable();
    mirrors.dedup();
    Ok((!search.is_incomplete() || request.related().failure().is_some()).then_some(mirrors))
}
