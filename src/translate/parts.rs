//! The rules' `parts`. Each is put where it will end up, in an empty pod or claim, and that object's rewrites do the work.

use super::{Pass, metadata, pod, selectors};
use crate::{
    error::{Error, Result},
    kinds::persistent_volume_claim,
    object::{Edit, Node, Trail, node},
    rules::{Part, PartRole},
};

/// Even an empty one needs a stand-in.
const PRICE: usize = 4 << 10;

pub fn rewrite<'a>(pass: &mut Pass<'a>, root: &mut Edit<'_, 'a>, parts: &[Part]) -> Result<()> {
    parts.iter().try_for_each(|Part { role, path, at }| {
        root.each(path.as_str(), |place| {
            pass.spend(PRICE, place.view().trail())?;
            let Some(at) = at else {
                let value = place.replace(Node::Null);
                let value = rewritten(pass, *role, value, place.view().trail())?;
                place.replace(value);
                return Ok(());
            };
            let value = place.remove(at.as_str())?.unwrap_or_default();
            let value = rewritten(pass, *role, value, &place.view().trail().along(at.as_str()))?;
            place.set(at.as_str(), value)
        })?;
        if at.is_none() { root.remove_nulls(path.as_str()) } else { Ok(()) }
    })
}

type Rewrite = for<'a> fn(&mut Pass<'a>, &mut Edit<'_, 'a>) -> Result<()>;

/// Where a part lies in its stand-in, and what is done to the stand-in.
fn treatment(role: PartRole) -> (&'static str, Rewrite) {
    match role {
        PartRole::Metadata => ("metadata", any_metadata),
        PartRole::PodMetadata => ("metadata", pod_metadata),
        PartRole::Labels => ("labels", |pass, it| it.each("labels", |labels| selectors::rename_labels(pass, labels))),
        PartRole::LabelKey => {
            ("key", |pass, it| it.rewrite_text("key", |key| Some(pass.host_key(key.to_owned().into()).to_string())))
        }
        PartRole::Image => {
            ("image", |pass, it| it.rewrite_text("image", |image| pass.tenant.rules.pods.images.translate(image)))
        }
        PartRole::Tolerations => {
            ("spec.tolerations", |pass, it| pod::rewrite_only(pass, it, &["reservedTaints", "pods.tolerations"]))
        }
        PartRole::NodeSelector => ("spec.nodeSelector", |pass, it| pod::rewrite_only(pass, it, &["pods.nodeSelector"])),
        PartRole::PodAffinity => ("spec.affinity.podAffinity", affinity),
        PartRole::PodAntiAffinity => ("spec.affinity.podAntiAffinity", affinity),
        PartRole::TopologySpreadConstraints => ("spec.topologySpreadConstraints", |pass, it| {
            pod::rewrite_only(pass, it, &["pods.topologySpreadConstraints"])
        }),
        PartRole::PriorityClassName => {
            ("spec.priorityClassName", |pass, it| pod::rewrite_only(pass, it, &["pods.priorityClassName"]))
        }
        PartRole::ServiceAccountName => {
            ("spec.serviceAccountName", |pass, it| pod::rewrite_only(pass, it, &["pods.serviceAccountName"]))
        }
        PartRole::ClaimSpec => ("spec", persistent_volume_claim::rewrite_template),
        PartRole::StorageClassName => ("spec.storageClassName", persistent_volume_claim::rewrite_template),
    }
}

fn any_metadata<'a>(pass: &mut Pass<'a>, holder: &mut Edit<'_, 'a>) -> Result<()> {
    metadata::filter_annotations(pass, holder)?;
    holder.each("metadata.labels", |labels| metadata::labels(pass, labels))
}

/// With the markers, the tenant's selectors find these pods, and its network policies hold for them.
fn pod_metadata<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>) -> Result<()> {
    any_metadata(pass, pod)?;
    let namespace = pass.look_up_namespace()?.found();
    metadata::stamp_labels(pass, pod, namespace)
}

fn affinity<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>) -> Result<()> {
    pod::rewrite_only(pass, pod, &["pods.affinity"])
}

/// Errors and findings name the part's own `place`, and not the stand-in's.
fn rewritten<'a>(pass: &mut Pass<'a>, role: PartRole, value: Node<'a>, place: &Trail<'_>) -> Result<Node<'a>> {
    let (inside, rewrite) = treatment(role);
    let below = |field: &str| field.strip_prefix(inside).unwrap_or_default().to_owned();
    let (mut stand_in, earlier_findings) = (node!({"spec": node!({})}), pass.notes.findings.len());
    let mut stand_in = Edit::new(&mut stand_in, Trail::root(""));
    stand_in.set(inside, value)?;
    rewrite(pass, &mut stand_in)
        .map_err(|error| Error::new(error.reason(), format!("{place}{}", below(error.field())), error.message()))?;
    for finding in pass.notes.findings.iter_mut().skip(earlier_findings) {
        finding.path = place.within_object() + &below(&finding.path);
    }
    Ok(stand_in.remove(inside)?.unwrap_or_default())
}
