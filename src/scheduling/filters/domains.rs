//! Counts by topology domain.

use foldhash::{HashMap, HashSet};

use super::{Resident, Round};
use crate::scheduling::snapshot::{Node, PerNode, Pod, Snapshot};

/// A count for each group of nodes that share a value of one label.
pub(super) struct Domains {
    of: PerNode<Option<usize>>,
    counts: Vec<u64>,
}

impl Domains {
    /// Groups the nodes that have the label `key` and are `eligible`.
    pub fn new(snapshot: &Snapshot<'_>, key: &str, eligible: impl Fn(&Node<'_>) -> bool) -> Self {
        let mut numbers = HashMap::default();
        let of = snapshot.per_node(|node| {
            let (value, next) = (node.labels.text(key).filter(|_| eligible(node))?, numbers.len());
            Some(*numbers.entry(value).or_insert(next))
        });
        Self { of, counts: vec![0; numbers.len()] }
    }

    /// Counts each of `residents` in the domain of its node.
    pub fn counting(mut self, residents: &[Resident<'_>]) -> Self {
        for (_, node) in residents {
            self.add(node, 1);
        }
        self
    }

    pub fn of(&self, node: &Node<'_>) -> Option<usize> {
        self.of[node]
    }

    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// The count in the node's domain, if it has one.
    pub fn count(&self, node: &Node<'_>) -> Option<u64> {
        self.counts.get(self.of[node]?).copied()
    }

    pub fn add(&mut self, node: &Node<'_>, pods: u32) {
        if let Some(count) = self.of[node].and_then(|domain| self.counts.get_mut(domain)) {
            *count += u64::from(pods);
        }
    }

    /// What a round has added to each domain.
    pub fn growth(&self, round: Round<'_, '_>) -> Vec<u64> {
        let mut growth = vec![0; self.counts.len()];
        for &(node, replicas) in round {
            if let Some(count) = self.of[node].and_then(|domain| growth.get_mut(domain)) {
                *count += u64::from(replicas);
            }
        }
        growth
    }

    /// Those of `residents` that share a domain with one of `nodes`.
    pub fn near<'s>(&self, nodes: &[&Node<'_>], residents: &[Resident<'s>]) -> Vec<&'s Pod<'s>> {
        let domains: HashSet<usize> = nodes.iter().filter_map(|node| self.of(node)).collect();
        let is_near = |node| self.of(node).is_some_and(|domain| domains.contains(&domain));
        residents.iter().filter(|(_, node)| is_near(node)).map(|&(pod, _)| pod).collect()
    }
}
