//! Disks that only one pod on a node may write, and claims that only one pod may use.

use foldhash::{HashMap, HashSet};

use super::{Constraint, Constraints, Explanation, Filter, Resident, Round, Scene};
use crate::{
    error::Result,
    scheduling::{
        snapshot::{Node, PerNode, Pod},
        volumes::{AccessModes, Claim, Plan, Source, Turns},
    },
};

pub(super) const FILTER: Filter = Filter { name: "VolumeRestrictions", prepare };

fn prepare(scene: Scene<'_>) -> Result<Constraints<'_>> {
    let mut constraints = Constraints::new();
    if let Some(disks) = Disks::of(scene)? {
        constraints.push(Box::new(disks));
    }
    if let Some(plan) = Plan::of(scene)?.filter(|plan| plan.claims(usize::MAX).any(is_exclusive)) {
        constraints.push(Box::new(OnePod::of(scene, &plan)));
    }
    Ok(constraints)
}

struct Disks<'s> {
    holders: Vec<Resident<'s>>,
    is_taken: PerNode<bool>,
    /// Whether two replicas can be on one node.
    is_shareable: bool,
}

impl<'s> Disks<'s> {
    fn of(scene: Scene<'s>) -> Result<Option<Self>> {
        let mut wanted = HashMap::default();
        for disk in scene.pod.volumes.inline.iter().filter_map(Source::disk) {
            disk.identities().for_each(|identity| *wanted.entry(identity).or_insert(true) &= disk.is_shareable);
        }
        if wanted.is_empty() {
            return Ok(None);
        }
        let holders = scene.residents_where(|pod| {
            pod.volumes.iter().filter_map(Source::disk).any(|disk| {
                let mut ours = disk.identities().filter_map(|identity| wanted.get(&identity));
                ours.any(|&is_shareable| !(is_shareable && disk.is_shareable))
            })
        })?;
        let mut is_taken = scene.snapshot.per_node(|_| false);
        for &(_, node) in &holders {
            is_taken[node] = true;
        }
        Ok(Some(Self { holders, is_taken, is_shareable: wanted.values().all(|&is_shareable| is_shareable) }))
    }
}

impl<'s> Constraint<'s> for Disks<'s> {
    fn admits(&self, node: &Node<'_>) -> bool {
        !self.is_taken[node]
    }

    fn reason(&self) -> String {
        "node(s) had no available disk".to_owned()
    }

    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>> {
        let names: HashSet<&str> = nodes.iter().map(|node| &*node.name).collect();
        let holders = self.holders.iter().filter(|(_, node)| names.contains(&*node.name)).map(|&(pod, _)| pod);
        let advice = "other pods there mount a disk of this pod's, and not all of them only read it".to_owned();
        Explanation::single(nodes, advice, holders)
    }

    fn place(&mut self, node: &Node<'_>, _replicas: u32) {
        self.is_taken[node] |= !self.is_shareable;
    }

    fn repeats(&self, _round: Round<'_, 's>) -> u32 {
        if self.is_shareable { u32::MAX } else { 0 }
    }
}

fn is_exclusive(claim: &Claim<'_>) -> bool {
    claim.spec.is_some_and(|spec| spec.traits.access.includes(AccessModes::ONE_POD))
}

/// A `ReadWriteOncePod` claim that is in use, with the pod that has it unless that is a new replica.
type Held<'s> = Option<(Claim<'s>, Option<&'s Pod<'s>>)>;

struct OnePod<'s> {
    shared: Held<'s>,
    /// The shared claim that the first replica would keep from the second.
    free: Option<Claim<'s>>,
    own: Turns<Held<'s>>,
}

impl<'s> OnePod<'s> {
    fn of(Scene { pod, snapshot, .. }: Scene<'s>, plan: &Plan<'s>) -> Self {
        let neighbours = snapshot.residents().map(|(other, _)| other).filter(|other| other.namespace == pod.namespace);
        let users: HashMap<_, _> =
            neighbours.flat_map(|pod| pod.volumes.iter().filter_map(move |each| Some((each.claim()?, pod)))).collect();
        let held = |claims: &Vec<Claim<'s>>| {
            claims
                .iter()
                .filter(|claim| is_exclusive(claim))
                .find_map(|claim| Some((claim.clone(), Some(*users.get(claim.name?)?))))
        };
        Self {
            shared: held(&plan.shared),
            free: plan.shared.iter().find(|claim| is_exclusive(claim)).cloned(),
            own: plan.own.map(held),
        }
    }

    fn held(&self) -> Option<&(Claim<'s>, Option<&'s Pod<'s>>)> {
        self.shared.as_ref().or(self.own.current().as_ref())
    }
}

impl<'s> Constraint<'s> for OnePod<'s> {
    fn admits(&self, _node: &Node<'_>) -> bool {
        self.held().is_none()
    }

    fn reason(&self) -> String {
        "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod"
            .to_owned()
    }

    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>> {
        let Some((claim, holder)) = self.held() else { return Vec::new() };
        let advice = format!("only one pod may use {}; give each a claim of its own", claim.title());
        Explanation::single(nodes, advice, holder.iter().copied())
    }

    fn place(&mut self, _node: &Node<'_>, replicas: u32) {
        if let Some(claim) = self.free.take() {
            self.shared = Some((claim, None));
        }
        self.own.advance(replicas);
    }

    fn pass_over(&mut self) -> bool {
        self.own.pass_over()
    }

    fn repeats(&self, _round: Round<'_, 's>) -> u32 {
        if self.own.is_steady() && self.held().is_none() { u32::MAX } else { 0 }
    }
}
