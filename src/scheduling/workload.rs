//! A Pod or workload as written, and the pods that its controller would make.

use std::collections::BTreeMap;

use super::{Caller, snapshot::Pod};
use crate::{
    error::{Error, Result},
    object::{Edit, Map, Node, Object, Trail, View, node},
    rules::Tenant,
    selector::{Requirement, Selector},
    tenant::{Naming, keys},
};

/// Stands for a hash or uid that a controller has yet to choose. Those have no vowels, or only hex digits.
const NEW_REVISION: &str = "upcoming";

/// Who makes the pods.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Pod,
    Deployment,
    StatefulSet,
    DaemonSet,
    Job,
    CronJob,
    /// A ReplicaSet, or any other kind with `spec.replicas` and `spec.template`.
    Replicated,
}

/// The object of a request.
#[derive(Debug)]
pub struct Workload<'w> {
    pub object: &'w Object<'w>,
    pub kind: Kind,
    /// The path of what has a pod's `metadata` and `spec`.
    pub template: &'static str,
    /// The template's labels.
    labels: Option<&'w Map<'w>>,
}

impl<'w> Workload<'w> {
    pub fn read(object: &'w Object<'w>) -> Result<Self> {
        let (kind, template) = match (object.group(), object.kind.as_ref()) {
            ("", "Pod") => (Kind::Pod, ""),
            ("apps" | "extensions", "Deployment") => (Kind::Deployment, "spec.template"),
            ("apps", "StatefulSet") => (Kind::StatefulSet, "spec.template"),
            ("apps" | "extensions", "DaemonSet") => (Kind::DaemonSet, "spec.template"),
            ("apps" | "extensions", "ReplicaSet") => (Kind::Replicated, "spec.template"),
            ("batch", "Job") => (Kind::Job, "spec.template"),
            ("batch", "CronJob") => (Kind::CronJob, "spec.jobTemplate.spec.template"),
            _ if object.tree.find("spec.template.spec.containers").is_some() => (Kind::Replicated, "spec.template"),
            _ => {
                let message = "must be a Pod, or a workload with a pod template, such as a Deployment";
                return Err(object.view().invalid("kind", message));
            }
        };
        let labels = object.view().at(template)?.string_map("metadata.labels")?;
        Ok(Self { object, kind, template, labels })
    }

