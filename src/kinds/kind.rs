//! What the engine must know about a kind.

use crate::{
    context::{Need, Related},
    error::Result,
    exchange::Exchange,
    mirror::Mirroring,
    object::{Edit, Node, Object, Path},
    reconcile::{Answer, Deletion, Merge, Replacement, Request, WayBack},
    rules::{ReferenceField, SelectorField, SyncMode, SyncRules, Tenant},
    tenant::{Naming, TenantId},
    translate::Pass,
};

/// A built-in kind. Each file here declares one or a few, over [`Kind::PLAIN`].
#[derive(Debug)]
pub struct Kind {
    /// The version in which references to this kind are given.
    pub api_version: &'static str,
    /// `Pod`.
    pub name: &'static str,
    /// How copies are named.
    pub naming: Naming,
    /// Which side has the original.
    pub flow: Flow,
    /// Which of the originals a syncer copies under these settings, if any.
    pub demand: fn(&SyncRules) -> Option<Demand>,
    /// Selects the objects that are worth watching, on both sides.
    pub watched: &'static str,
    /// Whether an object has a copy at all.
    pub presence: fn(&Object<'_>, Related<'_>) -> Result<Presence>,

    /// Fields that name other objects.
    pub references: &'static [ReferenceField],
    /// Fields that select pods of the object's namespace.
    pub selectors: &'static [SelectorField],
    /// Fields that hold a pod template.
    pub pod_templates: &'static [Path],
    /// What no table can say. Runs before the tables.
    pub rewrite: for<'a> fn(&mut Pass<'a>, &mut Edit<'_, 'a>) -> Result<()>,
    /// Annotations that each side keeps to itself.
    pub withheld_annotations: &'static [&'static str],
    /// The host's key for an annotation of an object in the given namespace, where it differs.
    pub annotation_key: fn(&TenantId, &str, &str) -> Option<String>,
    /// Whether an explanation or a diff may show what lies at these keys.
    pub is_shown: fn(&[&str]) -> bool,
    /// The object as the tenant wrote it, while a write of ours has put it in another state.
    pub as_written: for<'a> fn(&Object<'a>) -> Result<Option<Object<'a>>>,

    /// How a copy is made and changed. The next five say more to a merge by field.
    pub merge: Merge,
    /// Fields that follow the tenant. A copy that vcluster made loses those that the tenant's object lacks.
    pub mutable: &'static [&'static str],
    /// Whether the host refuses a change to a field outside `mutable`.
    pub others_are_immutable: bool,
    /// Fields that the host refuses to change from the first object to the second.
    pub immutable: fn(&Node<'_>, &Node<'_>) -> &'static [&'static str],
    /// Fields that are the host's once it has a value for them.
    pub host_owned: &'static [&'static str],
    /// Top-level fields that the kind's own `merge` sees to.
    pub merged_apart: &'static [&'static str],
    /// The subresources of a copy that a merge may patch.
    pub patched_subresources: &'static [&'static str],
    /// When a copy is made anew.
    pub replacement: Replacement,
    /// How the two sides end.
    pub deletion: Deletion,

    /// Annotations that the host sets and the virtual object gets, unless it has them.
    pub mirrored_annotations: &'static [&'static str],
    /// Brings what the host owns of a copy to the virtual object.
    pub way_back: for<'a> fn(&mut WayBack<'a>) -> Result<()>,

    /// How a host's own object of this kind is mirrored, and which mirrors a tenant's calls for.
    pub mirroring: Mirroring,

    /// Fits an exchange's writes in with those of other objects.
    pub order: fn(&mut Exchange<'_>) -> Result<()>,
    /// Bulky fields that no rule reads, on either side.
    pub unread: &'static [&'static str],
}

impl Kind {
    /// A namespaced kind that is copied as it is. Custom kinds are this, with the operator's tables.
    pub const PLAIN: Self = Self {
        api_version: "",
        name: "",
        naming: Naming::Namespaced,
        flow: Flow::ToHost,
        demand: |_| Some(Demand::All),
        watched: "",
        presence: |_, _| Ok(Presence::Copied),
        references: &[],
        selectors: &[],
        pod_templates: &[],
        rewrite: |_, _| Ok(()),
        withheld_annotations: &[],
        annotation_key: |_, _, _| None,
        is_shown: |_| true,
        as_written: |_| Ok(None),
        merge: Merge::BY_FIELD,
        mutable: &[],
        others_are_immutable: false,
        immutable: |_, _| &[],
        host_owned: &[],
        merged_apart: &[],
        patched_subresources: &[],
        replacement: Replacement::OnNewUid,
        deletion: Deletion::PLAIN,
        mirrored_annotations: &[],
        way_back: |back| back.mirror(|_, _| Ok(())),
        mirroring: Mirroring::PLAIN,
        order: |_| Ok(()),
        unread: &[],
    };
}

/// Which side has the original of a kind's objects.
#[derive(Debug, Clone, Copy)]
pub enum Flow {
    /// The tenant's.
    ToHost,
    /// The host's.
    FromHost(FromHost),
    /// The tenant's, and it is never copied. The answer is a preview.
    Preview,
    /// The tenant's, and it has no form on the host.
    Virtual,
}

/// Which of a kind's originals get copies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    /// Each.
    All,
    /// Those that other objects use. The rest is none of the other side's business.
    Used,
}

impl Demand {
    /// For a kind that a setting under `sync` hands to the tenant.
    pub fn of(setting: SyncMode) -> Option<Self> {
        (setting == SyncMode::ToHost).then_some(Self::All)
    }
}

/// How the virtual copy of a host's object is kept.
#[derive(Debug, Clone, Copy)]
pub struct FromHost {
    /// Makes or changes the copy of this host object.
    pub sync: for<'a> fn(&'a Tenant, &'a Request<'a>, &'a Object<'a>) -> Result<Answer<'a>>,
    /// Decides on a virtual object whose original is gone.
    pub source_is_gone: for<'a> fn(&'a Object<'a>) -> Result<Answer<'a>>,
}

/// Whether an object has a copy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Presence {
    /// It has.
    Copied,
    /// It has not.
    Skipped,
    /// The host makes its own, so a copy from earlier must go.
    MadeByHost,
    /// That depends on this object, which the caller has not looked up.
    Needs(Need),
}
