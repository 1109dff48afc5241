//! What goes through the `resize` subresource: CPU and memory, of containers and of the pod, and resize policies.

use crate::{
    error::Result,
    finding::Finding,
    object::{Edit, Node},
    reconcile::{Update, ledger::Place},
    scheduling::Quantity,
};

pub const RESOURCES: [&str; 4] =
    ["resources.requests.cpu", "resources.requests.memory", "resources.limits.cpu", MEMORY_LIMIT];
pub const POLICY: &str = "resizePolicy";
const MEMORY_LIMIT: &str = "resources.limits.memory";
const POD: &str = "spec";

/// A field of a container or of the pod's spec, and what the tenant asks for there.
#[derive(Clone, Copy)]
pub struct Wish<'a> {
    pub field: &'static str,
    pub place: Place,
    /// As the tenant wrote it, for the ledger; `None` if it has no such field.
    pub written: Option<&'a Node<'a>>,
    /// Release 0.1 does not know the entry.
    pub is_second_only: bool,
}

impl Wish<'_> {
    /// Notes it in the ledger, and tells whether it is news.
    pub fn record(&self, update: &mut Update<'_>) -> bool {
        match self.written {
            Some(value) if self.is_second_only => update.ledger.record_in_second(self.place, value),
            Some(value) => update.ledger.record(self.place, value),
            None => update.ledger.had(self.place),
        }
    }
}

/// A wish that the copy does not meet yet.
pub struct Resize<'a> {
    pub wish: Wish<'a>,
    /// The path of the container or spec that has the field, in the virtual pod.
    pub in_pod: String,
    /// Likewise, in the copy.
    pub in_copy: String,
    pub value: Option<Node<'a>>,
}

/// Records the pod-level resources, and returns those that are news.
pub fn record_pod_level<'a>(update: &mut Update<'a>) -> Result<Vec<Wish<'a>>> {
    let (pod, mut news) = (update.source.view(), Vec::new());
    let spec = pod.at(POD)?;
    for field in RESOURCES {
        let wish =
            Wish { field, place: Place::of_field(&[POD, field]), written: spec.get(field)?, is_second_only: true };
        news.extend(wish.record(update).then_some(wish));
    }
    Ok(news)
}

/// Adds the pod's own changes to its containers', and returns all if the host can make them. Else it reports them.
///
/// They go together or not at all, since one may be valid only with another.
pub fn plan<'a>(
    update: &mut Update<'a>,
    mut resizes: Vec<Resize<'a>>,
    wanted: &Node<'a>,
    copy: &Node<'a>,
) -> Result<Vec<Resize<'a>>> {
    for wish in record_pod_level(update)? {
        let [value, held] = [wanted, copy].map(|pod| pod.get(POD)?.find(wish.field));
        if value != held {
            resizes.push(Resize { wish, in_pod: POD.into(), in_copy: POD.into(), value: value.cloned() });
        }
    }
    for resize in &resizes {
        update.ledger.revert(resize.wish.place);
    }
    let host_lacks = |minor| update.cluster.is_some_and(|cluster| !cluster.host_is_at_least(minor));
    let obstacle = resizes.iter().find_map(|resize| Some((resize, obstacle(resize, copy, host_lacks)?)));
    let Some((Resize { in_pod, wish, .. }, (what, minor))) = obstacle else { return Ok(resizes) };
    let message = format!(
        "the host can {what} only from Kubernetes 1.{minor}, so the pod keeps its size; undo the change or replace the pod"
    );
    update.notes.findings.push(Finding::warning("immutable-field", format!("{in_pod}.{}", wish.field), message));
    Ok(Vec::new())
}

/// What the host cannot do for this, and the version that does it by default.
fn obstacle(resize: &Resize<'_>, copy: &Node<'_>, host_lacks: impl Fn(u32) -> bool) -> Option<(&'static str, u32)> {
    let held = copy.find(&resize.in_copy)?;
    let is_pod_level = resize.in_copy == POD || copy.find("spec.resources").is_some_and(|it| !it.is_empty());
    let runs_once = resize.in_copy.starts_with("spec.initContainers") && held.text_at("restartPolicy") != "Always";
    [
        (true, "resize a running pod", 33),
        (tightens_memory_in_place(resize, held), "lower a memory limit without a restart", 34),
        (is_pod_level, "resize a pod with pod-level resources", 36),
        (runs_once, "resize an init container", 36),
    ]
    .into_iter()
    .find_map(|(applies, what, minor)| (applies && host_lacks(minor)).then_some((what, minor)))
}

fn tightens_memory_in_place(resize: &Resize<'_>, container: &Node<'_>) -> bool {
    let amount = |limit: Option<&Node<'_>>| limit?.as_text()?.parse::<Quantity>().ok();
    let restarts = |policy: &Node<'_>| {
        policy.text_at("resourceName") == "memory" && policy.text_at("restartPolicy") == "RestartContainer"
    };
    resize.wish.field == MEMORY_LIMIT
        && !container.items_at(POLICY).iter().any(restarts)
        && amount(resize.value.as_ref())
            .is_some_and(|new| amount(container.find(MEMORY_LIMIT)).is_none_or(|held| new < held))
}

/// Writes the changes, and only now records them.
pub fn write<'a>(update: &mut Update<'a>, resizes: &[Resize<'a>], copy: &mut Edit<'_, 'a>) -> Result<()> {
    for Resize { wish, in_copy, value, .. } in resizes {
        update.ledger.forget(wish.place);
        wish.record(update);
        copy.each(in_copy, |holder| holder.set(wish.field, value.clone()))?;
    }
    Ok(())
}
