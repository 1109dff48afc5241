//! Which kinds flow which way under a tenant's rules, and so what its syncer watches and may do.

mod roles;

pub use roles::{Runner, bound_roles, host_rules};

use crate::{
    kinds::{self, Coverage, Demand, Flow, any_version, has_definition},
    mirror,
    object::group_of,
    reconcile::Side,
    rules::Tenant,
};

/// Where Kubernetes puts the Events of cluster-scoped objects.
pub const CLUSTER_EVENTS: &str = "default";

/// A kind that a syncer watches.
#[derive(Debug)]
pub struct SyncedKind<'t> {
    /// With `GROUP/` for any version.
    pub api_version: String,
    /// `Pod`.
    pub name: &'t str,
    /// The side whose objects are subjects.
    pub origin: Side,
    /// Narrows the virtual cluster's watch.
    pub label_selector: &'static str,
    /// Empty for a kind that has no host side.
    pub on_host: Vec<HostWatch<'t>>,
    /// Whether only the objects that others use, or name as mirrors, need calls.
    pub is_on_demand: bool,
    /// Whether a host may lack it without any fault.
    pub is_optional: bool,
}

/// The objects of a kind that are watched on the host.
#[derive(Debug)]
pub struct HostWatch<'t> {
    /// Empty for a cluster-scoped kind.
    pub namespace: &'t str,
    /// In Kubernetes' string form.
    pub label_selector: String,
}

impl<'t> SyncedKind<'t> {
    fn virtual_only(group: &str, name: &'t str) -> Self {
        Self {
            api_version: any_version(group, name).into_owned(),
            name,
            origin: Side::Virtual,
            label_selector: "",
            on_host: Vec::new(),
            is_on_demand: true,
            is_optional: false,
        }
    }

    /// Its API group.
    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    /// Whether the virtual cluster needs the host's definition of it.
    pub fn has_definition(&self) -> bool {
        has_definition(self.group())
    }

    /// Whether an annotation can ask for a copy that nothing else asks for.
    pub fn takes_force_sync(&self) -> bool {
        self.is_on_demand && self.is_written_on_host()
    }

    /// Whether the tenant's objects get copies.
    pub fn is_written_on_host(&self) -> bool {
        self.origin == Side::Virtual && !self.on_host.is_empty()
    }
}

/// Every kind that the tenant's syncer watches, each once.
pub fn synced_kinds(tenant: &Tenant) -> Vec<SyncedKind<'_>> {
    let built_in = kinds::ALL.iter().map(|kind| (group_of(kind.api_version), kind.name));
    let ruled = tenant.rules.resources.iter().map(|rule| (rule.group.as_str(), rule.kind.as_str()));
    let mut kinds: Vec<_> = built_in.chain(ruled).filter_map(|(group, name)| to_host(tenant, group, name)).collect();

    let has_cluster_copies = kinds.iter().flat_map(|kind| &kind.on_host).any(|watch| watch.namespace.is_empty());
    let mut of_events = vec![tenant.id.namespace()];
    of_events.extend(Some(CLUSTER_EVENTS).filter(|it| has_cluster_copies && *it != tenant.id.namespace()));
    for kind in kinds::ALL.iter().filter(|kind| matches!(kind.flow, Flow::FromHost(_))) {
        let Some(demand) = (kind.demand)(&tenant.rules.sync) else { continue };
        let namespaces = if kind.naming.is_namespaced() { &of_events[..] } else { &[""] };
        kinds.push(SyncedKind {
            origin: Side::Host,
            on_host: namespaces
                .iter()
                .map(|namespace| HostWatch { namespace, label_selector: String::new() })
                .collect(),
            is_on_demand: demand == Demand::Used,
            ..SyncedKind::virtual_only(group_of(kind.api_version), kind.name)
        });
    }

    let imported = tenant.rules.imports.iter().map(|import| (import.group.as_str(), import.kind.as_str()));
    if !tenant.rules.imports.is_empty() {
        kinds.push(SyncedKind { is_on_demand: false, ..SyncedKind::virtual_only("", "Namespace") });
    }
    kinds.extend(imported.chain(mirror::made_kinds(tenant)).map(|(group, name)| SyncedKind::virtual_only(group, name)));
    let mut seen = foldhash::HashSet::default();
    kinds.retain(|kind| seen.insert((kind.group().to_owned(), kind.name)));
    kinds
}

fn to_host<'t>(tenant: &'t Tenant, group: &str, name: &'t str) -> Option<SyncedKind<'t>> {
    let coverage = Coverage::find(tenant, group, name)?;
    let demand = coverage.demand(tenant)?;
    let markers = match coverage.naming.is_namespaced() {
        // One watch then serves the copies and all that the host makes.
        true if mirror::made_kinds(tenant).any(|made| made == (group, name)) => String::new(),
        true => tenant.id.label_selector(),
        false => tenant.id.cluster_label_selector(),
    };
    let selectors: Vec<_> = [markers.as_str(), coverage.kind.watched].into_iter().filter(|it| !it.is_empty()).collect();
    let namespace = tenant.id.names(coverage.naming).host_namespace();
    Some(SyncedKind {
        label_selector: coverage.kind.watched,
        on_host: vec![HostWatch { namespace, label_selector: selectors.join(",") }],
        is_on_demand: demand == Demand::Used,
        is_optional: coverage.rule.is_none() && has_definition(group),
        ..SyncedKind::virtual_only(group, name)
    })
}
