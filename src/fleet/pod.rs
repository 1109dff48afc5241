//! A host's pod in any phase, and whose it is.

use serde::Deserialize;

use crate::{
    error::Result,
    object::{Map, ObjectRef, View},
    scheduling::wire::{Labels, Read, Str, fields, shortened},
    tenant::keys,
};

/// A message of the scheduler's is cut to this many bytes.
const LONGEST_REFUSAL: usize = 1024;

#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts of the object")]
pub struct Pod<'a> {
    pub name: Str<'a>,
    pub namespace: Str<'a>,
    pub uid: Str<'a>,
    pub labels: Labels<'a>,
    /// `NAMESPACE/NAME`, for a copy and for a virtual cluster's own control plane. Empty for the host's pods.
    pub tenant: Str<'a>,
    /// Whether it is the copy of a virtual pod.
    pub is_copy: bool,
    /// Of a copy.
    pub virtual_name: Str<'a>,
    pub node_name: Str<'a>,
    pub phase: Phase,
    pub is_ready: bool,
    pub is_terminating: bool,
    /// The kind of its controller on the host, which for a copy is the virtual cluster's Service. Empty without one.
    pub controller: Str<'a>,
    /// What would replace it, in whichever cluster that lives.
    pub workload: Option<Workload<'a>>,
    /// Whether it belongs to its node: a static pod, or one of a host's DaemonSet.
    pub is_node_agent: bool,
    /// Whether the host's Kubernetes itself needs it.
    pub is_system: bool,
    /// Whether an annotation holds a ServiceAccount token.
    pub has_token: bool,
    /// Whether it is unbound on purpose: behind a gate, or until the pods that it preempts have gone.
    pub is_held: bool,
    /// Why the host's scheduler found no node.
    pub refusal: Option<Str<'a>>,
    /// Whether a volume ties it to nodes, or counts against their limits.
    pub has_storage: bool,
    /// What the filters read of its spec, as JSON, if it may have to be placed.
    pub(super) spec: Option<Str<'a>>,
    pub steering: usize,
    /// Its position in the snapshot, if it is bound and has not finished.
    pub resident: Option<usize>,
    /// Those that select it.
    pub budgets: Vec<usize>,
    /// The anti-affinity terms that match it.
    pub repulsions: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Pending,
    Running,
    Finished,
}

/// A pod's controller. A Deployment stands for its ReplicaSets. Parts that a copy does not tell are empty.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Workload<'a> {
    pub kind: Str<'a>,
    pub name: Str<'a>,
}

fields! {
    pub(super) struct Identity<'a> {
        "metadata.name" name: Str<'a>,
        "metadata.namespace" given_namespace: Str<'a>,
        "metadata.uid" uid: Str<'a>,
        "metadata.labels" labels: Labels<'a>,
    }
}

impl<'a> Identity<'a> {
    pub fn namespace(&self) -> Str<'a> {
        if self.given_namespace.is_empty() { "default".into() } else { self.given_namespace.clone() }
    }

    pub fn is_copy(&self) -> bool {
        self.labels.text(keys::MANAGED_BY).is_some_and(|name| !name.is_empty())
    }

    /// By vcluster's marker, or by the labels that its chart gives the control plane.
    pub fn tenant(&self, keep: &impl Fn(&str) -> Str<'a>) -> Str<'a> {
        let is_control_plane = matches!(self.labels.text("app"), Some("vcluster" | "vcluster-etcd"));
        let name = self.labels.text(keys::MANAGED_BY).or(self.labels.text("release").filter(|_| is_control_plane));
        let name = name.filter(|name| !name.is_empty());
        name.map(|name| keep(&format!("{}/{}", shortened(&self.namespace()), shortened(name)))).unwrap_or_default()
    }
}

