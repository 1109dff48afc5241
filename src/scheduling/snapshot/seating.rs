//! Which pods are on which node, for those who place many pods on one snapshot and cannot pass over all pods for each.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
};

use foldhash::HashMap;

use super::{Node, PerNode, Pod, Snapshot};

/// With a focus, pods in the way are named from this many nodes.
const WITNESS_NODES: usize = 3;

/// Pods and nodes go by their positions in the snapshot.
#[derive(Debug, Default)]
pub struct Seating {
    pods_by_node: Vec<Vec<usize>>,
    focus: Option<Vec<usize>>,
    /// The nodes that pods have come to or left, in order.
    changed: Vec<usize>,
    /// By name: how much of `changed` a table has seen, and the table.
    tables: RefCell<HashMap<String, (usize, PerNode<i64>)>>,
    /// How many pods were passed over, node by node.
    work: Cell<usize>,
}

impl Seating {
    pub(super) fn new(nodes: usize, pods: &[Pod<'_>]) -> Self {
        let mut pods_by_node = vec![Vec::new(); nodes];
        for (index, pod) in pods.iter().enumerate() {
            if let Some(seated) = pod.node.and_then(|node| pods_by_node.get_mut(node)) {
                seated.push(index);
            }
        }
        Self { pods_by_node, ..Self::default() }
    }
}

impl<'a> Snapshot<'a> {
    /// Each pod whose node was sent, with that node. Under a [focus](Self::focus), only those in it.
    pub fn residents(&self) -> impl Iterator<Item = (&Pod<'a>, &Node<'a>)> {
        let (all, some) = self.seating.focus.as_deref().map_or((&*self.pods, [].as_slice()), |some| (&[], some));
        let pods = all.iter().chain(some.iter().filter_map(|&index| self.pods.get(index)));
        pods.filter_map(|pod| Some((pod, self.node_of(pod)?)))
    }

    /// How many pods [`Self::residents`] passes over.
    pub fn pods_in_focus(&self) -> usize {
        self.seating.focus.as_ref().map_or(self.pods.len(), Vec::len)
    }

    /// Promises that the next pod's terms, constraints, ports and volumes are about no pods but these, given in order.
    pub fn focus(&mut self, pods: Vec<usize>) {
        self.seating.focus = Some(pods);
    }

    /// The node's pods, whatever the focus.
    pub fn pods_on(&self, node: &Node<'_>) -> impl Iterator<Item = &Pod<'a>> {
        self.positions_on(node).iter().filter_map(|&index| self.pods.get(index))
    }

    pub fn positions_on(&self, node: &Node<'_>) -> &[usize] {
        let positions = self.seating.pods_by_node.get(node.index).map_or(&[][..], Vec::as_slice);
        self.seating.work.update(|work| work.saturating_add(1 + positions.len()));
        positions
    }

    /// The steps that were taken since this was last asked, for the caller to pay.
    pub fn take_work(&self) -> usize {
        self.seating.work.take()
    }

    /// The pods of `nodes` among which to look for those in the way, in order of name.
    pub fn witnesses<'n>(&self, nodes: impl Iterator<Item = &'n Node<'n>>) -> impl Iterator<Item = &Pod<'a>> {
        let nodes = nodes.take(if self.seating.focus.is_some() { WITNESS_NODES } else { usize::MAX });
        let mut pods: Vec<_> = nodes.flat_map(|node| self.positions_on(node)).collect();
        pods.sort_unstable();
        pods.into_iter().filter_map(|&index| self.pods.get(index))
    }

    /// A figure for each node that depends only on the node and its pods. Asked again under the same `name`, it is
    /// worked out only for the nodes whose pods have changed.
    pub fn table(&self, name: &str, figure: impl Fn(&Node<'a>) -> i64) -> PerNode<i64> {
        let Seating { changed, tables, work, .. } = &self.seating;
        let mut tables = tables.borrow_mut();
        let (seen, table) = tables.entry(name.to_owned()).or_insert_with(|| (changed.len(), self.per_node(&figure)));
        let stale: BTreeSet<_> = changed.iter().skip(*seen).collect();
        work.update(|work| work.saturating_add(changed.len() - *seen));
        for node in stale.into_iter().filter_map(|&index| self.nodes.get(index)) {
            table[node] = figure(node);
        }
        *seen = changed.len();
        table.clone()
    }

    /// Takes a pod off its node, and puts it on `to`, if that is a node.
    pub fn reseat(&mut self, pod: usize, to: Option<usize>) {
        let Some(moved) = self.pods.get_mut(pod) else { return };
        let from = std::mem::replace(&mut moved.node, to);
        moved.is_terminating = false;
        if let Some(seated) = from.and_then(|node| self.seating.pods_by_node.get_mut(node)) {
            *self.seating.work.get_mut() += seated.len();
            seated.retain(|&other| other != pod);
        }
        if let Some(seated) = to.and_then(|node| self.seating.pods_by_node.get_mut(node)) {
            seated.push(pod);
        }
        self.seating.changed.extend(from.into_iter().chain(to));
    }
}
