//! The volumes that no claim has taken yet.
//!
//! A host can have a few local volumes on each of thousands of nodes, so they are shelved by where they can be reached.

use std::collections::{BTreeMap, BTreeSet, hash_map::Entry};

use foldhash::HashMap;

use super::ClaimSpec;
use crate::{
    allowance::Allowance,
    error::Result,
    scheduling::{
        Caller,
        affinity::LabelSelector,
        node_selector::NodeSelector,
        quantity::Quantity,
        snapshot::{Node, PersistentVolume, Snapshot},
    },
};

/// Volumes by size and then by name, which is the order in which a claim is offered them.
type Shelf<'s> = BTreeMap<(Quantity, &'s str), &'s PersistentVolume<'s>>;

pub struct Pool<'s> {
    snapshot: &'s Snapshot<'s>,
    classes: HashMap<&'s str, Shelves<'s>>,
    caller: Caller<'s>,
}

/// The volumes of one class.
#[derive(Default)]
struct Shelves<'s> {
    /// By their number of access modes.
    by_modes: BTreeMap<u32, Shelf<'s>>,
    /// By a label's key and value. A node reaches one of these only if it has a label that the volume is shelved under.
    by_label: BTreeMap<&'s str, HashMap<&'s str, Shelf<'s>>>,
    elsewhere: Shelf<'s>,
}

impl<'s> Shelves<'s> {
    fn each_of(&mut self, volume: &'s PersistentVolume<'s>, visit: impl Fn(&mut Shelf<'s>)) {
        visit(self.by_modes.entry(volume.traits.access.count()).or_default());
        let Some(anchors) = volume.node_affinity.as_ref().and_then(NodeSelector::anchors) else {
            return visit(&mut self.elsewhere);
        };
        for (key, values) in anchors {
            let by_value = self.by_label.entry(key).or_default();
            for value in values {
                visit(by_value.entry(value).or_default());
            }
        }
    }
}

impl<'s> Pool<'s> {
    pub fn new(snapshot: &'s Snapshot<'s>, caller: Caller<'s>) -> Self {
        Self { snapshot, classes: HashMap::default(), caller }
    }

    /// Puts a class's free volumes on the shelves, unless they have been.
    pub fn stock(&mut self, class: &'s str) -> Result<()> {
        let Entry::Vacant(entry) = self.classes.entry(class) else { return Ok(()) };
        self.caller.pay(self.snapshot.volumes.len() * Allowance::STEP)?;
        let (shelves, volumes) = (entry.insert(Shelves::default()), self.snapshot.volumes.iter());
        for volume in volumes.filter(|volume| volume.is_available && volume.traits.class_name() == class) {
            shelves.each_of(volume, |shelf| _ = shelf.insert((volume.capacity, &volume.name), volume));
        }
        Ok(())
    }

    pub fn take(&mut self, volume: &'s PersistentVolume<'s>) {
        if let Some(shelves) = self.classes.get_mut(volume.traits.class_name()) {
            shelves.each_of(volume, |shelf| _ = shelf.remove(&(volume.capacity, &*volume.name)));
        }
    }

    /// Takes the volume that the controller gives a claim which waits for no pod: of those with the fewest access
    /// modes, the smallest.
    pub fn bind_at_once(&mut self, class: &'s str, claim: &ClaimSpec<'_>) -> Result<Option<&'s PersistentVolume<'s>>> {
        self.stock(class)?;
        let is_wanted =
            |volume: &PersistentVolume<'_>| claim.volume_name.is_empty() || *claim.volume_name == *volume.name;
        let shelves = self.classes.get(class).into_iter().flat_map(|shelves| shelves.by_modes.values());
        let found = shelves.map(|shelf| self.first(shelf, claim, is_wanted)).find_map(Result::transpose).transpose()?;
        Ok(found.inspect(|volume| self.take(volume)))
    }

    /// The volume that the scheduler would give a claim on this node: the smallest, besides those `chosen` for others.
    pub fn best_on(
        &self,
        node: &Node<'_>,
        class: &str,
        claim: &ClaimSpec<'_>,
        chosen: &BTreeSet<&str>,
    ) -> Result<Option<&'s PersistentVolume<'s>>> {
        let Some(Shelves { by_label, elsewhere, .. }) = self.classes.get(class) else { return Ok(None) };
        self.caller.pay(by_label.keys().map(|key| 2 * Allowance::STEP + key.len()).sum())?;
        let near = by_label.iter().filter_map(|(key, by_value)| by_value.get(node.labels.text(key)?));
        let mut found = Vec::new();
        for offered in near.chain([elsewhere]) {
            found.extend(self.first(offered, claim, |volume| !chosen.contains(&*volume.name) && volume.reaches(node))?);
        }
        Ok(found.into_iter().min_by_key(|volume| (volume.capacity, &volume.name)))
    }

    fn first(
        &self,
        offered: &Shelf<'s>,
        claim: &ClaimSpec<'_>,
        is_wanted: impl Fn(&PersistentVolume<'_>) -> bool,
    ) -> Result<Option<&'s PersistentVolume<'s>>> {
        for (_, &volume) in offered.range((claim.size(), "")..) {
            self.caller.pay(2 * Allowance::STEP + volume.price() + LabelSelector::price(claim.selector.as_ref()))?;
            if volume.suits(claim) && is_wanted(volume) {
                return Ok(Some(volume));
            }
        }
        Ok(None)
    }
}
