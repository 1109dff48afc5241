//! Which rules cover a kind: a built-in table, the operator's, or both.

use std::borrow::Cow;

use super::{Demand, Flow, Kind, built_in};
use crate::{
    error::{Error, Reason, Result},
    object::{Object, group_of},
    reconcile::Merge,
    rules::{ResourceRule, ResourceSync, Scope, Tenant},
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
        let kind = built_in(group, name).filter(|kind| !matches!(kind.flow, Flow::FromHost(_) | Flow::Virtual));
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

    /// Whether the rules say `sync: none`.
    pub fn stays_virtual(self) -> bool {
        self.rule.is_some_and(|rule| rule.sync == ResourceSync::None)
    }

    /// Which of the tenant's objects its syncer copies, if any. A kind that is off still follows a rule's reference.
    pub fn demand(self, tenant: &Tenant) -> Option<Demand> {
        if self.stays_virtual() || !matches!(self.kind.flow, Flow::ToHost) {
            return None;
        }
        (self.kind.demand)(&tenant.rules.sync).or_else(|| {
            let mut references = tenant.rules.resources.iter().flat_map(|rule| &rule.references);
            let is_named =
                references.any(|it| it.kind == self.kind.name && it.group == group_of(self.kind.api_version));
            is_named.then_some(Demand::Used)
        })
    }
}

/// Whether a group's kinds come from CustomResourceDefinitions, and not with Kubernetes.
pub fn has_definition(group: &str) -> bool {
    const OF_KUBERNETES: [&str; 18] = [
        "admissionregistration",
        "apiextensions",
        "apiregistration",
        "authentication",
        "authorization",
        "certificates",
        "coordination",
        "discovery",
        "events",
        "flowcontrol.apiserver",
        "internal.apiserver",
        "networking",
        "node",
        "rbac.authorization",
        "resource",
        "scheduling",
        "storage",
        "storagemigration",
    ];
    group.contains('.') && !group.strip_suffix(".k8s.io").is_some_and(|name| OF_KUBERNETES.contains(&name))
}

/// The API version to name a kind in. It is `GROUP/` where only the caller knows which versions its clusters serve.
pub fn any_version(group: &str, name: &str) -> Cow<'static, str> {
    match built_in(group, name).filter(|_| !has_definition(group)) {
        Some(kind) => kind.api_version.into(),
        None if group.is_empty() => "v1".into(),
        None => format!("{group}/").into(),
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
