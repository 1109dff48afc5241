//! A host's PodDisruptionBudget, as the disruption controller counts it and the API server enforces it.
//!
//! The sums come from the pods, since a status may be stale or absent. It is read only for what pods cannot tell.

use super::{Fleet, Phase, Pod, pod::Identity};
use crate::{
    budget::Policy,
    error::Result,
    object::{ObjectRef, View},
    scheduling::{
        affinity::LabelSelector,
        wire::{Read, Str, fields, shortened},
    },
    tenant::keys,
};

#[derive(Debug)]
pub struct Budget<'a> {
    pub name: Str<'a>,
    pub namespace: Str<'a>,
    uid: Str<'a>,
    /// As for a pod.
    pub tenant: Str<'a>,
    /// Empty unless it is a copy.
    pub virtual_namespace: Str<'a>,
    virtual_name: Str<'a>,
    pub(super) selector: Option<LabelSelector<'a>>,
    policy: Policy,
    lets_unready_go: bool,
    /// The scale of its pods' controllers, if the status is up to date.
    reported_scale: Option<i32>,
    reports_failure: bool,
    /// Whether the last counts that the controller wrote let an unready pod go. They outlast its failure.
    was_met: bool,
    /// Those that it selects.
    pub pods: Vec<usize>,
}

fields! {
    struct Fields<'a> {
        "metadata.generation" generation: i32,
        "spec.selector" selector: Option<LabelSelector<'a>>,
        "spec.unhealthyPodEvictionPolicy" unhealthy_policy: Str<'a>,
        "status.observedGeneration" observed_generation: i32,
        "status.expectedPods" expected: i32,
        "status.currentHealthy" healthy: i32,
        "status.desiredHealthy" desired: i32,
    }
}

impl<'a> Budget<'a> {
    pub(super) fn read(budget: &View<'_, '_>, keep: &impl Fn(&str) -> Str<'a>) -> Result<Self> {
        budget.required_text("metadata.name")?;
        let (identity, fields) = (Identity::read(budget, keep)?, Fields::read(budget, keep)?);
        let annotations = budget.string_map("metadata.annotations")?.filter(|_| identity.is_copy());
        let annotation = |key: &str| annotations.and_then(|all| all.text(key));
        let virtual_namespace = identity.labels.text(keys::NAMESPACE).filter(|_| identity.is_copy());
        let conditions = budget.list("status.conditions")?;
        let is_fresh = fields.observed_generation >= fields.generation && fields.expected > 0;
        Ok(Self {
            name: keep(shortened(&identity.name)),
            namespace: keep(shortened(&identity.namespace())),
            uid: keep(shortened(&identity.uid)),
            tenant: identity.tenant(keep),
            virtual_namespace: keep(shortened(virtual_namespace.or(annotation(keys::OBJECT_NAMESPACE)).unwrap_or(""))),
            virtual_name: keep(shortened(annotation(keys::OBJECT_NAME).unwrap_or_default())),
            selector: fields.selector,
            policy: Policy::read(budget)?,
            lets_unready_go: fields.unhealthy_policy == "AlwaysAllow",
            reported_scale: is_fresh.then_some(fields.expected),
            reports_failure: conditions.iter().any(|condition| condition.text_at("reason") == "SyncFailed"),
            was_met: fields.healthy >= fields.desired && fields.desired > 0,
            pods: Vec::new(),
        })
    }

    pub fn reference(&self) -> ObjectRef {
        let named = ObjectRef::new("policy/v1", "PodDisruptionBudget", &self.namespace, &self.name);
        ObjectRef { uid: self.uid.to_string(), ..named }
    }

    /// The budget that it is a copy of.
    pub fn original(&self) -> Option<ObjectRef> {
        (!self.virtual_name.is_empty())
            .then(|| ObjectRef::new("policy/v1", "PodDisruptionBudget", &self.virtual_namespace, &self.virtual_name))
    }

    /// Whether it has a say in the eviction of `pod`, now or once that has started.
    pub fn guards(&self, pod: &Pod<'_>) -> bool {
        let goes_anyway = self.lets_unready_go && !pod.is_ready && pod.phase == Phase::Running;
        pod.is_live() && !pod.is_node_agent && !goes_anyway
    }

    fn needs_scale(&self) -> bool {
        matches!(self.policy, Policy::MinPercent(_) | Policy::MaxCount(_) | Policy::MaxPercent(_))
    }

    /// Whether this pod makes the controller give up.
    fn fails_on(&self, pod: &Pod<'_>) -> bool {
        self.needs_scale()
            && match &*pod.controller {
                "" | "ReplicaSet" | "StatefulSet" | "ReplicationController" | "Deployment" => false,
                "Service" | "DaemonSet" | "Job" | "Node" => true,
                _ => self.reports_failure,
            }
    }

