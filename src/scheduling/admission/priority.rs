//! The plugin `Priority`: a pod's class must exist, and a pod without one gets the default.

use super::{Refusal, Spec};
use crate::{
    object::ObjectRef,
    scheduling::{
        snapshot::{Snapshot, find},
        wire::{Name, shortened},
    },
};

const PREEMPTING: &str = "PreemptLowerPriority";
/// Every cluster has these.
const SYSTEM_CLASSES: [(&str, i32); 2] =
    [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];

pub(super) fn resolve<'a>(snapshot: &'a Snapshot<'a>, spec: &mut Spec<'a>) -> Option<Refusal> {
    let classes = &snapshot.priority_classes;
    if classes.is_empty() {
        return None;
    }
    // Of several defaults the lowest counts.
    if spec.priority_class.is_empty()
        && let Some(default) = classes.iter().filter(|class| class.is_default).min_by_key(|class| class.value)
    {
        spec.priority_class = Name(Into::into(&*default.name));
    }
    let name = &*spec.priority_class;
    let refuse = |message| {
        Some(Refusal::new("Priority", ObjectRef::new("scheduling.k8s.io/v1", "PriorityClass", "", name), message))
    };
    let (value, policy) = match (find(classes, ("", name)), SYSTEM_CLASSES.iter().find(|(system, _)| *system == name)) {
        (Some(class), _) => (class.value, class.preemption_policy.as_deref().unwrap_or(PREEMPTING)),
        (None, Some(&(_, value))) => (value, PREEMPTING),
        (None, None) if name.is_empty() => (0, PREEMPTING),
        (None, None) => {
            return refuse(format!("no PriorityClass with name {name} was found; use one that the host has"));
        }
    };
    if let Some(stated) = spec.priority.filter(|stated| *stated != value) {
        return refuse(format!(
            "the pod's priority is {stated}, but its class on the host gives {value}; leave it out"
        ));
    }
    let (stated, policy) = (spec.preemption_policy.as_deref().filter(|stated| *stated != policy)?, shortened(policy));
    refuse(format!("the pod's preemptionPolicy is {stated}, but its class on the host gives {policy}; leave it out"))
}
