//! Where a pod could run, as kube-scheduler would decide it, and how well its workload is set up.
//!
//! The [`workload`] gives its next pod, which is translated and read as a [`candidate`], with the claims of its
//! [`volumes`]. It goes through [`admission`]. The [`filters`] turn it and the [`snapshot`] into constraints, from which
//! [`placement`] has its answer. The [`checks`] grade the rest.

mod admission;
pub(crate) mod affinity;
pub(crate) mod candidate;
mod caveats;
mod checks;
mod filters;
pub(crate) mod node_selector;
pub(crate) mod offer;
mod placement;
mod quantity;
mod rejections;
mod replicas;
mod resources;
pub(crate) mod snapshot;
pub(crate) mod taints;
#[cfg(test)]
mod tests;
mod translated;
mod volumes;
pub(crate) mod wire;
mod workload;

use std::fmt::Display;

pub(crate) use admission::Overdrafts;
pub use admission::Refusal;
pub use checks::{Check, Grade};
pub use placement::Placement;
#[cfg(feature = "unstable-internals")]
pub use quantity::NotAQuantity;
pub use quantity::Quantity;
pub use rejections::Rejection;
pub use snapshot::{HOST_KINDS, Source, trim};

use self::{
    admission::{Admission, Extras},
    candidate::Candidate,
    checks::Subject,
    filters::Scene,
    snapshot::Snapshot,
    volumes::{Plan, templates::Maker},
    workload::Workload,
};
use crate::{
    allowance::Allowance,
    context::Related,
    error::{Error, Reason, Result},
    finding::Finding,
    object::{Object, Trail, View},
    rules::Tenant,
};

/// The most pods, nodes or keys that one message or rejection names.
const MOST_NAMED: usize = 10;

/// A workload, and a snapshot of the host to place it on.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// A Pod, or a workload with a pod template.
    pub object: &'a Object<'a>,
    /// Virtual objects: its Namespace, budgets and claims.
    pub related: Related<'a>,
    /// The host's objects of the [`HOST_KINDS`].
    pub host: &'a [Source<'a>],
    /// Places the object as it stands.
    pub untranslated: bool,
    /// Polled during long work: whether the caller has gone.
    pub is_abandoned: &'a dyn Fn() -> bool,
}

/// The answer to a [`Request`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Report {
    /// How many pods the workload asks for.
    pub replicas: u32,
    /// `None` without nodes.
    pub placement: Option<Placement>,
    /// The first wanted replica that the host's API server refuses, counted from 1, and why.
    pub refusal: Option<(u32, Refusal)>,
    /// The scheduler's plugins that matter to the pod and are taken to pass.
    pub not_evaluated: Vec<&'static str>,
    /// Grades of the workload's resilience and isolation.
    pub checks: Vec<Check>,
    /// Remarks on the translation and the snapshot.
    pub findings: Vec<Finding>,
}

/// Predicts the placement of a workload's pods, and runs the checks.
pub fn check(tenant: &Tenant, request: Request<'_>) -> Result<Report> {
    let caller = Caller { is_abandoned: request.is_abandoned, allowance: request.related.allowance };
    let workload = Workload::read(request.object)?;
    let replicas = workload.replicas()?;
    let snapshot = Snapshot::read(request.host, caller)?;
    let subject = Subject { tenant, workload: &workload, related: request.related, snapshot: &snapshot, pod: None };
    let mut report = Report { replicas: replicas.unwrap_or(0), ..Report::default() };
    // With nothing to place it against, a manifest that could not be translated still gets its checks.
    if request.host.is_empty() {
        return Ok(Report { checks: checks::run(subject)?, ..report });
    }

    let own = |pods| if request.untranslated { Ok(Vec::new()) } else { workload.replicas_among(pods, tenant, caller) };
    let (running, pending) = (own(&snapshot.pods)?, own(&snapshot.pending)?);
    let written = workload.next_pod(&running, tenant)?;
    let (tree, namespace) = if request.untranslated {
        (written.tree.clone(), written.namespace.as_ref())
    } else {
        let (tree, findings) = translated::of(tenant, &written, request.related)?;
        report.findings = findings;
        (tree, tenant.id.namespace())
    };
    let view = View::new(&tree, Trail::root(&written.origin));
    let mut pod = Candidate::read(&view, namespace)?;

    let wanted = replicas.unwrap_or(count(snapshot.nodes.len()));
    let translating = (!request.untranslated).then_some(tenant);
    let maker = Maker {
        workload: &workload,
        pod: &written,
        running: &running,
        tenant: translating,
        related: request.related,
        snapshot: &snapshot,
    };
    maker.complete(&mut pod.volumes, wanted.saturating_sub(count(running.len())))?;
    let extras =
        translating.map_or_else(|| Ok(Extras::of_workload(&workload)), |tenant| Extras::of_tenant(tenant, &written))?;
    let admission = Admission { tenant, snapshot: &snapshot, extras: &extras, pending: count(pending.len()), caller };
    report.findings.extend(admission.admit(&mut pod, &view)?);
    let scene = Scene { pod: &pod, snapshot: &snapshot, is_pinned: replicas.is_none(), caller };
    let plan = Plan::of(scene)?;

    report.checks = checks::run(Subject { pod: Some(&pod), ..subject })?;
    report.findings.extend(caveats::of_pod(&view, tenant.rules.pods.virtual_scheduler && !request.untranslated)?);
    report.findings.extend(plan.as_ref().filter(|_| wanted > 1).and_then(caveats::of_shared_claims));
    for finding in report.findings.iter_mut().filter(|finding| !finding.path.is_empty()) {
        finding.path = Trail::root(workload.template).along(&finding.path).to_string();
    }
    report.findings.extend(caveats::of_snapshot(&snapshot, &pod));
    if !snapshot.nodes.is_empty() {
        report.not_evaluated = caveats::not_evaluated(scene, &view, plan.as_ref())?;
        let placement = placement::evaluate(scene, replicas, &running)?;
        if !placement.is_exact {
            let message = "counting replicas took too long and was stopped; more may fit";
            report.findings.push(Finding::warning("count-incomplete", "", message));
        }
        (report.replicas, report.placement) = (placement.replicas, Some(placement));
    }
    let refusal = pod.refusal.clone().map(|refusal| (refusal.replica(running.len()), refusal));
    Ok(Report { refusal: refusal.filter(|(replica, _)| *replica <= report.replicas), ..report })
}

fn count(number: usize) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

/// Whoever waits for the answer, and what they may cost.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'c> {
    pub is_abandoned: &'c dyn Fn() -> bool,
    pub allowance: &'c Allowance,
}

impl Caller<'_> {
    /// Pays for work that the pod causes with the snapshot, or refuses the call.
    pub fn pay(self, units: usize) -> Result<()> {
        self.allowance.spend(units, "object")
    }

    /// Fails once the caller has gone. Nobody reads that error.
    pub fn is_waiting(self) -> Result<()> {
        if (self.is_abandoned)() {
            Err(Error::new(Reason::TooLarge, "host", "the caller did not wait for the answer"))
        } else {
            Ok(())
        }
    }
}

/// The first few of `items`, for a message.
pub(crate) fn listed(items: impl ExactSizeIterator<Item = impl Display>) -> String {
    let more = items.len().saturating_sub(MOST_NAMED);
    let named = items.take(MOST_NAMED).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    if more == 0 { named } else { format!("{named} and {more} more") }
}
