//! The pod that is to be placed, as the host's API server would store it.

use super::{
    admission::Refusal,
    affinity::{LabelSelector, Term, Terms},
    node_selector::NodeAffinity,
    resources::{Demand, HostPort, Resources, Statuses},
    snapshot::Node,
    taints::{Taint, Toleration},
    volumes::Volumes,
    wire::{Labels, Read, Str, fields},
};
use crate::{error::Result, object::View, selector::Requirement};

fields! {
    struct Spec<'a> {
        "nodeName" node_name: Str<'a>,
        "nodeSelector" node_selector: Labels<'a>,
        "tolerations" tolerations: Vec<Toleration<'a>>,
        "affinity.nodeAffinity" node_affinity: NodeAffinity<'a>,
        "affinity.podAffinity" affinity: Terms<'a>,
        "affinity.podAntiAffinity" anti_affinity: Terms<'a>,
        "topologySpreadConstraints" spread: Vec<Spread<'a>>,
        "" demand: Demand<'a>,
    }

    /// A `TopologySpreadConstraint`.
    pub struct Spread<'a> {
        "topologyKey" topology_key: Str<'a>,
        "maxSkew" max_skew: i32,
        "minDomains" min_domains: Option<i32>,
        "whenUnsatisfiable" when_unsatisfiable: Str<'a>,
        "labelSelector" selector: Option<LabelSelector<'a>>,
        "matchLabelKeys" match_label_keys: Vec<Str<'a>>,
        "nodeAffinityPolicy" node_affinity_policy: Str<'a>,
        "nodeTaintsPolicy" node_taints_policy: Str<'a>,
    }
}

/// All that the filters know of the pod.
#[derive(Debug)]
pub struct Candidate<'a> {
    pub namespace: &'a str,
    pub labels: Labels<'a>,
    pub node_name: Str<'a>,
    pub node_selector: Labels<'a>,
    pub node_affinity: NodeAffinity<'a>,
    pub tolerations: Vec<Toleration<'a>>,
    pub affinity: Box<[Term<'a>]>,
    pub anti_affinity: Box<[Term<'a>]>,
    /// Those with `DoNotSchedule`.
    pub spread: Vec<Spread<'a>>,
    /// Whether a constraint that an API server would refuse was left out. A check reports it.
    pub has_invalid_spread: bool,
    pub requests: Resources<'a>,
    pub host_ports: Box<[HostPort<'a>]>,
    pub volumes: Volumes<'a>,
    /// What admission has against it, or against a later replica.
    pub refusal: Option<Refusal>,
}

impl<'a> Candidate<'a> {
    /// Reads a Pod that is to be created in `namespace`.
    pub fn read(pod: &View<'_, 'a>, namespace: &'a str) -> Result<Self> {
        let labels = Labels::read(&pod.at("metadata.labels")?, &Str::Borrowed)?;
        let mut spec = Spec::read(&pod.at("spec")?, &Str::Borrowed)?;
        let (requests, host_ports) = (spec.demand.requests(Statuses::default()), spec.demand.host_ports());
        let (mut affinity, mut anti_affinity) = (spec.affinity.required, spec.anti_affinity.required);
        for term in affinity.iter_mut().chain(&mut anti_affinity) {
            term.fold_label_keys(&labels);
        }
        for Spread { selector, match_label_keys, .. } in &mut spec.spread {
            if let Some(selector) = selector {
                selector.fold(match_label_keys, &labels, Requirement::equal);
            }
        }
        let has_invalid_spread = !spec.spread.iter().all(Spread::is_valid);
        spec.spread.retain(|constraint| constraint.is_valid() && constraint.when_unsatisfiable == "DoNotSchedule");
        add_default_tolerations(&mut spec.tolerations);
        Ok(Self {
            namespace,
            labels,
            node_name: spec.node_name,
            node_selector: spec.node_selector,
            node_affinity: spec.node_affinity,
            tolerations: spec.tolerations,
            affinity,
            anti_affinity,
            spread: spec.spread,
            has_invalid_spread,
            requests,
            host_ports,
            volumes: Volumes::read(pod)?,
            refusal: None,
        })
    }

    pub fn tolerates(&self, taint: &Taint<'_>) -> bool {
        self.tolerations.iter().any(|toleration| toleration.covers(taint))
    }

    /// The first of the node's taints that keeps this pod off.
    pub fn untolerated<'n>(&self, node: &'n Node<'n>) -> Option<&'n Taint<'n>> {
        node.taints.iter().find(|taint| !self.tolerates(taint))
    }

    /// The first entry of the node selector that the node lacks.
    pub fn missing_label(&self, node: &Node<'_>) -> Option<&(Str<'a>, Str<'a>)> {
        self.node_selector.iter().find(|(key, value)| node.labels.get(key) != Some(value))
    }

    /// Whether the node selector and the node affinity both admit the node.
    pub fn selects(&self, node: &Node<'_>) -> bool {
        self.missing_label(node).is_none() && self.node_affinity.admits(node)
    }

    /// Whether `nodeName` is unset, or names the node.
    pub fn may_be_bound_to(&self, node: &Node<'_>) -> bool {
        self.node_name.is_empty() || self.node_name == node.name
    }
}

impl Spread<'_> {
    fn is_valid(&self) -> bool {
        spread_fault(
            &self.topology_key,
            self.max_skew.into(),
            self.min_domains.map(Into::into),
            &self.when_unsatisfiable,
        )
        .is_none()
    }
}

/// Why an API server would refuse a spread constraint with these fields.
pub fn spread_fault(
    key: &str,
    max_skew: i64,
    min_domains: Option<i64>,
    when_unsatisfiable: &str,
) -> Option<&'static str> {
    [
        (key.is_empty(), "has no topologyKey; set the node label to spread over"),
        (max_skew < 1, "needs a maxSkew of 1 or more"),
        (
            !matches!(when_unsatisfiable, "DoNotSchedule" | "ScheduleAnyway"),
            "needs whenUnsatisfiable set to DoNotSchedule or ScheduleAnyway",
        ),
        (min_domains.is_some_and(|domains| domains < 1), "needs a minDomains of 1 or more, or none"),
        (
            min_domains.is_some() && when_unsatisfiable == "ScheduleAnyway",
            "has a minDomains, which works only with DoNotSchedule; remove it",
        ),
    ]
    .into_iter()
    .find_map(|(is_wrong, fault)| is_wrong.then_some(fault))
}

/// What the admission plugin `DefaultTolerationSeconds` adds to every pod.
fn add_default_tolerations(tolerations: &mut Vec<Toleration<'_>>) {
    for key in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        if !tolerations.iter().any(|toleration| toleration.concerns(key, "NoExecute")) {
            let (key, operator, effect) = (key.into(), "Exists".into(), "NoExecute".into());
            tolerations.push(Toleration { key, operator, effect, value: Str::default() });
        }
    }
}
