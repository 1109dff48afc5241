//! What the host's API server does to new pods and their claims, as of Kubernetes 1.34.
//!
//! The plugins that change a pod run first, then those that may refuse it. Quotas come last, and count the replicas.

mod charges;
mod limit_ranger;
mod overdraft;
mod priority;
mod resource_quota;
mod runtime_class;
mod validation;

pub use charges::Extras;
pub use overdraft::Overdrafts;

use super::{
    Caller,
    candidate::Candidate,
    count,
    filters::Scene,
    resources::{Demand, Statuses},
    snapshot::Snapshot,
    volumes::Plan,
    wire::{Name, Read, Str, fields},
};
use crate::{
    error::Result,
    finding::Finding,
    object::{ObjectRef, View},
    rules::Tenant,
};

/// Why the host takes no more of a workload's pods.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    /// The name of the API server's plugin.
    pub plugin: &'static str,
    /// How many more pods it takes first.
    pub admitted: u32,
    /// The quota, LimitRange or class.
    pub cause: ObjectRef,
    /// The resources at fault, as the cause names them.
    pub resources: Vec<String>,
    /// The API server's reason, then the way out.
    pub message: String,
}

impl Refusal {
    fn new(plugin: &'static str, cause: ObjectRef, message: String) -> Self {
        Self { plugin, admitted: 0, cause, resources: Vec::new(), message }
    }

    /// The number of the replica that is refused, from 1, where some are `running`.
    pub fn replica(&self, running: usize) -> u32 {
        count(running).saturating_add(self.admitted).saturating_add(1)
    }
}

fields! {
    /// What the plugins read and change of a pod's spec, besides what a candidate has.
    struct Spec<'a> {
        "" demand: Demand<'a>,
        "priorityClassName" priority_class: Name<'a>,
        "priority" priority: Option<i32>,
        "preemptionPolicy" preemption_policy: Option<Name<'a>>,
        "runtimeClassName" runtime_class: Name<'a>,
    }
}

/// The host, and who asks it to take pods.
#[derive(Clone, Copy)]
pub struct Admission<'a> {
    pub tenant: &'a Tenant,
    pub snapshot: &'a Snapshot<'a>,
    pub extras: &'a Extras,
    /// How many of the next replicas the host has taken already, though they have no node.
    pub pending: u32,
    pub caller: Caller<'a>,
}

impl<'a> Admission<'a> {
    /// Changes `pod`, which was read from `view`, as the host would, and notes in it which replica the host refuses.
    pub fn admit(self, pod: &mut Candidate<'a>, view: &View<'_, 'a>) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        let mut spec = Spec::read(&view.at("spec")?, &Str::Borrowed)?;
        spec.demand.apply_defaults();
        let defaulter = limit_ranger::add_defaults(self, pod.namespace, &mut spec.demand)?;
        let refusals = [
            priority::resolve(self.snapshot, &mut spec),
            runtime_class::apply(self, pod, &mut spec, &mut findings)?,
            defaulter.and_then(|range| validation::after_defaults(range, &spec.demand)),
            limit_ranger::check_pod(self, pod.namespace, &spec.demand)?,
        ];
        pod.requests = spec.demand.requests(Statuses::default());
        let of_pod = refusals.into_iter().flatten().next().map(|refusal| Refusal { admitted: self.pending, ..refusal });

        let plan = Plan::of(Scene { pod, snapshot: self.snapshot, is_pinned: false, caller: self.caller })?;
        let of_claim = plan.as_ref().map(|plan| limit_ranger::check_claims(self, pod.namespace, plan)).transpose()?;
        let charges = charges::of(self, &spec, view, plan.as_ref())?;
        let of_quota = resource_quota::check(self, pod.namespace, &spec.demand, &charges, &mut findings)?;
        pod.refusal = [of_claim.flatten(), of_pod, of_quota].into_iter().flatten().min_by_key(|each| each.admitted);
        Ok(findings)
    }
}
