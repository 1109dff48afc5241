//! Placing replicas one at a time, until all are placed or no node takes another.
//!
//! Replicas are dealt out in passes over the nodes, one to each that admits it. Once some passes have placed a pattern
//! that every constraint would admit again, it is repeated in a single step, so the time does not grow with the count.

use foldhash::HashMap;

use super::{
    filters::{Prepared, Scene},
    snapshot::{Node, PerNode, Snapshot},
};
use crate::error::Result;

/// How many replicas found a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Count {
    pub placed: u32,
    /// False if the search was cut short, so that more may fit.
    pub is_exact: bool,
}

/// Places up to `wanted` replicas on the snapshot's nodes.
pub fn place<'s>(scene: Scene<'s>, constraints: &mut [Prepared<'s>], wanted: u32) -> Result<Count> {
    let Scene { snapshot, caller, .. } = scene;
    let mut open = in_turns(constraints, snapshot, snapshot.nodes.iter().collect());
    let mut pattern = Pattern::new(snapshot);
    let mut left = wanted;
    while left > 0 {
        caller.is_waiting()?;
        let before = left;
        open.retain(|&node| {
            if left > 0 && place_one(constraints, node) {
                left -= 1;
                pattern.record(node);
                return true;
            }
            left > 0 && constraints.iter().all(|each| each.constraint.may_relent() || each.constraint.admits(node))
        });
        if left == before {
            return Ok(Count { placed: wanted - left, is_exact: !caller.allowance.is_spent() });
        }
        left -= pattern.repeat(constraints, left);
        if !scene.affords_pass(open.len().max(pattern.nodes.len()), constraints.len()) {
            break;
        }
    }
    Ok(Count { placed: wanted - left, is_exact: left == 0 })
}

/// Places one replica on `node` if every constraint admits it.
pub fn place_one(constraints: &mut [Prepared<'_>], node: &Node<'_>) -> bool {
    let is_admitted = constraints.iter().all(|each| each.constraint.admits(node));
    if is_admitted {
        for each in constraints {
            each.constraint.place(node, 1);
        }
    }
    is_admitted
}

/// Orders nodes so that spread domains take turns. Else a pass would find most of a zone's nodes too far ahead.
fn in_turns<'s>(
    constraints: &[Prepared<'s>],
    snapshot: &Snapshot<'_>,
    mut nodes: Vec<&'s Node<'s>>,
) -> Vec<&'s Node<'s>> {
    let mut turns = snapshot.per_node(|_| 0);
    for Prepared { constraint, .. } in constraints {
        let mut sizes = HashMap::<_, usize>::default();
        for &node in &nodes {
            if let Some(domain) = constraint.domain(node) {
                let size = sizes.entry(domain).or_default();
                turns[node] = turns[node].max(*size);
                *size += 1;
            }
        }
    }
    nodes.sort_by_key(|node| turns[node]);
    nodes
}

/// The placements of the last few passes. Their number doubles until a pattern shows, as in Brent's cycle search.
struct Pattern<'s> {
    nodes: Vec<&'s Node<'s>>,
    replicas: PerNode<u32>,
    passes: u32,
    most_passes: u32,
}

impl<'s> Pattern<'s> {
    fn new(snapshot: &Snapshot<'_>) -> Self {
        Self { nodes: Vec::new(), replicas: snapshot.per_node(|_| 0), passes: 0, most_passes: 1 }
    }

    fn record(&mut self, node: &'s Node<'s>) {
        if self.replicas[node] == 0 {
            self.nodes.push(node);
        }
        self.replicas[node] += 1;
    }

    /// Ends a pass: repeats the pattern as often as it fits into `most` replicas, and returns how many that placed.
    fn repeat(&mut self, constraints: &mut [Prepared<'s>], most: u32) -> u32 {
        let round: Vec<_> = self.nodes.iter().map(|&node| (node, self.replicas[node])).collect();
        let size: u32 = round.iter().map(|(_, replicas)| replicas).sum();
        let mut times = most.checked_div(size).unwrap_or(0);
        for Prepared { constraint, .. } in constraints.iter() {
            if times > 0 {
                times = times.min(constraint.repeats(&round));
            }
        }
        self.passes += 1;
        if times > 0 {
            for Prepared { constraint, .. } in constraints {
                for &(node, replicas) in &round {
                    constraint.place(node, replicas * times);
                }
            }
            self.restart(1);
        } else if self.passes == self.most_passes {
            self.restart(self.passes.saturating_mul(2));
        }
        times * size
    }

    fn restart(&mut self, most_passes: u32) {
        for node in self.nodes.drain(..) {
            self.replicas[node] = 0;
        }
        (self.passes, self.most_passes) = (0, most_passes);
    }
}
