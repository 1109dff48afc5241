//! One of the fleet's own pods before the scheduler's filters: a pending one, or an evicted one's replacement.

use super::{Fleet, Pod};
use crate::{
    allowance::Allowance,
    error::{Error, Result},
    object::{Edit, Map, Node, Trail, View, node},
    scheduling::{
        Caller, Overdrafts,
        candidate::Candidate,
        offer::{Offer, offer, rivals_for_attachments},
        snapshot::{keep, within},
        wire::Str,
    },
};

/// With what a quota's scopes read, and without `nodeName`, which a replacement does not have.
const READ_BY_FILTERS: &[&str] = &[
    "activeDeadlineSeconds",
    "affinity",
    "containers[*].ports",
    "containers[*].resources",
    "hostNetwork",
    "initContainers[*].ports",
    "initContainers[*].resources",
    "initContainers[*].restartPolicy",
    "nodeSelector",
    "overhead",
    "priorityClassName",
    "resourceClaims",
    "resources",
    "tolerations",
    "topologySpreadConstraints",
    "volumes",
];

pub(super) fn is_storage(volume: &Node<'_>) -> bool {
    let is_local = |key| {
        matches!(key, "name" | "configMap" | "downwardAPI" | "emptyDir" | "hostPath" | "image" | "projected" | "secret")
    };
    volume.as_map().is_some_and(|volume| !volume.keys().all(is_local))
}

/// As JSON, which is the same for a workload's replicas and holds no environment.
pub(super) fn what_filters_read(spec: &View<'_, '_>) -> Result<String> {
    let mut kept = keep(spec.node().unwrap_or(&Node::Null), READ_BY_FILTERS);
    Edit::new(&mut kept, *spec.trail()).each("volumes", |volumes| volumes.list().map(|all| all.retain(is_storage)))?;
    Ok(kept.to_string())
}

impl<'a> Fleet<'a> {
    /// Offers a pod like the one at `position` to every node. It must be pending, or from a node that is drained.
    pub fn offer(&mut self, position: usize, caller: Caller<'_>) -> Result<Offer> {
        let (pod, spec) = self.placeable(position)?;
        let (origin, namespace) = (pod.reference().to_string(), pod.namespace.to_string());
        let labels: Map<'_> = pod.labels.iter().map(|(key, value)| (key.clone(), value.clone().into())).collect();
        let metadata = node!({"labels": labels, "name": pod.name.clone(), "uid": pod.uid.clone()});
        let tree = node!({"metadata": metadata, "spec": Node::parse(spec.as_bytes(), &origin)?});
        let view = View::new(&tree, Trail::root(&origin));
        let candidate = Candidate::read(&view, &namespace)?;
        let neighbours = self.neighbours(pod, &candidate, caller)?;
        self.snapshot.focus(neighbours);
        offer(&candidate, &view, &self.snapshot, caller)
    }

    /// Why a quota refuses the replacement of the evicted pod at `position`, if one does.
    pub fn refusal(&self, position: usize, overdrafts: &mut Overdrafts, caller: Caller<'_>) -> Result<Option<String>> {
        let (pod, spec) = self.placeable(position)?;
        if within(&self.snapshot.quotas, &pod.namespace).is_empty() {
            return Ok(None);
        }
        let origin = pod.reference().to_string();
        let tree = node!({"spec": Node::parse(spec.as_bytes(), &origin)?});
        overdrafts.refuse(&View::new(&tree, Trail::root(&origin)), &pod.namespace, &self.snapshot, caller)
    }

    fn placeable(&self, position: usize) -> Result<(&Pod<'a>, Str<'a>)> {
        let found = self.pods.get(position).and_then(|pod| Some((pod, pod.spec.clone()?)));
        found.ok_or_else(|| Error::invalid("host", "has one pod twice, in different states; send each object once"))
    }

    /// The positions in the snapshot of the pods that could matter to this one other than by taking room.
    fn neighbours(&self, pod: &Pod<'_>, candidate: &Candidate<'_>, caller: Caller<'_>) -> Result<Vec<usize>> {
        let holders = self.repulsions_of(pod).map(|(_, _, repulsion)| repulsion.holders.clone());
        let terms = candidate.affinity.iter().chain(&candidate.anti_affinity);
        let spread = candidate.spread.iter().filter_map(|spread| spread.selector.as_ref());
        let lists = holders
            .chain(terms.map(|term| self.candidates_of(term, &pod.namespace)))
            .chain(spread.map(|selector| self.by_label.candidates(&selector.0, self.span_of(&pod.namespace))));
        let mut found = Vec::new();
        for list in lists {
            caller.allowance.spend(list.len().saturating_mul(Allowance::STEP), "host")?;
            found.extend(self.pods_at(&list).filter_map(|pod| pod.resident));
        }
        if !candidate.host_ports.is_empty() {
            found.extend(&self.with_host_ports);
        }
        if !candidate.volumes.inline.is_empty() {
            found.extend(&self.with_storage);
        } else if !candidate.volumes.mounts.is_empty() {
            let at_home = self.pods.get(self.span_of(&pod.namespace)).unwrap_or_default();
            caller.allowance.spend(at_home.len(), "host")?;
            found.extend(at_home.iter().filter(|other| other.has_storage).filter_map(|other| other.resident));
            found.extend(rivals_for_attachments(candidate, &self.snapshot));
        }
        caller.allowance.spend(found.len().saturating_mul(Allowance::STEP), "host")?;
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }
}

impl Pod<'_> {
    /// Whether its own terms or constraints look at other pods, so that those coming and going may open a node to it.
    pub fn looks_at_pods(&self) -> bool {
        let keys = ["\"podAffinity\"", "\"podAntiAffinity\"", "\"topologySpreadConstraints\""];
        self.spec.as_ref().is_some_and(|spec| keys.iter().any(|key| spec.contains(key)))
    }

    /// Equal for pods to which the nodes say the same.
    pub fn shape(&self) -> String {
        let labels = self.looks_at_pods().then_some((&self.namespace, &self.labels));
        let name = self.has_storage.then_some((&self.namespace, &self.name));
        format!("{:?}", (&self.spec, &self.repulsions, labels, name))
    }
}
