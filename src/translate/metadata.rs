//! Labels, annotations and identity: the same for every kind.

use super::{Pass, limits, selectors};
use crate::{
    error::Result,
    kinds::Kind,
    object::{Edit, Map, Node, Object, Text, node},
    rules::Tenant,
    tenant::{is_dns_label, keys},
};

/// These ask a host's controller to copy an object from or into other namespaces.
const REPLICATORS: [&str; 3] =
    ["kubed.appscode.com/", "reflector.v1.k8s.emberstack.com/", "replicator.v1.mittwald.de/"];

/// The object without its status, and without the metadata that belongs to the virtual cluster.
pub fn bare_copy<'a>(pass: &Pass<'a>) -> Result<Node<'a>> {
    let source = pass.source;
    if pass.coverage.naming.is_namespaced() && !is_dns_label(&source.namespace) {
        return Err(source.view().invalid("metadata.namespace", "must be a DNS label: a-z, 0-9 and '-', 63 at most"));
    }
    if source.name.len() > limits::NAME_BYTES || source.name.contains(|c: char| matches!(c, '/' | '%') || c <= ' ') {
        return Err(source.view().invalid("metadata.name", "must have at most 253 bytes, and no '/', '%' or space"));
    }
    let metadata = source.tree.get("metadata");
    let kept = |key: &str| metadata?.get(key).map(Node::lend);
    let metadata = node!({
        "annotations": kept("annotations"), "labels": kept("labels"), "name": kept("name"), "namespace": kept("namespace"),
    });
    let mut copy = source.tree.as_map().map(Map::lend).unwrap_or_default();
    copy.remove("status");
    copy.insert("metadata", metadata);
    Ok(copy.into())
}

/// Whether a label is always ours, whatever the tenant or the host writes there.
pub fn is_enforced_label(key: &str) -> bool {
    matches!(key, keys::MANAGED_BY | keys::NAMESPACE) || key.starts_with(keys::NAMESPACE_LABEL_PREFIX)
}

/// Whether an annotation says whose copy an object is.
pub fn is_identity_annotation(key: &str) -> bool {
    matches!(
        key,
        keys::OBJECT_NAME
            | keys::OBJECT_NAMESPACE
            | keys::OBJECT_UID
            | keys::OBJECT_KIND
            | keys::OBJECT_HOST_NAME
            | keys::OBJECT_HOST_NAMESPACE
    )
}

fn is_bookkeeping(key: &str) -> bool {
    is_identity_annotation(key) || key.starts_with(keys::BOOKKEEPING_PREFIX) || key.starts_with(keys::MANAGED_PREFIX)
}

/// Whether the tenant decides the value of this annotation on the host.
pub fn crosses_to_host(tenant: &Tenant, kind: &Kind, key: &str) -> bool {
    let rules = &tenant.rules.annotations;
    !(is_bookkeeping(key)
        || key.starts_with(keys::TOKEN_PREFIX)
        || REPLICATORS.iter().any(|prefix| key.starts_with(prefix))
        || kind.withheld_annotations.contains(&key)
        || kind.mirrored_annotations.contains(&key)
        || rules.exclude.contains(key)
        || rules.from_host.contains(key))
}

/// Drops the annotations that do not cross, from an object or a template.
pub fn filter_annotations<'a>(pass: &mut Pass<'a>, holder: &mut Edit<'_, 'a>) -> Result<()> {
    holder.each("metadata.annotations", |annotations| {
        annotations.view().string_map("")?;
        annotations.map()?.retain(|key, _| crosses_to_host(pass.tenant, pass.coverage.kind, key));
        Ok(())
    })
}

/// Drops the labels that are the host's, and renames the isolated ones.
pub fn labels<'a>(pass: &mut Pass<'a>, labels: &mut Edit<'_, 'a>) -> Result<()> {
    labels.map()?.retain(|key, _| {
        let is_hosts = pass.tenant.takes_label_from_host(key);
        if is_hosts && pass.tenant.rules.labels.isolate.contains(key) {
            // Handing an isolated key to the host ends its isolation, which an update must notice.
            pass.notes.label_keys.push(key.to_owned().into());
        }
        !is_hosts
    });
    selectors::rename_labels(pass, labels)
}

