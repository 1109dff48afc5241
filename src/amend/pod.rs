//! Pods. A new one gets all the rules, and a running one only those that restart nothing.

use std::collections::{HashMap, HashSet};

use super::{Work, spelling, take};
use crate::{
    budget::budgets_over,
    error::{Error, Reason, Result},
    object::{Edit, Node, Object},
    rules::SyncMode,
    tenant::keys,
    translate::pod::{default_ndots, is_one_of, rewrite_in_part},
};

const CONTAINERS: [&str; 2] = ["spec.containers", "spec.initContainers"];
const TOLERATIONS: &str = "spec.tolerations";
/// What vcluster keeps in step on a running pod, besides images and tolerations.
const FOLLOWED: [&str; 2] = ["spec.activeDeadlineSeconds", "spec.schedulingGates"];
const FIELD_PATHS: [&str; 4] = [
    "spec.containers[*].env[*].valueFrom.fieldRef.fieldPath",
    "spec.initContainers[*].env[*].valueFrom.fieldRef.fieldPath",
    "spec.volumes[*].downwardAPI.items[*].fieldRef.fieldPath",
    "spec.volumes[*].projected.sources[*].downwardAPI.items[*].fieldRef.fieldPath",
];

pub(super) fn amend<'a>(work: &mut Work<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    rewrite_in_part(&mut work.pass, copy, &["pods.images"])?;
    tolerations(work, copy)?;
    if work.request.current.is_some() {
        return Ok(());
    }
    placement(work, copy)?;
    classes(work, copy)?;
    dns_options(work, copy)?;
    // A pod's spec is for life, so it gets the keys that stay.
    let (tenant, lasting) = (work.pass.tenant, spelling::Spelling::of_rules(work.pass.tenant));
    for path in FIELD_PATHS {
        copy.rewrite_text(path, |path| {
            Some(format!("metadata.labels['{}']", lasting.spell(tenant, spelling::label_at(path)?.into())))
        })?;
    }
    let (budgets, is_complete) = budgets_over(work.pass.source, work.pass.related)?;
    (work.first, work.is_incomplete) = (budgets, !is_complete);
    Ok(())
}

/// The virtual pod after these rewrites, for the fields in which vcluster's copy has lost what the tenant wrote.
fn rewritten<'a>(work: &mut Work<'a>, names: &[&str]) -> Result<Node<'a>> {
    let source = work.pass.source;
    let mut own = source.tree.lend();
    rewrite_in_part(&mut work.pass, &mut source.edit(&mut own), names)?;
    Ok(own)
}

fn tolerations<'a>(work: &mut Work<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    let own = rewritten(work, &["reservedTaints", "pods.tolerations"])?;
    let mut enforced = Vec::new();
    for toleration in work.request.proposed.view().items(TOLERATIONS)? {
        if is_one_of(&toleration, &work.request.enforced.tolerations)? {
            enforced.extend(toleration.node().map(Node::to_static));
        }
    }
    copy.set(TOLERATIONS, union(own.items_at(TOLERATIONS), &enforced))
}

/// The first list, and then what only the second has.
fn union<'a>(first: &[Node<'a>], second: &[Node<'a>]) -> Option<Vec<Node<'a>>> {
    let mut seen: HashSet<_> = first.iter().map(Node::to_json).collect();
    let all: Vec<_> = first.iter().chain(second.iter().filter(|item| seen.insert(item.to_json()))).cloned().collect();
    (!all.is_empty()).then_some(all)
}

fn placement<'a>(work: &mut Work<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    let names = ["pods.virtualScheduler", "pods.affinity", "pods.topologySpreadConstraints", "pods.nodeSelector"];
    let (own, request) = (rewritten(work, &names)?, work.request);
    let node = request.proposed.tree.text_at("spec.nodeName");
    let refuse = |message| Err(Error::new(Reason::RuleFailed, "virtual_object.spec.nodeName", message));
    // vcluster deletes a virtual pod whose copy lacks its node.
    if node != own.text_at("spec.nodeName") {
        return refuse(
            "this tenant's pods must pass the host's scheduler; remove it, and ask for the node with node affinity",
        );
    }
    if node.is_empty() && request.tenant.rules.pods.virtual_scheduler {
        return refuse(
            "is empty, so there is no virtual scheduler; make pods.virtualScheduler agree with vcluster.yaml",
        );
    }
    take(copy, &own, &["spec.affinity", "spec.topologySpreadConstraints", "spec.nodeSelector"])?;
    // vcluster spares a pod that has its node.
    let proposed = request.proposed.view().map("spec.nodeSelector")?;
    let enforced = request.enforced.node_selector.iter();
    let mut given = enforced.filter(|(key, value)| proposed.is_some_and(|it| it.text(key) == Some(value)));
    given.try_for_each(|(key, value)| copy.insert("spec.nodeSelector", key, value.as_str()))
}

