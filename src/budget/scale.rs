//! The scale of the controllers of some pods.

use std::collections::{BTreeSet, hash_map::Entry};

use foldhash::{HashMap, HashSet};

use super::count;
use crate::{
    context::{Lookup, Need, Related},
    error::Result,
    finding::Finding,
    object::{Object, ObjectRef, group_of},
};

const SCALE: (&str, &str) = ("autoscaling/v1", "Scale");

/// The sum of the controllers' replicas, or why there is none.
pub(super) struct Scale {
    pub replicas: Option<i32>,
    pub needs: Vec<Need>,
    pub findings: Vec<Finding>,
}

/// Adds up the replicas of the controllers of `pods`, each once. Pods without a controller add nothing.
pub(super) fn of<'r>(pods: &[&'r Object<'r>], namespace: &str, related: Related<'r>) -> Result<Scale> {
    let mut controllers = Controllers { namespace, related, by_kind: HashMap::default(), needs: BTreeSet::new() };
    let mut followed = HashSet::default();
    let mut replicas_by_uid = HashMap::default();
    let (mut unmanaged, mut unknown) = (Vec::new(), None);
    for pod in pods {
        let Some(owner) = Owner::of(pod)? else {
            unmanaged.push(&pod.name);
            continue;
        };
        if !followed.insert(owner) {
            continue;
        }
        match controllers.scaled_by(owner)? {
            Some(controller) => _ = replicas_by_uid.insert(controller.uid.as_ref(), replicas(controller)?),
            None => _ = unknown.get_or_insert((&pod.name, owner)),
        }
    }

    let mut findings = Vec::new();
    if let Some((pod, owner)) = unknown {
        let remedy = match (owner.has_no_scale(), controllers.needs.is_empty()) {
            (true, _) => "that kind has none, so use an integer minAvailable",
            (false, false) => "look up what `needs` lists",
            (false, true) => "send that controller (for a custom kind, its Scale), or use an integer minAvailable",
        };
        let pod = if pod.is_empty() { "some of its pods".to_owned() } else { format!("pod {pod}") };
        let message = format!(
            "the budget allows no eviction, because the scale of {} {}, which controls {pod}, is unknown; {remedy}",
            owner.kind, owner.name
        );
        findings.push(Finding::warning("scale-unknown", "spec.selector", message));
    }
    if let Some(first) = unmanaged.first() {
        // A survey has neither names nor numbers.
        let which = if first.is_empty() {
            "some of the selected pods".to_owned()
        } else {
            format!("{} of the selected pods, such as {first},", unmanaged.len())
        };
        let message = format!(
            "{which} have no controller and add nothing to the expected number; use an integer minAvailable to count them"
        );
        findings.push(Finding::warning("unmanaged-pods", "spec.selector", message));
    }
    Ok(Scale {
        replicas: unknown.is_none().then(|| count(replicas_by_uid.values().sum::<i64>())),
        needs: controllers.needs.into_iter().collect(),
        findings,
    })
}

fn replicas(controller: &Object<'_>) -> Result<i64> {
    // A Scale leaves out a zero; in a workload the API server would put 1.
    let default = i64::from(controller.kind != "Scale");
    let replicas = controller.view().integer("spec.replicas")?.unwrap_or(default);
    if !(0..=i32::MAX.into()).contains(&replicas) {
        return Err(controller.view().invalid("spec.replicas", "must be from 0 to 2147483647"));
    }
    Ok(replicas)
}

/// The owner reference that has `controller: true`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Owner<'r> {
    api_version: &'r str,
    kind: &'r str,
    name: &'r str,
    uid: &'r str,
}

impl<'r> Owner<'r> {
    fn of(object: &'r Object<'r>) -> Result<Option<Self>> {
        for reference in object.view().items("metadata.ownerReferences")? {
            if reference.flag("controller")? == Some(true) {
                return Ok(Some(Self {
                    api_version: reference.required_text("apiVersion")?,
                    kind: reference.required_text("kind")?,
                    name: reference.required_text("name")?,
                    uid: reference.required_text("uid")?,
                }));
            }
        }
        Ok(None)
    }

