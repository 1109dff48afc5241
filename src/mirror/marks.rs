//! What tells a mirror from a tenant's own object. Each mark names the mirror, so that a copy of one is the tenant's.

use crate::{
    object::{Map, Node, Object, ObjectRef, node},
    tenant::keys,
};

const SEALED_BY: &str = "vtranslate-mirror";

/// Whether we made this virtual object, and the tenant has not asked to keep it.
pub fn is_mirror(object: &Object<'_>) -> bool {
    let mark = || mark_of(&object.kind, object.tree.text_at("metadata.namespace"), &object.name);
    let is_seal = |entry: &Node<'_>| {
        let held =
            |field: &String| entry.find("fieldsV1.f:metadata.f:annotations").is_some_and(|it| it.get(field).is_some());
        entry.text_at("manager") == SEALED_BY && sealed_fields(&mark()).iter().all(held)
    };
    object.annotation(keys::OWN).is_none()
        && (object.annotation(keys::MIRROR).is_some_and(|stated| stated == mark())
            || object.tree.items_at("metadata.managedFields").iter().any(is_seal))
}

pub(super) fn mark_of(kind: &str, namespace: &str, name: &str) -> String {
    ObjectRef::new("", kind, namespace, name).to_string()
}

/// The `managedFields` of a new mirror: the one mark that outlasts `kubectl replace`.
///
/// An API server takes a field from its manager only when that field changes, and these two annotations do not exist.
/// So the seal lasts as long as the object, or until the tenant sets [`keys::OWN`].
pub(super) fn seal<'a>(mirror: &ObjectRef) -> Node<'a> {
    let fields = sealed_fields(&mark_of(&mirror.kind, &mirror.namespace, &mirror.name));
    let fields: Map<'a> = fields.into_iter().map(|field| (field.into(), Map::default().into())).collect();
    Node::from([node!({
        "apiVersion": mirror.api_version.clone(), "fieldsType": "FieldsV1",
        "fieldsV1": node!({"f:metadata": node!({"f:annotations": fields})}), "manager": SEALED_BY, "operation": "Apply",
    })])
}

fn sealed_fields(mark: &str) -> [String; 2] {
    [format!("f:{}={mark}", keys::MIRROR), format!("f:{}", keys::OWN)]
}