impl<'a> Pod<'a> {
    /// Leaves to the caller what ties it to other objects.
    pub(super) fn read(pod: &View<'_, '_>, keep: &impl Fn(&str) -> Str<'a>) -> Result<Self> {
        let identity = Identity::read(pod, keep)?;
        let annotations = pod.string_map("metadata.annotations")?;
        let annotation = |key: &str| annotations.and_then(|all| all.text(key));
        let (mut controller, mut controller_name) = ("", "");
        for owner in pod.items("metadata.ownerReferences")? {
            if owner.flag("controller")? == Some(true) {
                (controller, controller_name) = (owner.text("kind")?, owner.text("name")?);
            }
        }
        let (mut is_ready, mut refusal) = (false, None);
        for condition in pod.items("status.conditions")? {
            match (condition.text("type")?, condition.text("status")?, condition.text("reason")?) {
                ("Ready", "True", _) => is_ready = true,
                ("PodScheduled", "False", "Unschedulable") => refusal = Some(condition.text("message")?),
                _ => {}
            }
        }
        let (is_copy, namespace) = (identity.is_copy(), identity.namespace());
        let virtual_name = annotation(keys::OBJECT_NAME).filter(|_| is_copy).unwrap_or_default();
        let written = annotation(keys::OWNER_REFERENCES).filter(|_| is_copy).and_then(controller_in);
        let workload = match (&written, annotation(keys::OWNER_SET_KIND).filter(|_| is_copy)) {
            (Some(owner), _) => Some((&*owner.kind, &*owner.name)),
            (None, Some(kind)) => Some((kind, virtual_name.rsplit_once('-').unwrap_or_default().0)),
            // vcluster marks its Service as the controller if the virtual pod has one.
            (None, None) if controller == "Service" => Some(("", "")),
            (None, None) => Some((controller, controller_name)).filter(|_| !controller.is_empty()),
        };
        let has_token = (annotations.into_iter().flat_map(Map::iter)).any(|(key, value)| {
            key.starts_with(keys::TOKEN_PREFIX) && value.as_text().is_some_and(|it| !it.is_empty())
        });
        Ok(Self {
            tenant: identity.tenant(keep),
            is_copy,
            virtual_name: keep(shortened(virtual_name)),
            node_name: keep(pod.text("spec.nodeName")?),
            phase: match pod.text("status.phase")? {
                "Pending" => Phase::Pending,
                "Succeeded" | "Failed" => Phase::Finished,
                _ => Phase::Running,
            },
            is_ready,
            is_terminating: pod.get("metadata.deletionTimestamp")?.is_some(),
            controller: keep(shortened(controller)),
            workload: workload.map(|(kind, name)| Workload::new(kind, name, &identity.labels, keep)),
            is_node_agent: matches!(controller, "DaemonSet" | "Node")
                || (!is_copy && annotation("kubernetes.io/config.mirror").is_some()),
            is_system: !is_copy
                && (namespace == "kube-system" || pod.text("spec.priorityClassName")?.starts_with("system-")),
            has_token,
            is_held: !pod.list("spec.schedulingGates")?.is_empty() || !pod.text("status.nominatedNodeName")?.is_empty(),
            refusal: refusal.and_then(|text| text.get(..text.floor_char_boundary(LONGEST_REFUSAL))).map(keep),
            has_storage: pod.list("spec.volumes")?.iter().any(super::placing::is_storage),
            spec: None,
            steering: 0,
            resident: None,
            budgets: Vec::new(),
            repulsions: Vec::new(),
            name: identity.name,
            namespace,
            uid: identity.uid,
            labels: identity.labels,
        })
    }

    /// Whether it runs or is going to.
    pub fn is_live(&self) -> bool {
        self.phase != Phase::Finished && !self.is_terminating
    }

    /// Whether a budget counts it as available.
    pub fn is_healthy(&self) -> bool {
        self.is_ready && !self.is_terminating
    }

    /// Whether it stands for one of a workload's replicas. Only a StatefulSet waits for a pod to go before it replaces it.
    pub fn holds_a_place(&self) -> bool {
        self.is_live() || (self.is_terminating && self.workload.as_ref().is_some_and(|it| it.kind == "StatefulSet"))
    }

    /// Empty unless it is a copy.
    pub fn virtual_namespace(&self) -> &str {
        self.labels.text(keys::NAMESPACE).filter(|_| self.is_copy).unwrap_or_default()
    }

    pub fn reference(&self) -> ObjectRef {
        ObjectRef { uid: self.uid.to_string(), ..ObjectRef::new("v1", "Pod", &self.namespace, &self.name) }
    }

    /// The pod that it is a copy of.
    pub fn original(&self) -> Option<ObjectRef> {
        (!self.virtual_name.is_empty())
            .then(|| ObjectRef::new("v1", "Pod", self.virtual_namespace(), &self.virtual_name))
    }

    /// For a message: its name on the host, and whose it is.
    pub fn described(&self) -> String {
        let Self { namespace, name, tenant, .. } = self;
        match (tenant.is_empty(), self.is_copy) {
            (true, _) => format!("{namespace}/{name} of the host"),
            (false, true) => format!("{namespace}/{name} of {tenant}"),
            (false, false) => format!("{namespace}/{name} of the control plane of {tenant}"),
        }
    }
}

impl<'a> Workload<'a> {
    fn new(kind: &str, name: &str, labels: &Labels<'_>, keep: &impl Fn(&str) -> Str<'a>) -> Self {
        let hash = labels.text("pod-template-hash").filter(|_| kind == "ReplicaSet");
        let deployment = hash.and_then(|hash| name.strip_suffix(hash)?.strip_suffix('-'));
        let (kind, name) = deployment.map_or((kind, name), |name| ("Deployment", name));
        Self { kind: keep(shortened(kind)), name: keep(shortened(name)) }
    }
}

#[derive(Deserialize)]
struct Owner {
    kind: String,
    name: String,
    controller: Option<bool>,
}

/// A tenant can write this annotation, so one that cannot be read is no reason to refuse the fleet.
fn controller_in(owners: &str) -> Option<Owner> {
    serde_json::from_str::<Vec<Owner>>(owners).ok()?.into_iter().find(|owner| owner.controller == Some(true))
}
