//! The node affinity of bound volumes, and volumes for the claims that wait for their pod.

use std::collections::BTreeSet;

use super::{
    Constraint, Constraints, Explanation, Filter, Round, Scene,
    bound_volumes::{BoundVolumes, Tie},
};
use crate::{
    allowance::Allowance,
    error::Result,
    scheduling::{
        snapshot::{Node, PersistentVolume, StorageClass, find},
        volumes::{Binding, Claim, ClaimSpec, Plan, Pool, Turns},
    },
    selector::Selector,
};

pub(super) const FILTER: Filter = Filter { name: "VolumeBinding", prepare };

const AFFINITY: Tie = Tie {
    reason: "node(s) didn't match PersistentVolume's node affinity",
    price: |volume| volume.price(),
    admits: |volume, node| volume.reaches(node),
    advice: |_, _| "whose nodeAffinity leaves them out".to_owned(),
};

fn prepare(scene: Scene<'_>) -> Result<Constraints<'_>> {
    let Some(plan) = Plan::of(scene)? else { return Ok(Vec::new()) };
    let bound = BoundVolumes::new(AFFINITY, &plan, scene.caller);
    let (shared, own) = (waiting(&plan.shared, true), plan.own.map(|claims| waiting(claims, false)));
    Ok(vec![Box::new(bound), Box::new(Binder { scene, shared, own, pool: plan.pool, settled: Vec::new() })])
}

/// A claim that is bound when its pod is placed.
struct Waiting<'s> {
    claim: Claim<'s>,
    spec: &'s ClaimSpec<'s>,
    class: &'s StorageClass<'s>,
    selected_node: Option<&'s str>,
    is_shared: bool,
}

fn waiting<'s>(claims: &[Claim<'s>], is_shared: bool) -> Vec<Waiting<'s>> {
    let waiting = |claim: &Claim<'s>| match claim.binding {
        Binding::Delayed { class, selected_node } => {
            Some(Waiting { claim: claim.clone(), spec: claim.spec?, class, selected_node, is_shared })
        }
        _ => None,
    };
    claims.iter().filter_map(waiting).collect()
}

/// Where a shared claim's volume can be reached, once the first replica has had it bound.
enum Reach<'s> {
    Volume(&'s PersistentVolume<'s>),
    /// It was made for a node with these labels.
    Labels(Vec<(&'s str, &'s str)>),
}

struct Binder<'s> {
    scene: Scene<'s>,
    /// Empty once a replica is placed.
    shared: Vec<Waiting<'s>>,
    own: Turns<Vec<Waiting<'s>>>,
    pool: Pool<'s>,
    settled: Vec<Reach<'s>>,
}

enum Offer<'b, 's> {
    /// Each claim with the volume that it takes, or `None` where one is made.
    Volumes(Vec<(&'b Waiting<'s>, Option<&'s PersistentVolume<'s>>)>),
    NothingFor(&'b Waiting<'s>),
    OutOfReach,
}

impl<'s> Binder<'s> {
    /// What the node has for the next replica.
    fn offer(&self, node: &Node<'_>) -> Result<Offer<'_, 's>> {
        let caller = self.scene.caller;
        for reach in &self.settled {
            let is_near = match reach {
                Reach::Volume(volume) => {
                    caller.pay(Allowance::STEP + volume.price())?;
                    volume.reaches(node) && volume.foreign_zone(node).is_none()
                }
                Reach::Labels(labels) => {
                    caller.pay(Allowance::STEP * (1 + labels.len()))?;
                    labels.iter().all(|&(key, value)| node.labels.text(key) == Some(value))
                }
            };
            if !is_near {
                return Ok(Offer::OutOfReach);
            }
        }
        let mut claims: Vec<_> = self.shared.iter().chain(self.own.current()).collect();
        caller.pay(claims.len() * 4 * Allowance::STEP)?;
        // The smallest chooses first.
        claims.sort_by_key(|each| each.spec.size());
        let (mut volumes, mut chosen) = (Vec::new(), BTreeSet::new());
        for each in claims {
            let volume = match each.selected_node {
                Some(selected) if selected != node.name => return Ok(Offer::NothingFor(each)),
                Some(_) => None,
                None => self.pool.best_on(node, &each.class.name, each.spec, &chosen)?,
            };
            caller.pay(each.class.price())?;
            if volume.is_none() && !each.class.provisions_for(node) {
                return Ok(Offer::NothingFor(each));
            }
            chosen.extend(volume.map(|volume| &*volume.name));
            volumes.push((each, volume));
        }
        Ok(Offer::Volumes(volumes))
    }

