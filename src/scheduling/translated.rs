//! The host's version of the pod.

use super::{affinity::Term, candidate::Candidate};
use crate::{
    context::{Catalog, Related},
    error::Result,
    finding::Finding,
    object::{Edit, Node, Object, ObjectRef, Trail, node},
    rules::Tenant,
    translate,
};

/// Translates `pod`. There are no `needs` here, so `related` is taken to be all that there is.
pub fn of(tenant: &Tenant, pod: &Object<'_>, related: Related<'_>) -> Result<(Node<'static>, Vec<Finding>)> {
    // Translation moves fields, so a fault is looked for where the tenant can find it.
    let written = Candidate::read(&pod.view(), &pod.namespace)?;

    let sent = related.matching(&ObjectRef::new("v1", "Namespace", "", &pod.namespace))?.first().copied();
    let namespace = [stored_namespace(&pod.namespace, sent)?];
    let catalog = Catalog::complete(&namespace).over(Some(related.catalog));
    let (tree, mut findings) = translate::preview(tenant, pod, catalog.related(related.allowance))?;
    if sent.is_none() && written.affinity.iter().chain(&written.anti_affinity).any(Term::reads_namespace_labels) {
        let message = "a namespaceSelector needs the labels of the pod's Namespace, which were taken to be none; \
                       add it to `related`";
        findings.push(Finding::warning("missing-context", "spec.affinity", message));
    }
    Ok((tree.to_static(), findings))
}

/// The Namespace with the label that an API server gives to each.
fn stored_namespace<'a>(name: &'a str, sent: Option<&Object<'a>>) -> Result<Object<'a>> {
    let bare = || node!({"apiVersion": "v1", "kind": "Namespace", "metadata": node!({"name": name})});
    let mut tree = sent.map_or_else(bare, |namespace| namespace.tree.clone());
    Edit::new(&mut tree, Trail::root("related")).set(r#"metadata.labels["kubernetes.io/metadata.name"]"#, name)?;
    Object::new(tree, "related".into())
}
