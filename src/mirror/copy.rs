//! The writes that make a mirror equal to its original, or remove it.

use super::{Original, Search, marks, search::Reservation};
use crate::{
    context::Need,
    error::Result,
    kinds::{Kind, built_in, has_definition},
    object::{Edit, Map, Node, Object, ObjectRef, node, patch},
    reconcile::{
        Action, Answer, Side, Verb, Write,
        ledger::{Ledger, Place},
        plan::{Plan, delete},
    },
    tenant::{Naming, keys},
};

const KEYS: [(&str, Place); 2] = [("metadata.labels", Place::LABELS), ("metadata.annotations", Place::ANNOTATIONS)];
const MANAGED_FIELDS: &str = "metadata.managedFields";
const NOT_CONTENT: [&str; 4] = ["apiVersion", "kind", "metadata", "status"];

pub(super) fn write<'a>(
    search: &mut Search<'a>,
    kind: &Kind,
    original: &Original<'a>,
    mirror: Option<&'a Object<'a>>,
) -> Result<Answer<'a>> {
    let (host, mut wanted) = (original.object, wanted(search, kind, original, mirror)?);
    let status = host.edit(&mut wanted).remove("status")?.filter(|it| !it.is_empty() && follows_status(host, mirror));
    let keys = KEYS.map(|(path, _)| wanted.find(path).and_then(Node::as_map).cloned().unwrap_or_default());
    let Some(mirror) = mirror else {
        if !has_room(search)? {
            return Ok(Answer::only(Action::Skip));
        }
        follow_keys(keys, Ledger::default(), &mut host.edit(&mut wanted))?;
        // A mark that only some callers send would give two answers.
        if !kind.unread.contains(&MANAGED_FIELDS) {
            let mirror = ObjectRef { api_version: host.api_version.to_string(), ..search.request.subject.clone() };
            host.edit(&mut wanted).set(MANAGED_FIELDS, marks::seal(&mirror))?;
        }
        let write = Write::to(Side::Virtual, Verb::Create, &wanted, None);
        return Ok(Answer::create(wanted, vec![write]));
    };
    let is_fixed =
        (kind.immutable)(&mirror.tree, &wanted).iter().any(|path| mirror.tree.find(path) != wanted.find(path));
    // Whatever the kind, a field that is immutable can have changed only in a later original.
    let is_outdated =
        !kind.mirroring.outlives_original && mirror.annotation(keys::ORIGINAL_UID).is_some_and(|uid| uid != host.uid);
    if is_fixed || is_outdated || mirror.is_terminating() && has_lifted_finalizer(kind, mirror) {
        return remove(kind, mirror);
    }
    let mut plan = Plan::new(Side::Virtual, mirror);
    plan.step("", |copy| {
        // One that the tenant added would keep the mirror from the host.
        copy.each("metadata.annotations", |all| all.map().map(|all| all.retain(|key, _| key != keys::MADE_FOR)))?;
        follow_keys(keys, Ledger::on(mirror, host), copy)?;
        let mut content = wanted.as_map().cloned().unwrap_or_default();
        content.retain(|key, _| !NOT_CONTENT.contains(&key));
        copy.map()?.retain(|key, _| NOT_CONTENT.contains(&key));
        copy.map().map(|copy| copy.extend(content))
    })?;
    if let Some(status) = status {
        plan.step("status", |copy| copy.set("status", status))?;
    }
    Ok(plan.into_answer())
}

/// A status that a controller of the virtual cluster writes is left to it, or the two would undo each other for ever.
/// Kubernetes computes those of its own kinds, such as a ResourceQuota's, unless we bring them from the host.
fn follows_status(original: &Object<'_>, mirror: Option<&Object<'_>>) -> bool {
    let mut managers = mirror.into_iter().flat_map(|mirror| mirror.tree.items_at(MANAGED_FIELDS));
    (has_definition(original.group()) || built_in(original.group(), &original.kind).is_some())
        && !managers.any(|it| it.text_at("subresource") == "status" && it.text_at("manager") != keys::FIELD_MANAGER)
}