    fn group_and_kind(&self) -> (&'r str, &'r str) {
        (group_of(self.api_version), self.kind)
    }

    fn has_no_scale(&self) -> bool {
        matches!(self.group_and_kind(), ("apps" | "extensions", "DaemonSet") | ("batch", "Job") | ("", "Node"))
    }
}

/// The controllers and Scales that were sent for one namespace.
struct Controllers<'n, 'r> {
    namespace: &'n str,
    related: Related<'r>,
    by_kind: HashMap<&'r str, HashMap<&'r str, &'r Object<'r>>>,
    needs: BTreeSet<Need>,
}

impl<'r> Controllers<'_, 'r> {
    /// The object whose `spec.replicas` counts for a pod of `owner`.
    ///
    /// The controller knows four kinds by group, and asks any other for its scale in the reference's own version.
    fn scaled_by(&mut self, owner: Owner<'r>) -> Result<Option<&'r Object<'r>>> {
        let found = match owner.group_and_kind() {
            ("apps" | "extensions", "ReplicaSet") => return self.deployment_or_replica_set(owner),
            ("apps", "StatefulSet") => self.workload("apps/v1", owner)?,
            ("", "ReplicationController") => self.workload("v1", owner)?,
            ("apps", "Deployment") if owner.api_version == "apps/v1" => self.workload("apps/v1", owner)?,
            ("apps" | "extensions", _) => Lookup::Absent,
            _ if owner.has_no_scale() => Lookup::Absent,
            _ => self.look_up(&[SCALE], owner.api_version, owner)?,
        };
        Ok(if let Lookup::Found(controller) = found { Some(controller) } else { None })
    }

    /// A Deployment stands for its ReplicaSets, so that a rollout's surge does not count.
    fn deployment_or_replica_set(&mut self, owner: Owner<'r>) -> Result<Option<&'r Object<'r>>> {
        let Lookup::Found(replica_set) = self.look_up(&[("apps/v1", "ReplicaSet")], "apps/v1", owner)? else {
            return Ok(None);
        };
        let Some(parent) = Owner::of(replica_set)?.filter(|parent| parent.kind == "Deployment") else {
            return Ok(Some(replica_set));
        };
        let deployment = match group_of(parent.api_version) {
            "apps" | "extensions" => self.workload("apps/v1", parent)?,
            _ => Lookup::Absent,
        };
        Ok(match deployment {
            Lookup::Found(deployment) => Some(deployment),
            // What is left is the ReplicaSet's scale subresource, which only apps/v1 serves.
            Lookup::Absent if owner.api_version == "apps/v1" => Some(replica_set),
            Lookup::Absent | Lookup::Unknown => None,
        })
    }

    fn workload(&mut self, api_version: &str, owner: Owner<'r>) -> Result<Lookup<&'r Object<'r>>> {
        self.look_up(&[(api_version, owner.kind), SCALE], api_version, owner)
    }

    /// The object of one of `kinds` that has the owner's uid. If the caller has not looked, it is needed.
    fn look_up(
        &mut self,
        kinds: &[(&str, &'r str)],
        api_version: &str,
        owner: Owner<'r>,
    ) -> Result<Lookup<&'r Object<'r>>> {
        let named = ObjectRef::new(api_version, owner.kind, self.namespace, owner.name);
        let wanted = Need::from(ObjectRef { uid: owner.uid.to_owned(), ..named });
        self.related.depend_on(&wanted);
        for &(api_version, kind) in kinds {
            let by_uid = match self.by_kind.entry(kind) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => {
                    let sent = self.related.matching(&ObjectRef::new(api_version, kind, self.namespace, ""))?;
                    // Reversed, so that of an object sent twice the first stands.
                    unknown.insert(sent.into_iter().rev().map(|object| (object.uid.as_ref(), object)).collect())
                }
            };
            if let Some(object) = by_uid.get(owner.uid) {
                return Ok(Lookup::Found(object));
            }
        }
        if self.related.covers(&wanted)? {
            return Ok(Lookup::Absent);
        }
        self.needs.insert(wanted);
        Ok(Lookup::Unknown)
    }
}
