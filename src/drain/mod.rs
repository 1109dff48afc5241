//! A drain played through, as `kubectl drain --ignore-daemonsets --delete-emptydir-data --force` would run it.
//!
//! All of the nodes are cordoned first. A round then evicts every pod that the budgets let go, and finds the
//! replacements their nodes. Those become ready, which may let the next round evict more.

mod outcome;

use foldhash::HashMap;

pub use self::outcome::{Eviction, Outcome};
use crate::{
    allowance::Allowance,
    error::{Error, Result},
    fleet::{Count, Fleet, Phase, Pod},
    scheduling::{Caller, Overdrafts, offer::Offer, wire::shortened},
};

const UNREACHABLE: &str = "node.kubernetes.io/unreachable";

/// Plays the drain of `nodes` on a fleet that was read for it, and leaves the fleet's snapshot as the drain would.
///
/// The evictions come in order, and then the pods that stay. `progress` is told how many of how many are evicted.
pub fn play(
    fleet: &mut Fleet<'_>,
    nodes: &[String],
    caller: Caller<'_>,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Vec<Eviction>> {
    let mut waiting = cordon(fleet, nodes)?;
    let total = waiting.len();
    let counts = fleet.budgets.iter().map(|budget| Count::of(budget, fleet)).collect();
    let mut drain = Drain { fleet, caller, counts, overdrafts: Overdrafts::default(), steps: Vec::new() };
    let mut stranded = Vec::new();
    for round in 1.. {
        let first = drain.steps.len();
        for pod in std::mem::take(&mut waiting) {
            if !drain.evict(pod, round) {
                waiting.push(pod);
            }
            caller.pay(Allowance::STEP + drain.fleet.snapshot.take_work())?;
        }
        if drain.steps.len() == first {
            break;
        }
        // Those that are pending already are ahead in the scheduler's queue.
        drain.retry(&mut stranded)?;
        for step in first..drain.steps.len() {
            if drain.admit(step)? && !drain.replace(step)? {
                stranded.push(step);
            }
            progress(step + 1, total);
        }
        drain.retry(&mut stranded)?;
    }
    let Drain { fleet, counts, steps, .. } = drain;
    let evicted = steps.into_iter().filter_map(|step| Eviction::done(fleet, step));
    let refused = waiting.into_iter().filter_map(|pod| Eviction::refused(fleet, &counts, pod));
    evicted.chain(refused).map(|eviction| caller.pay(eviction.price()).map(|()| eviction)).collect()
}

/// Refuses the name of a node that the fleet lacks.
pub fn check_nodes(fleet: &Fleet<'_>, nodes: &[String]) -> Result<()> {
    match nodes.iter().enumerate().find(|(_, name)| fleet.node_named(name).is_none()) {
        Some((index, name)) => {
            let message = format!("the host has no Node {:?}; check the name, and include the Nodes", shortened(name));
            Err(Error::invalid(format_args!("nodes[{index}]"), message))
        }
        None => Ok(()),
    }
}

/// Returns the pods to evict: by node, and there first those whose eviction costs a budget nothing.
fn cordon(fleet: &mut Fleet<'_>, nodes: &[String]) -> Result<Vec<usize>> {
    check_nodes(fleet, nodes)?;
    let turns: HashMap<&str, usize> = nodes.iter().enumerate().rev().map(|(turn, name)| (&**name, turn)).collect();
    for node in &mut fleet.snapshot.nodes {
        node.unschedulable |= turns.contains_key(&*node.name);
    }
    let evictable = fleet.pods.iter().enumerate().filter(|(_, pod)| !pod.is_node_agent);
    let mut pods: Vec<_> = evictable
        .filter_map(|(position, pod)| Some((turns.get(&*pod.node_name)?, pod.is_healthy(), position)))
        .collect();
    pods.sort_unstable();
    Ok(pods.into_iter().map(|(.., position)| position).collect())
}

struct Drain<'d, 'a> {
    fleet: &'d mut Fleet<'a>,
    caller: Caller<'d>,
    /// For each of the fleet's budgets.
    counts: Vec<Count>,
    overdrafts: Overdrafts,
    steps: Vec<Step>,
}

