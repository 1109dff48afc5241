//! What the objects that come with each replica count as in a quota.

use std::collections::BTreeMap;

use super::{Admission, Spec};
use crate::{
    allowance::Allowance,
    error::Result,
    object::{Object, View},
    rules::Tenant,
    scheduling::{
        quantity::Quantity,
        resources::{Requirements, Statuses, is_extended, is_huge_pages},
        volumes::{Claim, Plan, Turns},
        workload::{Kind, Workload},
    },
    selector::Requirement,
};

/// The objects besides pods and claims that the host gets.
#[derive(Debug, Default)]
pub struct Extras {
    /// Whether each pod brings a Secret with its tokens.
    token_secret: bool,
    /// The workload and what its controller makes, by the names under which a quota counts them.
    once: &'static [&'static str],
}

impl Extras {
    /// For a tenant's `pod`, as written. Its workload stays in the virtual cluster.
    pub fn of_tenant(tenant: &Tenant, pod: &Object<'_>) -> Result<Self> {
        let view = pod.view();
        let mut has_token = view.flag("spec.automountServiceAccountToken")? != Some(false);
        for volume in view.items("spec.volumes")? {
            has_token |= volume.list("projected.sources")?.iter().any(|each| each.get("serviceAccountToken").is_some());
        }
        Ok(Self { token_secret: has_token && tenant.rules.pods.tokens_in_secrets, once: &[] })
    }

    /// For a workload that is itself created on the host.
    pub fn of_workload(workload: &Workload<'_>) -> Self {
        let once: &[_] = match (workload.kind, workload.object.group(), &*workload.object.kind) {
            (Kind::Deployment, ..) => &["count/deployments.apps", "count/replicasets.apps"],
            (Kind::StatefulSet, ..) => &["count/statefulsets.apps", "count/controllerrevisions.apps"],
            (Kind::DaemonSet, ..) => &["count/daemonsets.apps", "count/controllerrevisions.apps"],
            (Kind::Job, ..) => &["count/jobs.batch"],
            (Kind::CronJob, ..) => &["count/cronjobs.batch", "count/jobs.batch"],
            (_, "apps", "ReplicaSet") => &["count/replicasets.apps"],
            (_, "", "ReplicationController") => &["replicationcontrollers", "count/replicationcontrollers"],
            _ => &[],
        };
        Self { token_secret: false, once }
    }
}

/// One new object.
pub(super) struct Charge<'c> {
    /// For a message; empty for the pod.
    pub title: String,
    pub usage: BTreeMap<String, Quantity>,
    /// The scopes that can select it, each with its value. `None` is a scope that applies to the kind and is unset.
    scopes: Vec<(&'static str, Option<&'c str>)>,
}

impl Charge<'_> {
    fn counting(title: &str, names: &[&str]) -> Self {
        let usage = names.iter().map(|&name| (name.to_owned(), Quantity::ONE)).collect();
        Self { title: title.to_owned(), usage, scopes: Vec::new() }
    }

    pub fn meets(&self, requirement: &Requirement<'_>) -> bool {
        self.scopes.iter().any(|&(scope, value)| scope == requirement.key() && requirement.admits(value))
    }
}

/// The objects of the next replicas, in the order in which they are made.
pub(super) struct Charges<'c> {
    /// Before the first replica.
    pub once: Vec<Charge<'c>>,
    pub claims: Turns<Vec<Charge<'c>>>,
    pub pod: Charge<'c>,
    /// It is made after its pod, which cannot start without it.
    pub token_secret: Option<Charge<'c>>,
}

