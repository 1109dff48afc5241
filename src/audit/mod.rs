//! What is wrong with a live fleet's tenants, from the host's objects alone. Each of the [`findings`] has a file.

mod findings;
mod map;
mod pools;

use foldhash::HashMap;
use serde::Serialize;

pub use self::map::{Map, Tile};
use self::pools::Pools;
use crate::{
    drain::{Eviction, Outcome},
    error::Result,
    fleet::{Budget, Fleet, Pod},
    object::ObjectRef,
    rules::Rules,
    scheduling::Caller,
};

/// One thing that was found, or one step of a drain.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// `NAMESPACE/NAME`. Empty only in a drain, for the host's own pods.
    pub tenant: String,
    pub code: &'static str,
    pub severity: Severity,
    /// As on the host: `Pod team-a/web-0-x-shop-x-blue`.
    pub object: String,
    /// What the tenant calls it: `Pod shop/web-0`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub virtual_object: Option<String>,
    /// The node that it is about, if it is about one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replacement_node: Option<String>,
    /// What is wrong, and the way out.
    pub message: String,
}

/// The worst comes first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Critical,
    Warning,
    Info,
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::Warning => "warning",
            Self::Info => "info",
        }
    }
}

/// The findings, worst first, and who has which node.
#[derive(Debug)]
pub struct Report {
    pub entries: Vec<Entry>,
    pub map: Map,
}

/// Looks for every kind of finding. `progress` is told how many of how many pending pods have been tried.
pub fn run(
    fleet: &mut Fleet<'_>,
    rules: &Rules,
    caller: Caller<'_>,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Report> {
    let verdicts = findings::try_pending(fleet, caller, progress)?;
    let pools = Pools::of(fleet, rules)?;
    let mut entries = findings::all(findings::Subject { fleet, pools: &pools, verdicts: &verdicts });
    // A stable sort, so that a tenant's entries stay in the order of the findings.
    let ranks: HashMap<String, usize> =
        tenants_by_trouble(&entries).into_iter().enumerate().map(|(rank, (name, _))| (name.to_owned(), rank)).collect();
    entries.sort_by_cached_key(|entry| (entry.severity, ranks.get(&entry.tenant).copied()));
    Ok(Report { map: Map::of(fleet, &pools), entries })
}

/// Each tenant with its entries. The one with the most kinds of critical finding comes first, then that with the most
/// kinds of any. Counting entries instead would rank tenants by their size.
pub fn tenants_by_trouble(entries: &[Entry]) -> Vec<(&str, Vec<&Entry>)> {
    let mut by_tenant = HashMap::<_, Vec<_>>::default();
    for entry in entries {
        by_tenant.entry(&*entry.tenant).or_default().push(entry);
    }
    let mut tenants: Vec<_> = by_tenant.into_iter().collect();
    tenants.sort_by_cached_key(|(name, entries)| {
        let kinds: foldhash::HashSet<_> = entries.iter().map(|entry| (entry.severity, entry.code)).collect();
        let critical = kinds.iter().filter(|(severity, _)| *severity == Severity::Critical).count();
        (std::cmp::Reverse((critical, kinds.len())), *name)
    });
    tenants
}

impl Entry {
    /// A critical one. Its finding's table gives it the code.
    fn new(tenant: &str, object: &ObjectRef, original: Option<ObjectRef>, message: String) -> Self {
        let virtual_object = original.map(|original| original.to_string());
        Self { tenant: tenant.to_owned(), object: object.to_string(), virtual_object, message, ..Self::default() }
    }

    fn of_pod(pod: &Pod<'_>, message: String) -> Self {
        Self::new(&pod.tenant, &pod.reference(), pod.original(), message)
    }

    fn on(self, node: &str) -> Self {
        Self { node: Some(node.to_owned()), ..self }
    }

    fn of_budget(tenant: &str, budget: &Budget<'_>, message: String) -> Self {
        Self::new(tenant, &budget.reference(), budget.original(), message)
    }

    fn warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }
}

impl From<Eviction> for Entry {
    fn from(Eviction { pod, original, tenant, node, outcome, round, replacement_node, message, .. }: Eviction) -> Self {
        let (code, severity) = match outcome {
            Outcome::Replaced | Outcome::Cleared => ("drain-evicted", Severity::Info),
            Outcome::Returned => ("drain-returns", Severity::Warning),
            Outcome::NotReplaced => ("drain-not-replaced", Severity::Warning),
            Outcome::NoNode => ("drain-no-node", Severity::Critical),
            Outcome::Blocked => ("drain-blocked", Severity::Critical),
        };
        Self {
            code,
            severity,
            node: Some(node),
            round,
            replacement_node,
            ..Self::new(&tenant, &pod, original, message)
        }
    }
}
