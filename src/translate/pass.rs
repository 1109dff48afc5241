//! The state of one translation.

use std::fmt;

use super::{Notes, explain};
use crate::{
    context::{Address, Cluster, Lookup, Need, Related},
    error::Result,
    finding::Finding,
    kinds::Coverage,
    object::{Edit, Object, ObjectRef, Text, Trail},
    rules::Tenant,
};

/// What a copy is for, which decides how much context it needs.
#[derive(Debug, Clone, Copy)]
pub enum Purpose<'a> {
    /// The host has none yet.
    Create,
    /// The host has this one.
    Update(&'a Object<'a>),
    /// Only where its pods can run matters.
    Placement,
    /// A budget whose sums are done.
    Budget {
        /// The result of the sums.
        host_min_available: i32,
    },
}

/// What every rewrite reads, and where it leaves its notes.
#[derive(Debug)]
pub struct Pass<'a> {
    pub tenant: &'a Tenant,
    pub coverage: Coverage<'a>,
    /// The virtual object, as the tenant wrote it.
    pub source: &'a Object<'a>,
    pub purpose: Purpose<'a>,
    pub related: Related<'a>,
    pub cluster: Option<&'a Cluster>,
    pub notes: Notes<'a>,
    explain: bool,
}

impl<'a> Pass<'a> {
    /// Prepares to translate `source`.
    pub fn new(
        tenant: &'a Tenant,
        coverage: Coverage<'a>,
        source: &'a Object<'a>,
        purpose: Purpose<'a>,
        related: Related<'a>,
        cluster: Option<&'a Cluster>,
    ) -> Self {
        Self { tenant, coverage, source, purpose, related, cluster, notes: Notes::default(), explain: false }
    }

    /// Whether to note each change with the rule behind it.
    pub fn explaining(self, explain: bool) -> Self {
        Self { explain, ..self }
    }

    pub fn finish(mut self) -> Notes<'a> {
        self.notes.settle();
        self.notes
    }

    /// Runs one named rewrite. Explaining compares before and after, so a rewrite needs no code for it. Rules do not nest.
    pub fn rule(
        &mut self,
        name: &str,
        place: &mut Edit<'_, 'a>,
        rewrite: impl FnOnce(&mut Self, &mut Edit<'_, 'a>) -> Result<()>,
    ) -> Result<()> {
        if !self.explain {
            return rewrite(self, place);
        }
        self.spend(place.node().weight(), "explain")?;
        let before = place.node().clone();
        rewrite(self, place)?;
        let is_shown = self.coverage.kind.is_shown;
        self.notes.changes.extend(explain::changes(&before, place, name, is_shown, self.related.allowance)?);
        Ok(())
    }

    /// Pays for work that can be far more than the size of `field`.
    pub fn spend(&self, units: usize, field: impl fmt::Display) -> Result<()> {
        self.related.allowance.spend(units, field)
    }

    /// The virtual namespace.
    pub fn namespace(&self) -> &'a str {
        &self.source.namespace
    }

    /// The host's copy, in an update.
    pub fn current(&self) -> Option<&'a Object<'a>> {
        if let Purpose::Update(current) = self.purpose { Some(current) } else { None }
    }

    /// One virtual object. Asks for it if the caller has not looked.
    pub fn look_up(&mut self, wanted: ObjectRef) -> Result<Lookup<&'a Object<'a>>> {
        let wanted = Need::from(wanted);
        let lookup = self.related.get(&wanted)?;
        if matches!(lookup, Lookup::Unknown) {
            self.notes.needs.push(wanted);
        }
        Ok(lookup)
    }

    /// All virtual objects that match. Asks for them, and gives `None`, if the caller has not looked.
    pub fn look_up_all(&mut self, wanted: ObjectRef) -> Result<Option<Vec<&'a Object<'a>>>> {
        let wanted = Need::from(wanted);
        if self.related.covers(&wanted)? {
            return self.related.matching(&wanted.objects).map(Some);
        }
        self.notes.needs.push(wanted);
        Ok(None)
    }

    /// The object's virtual Namespace.
    pub fn look_up_namespace(&mut self) -> Result<Lookup<&'a Object<'a>>> {
        self.look_up(ObjectRef::new("v1", "Namespace", "", self.namespace()))
    }

    /// The address of the tenant's DNS Service, without which the copy is only a preview.
    pub fn dns_ip(&mut self) -> Option<&'a Address> {
        self.cluster.and_then(|cluster| cluster.dns_ip.as_ref()).or_else(|| self.lacks("dns_ip"))
    }

    /// Likewise, of its API Service.
    pub fn kubernetes_ip(&mut self) -> Option<&'a Address> {
        self.cluster.and_then(|cluster| cluster.kubernetes_ip.as_ref()).or_else(|| self.lacks("kubernetes_ip"))
    }

    fn lacks<T>(&mut self, cluster_field: &'static str) -> Option<T> {
        self.notes.missing_from_cluster.push(cluster_field);
        None
    }

    /// The host's key for a label key of the tenant's.
    pub fn host_key(&mut self, key: Text<'a>) -> Text<'a> {
        self.notes.label_keys.push(key.clone());
        self.tenant.host_key(&key).map_or(key, Text::Owned)
    }

    /// Tells the tenant that it gets something other than it asked for at `place`.
    pub fn warn(&mut self, code: &'static str, place: &Trail<'_>, message: impl Into<String>) {
        self.notes.findings.push(Finding::warning(code, place.within_object(), message));
    }
}
