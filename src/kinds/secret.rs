//! Secret. Far more people may read its metadata than its data, so nothing that we write there depends on the data.

use base64::{Engine, engine::general_purpose::STANDARD};
use foldhash::HashSet;

use super::{Demand, Kind, config_map::is_sealed};
use crate::{
    context::{Lookup, Need},
    error::Result,
    mirror::Mirroring,
    object::{Edit, Map, Node, Object, ObjectRef},
    reconcile::{
        Action, Answer, Deletion, Instead, Merge, Replacement, Request, Side, Update,
        ledger::Place,
        plan::{Plan, delete},
    },
    rules::Tenant,
    tenant::keys,
    translate::{Pass, metadata::is_identity_annotation, pod::tokens},
};

const TOKEN_TYPE: &str = "kubernetes.io/service-account-token";
const DATA: [&str; 2] = ["data", "stringData"];
/// Where tools that apply manifests keep the whole object, or a hash of it.
const COPIES_OF_THE_OBJECT: &[&str] = &[
    "kubectl.kubernetes.io/last-applied-configuration",
    "banzaicloud.com/last-applied",
    "kapp.k14s.io/original",
    "kapp.k14s.io/original-diff",
    "kapp.k14s.io/original-diff-full",
    "kapp.k14s.io/original-diff-md5",
    "kopf.zalando.org/last-handled-configuration",
    "objectset.rio.cattle.io/applied",
    "reconcile.external-secrets.io/data-hash",
];

pub static SECRET: Kind = Kind {
    api_version: "v1",
    name: "Secret",
    demand: |_| Some(Demand::Used),
    rewrite,
    withheld_annotations: COPIES_OF_THE_OBJECT,
    is_shown,
    merge: Merge { record, update, ..Merge::BY_FIELD },
    mutable: &["immutable"],
    immutable,
    merged_apart: &DATA,
    replacement: Replacement::OnAnyConflict,
    deletion: Deletion { without_source: token_secret, ..Deletion::PLAIN },
    mirroring: Mirroring { adapt: adapt_mirror, is_withheld, ..Mirroring::PLAIN },
    ..Kind::PLAIN
};

fn rewrite<'a>(pass: &mut Pass<'a>, secret: &mut Edit<'_, 'a>) -> Result<()> {
    secret.view().flag("immutable")?;
    pass.rule("secrets.type", secret, |_, secret| make_token_opaque(secret))
}

/// A cluster would fill a Secret of this type with a token of its own ServiceAccount, or delete it.
fn make_token_opaque(secret: &mut Edit<'_, '_>) -> Result<()> {
    secret.rewrite_text("type", |kind| (kind == TOKEN_TYPE).then(|| "Opaque".into()))
}

fn adapt_mirror<'a>(secret: &mut Edit<'_, 'a>, _: Option<&'a Object<'a>>) -> Result<()> {
    make_token_opaque(secret)?;
    secret.each("metadata.annotations", |annotations| {
        annotations.map().map(|annotations| annotations.retain(|key, _| !COPIES_OF_THE_OBJECT.contains(&key)))
    })
}

/// Tokens, ours or vcluster's or the host's, and what Helm keeps of a release.
fn is_withheld(tenant: &Tenant, secret: &Object<'_>) -> bool {
    tokens::pod_of(&tenant.id, secret).is_some()
        || secret.annotation("vcluster.loft.sh/skip-backsync").is_some()
        || secret.tree.items_at("metadata.ownerReferences").iter().any(|owner| owner.text_at("kind") == "Pod")
        || matches!(secret.tree.text_at("type"), TOKEN_TYPE | "helm.sh/release.v1")
}

/// Only what is known to be harmless: a value may lie under a misspelt key, or in a tool's copy of the whole object.
fn is_shown(path: &[&str]) -> bool {
    match path {
        ["metadata", "annotations", key, ..] => is_identity_annotation(key) || *key == keys::MANAGED_ANNOTATIONS,
        [] | ["metadata"] | ["metadata", "annotations"] => false,
        [field, ..] => matches!(*field, "apiVersion" | "kind" | "metadata" | "type" | "immutable"),
    }
}

fn immutable(current: &Node<'_>, wanted: &Node<'_>) -> &'static [&'static str] {
    let [held, asked] = [current, wanted].map(|secret| secret.get("type").and_then(Node::as_text).unwrap_or("Opaque"));
    match (held == asked, is_sealed(current)) {
        (false, _) => &["type"],
        (true, true) => &["immutable"],
        (true, false) => &[],
    }
}