/// Which of the tenant's classes and accounts the host has is for `vcluster.yaml` to say.
fn classes<'a>(work: &mut Work<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    let tenant = work.pass.tenant;
    let rules = &tenant.rules.pods;
    if !rules.priority_class_name.is_empty() && copy.view().text("spec.priorityClassName")?.is_empty() {
        copy.set("spec.priorityClassName", rules.priority_class_name.as_str())?;
        copy.remove("spec.priority")?;
    }
    // Without its priority a pod has lost its class, and admission refuses any policy or overhead but the new one's.
    if copy.view().get("spec.priority")?.is_none() {
        copy.remove("spec.preemptionPolicy")?;
    }
    if copy.view().text("spec.runtimeClassName")? != work.pass.source.tree.text_at("spec.runtimeClassName") {
        copy.remove("spec.overhead")?;
    }
    let is_chosen = rules.service_account_name.strip_prefix("vc-workload-") != Some(tenant.id.name());
    if is_chosen && tenant.rules.sync.service_accounts == SyncMode::None {
        copy.set("spec.serviceAccountName", rules.service_account_name.as_str())?;
        copy.remove("spec.serviceAccount")?;
    }
    rewrite_in_part(&mut work.pass, copy, &["pods.runtimeClassName"])
}

/// vcluster drops the tenant's options when it points a pod at the virtual cluster's DNS.
fn dns_options<'a>(work: &Work<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    let source = &work.pass.source.tree;
    if copy.view().text("spec.dnsPolicy")? != "None" || source.text_at("spec.dnsPolicy") == "None" {
        return Ok(());
    }
    take(copy, source, &["spec.dnsConfig.options"])?;
    copy.each("spec.dnsConfig", default_ndots)
}

fn images<'n>(pod: &'n Node<'_>, list: &str) -> HashMap<&'n str, &'n str> {
    pod.items_at(list).iter().map(|container| (container.text_at("name"), container.text_at("image"))).collect()
}

fn set_images(pod: &mut Edit<'_, '_>, list: &str, image_of: impl Fn(&str) -> Option<String>) -> Result<()> {
    pod.each(&[list, "[*]"].concat(), |container| match image_of(container.view().text("name")?) {
        Some(image) => container.set("image", image),
        None => Ok(()),
    })
}

/// A running pod changes only where the tenant has changed it: a new image would restart its container.
pub(super) fn keep<'a>(work: &Work<'a>, current: &'a Object<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    let (wanted, proposed) = (copy.node().clone(), &work.request.proposed.tree);
    let record: serde_json::Value =
        current.annotation(keys::AMENDMENT).and_then(|record| serde_json::from_str(record).ok()).unwrap_or_default();
    let undo = record.pointer("/undo").map(Node::from).unwrap_or_default();
    take(copy, &current.tree, &["spec"])?;
    take(copy, &wanted, &FOLLOWED)?;
    for list in CONTAINERS {
        let [held, proposed, wanted] = [&current.tree, proposed, &wanted].map(|pod| images(pod, list));
        set_images(copy, list, |name| {
            let undone = undo.find(list).and_then(|by_name| by_name.get(name)?.get("image")?.as_text());
            let is_new = proposed.get(name).copied() != undone.or_else(|| held.get(name).copied());
            wanted.get(name).filter(|_| is_new).map(|image| (*image).to_owned())
        })?;
    }
    let (held, asked) = (current.tree.items_at(TOLERATIONS), proposed.items_at(TOLERATIONS));
    let known = undo.find(TOLERATIONS).and_then(Node::as_list).unwrap_or(held);
    let has_new = union(known, asked).is_some_and(|all| all.len() > known.len());
    if has_new { copy.set(TOLERATIONS, union(held, wanted.items_at(TOLERATIONS))) } else { Ok(()) }
}

pub(super) fn show<'a>(amended: &Node<'a>, shown: &mut Edit<'_, 'a>) -> Result<()> {
    let expected = shown.node().clone();
    take(shown, amended, &["spec"])?;
    take(shown, &expected, &FOLLOWED)?;
    take(shown, &expected, &[TOLERATIONS])?;
    CONTAINERS.iter().try_for_each(|list| {
        let expected = images(&expected, list);
        set_images(shown, list, |name| expected.get(name).map(|image| (*image).to_owned()))
    })
}

/// Whether the rules have a say in a running pod's spec, besides its tolerations.
pub(super) fn is_guarded(work: &Work<'_>, undo: &Node<'_>) -> bool {
    let pass = &work.pass;
    pass.source.is("", "Pod")
        && (!pass.tenant.rules.pods.images.is_empty()
            || pass.coverage.rule.is_some_and(|rule| !rule.patches.is_empty())
            || CONTAINERS.iter().any(|list| undo.find(list).is_some()))
}
