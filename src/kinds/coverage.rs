//! Which rules cover a kind: a built-in table, the operator's, or both.

use super::{Flow, Kind, built_in};
use crate::{
    error::{Error, Reason, Result},
    object::Object,
    reconcile::Merge,
    rules::{ResourceRule, Scope, Tenant},
    tenant::Naming,
};

/// The host may default a field at any depth.
static CUSTOM: Kind = Kind { merge: Merge::AT_EVERY_DEPTH, ..Kind::PLAIN };

/// All the rules for one kind under one tenant.
#[derive(Debug, Clone, Copy)]
pub struct Coverage<'a> {
    /// The built-in table.
    pub kind: &'static Kind,
    /// The operator's table.
    pub rule: Option<&'a ResourceRule>,
    /// How copies are named.
    pub naming: Naming,
}

impl<'a> Coverage<'a> {
    /// `None` if no rule gives the tenant's objects of this kind a name on the host.
    pub fn find(tenant: &'a Tenant, group: &str, name: &str) -> Option<Self> {
        let rule =
            tenant.rules.resources.iter().map(|rule| &**rule).find(|rule| rule.kind == name && rule.group == group);
        let kind = built_in(group, name).filter(|kind| !matches!(kind.flow, Flow::FromHost(_)));
        match (kind, rule.map(|rule| rule.scope)) {
            (Some(kind), _) => Some(Self { kind, rule, naming: kind.naming }),
            (None, Some(Scope::Namespaced)) => Some(Self { kind: &CUSTOM, rule, naming: Naming::Namespaced }),
            (None, Some(Scope::Cluster)) => Some(Self { kind: &CUSTOM, rule, naming: Naming::Cluster }),
            (None, None) => None,
        }
    }

    /// Refuses an object whose kind no rule covers.
    pub fn of(tenant: &'a Tenant, object: &Object<'_>) -> Result<Self> {
        Self::find(tenant, object.group(), &object.kind)
            .ok_or_else(|| unknown_kind(format!("{}.kind", object.origin), &object.api_version, &object.kind))
    }
}

/// How the host names the objects of a kind, if a rule covers it or they are the host's own.
pub fn naming_of(tenant: &Tenant, group: &str, name: &str) -> Option<Naming> {
    let hosts_own = || built_in(group, name).map(|kind| kind.naming).filter(|naming| *naming == Naming::Unchanged);
    Coverage::find(tenant, group, name).map(|coverage| coverage.naming).or_else(hosts_own)
}

pub fn unknown_kind(field: String, api_version: &str, kind: &str) -> Error {
    let message = format!("no rule covers {kind:.100} of {api_version:.300}; add it to `resources` in the rules file");
    Error::new(Reason::UnknownKind, field, message)
}
