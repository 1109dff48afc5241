//! What the engine must know about a kind.

use super::{Pass, kinds, unknown_kind};
use crate::{
    context::{Need, Related},
    error::Result,
    object::{Edit, Node, Object, Path},
    rules::{ReferenceField, ResourceRule, Scope, SelectorField},
    tenant::{Tenant, TenantId},
};

/// A built-in kind. Each file of `kinds/` declares one or a few, over [`Kind::PLAIN`].
#[derive(Debug)]
pub struct Kind {
    /// The version in which references to this kind are given.
    pub api_version: &'static str,
    /// `Pod`.
    pub name: &'static str,
    /// How copies are named.
    pub naming: Naming,
    /// How copies are updated and replaced.
    pub lifecycle: Lifecycle,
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

    /// Fields that follow the tenant. A copy that vcluster made loses those that the tenant's object lacks.
    pub mutable: &'static [&'static str],
    /// Whether the host refuses a change to a field outside `mutable`.
    pub others_are_immutable: bool,
    /// Fields that the host refuses to change from the first object to the second.
    pub immutable: fn(&Node<'_>, &Node<'_>) -> &'static [&'static str],
    /// Fields that are the host's once it has a value for them.
    pub host_owned: &'static [&'static str],
    /// Annotations that the host sets and the virtual object mirrors.
    pub mirrored_annotations: &'static [&'static str],
    /// What becomes of the host's status on the virtual side.
    pub status: Status,
}

impl Kind {
    /// A namespaced kind that is copied as it is. Custom kinds are this, with the operator's tables.
    pub const PLAIN: Self = Self {
        api_version: "",
        name: "",
        naming: Naming::Namespaced,
        lifecycle: Lifecycle::Plain,
        presence: |_, _| Ok(Presence::Copied),
        references: &[],
        selectors: &[],
        pod_templates: &[],
        rewrite: |_, _| Ok(()),
        withheld_annotations: &[],
        annotation_key: |_, _, _| None,
        mutable: &[],
        others_are_immutable: false,
        immutable: |_, _| &[],
        host_owned: &[],
        mirrored_annotations: &[],
        status: Status::Mirrored { except: &[], references: &[] },
    };
}

/// How a kind's copies are named.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// `name-x-namespace-x-tenant`, in the host namespace.
    Namespaced,
    /// A short hash, in the host namespace.
    Short,
    /// `vcluster-name-x-hostnamespace-x-tenant`, cluster-scoped.
    Cluster,
    /// The host's own object, such as a Node.
    Unchanged,
}

impl Naming {
    /// Whether objects of the kind live in namespaces.
    pub fn is_namespaced(self) -> bool {
        matches!(self, Self::Namespaced | Self::Short)
    }

    /// The copy's name.
    pub fn host_name(self, tenant: &TenantId, name: &str, namespace: &str) -> String {
        match self {
            Self::Namespaced => tenant.host_name(name, namespace),
            Self::Short => tenant.short_name(name, namespace),
            Self::Cluster => tenant.cluster_name(name),
            Self::Unchanged => name.to_owned(),
        }
    }

    /// The copy's namespace; empty for a cluster-scoped kind.
    pub fn host_namespace(self, tenant: &TenantId) -> &str {
        self.namespace(tenant.namespace())
    }

    /// `namespace`, or nothing for a cluster-scoped kind.
    pub fn namespace(self, namespace: &str) -> &str {
        if self.is_namespaced() { namespace } else { "" }
    }
}

/// How a kind's copies are updated and replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lifecycle {
    /// Each top-level field of the object or its `spec` is one value. A new uid replaces the copy.
    Plain,
    /// As `Plain`, but fields merge at every depth, because the host may default any of them.
    Custom,
    /// As `Plain`, and cheap to make again: a change to an immutable field replaces the copy.
    Data,
    /// A claim: it holds data, so it is never replaced.
    Claim,
    /// A volume: likewise.
    Volume,
    /// The host allocates its addresses, and the copy outlives a change of uid.
    Service,
    /// Nearly immutable, and it runs only once.
    Pod,
    /// Never synced; answered as a preview.
    Workload,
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

/// What becomes of the host's status on the virtual side.
#[derive(Debug, Clone, Copy)]
pub enum Status {
    /// Nothing: each side computes its own.
    Separate,
    /// It is copied.
    Mirrored {
        /// Fields of the status that stay the virtual object's.
        except: &'static [&'static str],
        /// Paths, below the status, of references with a `name` and `namespace` that get their virtual names back.
        references: &'static [&'static str],
    },
}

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
    /// `None` if no rule covers the kind.
    pub fn find(tenant: &'a Tenant, group: &str, name: &str) -> Option<Self> {
        static CUSTOM: Kind = Kind { lifecycle: Lifecycle::Custom, ..Kind::PLAIN };
        let rule = tenant.rules.resources.iter().find(|rule| rule.kind == name && rule.group == group);
        match (kinds::built_in(group, name), rule.map(|rule| rule.scope)) {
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