    /// As its spec says it.
    fn terms(&self) -> String {
        match self.policy {
            Policy::Unset => "neither minAvailable nor maxUnavailable".to_owned(),
            Policy::MinCount(pods) => format!("minAvailable: {pods}"),
            Policy::MinPercent(percent) => format!("minAvailable: {percent}%"),
            Policy::MaxCount(pods) => format!("maxUnavailable: {pods}"),
            Policy::MaxPercent(percent) => format!("maxUnavailable: {percent}%"),
        }
    }
}

/// A budget's sums, which follow evictions.
#[derive(Debug, Clone)]
pub struct Count {
    healthy: i32,
    desired: i32,
    /// How many would be healthy if all were well.
    capacity: i32,
    /// False where the controller expects no pods, and so allows nothing.
    expects_pods: bool,
    /// How many pods make the controller give up.
    failing: usize,
}

/// Why a budget allows no eviction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stall {
    /// The host cannot work out its numbers.
    Uncountable,
    /// It wants all of its pods.
    NoSlack,
    /// Too few of its pods are ready.
    Short,
}

impl Count {
    pub fn of(budget: &Budget<'_>, fleet: &Fleet<'_>) -> Self {
        let count = |wanted: &dyn Fn(&Pod<'_>) -> bool| {
            i32::try_from(fleet.pods_at(&budget.pods).filter(|pod| wanted(pod)).count()).unwrap_or(i32::MAX)
        };
        let managed = count(&|pod| pod.holds_a_place() && !pod.controller.is_empty());
        let unmanaged = count(&|pod| pod.holds_a_place() && pod.controller.is_empty());
        let scale = budget.reported_scale.filter(|_| budget.needs_scale() && managed > 0).unwrap_or(managed);
        Self {
            healthy: count(&|pod| pod.is_healthy()),
            desired: budget.policy.desired_healthy(scale),
            capacity: scale.saturating_add(unmanaged),
            expects_pods: if budget.needs_scale() { scale > 0 } else { budget.policy != Policy::Unset },
            failing: fleet.pods_at(&budget.pods).filter(|pod| budget.fails_on(pod)).count(),
        }
    }

    /// `None` if a ready pod may go.
    pub fn stall(&self) -> Option<Stall> {
        if self.failing > 0 || !self.expects_pods {
            Some(Stall::Uncountable)
        } else if self.healthy > self.desired && self.capacity > self.desired {
            None
        } else {
            Some(if self.capacity > self.desired { Stall::Short } else { Stall::NoSlack })
        }
    }

    /// Whether the API server would evict a running pod that only this budget selects.
    pub fn lets_go(&self, budget: &Budget<'_>, pod: &Pod<'_>) -> bool {
        let is_met = if self.failing > 0 { budget.was_met } else { self.healthy >= self.desired && self.desired > 0 };
        let has_spare = self.failing == 0 && self.expects_pods && self.healthy > self.desired;
        has_spare || (!pod.is_ready && (budget.lets_unready_go || is_met))
    }

    /// Counts a pod that has been evicted.
    pub fn lose(&mut self, budget: &Budget<'_>, pod: &Pod<'_>, is_replaced: bool) {
        self.healthy -= i32::from(pod.is_healthy());
        if !is_replaced {
            self.failing = self.failing.saturating_sub(budget.fails_on(pod).into());
        }
    }

    /// Counts a replacement that has become ready.
    pub fn regain(&mut self) {
        self.healthy += 1;
    }

    /// The particulars of a stall, and the way out.
    pub fn explain(&self, budget: &Budget<'_>) -> String {
        let (Self { healthy, desired, capacity, .. }, terms) = (self, budget.terms());
        match self.stall() {
            Some(Stall::Uncountable) if budget.policy == Policy::Unset => format!("it has {terms}; set minAvailable"),
            Some(Stall::Uncountable) => {
                let sync =
                    if budget.virtual_namespace.is_empty() { "" } else { ", or sync budgets through vtranslate" };
                format!(
                    "the host cannot work out {terms}, because its pods there have no controller with a scale; \
                     use an integer minAvailable{sync}"
                )
            }
            Some(Stall::NoSlack) => {
                let pods = if *capacity == 1 { "pod" } else { "pods" };
                format!("with {terms} and {capacity} {pods}, none may go; lower what it demands, or add replicas")
            }
            Some(Stall::Short) | None => format!(
                "with {terms} it needs {desired} ready pods and has {healthy}; have the others made ready or given a node"
            ),
        }
    }
}
