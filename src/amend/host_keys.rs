//! The labels and annotations that are the host's, which vcluster would let a tenant overwrite and remove.

use std::collections::HashSet;

use super::{ANNOTATIONS, LABELS, Request};
use crate::{
    error::Result,
    object::{Edit, Map, Node, Object, Text, node},
    rules::Tenant,
    tenant::keys,
};

#[derive(Clone, Copy, PartialEq)]
enum Crossing {
    BothWays,
    FromHost,
    Never,
}

fn crossing(tenant: &Tenant, path: &str, key: &str) -> Crossing {
    let rules = &tenant.rules.annotations;
    match path {
        _ if key.starts_with(keys::VCLUSTER_PREFIX) => Crossing::BothWays,
        LABELS if tenant.takes_label_from_host(key) => Crossing::FromHost,
        ANNOTATIONS if rules.exclude.contains(key) => Crossing::Never,
        ANNOTATIONS if rules.from_host.contains(key) => Crossing::FromHost,
        _ => Crossing::BothWays,
    }
}

fn entries<'o, 'a>(
    object: &'o Object<'a>,
    path: &str,
) -> impl Iterator<Item = (&'o Text<'a>, &'o Node<'a>)> + use<'o, 'a> {
    object.tree.find(path).and_then(Node::as_map).into_iter().flat_map(Map::iter)
}

/// Takes from vcluster's copy what is not the tenant's to set, and puts back what is not the tenant's to remove. Returns
/// the excluded annotations.
pub(super) fn settle<'a>(request: &Request<'a>, copy: &mut Edit<'_, 'a>) -> Result<Vec<(String, String)>> {
    let tenant = request.tenant;
    for (path, managed_path) in
        [(LABELS, "fieldsV1.f:metadata.f:labels"), (ANNOTATIONS, "fieldsV1.f:metadata.f:annotations")]
    {
        copy.view().string_map(path)?;
        copy.ensure(path, |held| {
            let held = held.map()?;
            held.retain(|key, _| key != keys::AMENDMENT && crossing(tenant, path, key) == Crossing::BothWays);
            let Some(current) = request.current else { return Ok(()) };
            let synced = synced_keys(current, managed_path);
            let is_hosts = |key: &str| {
                !key.starts_with(keys::VCLUSTER_PREFIX) && synced.as_ref().is_some_and(|synced| !synced.contains(key))
            };
            let kept = entries(current, path).filter(|(key, _)| {
                crossing(tenant, path, key) == Crossing::FromHost || is_hosts(key) && held.get(key).is_none()
            });
            let kept: Vec<_> = kept.map(|(key, value)| (key.clone(), value.clone())).collect();
            held.extend(kept);
            Ok(())
        })?;
    }
    let excluded =
        entries(request.proposed, ANNOTATIONS).filter(|(key, _)| crossing(tenant, ANNOTATIONS, key) == Crossing::Never);
    Ok(excluded.map(|(key, value)| (key.to_string(), value.as_text().unwrap_or_default().to_owned())).collect())
}

/// The keys that vcluster or the plugin wrote last, or `None` if the copy does not tell.
fn synced_keys<'o>(copy: &'o Object<'_>, managed_path: &str) -> Option<HashSet<&'o str>> {
    let managers = copy.tree.items_at("metadata.managedFields");
    let identity = ["f:", keys::OBJECT_NAME].concat();
    let made_it = |entry: &&Node<'_>| {
        entry.find("fieldsV1.f:metadata.f:annotations").is_some_and(|written| written.get(&identity).is_some())
    };
    let syncers = [managers.iter().find(made_it)?.text_at("manager"), "vcluster", keys::FIELD_MANAGER];
    let written = managers.iter().filter(|entry| syncers.contains(&entry.text_at("manager")));
    let written = written.filter_map(|entry| entry.find(managed_path)?.as_map()).flat_map(Map::keys);
    Some(written.filter_map(|field| field.strip_prefix("f:")).collect())
}

/// The patch that gives the virtual object the `fromHost` keys. vcluster misses those that change while it is down.
pub(super) fn mirror<'a>(request: &Request<'a>) -> Option<Node<'a>> {
    let (virtual_object, current) = request.virtual_object.zip(request.current)?;
    let [labels, annotations] = [LABELS, ANNOTATIONS].map(|path| {
        let [held, wanted] = [virtual_object, current].map(|side| {
            let mirrored =
                entries(side, path).filter(|(key, _)| crossing(request.tenant, path, key) == Crossing::FromHost);
            Node::from(mirrored.map(|(key, value)| (key.clone(), value.clone())).collect::<Map<'a>>())
        });
        super::edits::between(&held, &wanted)
    });
    let metadata = node!({"annotations": annotations, "labels": labels});
    (!metadata.is_empty()).then(|| node!({"metadata": metadata}))
}