    /// A label of the template.
    pub fn label(&self, key: &str) -> Option<&'w str> {
        self.labels?.get(key).map(|value| value.as_text().unwrap_or_default())
    }

    /// Whether the pods will have this label, from the template or from their controller.
    pub fn will_have_label(&self, key: &str) -> bool {
        self.label(key).is_some() || self.revision_keys().contains(&key)
    }

    /// `spec.replicas`, if it is set.
    pub fn stated_replicas(&self) -> Result<Option<u32>> {
        count(&self.object.view(), "spec.replicas")
    }

    /// How many pods run at once. For a DaemonSet the nodes decide.
    pub fn replicas(&self) -> Result<Option<u32>> {
        let view = self.object.view();
        let job = match self.kind {
            Kind::Pod => return Ok(Some(1)),
            Kind::DaemonSet => return Ok(None),
            Kind::Deployment | Kind::StatefulSet | Kind::Replicated => return Ok(self.stated_replicas()?.or(Some(1))),
            Kind::Job => view,
            Kind::CronJob => view.at("spec.jobTemplate")?,
        };
        let done = count(&job, "status.succeeded")?.unwrap_or(0);
        let left = count(&job, "spec.completions")?.map_or(u32::MAX, |completions| completions.saturating_sub(done));
        Ok(Some(count(&job, "spec.parallelism")?.unwrap_or(1).min(left)))
    }

    /// Those of the host's `pods` that are the tenant's replicas of this, and will stay.
    pub fn replicas_among<'s>(
        &self,
        pods: &'s [Pod<'s>],
        tenant: &Tenant,
        caller: Caller<'_>,
    ) -> Result<Vec<&'s Pod<'s>>> {
        let object = self.object;
        let neighbours = pods.iter().filter(|pod| {
            pod.belongs_to(&tenant.id)
                && pod.labels.text(keys::NAMESPACE) == Some(&object.namespace)
                && !pod.is_terminating
        });
        if self.kind == Kind::Pod {
            let name = tenant.id.names(Naming::Namespaced).to_host(&object.name, &object.namespace);
            return Ok(neighbours.filter(|pod| *pod.name == name).collect());
        }
        let Some(selector) = self.selector()?.filter(|selector| !selector.is_empty()) else { return Ok(Vec::new()) };
        let selector = selector.with_keys(|key| tenant.host_key(key));
        let (mut running, price) = (Vec::new(), selector.price());
        for pod in neighbours {
            caller.is_waiting()?;
            caller.pay(price)?;
            running.extend(selector.matches(|key| pod.labels.text(key)).then_some(pod));
        }
        Ok(running)
    }

    fn selector(&self) -> Result<Option<Selector<'w>>> {
        let view = self.object.view();
        if self.object.is("", "ReplicationController") {
            return Ok(Some(Selector::of_labels(view.string_map("spec.selector")?.or(self.labels))));
        }
        let by_name = || Requirement::equal("batch.kubernetes.io/job-name".into(), self.object.name.clone());
        Ok(Selector::read(&view, "spec.selector")?
            .or_else(|| (self.kind == Kind::Job).then(|| Selector::from_iter([by_name()]))))
    }

    /// The labels by which the controller tells one revision's pods from another's.
    fn revision_keys(&self) -> &'static [&'static str] {
        match self.kind {
            Kind::Deployment => &["pod-template-hash"],
            Kind::StatefulSet => &["controller-revision-hash"],
            Kind::DaemonSet => &["controller-revision-hash", "pod-template-generation"],
            Kind::Job | Kind::CronJob => &["batch.kubernetes.io/controller-uid", "controller-uid"],
            Kind::Pod | Kind::Replicated => &[],
        }
    }

    /// The next pod that the controller would make. Where replicas are `running`, it is one more of their revision.
    pub fn next_pod(&self, running: &[&Pod<'_>], tenant: &Tenant) -> Result<Object<'w>> {
        let object = self.object;
        if self.kind == Kind::Pod {
            return Ok(object.clone());
        }
        let origin = format!("{}.{}", object.origin, self.template);
        let view = object.view();
        let mut tree = view.get(self.template)?.ok_or_else(|| Error::invalid(&origin, "is required; set it"))?.clone();
        let mut pod = Edit::new(&mut tree, Trail::root(&origin));
        let ordinal =
            view.integer("spec.ordinals.start")?.unwrap_or(0).saturating_add(running.len().try_into().unwrap_or(0));
        let name = format!("{}-{ordinal}", if object.name.is_empty() { "pod" } else { &object.name });
        pod.set("apiVersion", "v1")?;
        pod.set("kind", "Pod")?;
        pod.set("metadata.name", name.clone())?;
        pod.set("metadata.namespace", object.namespace.clone())?;

        let mut labels: Vec<(&str, String)> = Vec::new();
        for &key in self.revision_keys() {
            let host_key = tenant.host_key(key);
            let revision =
                commonest(running.iter().filter_map(|pod| pod.labels.text(host_key.as_deref().unwrap_or(key))));
            labels.push((key, revision.unwrap_or(NEW_REVISION).to_owned()));
        }
        match self.kind {
            Kind::StatefulSet => {
                labels.push(("apps.kubernetes.io/pod-index", ordinal.to_string()));
                labels.push(("statefulset.kubernetes.io/pod-name", name));
                // A subdomain brings an init container with requests of its own.
                pod.set("spec.subdomain", view.optional_text("spec.serviceName")?)?;
            }
            Kind::Job | Kind::CronJob => {
                let name = if self.kind == Kind::Job { object.name.as_ref() } else { NEW_REVISION };
                labels.extend(["batch.kubernetes.io/job-name", "job-name"].map(|key| (key, name.to_owned())));
                // An API server puts these in a Job's template, unless they are there or the selector is manual.
                let is_manual = view.flag("spec.manualSelector")? == Some(true);
                labels.retain(|(key, _)| !is_manual && self.label(key).is_none());
            }
            Kind::DaemonSet => add_daemon_tolerations(&mut pod)?,
            _ => {}
        }
        pod.ensure("metadata.labels", |place| {
            place.map().map(|all| all.extend(labels.drain(..).map(|(key, value)| (key.into(), value.into()))))
        })?;
        Object::new(tree, origin.into())
    }
}

fn count(view: &View<'_, '_>, path: &str) -> Result<Option<u32>> {
    let in_range = |number: i64| i32::try_from(number).ok().and_then(|number| u32::try_from(number).ok());
    let checked = |number| in_range(number).ok_or_else(|| view.invalid(path, "must be from 0 to 2147483647"));
    view.integer(path)?.map(checked).transpose()
}

fn commonest<'v>(values: impl Iterator<Item = &'v str>) -> Option<&'v str> {
    let mut counts = BTreeMap::<_, usize>::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(value, _)| value)
}

/// What the DaemonSet controller adds, so that daemons run on cordoned and troubled nodes.
fn add_daemon_tolerations(pod: &mut Edit<'_, '_>) -> Result<()> {
    let host_network = pod.view().flag("spec.hostNetwork")? == Some(true);
    let conditions = [
        ("not-ready", "NoExecute"),
        ("unreachable", "NoExecute"),
        ("disk-pressure", "NoSchedule"),
        ("memory-pressure", "NoSchedule"),
        ("pid-pressure", "NoSchedule"),
        ("unschedulable", "NoSchedule"),
    ];
    for (condition, effect) in
        conditions.into_iter().chain(host_network.then_some(("network-unavailable", "NoSchedule")))
    {
        let toleration: Node<'_> =
            node!({"key": format!("node.kubernetes.io/{condition}"), "operator": "Exists", "effect": effect});
        pod.push("spec.tolerations", toleration)?;
    }
    Ok(())
}