pub(super) fn of<'c>(
    admission: Admission<'_>,
    spec: &'c Spec<'_>,
    pod: &View<'_, '_>,
    plan: Option<&Plan<'c>>,
) -> Result<Charges<'c>> {
    let Extras { token_secret, once } = admission.extras;
    let of_claims = |claims: &Vec<Claim<'c>>| {
        admission.caller.pay(claims.len() * 64 * Allowance::STEP)?;
        Ok(claims.iter().filter_map(of_claim).collect::<Vec<_>>())
    };
    let mut once = vec![Charge::counting("the workload", once)];
    once.extend(plan.map(|plan| of_claims(&plan.shared)).transpose()?.into_iter().flatten());
    Ok(Charges {
        once,
        claims: plan.map(|plan| plan.own.try_map(of_claims)).transpose()?.unwrap_or_default(),
        pod: of_pod(spec, pod)?,
        token_secret: token_secret.then(|| Charge::counting("the pod's token Secret", &["secrets", "count/secrets"])),
    })
}

fn of_claim<'c>(claim: &Claim<'c>) -> Option<Charge<'c>> {
    let spec = claim.spec.filter(|_| claim.is_new)?;
    let mut charge = Charge::counting(&claim.title(), &["count/persistentvolumeclaims"]);
    let size = Quantity::of_units(spec.size().units());
    for (name, amount) in [("persistentvolumeclaims", Quantity::ONE), ("requests.storage", size)] {
        charge.usage.insert(name.to_owned(), amount);
        if !claim.class.is_empty() {
            charge.usage.insert(format!("{}.storageclass.storage.k8s.io/{name}", claim.class), amount);
        }
    }
    charge.scopes.push(("VolumeAttributesClass", Some(&*spec.traits.attributes_class).filter(|name| !name.is_empty())));
    Some(charge)
}

pub(super) fn of_pod<'c>(spec: &'c Spec<'_>, pod: &View<'_, '_>) -> Result<Charge<'c>> {
    let demand = &spec.demand;
    let mut charge = Charge::counting("", &["pods", "count/pods"]);
    let is_compute = |name: &str| matches!(name, "cpu" | "memory" | "ephemeral-storage");
    for (name, amount) in demand.requests(Statuses::default()).iter() {
        let is_native = is_compute(name) || is_huge_pages(name);
        charge.usage.extend(is_native.then(|| (name.to_string(), *amount)));
        charge.usage.extend((is_native || is_extended(name)).then(|| (format!("requests.{name}"), *amount)));
    }
    for (name, limit) in demand.totals().limits.iter().filter(|(name, _)| is_compute(name)) {
        // A limit of zero is none, and stays so.
        let overhead = demand.overhead.get(name).filter(|_| !limit.is_zero()).copied().unwrap_or_default();
        charge.usage.insert(format!("limits.{name}"), *limit + overhead);
    }

    let asks = |Requirements { requests, limits }: &Requirements<'_>| {
        requests
            .iter()
            .chain(limits.iter())
            .any(|(name, amount)| matches!(&**name, "cpu" | "memory") && !amount.is_zero())
    };
    // Where the pod has resources of its own, they alone decide its quality of service.
    let asks =
        demand.pod_level.as_ref().map_or_else(|| demand.all_containers().any(|each| asks(&each.resources)), asks);
    let has_deadline = pod.integer("spec.activeDeadlineSeconds")?.is_some_and(|seconds| seconds >= 0);
    charge.scopes = vec![
        (if asks { "NotBestEffort" } else { "BestEffort" }, Some("")),
        (if has_deadline { "Terminating" } else { "NotTerminating" }, Some("")),
        ("PriorityClass", Some(&*spec.priority_class).filter(|name| !name.is_empty())),
        ("CrossNamespacePodAffinity", looks_across_namespaces(pod)?.then_some("")),
    ];
    Ok(charge)
}

fn looks_across_namespaces(pod: &View<'_, '_>) -> Result<bool> {
    for side in ["spec.affinity.podAffinity", "spec.affinity.podAntiAffinity"] {
        let side = pod.at(side)?;
        for (list, path) in [
            ("requiredDuringSchedulingIgnoredDuringExecution", ""),
            ("preferredDuringSchedulingIgnoredDuringExecution", "podAffinityTerm"),
        ] {
            for item in side.items(list)? {
                let term = item.at(path)?;
                if !term.list("namespaces")?.is_empty() || term.get("namespaceSelector")?.is_some() {
                    return Ok(true);
                }
            }
        }
    }
    Ok(false)
}
