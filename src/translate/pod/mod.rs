//! Pods and pod templates. The order of the rewrites is here; each has a file.

mod affinity;
mod classes;
mod containers;
mod dns;
mod env_from;
mod hosts_file;
mod identity;
mod placement;
mod service_links;
mod spread;
pub mod tokens;
mod volumes;

pub use self::{dns::default_ndots, placement::is_one_of, service_links::ENV_SOURCE_MISSING};
use super::{Pass, Purpose, limits, metadata};
use crate::{
    error::Result,
    kinds::Flow,
    object::{Edit, Map},
};

/// What is being rewritten: the things that rewrites of a spec must know of the metadata around it.
#[derive(Debug)]
pub struct Subject<'a> {
    /// The pod's own name. A template has none, and keeps all that depends on one.
    name: Option<&'a str>,
    /// The labels, as the tenant wrote them.
    labels: Map<'a>,
    /// Whether the copy needs what only a starting container reads: DNS, tokens, service variables.
    starts: bool,
}

/// Rewrites a Pod, whose labels and annotations the engine has already seen to.
pub fn rewrite_pod<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>) -> Result<()> {
    let source = pass.source;
    let labels = source.labels().map(Map::lend).unwrap_or_default();
    let subject = Subject { name: Some(&source.name), labels, starts: matches!(pass.purpose, Purpose::Create) };
    pass.notes.namespace = pass.look_up_namespace()?.found();
    rewrite(pass, pod, &subject)
}

/// Rewrites a pod template, with its metadata.
pub fn rewrite_template<'a>(pass: &mut Pass<'a>, template: &mut Edit<'_, 'a>) -> Result<()> {
    /// Even an empty one passes every rewrite.
    const PRICE: usize = 16 << 10;
    pass.spend(PRICE, template.view().trail())?;
    template.view().string_map("metadata.labels")?;
    let labels =
        template.node().find("metadata.labels").and_then(|labels| labels.as_map()).cloned().unwrap_or_default();
    let subject = Subject { name: None, labels, starts: !matches!(pass.purpose, Purpose::Placement) };
    let namespace = pass.look_up_namespace()?.found();
    pass.rule("annotations", template, metadata::filter_annotations)?;
    pass.rule("labels.isolate", template, |pass, at| at.each("metadata.labels", |map| metadata::labels(pass, map)))?;
    pass.rule("identity", template, |pass, template| metadata::stamp_labels(pass, template, namespace))?;
    rewrite(pass, template, &subject)
}

/// Runs the [`REWRITES`] of these names on a stand-in for a pod that the host will make.
pub fn rewrite_only<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, names: &[&str]) -> Result<()> {
    rewrite_named(pass, pod, names, &Subject { name: None, labels: Map::default(), starts: false })
}

/// Runs the [`REWRITES`] of these names on a form of the pass's own pod.
pub fn rewrite_in_part<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, names: &[&str]) -> Result<()> {
    let source = pass.source;
    let labels = source.labels().map(Map::lend).unwrap_or_default();
    rewrite_named(pass, pod, names, &Subject { name: Some(&source.name), labels, starts: false })
}

fn rewrite_named<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, names: &[&str], subject: &Subject<'a>) -> Result<()> {
    check_lists(pod)?;
    REWRITES.iter().filter(|(name, _)| names.contains(name)).try_for_each(|(_, rewrite)| rewrite(pass, pod, subject))
}

type Rewrite = for<'a> fn(&mut Pass<'a>, &mut Edit<'_, 'a>, &Subject<'a>) -> Result<()>;

/// Each takes the pod or template. `explain` shows the names, which are the rules' keys where a rule has a say.
const REWRITES: &[(&str, Rewrite)] = &[
    ("pods.identity", identity::annotate),
    ("pods.serviceAccountName", classes::service_account),
    ("pods.priorityClassName", classes::priority),
    ("pods.runtimeClassName", classes::runtime),
    ("sync.resourceClaims", classes::resource_claims),
    ("pods.resources", classes::pod_level_resources),
    ("clusterDomain", dns::rewrite),
    ("pods.hostname", hosts_file::hostname),
    // Before the containers' rewrites, which hold for the container that it adds.
    ("pods.rewriteHosts", hosts_file::rewrite),
    ("pods.images", containers::images),
    // Before the references: it looks up ConfigMaps and Secrets by their virtual names.
    ("pods.serviceLinks", service_links::rewrite),
    ("references", containers::references),
    ("pods.downwardAPI", containers::downward_api),
    ("pods.volumes", volumes::rewrite),
    // After the references and the downward API: what it adds is already in the host's terms.
    ("pods.tokensInSecrets", tokens::rewrite),
    ("pods.virtualScheduler", placement::strip_for_virtual_scheduler),
    ("pods.affinity", affinity::rewrite),
    ("pods.topologySpreadConstraints", spread::rewrite),
    ("reservedTaints", placement::drop_reserved_tolerations),
    ("pods.tolerations", placement::enforce_tolerations),
    ("pods.nodeSelector", placement::enforce_node_selector),
];

fn rewrite<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    check_lists(pod)?;
    REWRITES.iter().try_for_each(|(name, rewrite)| pass.rule(name, pod, |pass, pod| rewrite(pass, pod, subject)))
}

fn check_lists(pod: &Edit<'_, '_>) -> Result<()> {
    let view = pod.view();
    let spec = view.at("spec")?;
    for list in ["containers", "initContainers", "ephemeralContainers", "tolerations"] {
        limits::check(spec.list(list)?.len(), limits::POD_LIST_ITEMS, "items", spec.trail().along(list))?;
    }
    Ok(())
}

/// Visits the regular, init and ephemeral containers.
fn each_container<'a>(pod: &mut Edit<'_, 'a>, mut visit: impl FnMut(&mut Edit<'_, 'a>) -> Result<()>) -> Result<()> {
    pod.each("spec", |spec| {
        ["containers[*]", "initContainers[*]", "ephemeralContainers[*]"]
            .iter()
            .try_for_each(|all| spec.each(all, &mut visit))
    })
}

impl Pass<'_> {
    /// Whether the host is known to be older than Kubernetes `1.minor`.
    fn host_is_before(&self, minor: u32) -> bool {
        self.cluster.is_some_and(|cluster| !cluster.host_is_at_least(minor))
    }

    /// Tells a pod that starts that the host will not do what it asks at `path`.
    fn warn_unsupported(&mut self, pod: &Edit<'_, '_>, subject: &Subject<'_>, path: &str, message: &str) {
        if subject.starts {
            self.warn("unsupported-field", &pod.view().trail().along(path), message);
        }
    }

    /// Whether a controller on the host will make pods from this template.
    fn syncs_template(&self, subject: &Subject<'_>) -> bool {
        subject.name.is_none() && matches!(self.coverage.kind.flow, Flow::ToHost)
    }
}

/// The references of a container, of the pod itself and of a volume.
pub static REFERENCE_TABLES: [&[crate::rules::ReferenceField]; 3] =
    [containers::CONTAINER_REFERENCES, containers::SPEC_REFERENCES, volumes::REFERENCES];