    /// A driver makes a volume where the node's topology labels say.
    fn made_for(&self, node: &Node<'_>, class: &'s StorageClass<'s>) -> Reach<'s> {
        let Scene { snapshot, caller, .. } = self.scene;
        let driver = class.driver.as_ref().and_then(|driver| snapshot.driver_on(node, driver));
        let keys: Vec<&str> = match driver {
            Some(driver) => driver.topology_keys.iter().map(AsRef::as_ref).collect(),
            None => class.topologies.iter().flat_map(Selector::required_keys).collect(),
        };
        let node = caller.pay(keys.len() * Allowance::STEP).ok().and_then(|()| find(&snapshot.nodes, ("", &node.name)));
        Reach::Labels(keys.into_iter().filter_map(|key| Some((key, node?.labels.text(key)?))).collect())
    }
}

impl<'s> Constraint<'s> for Binder<'s> {
    /// Once the allowance is spent every node is refused, which ends the count or the call.
    fn admits(&self, node: &Node<'_>) -> bool {
        matches!(self.offer(node), Ok(Offer::Volumes(_)))
    }

    fn reason(&self) -> String {
        let is_waiting = !(self.shared.is_empty() && self.own.current().is_empty());
        if is_waiting { "node(s) didn't find available persistent volumes to bind" } else { AFFINITY.reason }.to_owned()
    }

    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>> {
        Explanation::by_advice(nodes, |node| {
            let Ok(Offer::NothingFor(Waiting { claim, class, selected_node, .. })) = self.offer(node) else {
                return None;
            };
            let (claim, name) = (claim.title(), &class.name);
            Some(match (selected_node, &class.driver) {
                (Some(selected), _) => format!("the volume of {claim} is being made for the node {selected}"),
                (None, None) => format!("they reach no free volume of the class {name} that suits {claim}; add one"),
                (None, Some(_)) => format!("{claim} has the class {name}, whose allowedTopologies leave them out"),
            })
        })
    }

    fn place(&mut self, node: &Node<'_>, replicas: u32) {
        if let Ok(Offer::Volumes(volumes)) = self.offer(node) {
            let shared = volumes.iter().filter(|(each, _)| each.is_shared);
            let settled: Vec<_> = shared
                .map(|(each, volume)| volume.map_or_else(|| self.made_for(node, each.class), Reach::Volume))
                .collect();
            let taken: Vec<_> = volumes.into_iter().filter_map(|(_, volume)| volume).collect();
            for volume in taken {
                self.pool.take(volume);
            }
            self.settled.extend(settled);
        }
        self.shared.clear();
        self.own.advance(replicas);
    }

    fn pass_over(&mut self) -> bool {
        self.own.pass_over()
    }

    /// Volumes that are made never run out.
    fn repeats(&self, round: Round<'_, 's>) -> u32 {
        let takes_none = |node| match self.offer(node) {
            Ok(Offer::Volumes(volumes)) => volumes.iter().all(|(_, volume)| volume.is_none()),
            _ => false,
        };
        if self.own.is_steady() && round.iter().all(|(node, _)| takes_none(node)) { u32::MAX } else { 0 }
    }

    fn may_relent(&self) -> bool {
        !(self.shared.is_empty() && self.own.is_steady())
    }
}
