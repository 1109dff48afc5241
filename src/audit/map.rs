//! Whose pods are on which node.

use std::{cmp::Reverse, collections::BTreeMap};

use super::pools::Pools;
use crate::fleet::{Fleet, zone_of};

#[derive(Debug)]
pub struct Map {
    /// In order of zone and name.
    pub tiles: Vec<Tile>,
    /// Every tenant, with its number of live pods.
    pub tenants: BTreeMap<String, usize>,
}

/// One node.
#[derive(Debug)]
pub struct Tile {
    pub node: String,
    /// Empty without the label.
    pub zone: String,
    pub is_cordoned: bool,
    /// The tenants that it is dedicated to, in words.
    pub owners: Option<String>,
    /// Live pods by tenant, the most first. The host's go under the empty name.
    pub pods: Vec<(String, usize)>,
}

impl Map {
    pub(super) fn of(fleet: &Fleet<'_>, pools: &Pools<'_>) -> Self {
        let mut tenants: BTreeMap<_, _> = fleet.tenants().into_iter().map(|tenant| (tenant.to_owned(), 0)).collect();
        let mut by_node = fleet.snapshot.per_node(|_| BTreeMap::<&str, usize>::new());
        for pod in fleet.pods.iter().filter(|pod| pod.is_live()) {
            if let Some(count) = tenants.get_mut(&*pod.tenant) {
                *count += 1;
            }
            if let Some(node) = fleet.node_of(pod) {
                *by_node[node].entry(&pod.tenant).or_default() += 1;
            }
        }
        let tiles = fleet.snapshot.nodes.iter().map(|node| {
            let mut pods: Vec<_> = by_node[node].iter().map(|(&tenant, &count)| (tenant.to_owned(), count)).collect();
            pods.sort_by_key(|&(_, count)| Reverse(count));
            Tile {
                node: node.name.to_string(),
                zone: zone_of(node).unwrap_or_default().to_owned(),
                is_cordoned: node.unschedulable,
                owners: pools.with(node).next().map(super::pools::Pool::whose),
                pods,
            }
        });
        let mut tiles: Vec<_> = tiles.collect();
        tiles.sort_by(|a, b| a.zone.cmp(&b.zone));
        Self { tiles, tenants }
    }
}
