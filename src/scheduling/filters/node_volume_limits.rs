//! How many volumes each CSI driver can attach to a node.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{Constraint, Constraints, Explanation, Filter, Resident, Round, Scene};
use crate::{
    allowance::Allowance,
    error::Result,
    scheduling::{
        Caller,
        snapshot::{Node, PerNode, PersistentVolumeClaim, Snapshot, find},
        volumes::{Attachment, Binding, Claim, Plan, Source, Turns},
    },
};

pub(super) const FILTER: Filter = Filter { name: "NodeVolumeLimits", prepare };

/// What tells one of a driver's volumes from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Id<'s> {
    Handle(&'s str),
    /// The namespace and name of a claim that has no volume yet.
    Claim(&'s str, &'s str),
}

/// A volume with its driver. Without an id it is new, and one replica's own.
type Volume<'s> = (&'s str, Option<Id<'s>>);

fn attached<'s>(attachment: &'s Attachment<'s>) -> Volume<'s> {
    (&attachment.driver, Some(Id::Handle(&attachment.handle)))
}

fn of_planned<'s>(claim: &Claim<'s>, namespace: &'s str) -> Option<Volume<'s>> {
    match claim.binding {
        Binding::Bound(volume) => volume.attachment.as_ref().map(attached),
        _ => Some((claim.driver()?, claim.name.map(|name| Id::Claim(namespace, name)))),
    }
}

fn of_stored<'s>(claim: &'s PersistentVolumeClaim<'s>, snapshot: &'s Snapshot<'s>) -> Option<Volume<'s>> {
    if let Some(volume) = find(&snapshot.volumes, ("", &claim.spec.volume_name)) {
        return volume.attachment.as_ref().map(attached);
    }
    let class = find(&snapshot.storage_classes, ("", claim.spec.traits.class_name()))?;
    Some((class.driver.as_ref()?, Some(Id::Claim(&claim.namespace, &claim.name))))
}

fn of_source<'s>(source: &'s Source<'s>, namespace: &str, snapshot: &'s Snapshot<'s>) -> Option<Volume<'s>> {
    match source {
        Source::Claim(name) => of_stored(find(&snapshot.claims, (namespace, name))?, snapshot),
        Source::Attached(attachment) => Some(attached(attachment)),
        Source::Exclusive(_) => None,
    }
}

fn prepare(scene: Scene<'_>) -> Result<Constraints<'_>> {
    let Scene { pod, snapshot, caller, .. } = scene;
    if snapshot.csi_nodes.is_empty() {
        return Ok(Vec::new());
    }
    let mut numbers = Numbers { caller, by_id: HashMap::default() };
    let plan = Plan::of(scene)?;
    let mut shared: Vec<_> = pod.volumes.inline.iter().filter_map(|each| of_source(each, "", snapshot)).collect();
    shared.extend(plan.iter().flat_map(|plan| &plan.shared).filter_map(|claim| of_planned(claim, pod.namespace)));
    let own = plan.map_or_else(Turns::default, |plan| {
        plan.own.map(|claims| claims.iter().filter_map(|claim| of_planned(claim, pod.namespace)).collect::<Vec<_>>())
    });

    let mut limits = BTreeMap::new();
    for &(driver, _) in shared.iter().chain(own.iter().flatten()) {
        if !limits.contains_key(driver) {
            let volumes = shared.len() + own.iter().map(|volumes| 1 + volumes.len()).sum::<usize>();
            caller.pay((8 * snapshot.nodes.len() + volumes) * Allowance::STEP)?;
            let shared = numbers.of_driver(driver, &shared)?;
            let own = own.try_map(|volumes| numbers.of_driver(driver, volumes))?;
            let room = snapshot.per_node(|node| {
                let most = snapshot.driver_on(node, driver)?.most_volumes?;
                Some(Room { most: most.into(), free: most.into(), attached: HashSet::default() })
            });
            limits.insert(driver, Limit { driver, shared, own, room, holders: Vec::new(), caller });
        }
    }
    if limits.is_empty() {
        return Ok(Vec::new());
    }
    for (pod, node) in snapshot.residents() {
        caller.is_waiting()?;
        for (driver, id) in pod.volumes.iter().filter_map(|source| of_source(source, &pod.namespace, snapshot)) {
            if let Some(limit) = limits.get_mut(driver)
                && let Some(room) = &mut limit.room[node]
            {
                room.attach(numbers.of(id)?, 1);
                limit.holders.push((pod, node));
            }
        }
    }
    Ok(limits.into_values().map(|limit| Box::new(limit) as _).collect())
}

/// Gives each id a number, since a handle can be long.
struct Numbers<'s> {
    by_id: HashMap<Id<'s>, usize>,
    caller: Caller<'s>,
}

