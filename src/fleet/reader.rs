//! From a host's objects, in any order, to a [`Fleet`].

use foldhash::{HashMap, HashSet};

use super::{Budget, Fleet, LabelIndex, Phase, Pod, Steering, placing};
use crate::{
    allowance::Allowance,
    error::{Error, Result},
    object::{Edit, Node, View},
    scheduling::{
        Caller,
        wire::{Read, Str, shortened},
    },
};

/// The price of a pair of a selector and a pod, which may be stored.
pub(super) const MATCH: usize = 4 * Allowance::STEP;

/// Keeps a few fields of each object, so that the objects need never be in memory together.
#[derive(Debug)]
pub struct Reader<'a> {
    fleet: Fleet<'a>,
    /// The nodes whose pods may have to be placed again.
    drained: HashSet<String>,
    /// The positions of the fleet's steerings, by their JSON.
    steerings: HashMap<Vec<u8>, usize>,
}

impl<'a> Reader<'a> {
    pub fn new(drained: &[String]) -> Self {
        Self { fleet: Fleet::default(), drained: drained.iter().cloned().collect(), steerings: HashMap::default() }
    }

    /// Reads one object. `keep` gives a string that outlives it.
    pub fn add(&mut self, object: &mut Edit<'_, '_>, keep: &impl Fn(&str) -> Str<'a>) -> Result<()> {
        let is = |api_version, kind| {
            object.node().text_at("kind") == kind && object.node().text_at("apiVersion") == api_version
        };
        let (is_budget, is_pod) = (is("policy/v1", "PodDisruptionBudget"), is("v1", "Pod"));
        let ignored = self.fleet.snapshot.ignored;
        if !is_budget {
            self.fleet.snapshot.take_in(object, keep)?;
        }
        let object = object.view();
        if self.fleet.snapshot.ignored > ignored {
            self.fleet
                .passed_over
                .insert((keep(shortened(object.text("apiVersion")?)), keep(shortened(object.text("kind")?))));
        }
        let added = if is_budget {
            Budget::read(&object, keep).map(|budget| self.fleet.budgets.push(budget))
        } else if is_pod {
            self.add_pod(&object, keep)
        } else {
            Ok(())
        };
        added.map_err(|error| {
            let [kind, namespace, name] = ["kind", "metadata.namespace", "metadata.name"]
                .map(|path| shortened(object.text(path).unwrap_or_default()));
            Error::new(error.reason(), error.field(), format!("{} (in {kind} {namespace}/{name})", error.message()))
        })
    }

    fn add_pod(&mut self, object: &View<'_, '_>, keep: &impl Fn(&str) -> Str<'a>) -> Result<()> {
        let (mut pod, spec) = (Pod::read(object, keep)?, object.at("spec")?);
        let parts = Steering::PATHS.iter().map(|path| Ok(spec.get(path)?.map_or(Node::Null, Node::lend)));
        let text = parts.collect::<Result<Node<'_>>>()?.to_json();
        pod.steering = *self.steerings.entry(text).or_insert(self.fleet.steerings.len());
        if pod.steering == self.fleet.steerings.len() {
            self.fleet.steerings.push(Steering::read(&spec, keep)?);
        }
        let may_be_placed = pod.phase != Phase::Finished || pod.is_terminating;
        if may_be_placed && (pod.node_name.is_empty() || self.drained.contains(&*pod.node_name)) {
            pod.spec = Some(keep(&placing::what_filters_read(&spec)?));
        }
        self.fleet.pods.push(pod);
        Ok(())
    }

    /// Ties the objects to each other. Of two with one name the first counts.
    pub fn finish(self, caller: Caller<'_>) -> Result<Fleet<'a>> {
        let mut fleet = self.fleet;
        fleet.snapshot.link();
        fleet.pods.sort_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));
        fleet.pods.dedup_by(|a, b| (&a.namespace, &a.name) == (&b.namespace, &b.name));
        fleet.budgets.sort_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));
        fleet.budgets.dedup_by(|a, b| (&a.namespace, &a.name) == (&b.namespace, &b.name));
        fleet.by_label = LabelIndex::new(fleet.pods.iter().map(|pod| &pod.labels));
        fleet.link_residents();
        fleet.link_budgets(caller)?;
        fleet.link_repulsions(caller)?;
        Ok(fleet)
    }
}

impl Fleet<'_> {
    /// Both lists are in one order, and the snapshot's is a part of ours.
    fn link_residents(&mut self) {
        let mut residents = self.snapshot.pods.iter().enumerate().peekable();
        for pod in &mut self.pods {
            let same =
                residents.next_if(|(_, resident)| resident.name == pod.name && resident.namespace == pod.namespace);
            let Some((position, resident)) = same else { continue };
            pod.resident = Some(position);
            self.with_host_ports.extend((!resident.host_ports.is_empty()).then_some(position));
            self.with_storage.extend(pod.has_storage.then_some(position));
        }
    }

    fn link_budgets(&mut self, caller: Caller<'_>) -> Result<()> {
        let mut budgets = std::mem::take(&mut self.budgets);
        for (number, budget) in budgets.iter_mut().enumerate() {
            let Some(selector) = &budget.selector else { continue };
            caller.is_waiting()?;
            let candidates = self.by_label.candidates(&selector.0, self.span_of(&budget.namespace));
            caller.allowance.spend(candidates.len().saturating_mul(MATCH + selector.0.price()), "host")?;
            for position in candidates {
                if let Some(pod) = self.pods.get_mut(position).filter(|pod| selector.selects(&pod.labels)) {
                    pod.budgets.push(number);
                    budget.pods.push(position);
                }
            }
        }
        self.budgets = budgets;
        Ok(())
    }
}