/// Sets the markers and, given a pod's Namespace, the labels that stand for that Namespace's.
pub fn stamp_labels<'a>(pass: &Pass<'a>, holder: &mut Edit<'_, 'a>, namespace: Option<&'a Object<'a>>) -> Result<()> {
    /// Each gets a hashed key.
    const PRICE_OF_A_LABEL: usize = 1024;
    pass.spend(PRICE_OF_A_LABEL * namespace.and_then(Object::labels).map_or(0, Map::len), "related")?;
    let tenant = &pass.tenant.id;
    holder.ensure("metadata.labels", |labels| {
        labels.view().string_map("")?;
        let labels = labels.map()?;
        labels.retain(|key, _| !is_enforced_label(key));
        let inherited = namespace.and_then(Object::labels).into_iter().flat_map(Map::iter);
        labels.extend(inherited.map(|(key, value)| (tenant.namespace_key(key).into(), value.clone())));
        if pass.coverage.naming.is_namespaced() {
            selectors::add_scope(pass, labels);
        } else {
            labels.insert(keys::MANAGED_BY, tenant.cluster_marker());
        }
        Ok(())
    })
}

/// Says what the copy is called, whose it is, and of what.
pub fn stamp_identity<'a>(pass: &mut Pass<'a>, root: &mut Edit<'_, 'a>) -> Result<()> {
    let (source, tenant, naming) = (pass.source, &pass.tenant.id, pass.coverage.naming);
    let names = tenant.names(naming);
    let host_name = names.to_host(&source.name, &source.namespace);
    let present = |text: &'a str| Some(text).filter(|text| !text.is_empty());
    let group_version = if source.group().is_empty() { ["/", &source.api_version] } else { ["", &source.api_version] };
    let identity = [
        (keys::MANAGED_ANNOTATIONS, Node::from(copied_annotation_keys(pass))),
        (keys::OBJECT_HOST_NAME, host_name.clone().into()),
        (keys::OBJECT_HOST_NAMESPACE, present(names.host_namespace()).into()),
        (keys::OBJECT_KIND, [group_version[0], group_version[1], ", Kind=", &source.kind].concat().into()),
        (keys::OBJECT_NAME, source.name.clone().into()),
        (keys::OBJECT_NAMESPACE, present(naming.namespace(&source.namespace)).into()),
        (keys::OBJECT_UID, present(&source.uid).into()),
    ];
    let mut identity = identity.into_iter().filter(|(_, value)| !value.is_null());
    root.ensure("metadata.annotations", |annotations| {
        annotations.view().string_map("")?;
        let annotations = annotations.map()?;
        annotations.retain(|key, _| !is_bookkeeping(key));
        annotations.extend(identity.by_ref().map(|(key, value)| (Text::from(key), value)));
        Ok(())
    })?;
    stamp_labels(pass, root, pass.notes.namespace)?;
    root.set("apiVersion", source.api_version.clone())?;
    root.set("kind", source.kind.clone())?;
    root.set("metadata.name", host_name)?;
    root.set("metadata.namespace", present(names.host_namespace()))?;
    if naming.is_namespaced() {
        root.set("metadata.ownerReferences", owner_references(pass, controller_of(source)?.is_some()))?;
    }
    Ok(())
}

/// vcluster's list of the annotations that are the tenant's, which lets it take a copy back.
fn copied_annotation_keys(pass: &Pass<'_>) -> Option<String> {
    let written = pass.source.annotations().into_iter().flat_map(Map::keys);
    let copied: Vec<_> = written.filter(|key| crosses_to_host(pass.tenant, pass.coverage.kind, key)).collect();
    (!copied.is_empty()).then(|| copied.join("\n"))
}

/// The owner of all the tenant's host objects, if there is one.
pub fn owner_references<'a>(pass: &Pass<'a>, controller: bool) -> Option<Node<'a>> {
    let owner = pass.cluster?.owner.as_ref()?;
    Some(Node::from([node!({
        "apiVersion": owner.api_version.as_str(), "controller": controller, "kind": owner.kind.as_str(),
        "name": owner.name.as_str(), "uid": owner.uid.as_str(),
    })]))
}

/// The kind of the object's controller.
pub fn controller_of<'a>(object: &'a Object<'a>) -> Result<Option<&'a str>> {
    for owner in object.view().items("metadata.ownerReferences")? {
        if owner.flag("controller")? == Some(true) {
            return owner.text("kind").map(Some);
        }
    }
    Ok(None)
}