impl<'s> Numbers<'s> {
    fn of(&mut self, id: Option<Id<'s>>) -> Result<Option<usize>> {
        if let Some(Id::Handle(handle)) = id {
            self.caller.pay(handle.len())?;
        }
        let next = self.by_id.len();
        Ok(id.map(|id| *self.by_id.entry(id).or_insert(next)))
    }

    /// Those of `volumes` that are the driver's, each once.
    fn of_driver(&mut self, driver: &str, volumes: &[Volume<'s>]) -> Result<Vec<Option<usize>>> {
        let ids = volumes.iter().filter(|(other, _)| *other == driver).map(|&(_, id)| self.of(id));
        let mut numbers = ids.collect::<Result<Vec<_>>>()?;
        numbers.sort_unstable();
        numbers.dedup_by(|a, b| a.is_some() && a == b);
        Ok(numbers)
    }
}

/// One driver's places on one node.
struct Room {
    most: i64,
    free: i64,
    attached: HashSet<usize>,
}

impl Room {
    fn attach(&mut self, volume: Option<usize>, replicas: u32) {
        let taken = volume.map_or(replicas, |number| self.attached.insert(number).into());
        self.free = self.free.saturating_sub(taken.into());
    }
}

struct Limit<'s> {
    driver: &'s str,
    shared: Vec<Option<usize>>,
    own: Turns<Vec<Option<usize>>>,
    /// `None` where there is no limit.
    room: PerNode<Option<Room>>,
    holders: Vec<Resident<'s>>,
    caller: Caller<'s>,
}

impl Limit<'_> {
    /// How many places the next replica takes. A volume that the node has already takes none.
    fn needed(&self, room: &Room) -> i64 {
        let volumes = self.shared.iter().chain(self.own.current());
        let new = volumes.filter(|volume| volume.is_none_or(|number| !room.attached.contains(&number)));
        new.count().try_into().unwrap_or(i64::MAX)
    }
}

impl<'s> Constraint<'s> for Limit<'s> {
    /// Once the allowance is spent every node is refused, which ends the count or the call.
    fn admits(&self, node: &Node<'_>) -> bool {
        self.caller.pay((self.shared.len() + self.own.current().len()) * Allowance::STEP).is_ok()
            && self.room[node].as_ref().is_none_or(|room| self.needed(room) <= room.free.max(0))
    }

    fn reason(&self) -> String {
        "node(s) exceed max volume count".to_owned()
    }

    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>> {
        let most = nodes.iter().filter_map(|node| Some(self.room[node].as_ref()?.most)).max().unwrap_or(0);
        let advice = format!("the driver {} attaches no more than {most} volume(s) to any of them", self.driver);
        let names: HashSet<&str> = nodes.iter().map(|node| &*node.name).collect();
        let holders = self.holders.iter().filter(|(_, node)| names.contains(&*node.name)).map(|&(pod, _)| pod);
        Explanation::single(nodes, advice, holders)
    }

    fn place(&mut self, node: &Node<'_>, replicas: u32) {
        if let Some(room) = &mut self.room[node] {
            self.shared.iter().chain(self.own.current()).for_each(|&volume| room.attach(volume, replicas));
        }
        self.own.advance(replicas);
    }

    fn pass_over(&mut self) -> bool {
        self.own.pass_over()
    }

    fn repeats(&self, round: Round<'_, 's>) -> u32 {
        if !self.own.is_steady() {
            return 0;
        }
        let rounds = round.iter().filter_map(|&(node, replicas)| {
            let room = self.room[node].as_ref()?;
            room.free.max(0).checked_div(self.needed(room).saturating_mul(replicas.into()))
        });
        rounds.min().map_or(u32::MAX, |rounds| rounds.try_into().unwrap_or(u32::MAX))
    }

    fn may_relent(&self) -> bool {
        !self.own.is_steady()
    }
}