/// Notes the virtual Secret's version in place of its data, and tells whether the data may have changed.
fn record_data(update: &mut Update<'_>, wanted: &Node<'_>) -> bool {
    let version = update.source.tree.text_at("metadata.resourceVersion");
    DATA.map(|field| update.ledger.record_version(Place::FIELDS.child(field), wanted.get(field), version))
        .contains(&true)
}

fn record<'a>(update: &mut Update<'a>, wanted: &Node<'a>) -> Result<()> {
    record_data(update, wanted);
    (Merge::BY_FIELD.record)(update, wanted)
}

fn update<'a>(update: &mut Update<'a>, wanted: &Node<'a>, plan: &mut Plan<'a>) -> Result<()> {
    let current = plan.object();
    update.patch(wanted, plan, |update, copy| {
        remove_copies_of_the_object(update, current, copy)?;
        update.merge_fields(wanted, copy)?;
        if let Some(data) = record_data(update, wanted).then(|| due_data(wanted, current)).flatten() {
            if is_sealed(&current.tree) {
                update.refuse_change(Place::FIELDS.child("data"), "data");
            }
            copy.remove("stringData")?;
            copy.set("data", (!data.is_empty()).then_some(data))?;
        } else if *copy.node() == current.tree {
            // A write for the version alone could go round for ever, where the host's metadata is mirrored back.
            for field in DATA {
                update.ledger.keep_version(Place::FIELDS.child(field));
            }
        }
        Ok(())
    })
}

/// `data` as an API server would store it.
fn stored_data<'a>(secret: &Node<'a>) -> Map<'a> {
    let [data, text] = DATA.map(|field| secret.get(field).and_then(Node::as_map).cloned().unwrap_or_default());
    let encoded = text.into_iter().map(|(key, text)| (key, STANDARD.encode(text.as_text().unwrap_or_default()).into()));
    data.into_iter().chain(encoded).collect()
}

/// The tenant's keys and the others that no syncer wrote, unless the copy has just these. Without `managedFields`, any
/// other key may be a revoked one.
fn due_data<'a>(wanted: &Node<'a>, current: &Object<'a>) -> Option<Map<'a>> {
    let managers = current.tree.items_at("metadata.managedFields");
    let written =
        managers.iter().filter(|entry| is_syncer(entry)).filter_map(|entry| entry.find("fieldsV1.f:data")?.as_map());
    let written: HashSet<_> = written.flat_map(Map::keys).filter_map(|field| field.strip_prefix("f:")).collect();
    // No key leaves a sealed Secret.
    let both_are_sealed = is_sealed(wanted) && is_sealed(&current.tree);
    let held = stored_data(&current.tree);
    let mut data = held.clone();
    data.retain(|key, _| both_are_sealed || !(managers.is_empty() || written.contains(key)));
    data.extend(stored_data(wanted));
    (data != held).then_some(data)
}

/// Whether an entry of `managedFields` is that of a syncer: by its name, or because it wrote our annotations.
fn is_syncer(entry: &Node<'_>) -> bool {
    let annotations =
        entry.find("fieldsV1.f:metadata.f:annotations").and_then(Node::as_map).into_iter().flat_map(Map::keys);
    entry.text_at("manager") == keys::FIELD_MANAGER
        || annotations
            .filter_map(|field| field.strip_prefix("f:"))
            .any(|key| is_identity_annotation(key) || key.starts_with(keys::BOOKKEEPING_PREFIX))
}

/// vcluster and the first release let these annotations cross. One that the host's own tools wrote stays.
fn remove_copies_of_the_object(update: &Update<'_>, current: &Object<'_>, copy: &mut Edit<'_, '_>) -> Result<()> {
    let listed = current.annotation(keys::MANAGED_ANNOTATIONS).unwrap_or_default();
    let is_tenants = |key: &str| {
        update.ledger.had(Place::ANNOTATIONS.child(key))
            || listed.lines().any(|line| line == key)
            || current.annotation(key) == update.source.annotation(key)
    };
    copy.each("metadata.annotations", |annotations| {
        annotations.map().map(|map| map.retain(|key, _| !(COPIES_OF_THE_OBJECT.contains(&key) && is_tenants(key))))
    })
}

/// A Secret that holds a pod's tokens has no virtual object of its own, and lives as long as that pod.
fn token_secret<'a>(tenant: &Tenant, request: &Request<'_>, secret: &'a Object<'a>) -> Instead<'a> {
    let Some((namespace, pod)) = tokens::pod_of(&tenant.id, secret) else { return Ok(None) };
    let pod = Need::from(ObjectRef::new("v1", "Pod", namespace, pod));
    Ok(Some(match request.related.get(&pod)? {
        Lookup::Found(_) => Answer::only(Action::Skip),
        Lookup::Absent => delete(Side::Host, secret, None)?,
        Lookup::Unknown => Answer::needing(pod),
    }))
}
