//! Required pod affinity and anti-affinity: the pod's own, and that of the pods which are there.

use foldhash::{HashMap, HashSet};

use super::{Constraint, Constraints, Explanation, Filter, Resident, Round, Scene, domains::Domains};
use crate::{
    error::Result,
    scheduling::{
        affinity::Term,
        candidate::Candidate,
        listed,
        snapshot::{Node, PerNode, Pod, Snapshot},
        wire::{Labels, shortened},
    },
};

pub(super) const FILTER: Filter = Filter { name: "InterPodAffinity", prepare };

fn prepare(scene: Scene<'_>) -> Result<Constraints<'_>> {
    let mut constraints = Constraints::new();
    if !scene.pod.affinity.is_empty() {
        constraints.push(Box::new(Attraction::new(scene)?));
    }
    for term in &scene.pod.anti_affinity {
        constraints.push(Box::new(Avoidance::new(scene, term)?));
    }
    let repulsion = Repulsion::new(scene)?;
    if !repulsion.pods_by_label.is_empty() {
        constraints.push(Box::new(repulsion));
    }
    Ok(constraints)
}

/// Whether a term of the new pod matches a pod with this namespace and these labels.
fn matches(scene: Scene<'_>, term: &Term<'_>, namespace: &str, labels: &Labels<'_>) -> bool {
    term.selects(labels) && scene.snapshot.reaches(term, scene.pod.namespace, namespace)
}

/// The anti-affinity terms of a host pod that match the new pod.
pub fn repelling_terms<'s>(
    resident: &'s Pod<'s>,
    pod: &Candidate<'_>,
    snapshot: &Snapshot<'_>,
) -> impl Iterator<Item = &'s Term<'s>> {
    let terms = resident.anti_affinity.iter();
    terms.filter(|term| term.selects(&pod.labels) && snapshot.reaches(term, &resident.namespace, pod.namespace))
}

/// The pod's affinity. Only a pod that matches all of the terms counts, for any of them.
struct Attraction<'s> {
    terms: &'s [Term<'s>],
    domains: Vec<Domains>,
    matches_itself: bool,
    /// The first of a group that attracts itself may go anywhere, or none ever could.
    is_first: bool,
}

impl<'s> Attraction<'s> {
    fn new(scene: Scene<'s>) -> Result<Self> {
        let terms = &scene.pod.affinity;
        let matches_all =
            |namespace: &str, labels: &Labels<'_>| terms.iter().all(|term| matches(scene, term, namespace, labels));
        let wanted = scene.residents_where(|pod| matches_all(&pod.namespace, &pod.labels))?;
        let count = |term: &Term<'_>| Domains::new(scene.snapshot, &term.topology_key, |_| true).counting(&wanted);
        let domains: Vec<_> = terms.iter().map(count).collect();
        let matches_itself = matches_all(scene.pod.namespace, &scene.pod.labels);
        let is_first = matches_itself && domains.iter().flat_map(Domains::counts).all(|&count| count == 0);
        Ok(Self { terms, domains, matches_itself, is_first })
    }
}

impl<'s> Constraint<'s> for Attraction<'s> {
    fn admits(&self, node: &Node<'_>) -> bool {
        self.domains.iter().all(|domains| domains.count(node).is_some_and(|count| count > 0 || self.is_first))
    }

    fn reason(&self) -> String {
        "node(s) didn't match pod affinity rules".to_owned()
    }

    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>> {
        let keys = listed(self.terms.iter().map(|term| shortened(&term.topology_key)));
        let advice = format!("they share no {keys} with a pod that matches all of the pod's required affinity terms");
        Explanation::single(nodes, advice, std::iter::empty())
    }

    fn place(&mut self, node: &Node<'_>, replicas: u32) {
        if self.matches_itself {
            self.is_first = false;
            self.domains.iter_mut().for_each(|domains| domains.add(node, replicas));
        }
    }
}

/// One term of the pod's anti-affinity.
struct Avoidance<'s> {
    key: &'s str,
    avoided: Vec<Resident<'s>>,
    domains: Domains,
    matches_itself: bool,
}

impl<'s> Avoidance<'s> {
    fn new(scene: Scene<'s>, term: &'s Term<'s>) -> Result<Self> {
        let avoided = scene.residents_where(|pod| matches(scene, term, &pod.namespace, &pod.labels))?;
        let domains = Domains::new(scene.snapshot, &term.topology_key, |_| true).counting(&avoided);
        let matches_itself = matches(scene, term, scene.pod.namespace, &scene.pod.labels);
        Ok(Self { key: &term.topology_key, avoided, domains, matches_itself })
    }
}

impl<'s> Constraint<'s> for Avoidance<'s> {
    /// A node without the label is in no domain, and takes any number.
    fn admits(&self, node: &Node<'_>) -> bool {
        self.domains.count(node).is_none_or(|count| count == 0)
    }

    fn reason(&self) -> String {
        "node(s) didn't match pod anti-affinity rules".to_owned()
    }

    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>> {
        let advice = format!(
            "their {} has a pod that this pod's required anti-affinity avoids; narrow the term, or make it preferred",
            shortened(self.key)
        );
        let blockers = self.domains.near(&nodes, &self.avoided).into_iter();
        Explanation::single(nodes, advice, blockers)
    }

    fn place(&mut self, node: &Node<'_>, replicas: u32) {
        if self.matches_itself {
            self.domains.add(node, replicas);
        }
    }

    fn repeats(&self, round: Round<'_, 's>) -> u32 {
        if round.iter().all(|(node, _)| self.admits(node)) { u32::MAX } else { 0 }
    }
}

/// The anti-affinity of the pods that are there. That of placed replicas needs no count: [`Avoidance`] is its mirror.
struct Repulsion<'s> {
    pods_by_label: HashMap<(&'s str, &'s str), Vec<&'s Pod<'s>>>,
    is_barred: PerNode<bool>,
}

impl<'s> Repulsion<'s> {
    fn new(scene: Scene<'s>) -> Result<Self> {
        let mut pods_by_label = HashMap::<_, Vec<_>>::default();
        for (resident, node) in scene.snapshot.residents() {
            scene.caller.is_waiting()?;
            for term in repelling_terms(resident, scene.pod, scene.snapshot) {
                if let Some(value) = node.labels.text(&term.topology_key) {
                    pods_by_label.entry((&*term.topology_key, value)).or_default().push(resident);
                }
            }
        }
        let is_barred = scene.snapshot.per_node(|node| labels_of(node).any(|label| pods_by_label.contains_key(&label)));
        Ok(Self { pods_by_label, is_barred })
    }
}

fn labels_of<'s>(node: &'s Node<'s>) -> impl Iterator<Item = (&'s str, &'s str)> {
    node.labels.iter().map(|(key, value)| (&**key, &**value))
}

impl<'s> Constraint<'s> for Repulsion<'s> {
    fn admits(&self, node: &Node<'_>) -> bool {
        !self.is_barred[node]
    }

    fn reason(&self) -> String {
        "node(s) didn't satisfy existing pods anti-affinity rules".to_owned()
    }

    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>> {
        let labels: HashSet<_> = nodes.iter().flat_map(|node| labels_of(node)).collect();
        let blockers = labels.iter().filter_map(|label| self.pods_by_label.get(label)).flatten().copied();
        let advice = "pods there have a required anti-affinity that matches this pod's labels".to_owned();
        Explanation::single(nodes, advice, blockers)
    }
}