/// The original under the subject's name, with our marks and without the host's own metadata.
fn wanted<'a>(
    search: &Search<'a>,
    kind: &Kind,
    Original { object: host, amendment }: &Original<'a>,
    mirror: Option<&'a Object<'a>>,
) -> Result<Node<'a>> {
    let (tenant, subject) = (search.tenant, &search.request.subject);
    let mut tree = host.tree.lend();
    let mut copy = host.edit(&mut tree);
    (kind.mirroring.adapt)(&mut copy, mirror)?;
    if host.is("rbac.authorization.k8s.io", "ClusterRole") {
        // The virtual cluster's controller would put other rules in place of the host's.
        copy.remove("aggregationRule")?;
    }
    let [mut labels, mut annotations] = KEYS.map(|(path, _)| {
        let held = copy.node().find(path).and_then(Node::as_map).into_iter().flat_map(Map::iter);
        let held = held
            .filter(|(key, _)| !key.starts_with(keys::VCLUSTER_PREFIX) && !key.starts_with(keys::BOOKKEEPING_PREFIX));
        // An operator notes the name of the object that it made this for.
        let names = tenant.id.names(Naming::Namespaced);
        held.map(|(key, value)| match names.to_virtual(value.as_text().unwrap_or_default()).certain() {
            Some((name, namespace)) if namespace == subject.namespace => (key.clone(), name.to_owned().into()),
            _ => (key.clone(), value.clone()),
        })
        .collect::<Map<'a>>()
    });
    annotations.retain(|key, _| {
        key != "kubectl.kubernetes.io/last-applied-configuration" && !tenant.rules.annotations.exclude.contains(key)
    });
    labels.insert(keys::MIRROR, "true");
    annotations.insert(keys::MIRROR, marks::mark_of(&subject.kind, &subject.namespace, &subject.name));
    annotations.insert(keys::ORIGINAL_UID, &*host.uid);
    // A vcluster would sync the mirror with whatever has its host name, and delete that once no pod uses it.
    if search.reservation == Reservation::Held || !kind.mirroring.gets_a_copy {
        annotations.insert(keys::CONTROLLED_BY, keys::FIELD_MANAGER);
    }
    let namespace = Some(subject.namespace.as_str()).filter(|namespace| !namespace.is_empty());
    let name = subject.name.as_str();
    copy.set("metadata", node!({"annotations": annotations, "labels": labels, "name": name, "namespace": namespace}))?;
    Ok(amendment.as_ref().map_or_else(|| tree.clone(), |amendment| patch::apply(&tree, amendment)))
}

/// Whether the subject's Namespace takes new objects.
fn has_room(search: &mut Search<'_>) -> Result<bool> {
    let name = &search.request.subject.namespace;
    if name.is_empty() {
        return Ok(true);
    }
    let more = vec!["metadata.deletionTimestamp".into()];
    let found = search.all(&Need { more, ..ObjectRef::new("v1", "Namespace", "", name).into() })?;
    Ok(!found.is_empty() && !found.iter().any(|namespace| namespace.is_terminating()))
}

fn has_lifted_finalizer(kind: &Kind, mirror: &Object<'_>) -> bool {
    mirror.tree.items_at("metadata.finalizers").iter().any(|it| it.as_text() == Some(kind.mirroring.lifted_finalizer))
}

pub(super) fn remove<'a>(kind: &Kind, mirror: &'a Object<'a>) -> Result<Answer<'a>> {
    if kind.mirroring.outlives_original {
        return Ok(Answer::only(Action::Skip));
    }
    if !(mirror.is_terminating() && has_lifted_finalizer(kind, mirror)) {
        return delete(Side::Virtual, mirror, None);
    }
    let mut plan = Plan::new(Side::Virtual, mirror);
    plan.step("", |copy| {
        copy.each("metadata.finalizers", |all| {
            all.list().map(|all| all.retain(|it| it.as_text() != Some(kind.mirroring.lifted_finalizer)))
        })
    })?;
    Ok(plan.into_answer())
}

/// Gives a virtual object the host's labels and annotations. Those that the tenant added stay, which the ledger tells.
pub fn follow_keys<'a>(on_host: [Map<'a>; 2], mut ledger: Ledger, copy: &mut Edit<'_, 'a>) -> Result<()> {
    for ((path, place), on_host) in KEYS.into_iter().zip(on_host) {
        let mut merged: Map<'a> = copy.node().find(path).and_then(Node::as_map).cloned().unwrap_or_default();
        merged.retain(|key, _| !ledger.had(place.child(key)));
        on_host.keys().for_each(|key| _ = ledger.record(place.child(key), &Node::Null));
        merged.extend(on_host);
        copy.set(path, (!merged.is_empty()).then_some(merged))?;
    }
    copy.ensure("metadata.annotations", |annotations| annotations.map().map(|annotations| ledger.store(annotations)))
}