/// An eviction that took place.
struct Step {
    pod: usize,
    round: u32,
    /// Why the host does not create its replacement.
    refusal: Option<String>,
    /// What the nodes last said to its replacement.
    offer: Option<Offer>,
}

fn is_replaced(pod: &Pod<'_>) -> bool {
    pod.workload.is_some() && pod.holds_a_place()
}

/// Whether no kubelet will confirm that the pod has ended, which kubectl waits for.
fn is_cut_off(fleet: &Fleet<'_>, pod: &Pod<'_>) -> bool {
    fleet.node_of(pod).is_some_and(|node| node.taints.iter().any(|taint| taint.key == UNREACHABLE))
}

impl Drain<'_, '_> {
    /// Evicts a pod if the API server would.
    fn evict(&mut self, position: usize, round: u32) -> bool {
        if self.fleet.pods.get(position).is_some_and(|pod| is_cut_off(self.fleet, pod)) {
            return false;
        }
        let Fleet { pods, budgets, snapshot, .. } = &mut *self.fleet;
        let Some(pod) = pods.get(position) else { return false };
        let is_allowed = match *pod.budgets {
            _ if pod.phase != Phase::Running || pod.is_terminating => true,
            [] => true,
            [only] => self.counts.get(only).zip(budgets.get(only)).is_some_and(|(count, it)| count.lets_go(it, pod)),
            _ => false,
        };
        if !is_allowed {
            return false;
        }
        for &number in &pod.budgets {
            if let Some((count, budget)) = self.counts.get_mut(number).zip(budgets.get(number)) {
                count.lose(budget, pod, is_replaced(pod));
            }
        }
        if let Some(resident) = pod.resident {
            snapshot.reseat(resident, None);
        }
        self.steps.push(Step { pod: position, round, refusal: None, offer: None });
        true
    }

    /// Whether an evicted pod gets a replacement that the host's quotas let in.
    fn admit(&mut self, step: usize) -> Result<bool> {
        let Some(step) = self.steps.get_mut(step).filter(|step| self.fleet.pods.get(step.pod).is_some_and(is_replaced))
        else {
            return Ok(false);
        };
        step.refusal = self.fleet.refusal(step.pod, &mut self.overdrafts, self.caller)?;
        Ok(step.refusal.is_none())
    }

    /// Looks for a node for an evicted pod's replacement. False if that is left pending.
    fn replace(&mut self, step: usize) -> Result<bool> {
        self.caller.is_waiting()?;
        let Some(step) = self.steps.get_mut(step) else { return Ok(true) };
        let &mut Offer::Taken { node, .. } = step.offer.insert(self.fleet.offer(step.pod, self.caller)?) else {
            return Ok(false);
        };
        let Some(pod) = self.fleet.pods.get(step.pod) else { return Ok(true) };
        if let Some(resident) = pod.resident {
            self.fleet.snapshot.reseat(resident, Some(node));
        }
        // What keeps a running pod from being ready is taken to hold for its replacement too.
        if pod.is_ready || pod.is_terminating {
            for &number in &pod.budgets {
                self.counts.get_mut(number).into_iter().for_each(Count::regain);
            }
        }
        Ok(true)
    }

    /// Offers pending replacements again, for as long as that places one.
    ///
    /// Evictions make room only on cordoned nodes, so those that no other pod attracts or repels are given up.
    fn retry(&mut self, stranded: &mut Vec<usize>) -> Result<()> {
        stranded.retain(|&step| {
            let pod = self.steps.get(step).and_then(|step| self.fleet.pods.get(step.pod));
            pod.is_some_and(|pod| pod.looks_at_pods() || !pod.repulsions.is_empty())
        });
        loop {
            let before = stranded.len();
            for step in std::mem::take(stranded) {
                if !self.replace(step)? {
                    stranded.push(step);
                }
            }
            if stranded.len() == before {
                return Ok(());
            }
        }
    }
}
