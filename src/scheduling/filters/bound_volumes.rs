//! Constraints that come from the volumes which a replica's claims are bound to.

use super::{Constraint, Explanation, Round};
use crate::scheduling::{
    Caller,
    snapshot::{Node, PersistentVolume},
    volumes::{Binding, Claim, Plan, Turns},
};

/// What ties a volume to some nodes.
#[derive(Clone, Copy)]
pub(super) struct Tie {
    pub reason: &'static str,
    /// What it costs to ask `admits`. Nothing, for a volume that has no such tie.
    pub price: fn(&PersistentVolume<'_>) -> usize,
    pub admits: fn(&PersistentVolume<'_>, &Node<'_>) -> bool,
    /// The end of a sentence about the volume.
    pub advice: fn(&PersistentVolume<'_>, &Node<'_>) -> String,
}

type Bound<'s> = Vec<(Claim<'s>, &'s PersistentVolume<'s>)>;

pub(super) struct BoundVolumes<'s> {
    tie: Tie,
    shared: Bound<'s>,
    own: Turns<Bound<'s>>,
    caller: Caller<'s>,
}

impl<'s> BoundVolumes<'s> {
    pub fn new(tie: Tie, plan: &Plan<'s>, caller: Caller<'s>) -> Self {
        let bound = |claims: &Vec<Claim<'s>>| {
            let with_volume = |claim: &Claim<'s>| match claim.binding {
                Binding::Bound(volume) if (tie.price)(volume) > 0 => Some((claim.clone(), volume)),
                _ => None,
            };
            claims.iter().filter_map(with_volume).collect()
        };
        Self { tie, shared: bound(&plan.shared), own: plan.own.map(bound), caller }
    }

    /// Once the allowance is spent every node is refused, which ends the count or the call.
    fn objector(&self, node: &Node<'_>) -> Option<&(Claim<'s>, &'s PersistentVolume<'s>)> {
        self.shared
            .iter()
            .chain(self.own.current())
            .find(|(_, volume)| self.caller.pay((self.tie.price)(volume)).is_err() || !(self.tie.admits)(volume, node))
    }
}

impl<'s> Constraint<'s> for BoundVolumes<'s> {
    fn admits(&self, node: &Node<'_>) -> bool {
        self.objector(node).is_none()
    }

    fn reason(&self) -> String {
        self.tie.reason.to_owned()
    }

    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>> {
        Explanation::by_advice(nodes, |node| {
            let (claim, volume) = self.objector(node)?;
            Some(format!("{} gets the volume {}, {}", claim.title(), volume.name, (self.tie.advice)(volume, node)))
        })
    }

    fn place(&mut self, _node: &Node<'_>, replicas: u32) {
        self.own.advance(replicas);
    }

    fn pass_over(&mut self) -> bool {
        self.own.pass_over()
    }

    fn repeats(&self, round: Round<'_, 's>) -> u32 {
        if self.own.is_steady() && round.iter().all(|(node, _)| self.admits(node)) { u32::MAX } else { 0 }
    }

    fn may_relent(&self) -> bool {
        !self.own.is_steady()
    }

    fn is_one_of_many(&self) -> bool {
        true
    }
}
