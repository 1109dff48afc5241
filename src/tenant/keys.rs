//! The label and annotation keys on host objects. They are stored, so none can ever change.

/// Marker label: the tenant that owns a host object.
pub const MANAGED_BY: &str = "vcluster.loft.sh/managed-by";
/// Marker label, and annotation of a pod: the virtual namespace.
pub const NAMESPACE: &str = "vcluster.loft.sh/namespace";
/// Label of an object that another controller syncs, and annotation of a mirror that vcluster must leave alone.
pub const CONTROLLED_BY: &str = "vcluster.loft.sh/controlled-by";
/// Label of an EndpointSlice: its Service, by each side's own name.
pub const SERVICE_NAME: &str = "kubernetes.io/service-name";
/// Starts every renamed label key.
pub const RENAMED_PREFIX: &str = "vcluster.loft.sh/label-";
/// Starts the keys under which a pod carries its virtual Namespace's labels.
pub const NAMESPACE_LABEL_PREFIX: &str = "vcluster.loft.sh/ns-label-";

/// Annotation: the virtual object's name.
pub const OBJECT_NAME: &str = "vcluster.loft.sh/object-name";
/// Annotation: the virtual object's namespace.
pub const OBJECT_NAMESPACE: &str = "vcluster.loft.sh/object-namespace";
/// Annotation: the virtual object's uid.
pub const OBJECT_UID: &str = "vcluster.loft.sh/object-uid";
/// Annotation: the virtual object's group, version and kind.
pub const OBJECT_KIND: &str = "vcluster.loft.sh/object-kind";
/// Annotation: the copy's own name.
pub const OBJECT_HOST_NAME: &str = "vcluster.loft.sh/object-host-name";
/// Annotation: the copy's own namespace.
pub const OBJECT_HOST_NAMESPACE: &str = "vcluster.loft.sh/object-host-namespace";
/// Annotation: the keys that were copied from the virtual object, one per line.
pub const MANAGED_ANNOTATIONS: &str = "vcluster.loft.sh/managed-annotations";
/// Annotation: how to undo the plugin's changes to vcluster's copy. vcluster syncs this key in neither direction.
pub const AMENDMENT: &str = "vcluster.loft.sh/managed-labels";
/// Annotation of a pod: its virtual labels, as the downward API prints them.
pub const POD_LABELS: &str = "vcluster.loft.sh/labels";
/// Annotation of a pod: its virtual owners, as JSON.
pub const OWNER_REFERENCES: &str = "vcluster.loft.sh/owner-references";
/// Annotation of a pod: the kind of the set that it belongs to.
pub const OWNER_SET_KIND: &str = "vcluster.loft.sh/owner-set-kind";
/// Starts the annotations that hold a pod's tokens.
pub const TOKEN_PREFIX: &str = "vcluster.loft.sh/token-";
/// Starts vcluster's lists of the keys that it manages.
pub const MANAGED_PREFIX: &str = "vcluster.loft.sh/managed-";
/// Starts every key of vcluster's.
pub const VCLUSTER_PREFIX: &str = "vcluster.loft.sh/";
/// The field manager that callers write as.
pub const FIELD_MANAGER: &str = "vtranslate";
/// Label of a mirror, for lists. As its annotation it names that very object, so that a copy of a mirror is none.
pub const MIRROR: &str = "vtranslate/mirror";
/// Annotation of a mirror: the kind and name of the object that the host made its original for.
pub const MADE_FOR: &str = "vtranslate/made-for";
/// Annotation of a mirror: its original's uid.
pub const ORIGINAL_UID: &str = "vtranslate/original-uid";
/// Annotation by which a tenant makes a mirror its own.
pub const OWN: &str = "vtranslate/own";
/// Annotation by which an object asks for a copy although nothing uses it.
pub const FORCE_SYNC: &str = "vcluster.loft.sh/force-sync";
/// Starts our own bookkeeping annotations.
pub const BOOKKEEPING_PREFIX: &str = "vtranslate/";
