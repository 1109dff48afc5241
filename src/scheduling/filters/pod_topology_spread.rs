//! Spread constraints with `DoNotSchedule`.

use std::collections::BTreeMap;

use super::{Constraint, Constraints, Explanation, Filter, Resident, Round, Scene, domains::Domains, fixed};
use crate::{
    error::Result,
    scheduling::{candidate::Spread, snapshot::Node, wire::shortened},
};

pub(super) const FILTER: Filter = Filter { name: "PodTopologySpread", prepare };

const REASON: &str = "node(s) didn't match pod topology spread constraints";
const MISSING_LABEL: &str = "node(s) didn't match pod topology spread constraints (missing required label)";

struct Skew<'s> {
    key: &'s str,
    allowed: u64,
    counted: Vec<Resident<'s>>,
    domains: Domains,
    /// Whether the replicas themselves count.
    grows: bool,
    /// How many domains have each count. Empty when there are fewer than `minDomains`, which makes the least count zero.
    levels: BTreeMap<u64, usize>,
}

fn prepare(scene: Scene<'_>) -> Result<Constraints<'_>> {
    let Scene { pod, snapshot, .. } = scene;
    if pod.spread.is_empty() {
        return Ok(Vec::new());
    }
    let missing_key = |node: &Node<'_>| pod.spread.iter().find(|each| node.labels.get(&each.topology_key).is_none());
    let mut constraints = fixed::refuse(scene, MISSING_LABEL, |node| {
        missing_key(node).map(|spread| format!("they have no label {}", shortened(&spread.topology_key)))
    })?;

    let mut standing = snapshot.per_node(|_| None);
    for node in snapshot.nodes.iter().filter(|node| missing_key(node).is_none()) {
        scene.caller.is_waiting()?;
        standing[node] = Some((pod.selects(node), pod.untolerated(node).is_none()));
    }
    for spread in &pod.spread {
        let (honours_affinity, honours_taints) =
            (spread.node_affinity_policy != "Ignore", spread.node_taints_policy == "Honor");
        // A pinned pod's affinity leaves one domain, which has no skew.
        if scene.is_pinned && honours_affinity {
            continue;
        }
        let domains = Domains::new(snapshot, &spread.topology_key, |node| {
            standing[node]
                .is_some_and(|(selected, tolerated)| (selected || !honours_affinity) && (tolerated || !honours_taints))
        });
        constraints.push(Box::new(Skew::new(scene, spread, domains)?));
    }
    Ok(constraints)
}

impl<'s> Skew<'s> {
    fn new(scene: Scene<'s>, spread: &'s Spread<'s>, domains: Domains) -> Result<Self> {
        // Unlike elsewhere, an empty selector counts no pods.
        let selector = spread.selector.as_ref().filter(|selector| !selector.0.is_empty());
        let counted = scene.residents_where(|pod| {
            pod.namespace == scene.pod.namespace
                && !pod.is_terminating
                && selector.is_some_and(|selector| selector.selects(&pod.labels))
        })?;
        let domains = domains.counting(&counted);
        let mut levels = BTreeMap::new();
        if i32::try_from(domains.counts().len()).unwrap_or(i32::MAX) >= spread.min_domains.unwrap_or(1) {
            for &count in domains.counts() {
                *levels.entry(count).or_default() += 1;
            }
        }
        let grows = selector.is_some_and(|selector| selector.selects(&scene.pod.labels));
        Ok(Self {
            key: &spread.topology_key,
            allowed: spread.max_skew.unsigned_abs().into(),
            counted,
            domains,
            grows,
            levels,
        })
    }

    /// The most pods that a domain may have.
    fn ceiling(&self) -> u64 {
        self.levels.first_key_value().map_or(0, |(&least, _)| least) + self.allowed
    }
}

impl<'s> Constraint<'s> for Skew<'s> {
    fn admits(&self, node: &Node<'_>) -> bool {
        self.domains.count(node).unwrap_or(0) + u64::from(self.grows) <= self.ceiling()
    }

    fn reason(&self) -> String {
        REASON.to_owned()
    }

    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>> {
        let (key, max_skew) = (shortened(self.key), self.allowed);
        let advice = if self.levels.is_empty() {
            format!(
                "{key} has fewer values than minDomains, so each may have only {max_skew} of these pods; lower minDomains"
            )
        } else {
            format!(
                "their {key} would be more than {max_skew} ahead of the emptiest, even if that can take no pod; \
                 raise maxSkew, or use ScheduleAnyway"
            )
        };
        let blockers = self.domains.near(&nodes, &self.counted).into_iter();
        Explanation::single(nodes, advice, blockers)
    }

    fn place(&mut self, node: &Node<'_>, replicas: u32) {
        let Some(before) = self.domains.count(node).filter(|_| self.grows) else { return };
        self.domains.add(node, replicas);
        let Some(peers) = self.levels.get_mut(&before) else { return };
        *peers -= 1;
        if *peers == 0 {
            self.levels.remove(&before);
        }
        *self.levels.entry(before + u64::from(replicas)).or_default() += 1;
    }

    fn repeats(&self, round: Round<'_, 's>) -> u32 {
        if !self.grows {
            return u32::MAX;
        }
        let growth = self.domains.growth(round);
        // Where all domains grow alike, every skew is as it was before the round.
        if !self.levels.is_empty() && growth.array_windows().all(|[a, b]| a == b) {
            return u32::MAX;
        }
        let ceiling = self.ceiling();
        let rounds = self.domains.counts().iter().zip(growth);
        let rounds = rounds.filter_map(|(&count, growth)| ceiling.saturating_sub(count).checked_div(growth));
        rounds.min().map_or(u32::MAX, |rounds| rounds.try_into().unwrap_or(u32::MAX))
    }

    fn may_relent(&self) -> bool {
        self.grows
    }

    fn domain(&self, node: &Node<'_>) -> Option<usize> {
        self.domains.of(node).filter(|_| self.grows)
    }
}
