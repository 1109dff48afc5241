//! Every key of the rules file, and the built-in values.

use std::sync::LazyLock;

use serde_json::json;

use super::{
    PartRole, imports,
    placeholders::Placeholders,
    presets,
    shape::{
        Field, Shape,
        Shape::{Any, Choice, Flag, Integer, List, ListBy, Map, Record, Text, TextOr, Where},
        optional, required,
    },
    syntax::{self, Verdict},
    toleration,
};
use crate::yaml::{Value, Yaml};

/// The values that `defaults` lies over.
pub(super) static BUILT_IN: LazyLock<Yaml> = LazyLock::new(|| {
    let small = json!({"cpu": "30m", "memory": "64Mi"});
    Yaml::from(&json!({
        "clusterDomain": "cluster.local",
        "hostClusterDomain": "cluster.local",
        "labels": {"isolate": ["app.kubernetes.io/instance", "app.kubernetes.io/name"]},
        "pods": {
            "serviceAccountName": "vc-workload-${tenant.name}",
            "tokensInSecrets": true,
            "rewriteHosts": {
                "enabled": true,
                "image": "mirror.gcr.io/library/alpine:3.20",
                "resources": {"requests": small, "limits": small},
            },
        },
    }))
});

/// The whole file.
pub(super) const FILE: Shape = Record(&[
    &[
        required("version", Integer(1, 1), "The version of this format."),
        optional("generation", Integer(0, i64::MAX), "Raise it with each change, so that clients ignore older rules."),
        optional("defaults", Record(&[RULES]), "Rules for every tenant. They lie over the built-in values."),
        optional("tenants", List(&TENANT), "Rules for some tenants. Every entry that matches applies, in order."),
    ],
    FLEET,
]);

/// What one tenant's layers merge into.
pub(super) const EFFECTIVE: Shape = Record(&[FLEET, RULES]);

const FLEET: &[Field] = &[optional("reservedTaints", KEYS, "Taint keys that only these rules may tolerate.")];

const KEYS: Shape = List(&Text(syntax::key_pattern));

const TENANT: Shape =
    Record(&[&[required("match", Where(&MATCH, names_tenants), "The tenants that this entry is for.")], RULES]);

const MATCH: Shape = Record(&[&[
    optional("namespace", Text(syntax::tenant_pattern), "The host namespace, with * for any characters."),
    optional("name", Text(syntax::tenant_pattern), "The virtual cluster's name, which the caller chooses freely."),
]]);

const RULES: &[Field] = &[
    optional("clusterDomain", Text(syntax::dns_name), "The virtual cluster's DNS domain."),
    optional("hostClusterDomain", Text(syntax::dns_name), "The host's DNS domain."),
    optional("labels", LABELS, "How labels cross."),
    optional("annotations", ANNOTATIONS, "How annotations cross."),
    optional("pods", PODS, "What is enforced on pods."),
    optional("sync", SYNC, "toHost renames references to a kind; with fromHost they name the host's own objects."),
    optional("presets", List(&Choice(presets::NAMES)), "Ready-made resources for the host's operators."),
    optional("resources", RESOURCES, "Custom kinds, and extra rules for built-in ones."),
    optional("imports", List(&Where(&IMPORT, imports::is_import)), "The host's objects that tenants get mirrors of."),
];

const LABELS: Shape = Record(&[&[
    optional("isolate", KEYS, "Keys that are renamed on the host, so that no one else's selector matches them."),
    optional("fromHost", KEYS, "Keys that belong to the host and are mirrored onto the virtual object."),
    optional("relabel", Flag, "Lets an update rename the keys of an existing copy after isolate has changed."),
]]);

const ANNOTATIONS: Shape = Record(&[&[
    optional("exclude", KEYS, "Keys that cross in neither direction."),
    optional("fromHost", KEYS, "Keys that belong to the host and are mirrored onto the virtual object."),
]]);

const PODS: Shape = Record(&[&[
    optional(
        "tolerations",
        List(&TOLERATION),
        "Added to every pod: key=value:Effect, key:Effect, key=value, key or *.",
    ),
    optional("nodeSelector", Map(&Text(syntax::label_key), &Text(syntax::label_value)), "Wins over the pod's own."),
    optional("images", IMAGES, "from: to, exact or with one trailing * on both sides."),
    optional("priorityClassName", Text(syntax::dns_name_or_empty), "For a pod that is left without a class."),
    optional("runtimeClassName", Text(syntax::dns_name_or_empty), "Replaces the pod's own."),
    optional("serviceAccountName", Text(syntax::dns_name), "The host account of pods, unless accounts are synced."),
    optional("tokensInSecrets", Flag, "Keeps service account tokens in a Secret instead of annotations."),
    optional("virtualScheduler", Flag, "The virtual cluster binds its own pods; an unbound one waits."),
    optional("rewriteHosts", REWRITE_HOSTS, "The init container that gives a pod with a subdomain its full name."),
]]);

const IMAGES: Shape = Where(&Map(&Text(syntax::image_pattern), &Text(syntax::image_pattern)), stars_are_paired);

const TOLERATION: Shape = TextOr(&Text(is_toleration_notation), &Where(&TOLERATION_OBJECT, is_toleration));

const TOLERATION_OBJECT: Shape = Record(&[&[
    optional("key", Text(|_| Ok(())), "The taint's key; without it, every key."),
    optional("operator", Choice(&["Equal", "Exists"]), "Equal if absent."),
    optional("value", Text(syntax::label_value), "The taint's value."),
    optional("effect", Text(|_| Ok(())), "NoSchedule, PreferNoSchedule or NoExecute; without it, every effect."),
    optional("tolerationSeconds", Integer(i64::MIN, i64::MAX), "How long a NoExecute taint is tolerated."),
]]);

const REWRITE_HOSTS: Shape = Record(&[&[
    optional("enabled", Flag, "Whether it is added."),
    optional("image", Text(syntax::image), "Any image with sh and sed."),
    optional("resources", Map(&Choice(&["requests", "limits"]), &QUANTITIES), "Its requests and limits."),
]]);

const QUANTITIES: Shape =
    Map(&Text(syntax::label_key), &TextOr(&Text(syntax::quantity), &Where(&Any, is_plain_quantity)));

const SYNC_MODE: Shape = Choice(&["none", "toHost", "fromHost"]);

const SYNC: Shape = Record(&[&[
    optional("serviceAccounts", SYNC_MODE, "For a pod's serviceAccountName."),
    optional("priorityClasses", SYNC_MODE, "For a pod's priorityClassName."),
    optional("storageClasses", SYNC_MODE, "For a claim's storageClassName."),
    optional("persistentVolumes", SYNC_MODE, "For a claim's volumeName and selector."),
    optional("resourceClaims", SYNC_MODE, "For a pod's resourceClaimName."),
    optional("resourceClaimTemplates", SYNC_MODE, "For a pod's resourceClaimTemplateName."),
]]);

const GROUP_AND_KIND: &[Field] = &[
    optional("group", Text(syntax::group), "The API group, without a version; the core group if absent."),
    required("kind", Text(syntax::kind), "The kind, as in a manifest."),
];

const PLURAL: Field =
    optional("plural", Text(syntax::dns_name), "The name in URLs and roles, if it is not the regular plural.");

const IMPORT: Shape = Record(&[
    GROUP_AND_KIND,
    &[
        PLURAL,
        optional("from", Text(imports::is_origin), "NAMESPACE/NAME on the host, or NAME alone; * for every name."),
        optional("to", Text(imports::is_destination), "NAMESPACE/NAME in the tenant, with * for any or the same."),
        optional("selector", LABEL_SELECTOR, "Only the objects with these labels."),
    ],
]);

const LABEL_SELECTOR: Shape = Record(&[&[
    optional("matchLabels", Map(&Text(syntax::label_key), &Text(syntax::label_value)), "Labels that must be there."),
    optional("matchExpressions", List(&LABEL_REQUIREMENT), "Conditions that must all hold."),
]]);

const LABEL_REQUIREMENT: Shape = Record(&[&[
    required("key", Text(syntax::label_key), "The label."),
    required("operator", Choice(&["In", "NotIn", "Exists", "DoesNotExist"]), "How it is tested."),
    optional("values", List(&Text(syntax::label_value)), "For In and NotIn."),
]]);

const PATH: &[Field] = &[required("path", Text(syntax::editable_path), r#"Where: a.b, a[*].b, a[0] or a["x.y/z"]."#)];

pub(super) const RESOURCES: Shape = ListBy(&["group", "kind"], &Where(&RESOURCE, makes_mirrors));

pub(super) const RESOURCE: Shape = Record(&[
    GROUP_AND_KIND,
    &[
        optional("scope", Choice(&["Namespaced", "Cluster"]), "Namespaced if absent; ignored for a built-in kind."),
        PLURAL,
        optional("sync", Choice(&["toHost", "none"]), "none keeps the kind virtual; toHost if absent."),
        optional("references", List(&Where(&REFERENCE, has_name_path)), "Fields that name other objects."),
        optional("makes", List(&PRODUCT), "What the host makes for a copy and names after it. It is mirrored back."),
        optional("selectors", List(&SELECTOR), "Label selectors, which are scoped to the tenant."),
        optional("podTemplates", List(&Record(&[PATH])), "Pod templates, rewritten as a workload's is."),
        optional("parts", List(&PART), "Fields that become part of the pods and other objects that the host makes."),
        optional("refuse", List(&REFUSAL), "Fields that would reach past the tenant. An object with one is refused."),
        optional("allow", List(&EXCEPTION), "Exceptions to the refusals, a preset's included."),
        optional("patches", List(&Where(&PATCH, has_one_action)), "Free edits, applied last and in order."),
    ],
]);

const REFERENCE: Shape = Record(&[
    PATH,
    GROUP_AND_KIND,
    &[
        optional("namePath", Text(syntax::path), "The name, below path, which then holds an object."),
        optional("kindPath", Text(syntax::path), "Below path: the reference is left alone if this holds another kind."),
        optional("namespacePath", Text(syntax::path), "Below path: the target's namespace, which is mapped too."),
        optional("sameNamespace", Flag, "Refuses any namespace at namespacePath but the object's own."),
        optional("madeOnHost", Flag, "The host makes the target, and it is mirrored back."),
    ],
]);

const PRODUCT: Shape = Record(&[
    GROUP_AND_KIND,
    &[
        optional("suffix", Text(is_suffix), "What follows the maker's name, such as -app; nothing if absent."),
        optional("unless", Text(syntax::path), "A field of the maker's. Where it is set, this is not made."),
    ],
]);

const SELECTOR: Shape = Record(&[
    PATH,
    &[
        optional("form", Choice(&["selector", "labels"]), "labels for a plain map; selector if absent."),
        optional("absentMeansAll", Flag, "Scopes an absent selector too, for a kind where that selects everything."),
    ],
]);

const PART: Shape = Record(&[
    PATH,
    &[
        required("as", Choice(PartRole::NAMES), "What the field becomes."),
        optional("at", Text(syntax::path), "The field, below path. It is made if the rules have something for it."),
    ],
]);

const REFUSAL: Shape = Record(&[&[
    required("name", Text(syntax::dns_name), "What allow calls it."),
    required("paths", List(&Text(syntax::path)), "The fields, in the object as the tenant wrote it."),
    optional("keys", KEYS, "Refuses only these keys of the maps at paths. The key is then the value of when."),
    optional("when", Text(syntax::expression), "CEL over value, object and tenant; true refuses."),
    required("reason", Text(|_| Ok(())), "For the tenant: why, and the way out."),
]]);

const EXCEPTION: Shape = Record(&[&[
    required("name", Text(syntax::dns_name), "The refusal's name."),
    optional("when", Text(syntax::expression), "CEL over value, object and tenant; true allows. Always, if absent."),
]]);

const PATCH: Shape = Record(&[
    PATH,
    &[
        optional("set", Any, "Sets the field, making it if need be."),
        optional("default", Any, "Sets the field where it is absent."),
        optional("remove", Flag, "true removes the field."),
        optional("expression", Text(syntax::expression), "CEL over value, object and tenant; null removes the field."),
    ],
]);

fn names_tenants(pattern: &Yaml) -> Verdict {
    let parts = [pattern.text("namespace"), pattern.text("name")];
    if parts == [None, None] {
        Err("needs a namespace, a name or both; rules for every tenant go under defaults".into())
    } else if parts.iter().flatten().any(|part| part.contains('$')) {
        Err("takes no placeholders; use * for any characters".into())
    } else {
        Ok(())
    }
}

fn stars_are_paired(images: &Yaml) -> Verdict {
    let mut rules = images.entries().iter().filter_map(|entry| Some((&entry.key, entry.value.as_text()?)));
    match rules.find(|(from, to)| from.ends_with('*') != to.ends_with('*')) {
        Some((from, to)) => Err(format!("{from:?} and {to:?} must both end in *, or neither")),
        None => Ok(()),
    }
}

fn is_toleration_notation(text: &str) -> Verdict {
    toleration::parse(text).map(drop)
}

fn is_toleration(object: &Yaml) -> Verdict {
    toleration::from_json(Placeholders::SHORTEST.expand_all(object)?.to_json()).map(drop)
}

fn is_plain_quantity(quantity: &Yaml) -> Verdict {
    syntax::quantity(&quantity.to_json().to_string())
}

/// A mirror goes where its maker is, so that no one can have one made in another's namespace.
fn makes_mirrors(resource: &Yaml) -> Verdict {
    let list = |key| resource.get(key).map_or(&[][..], Yaml::items);
    let is_made = |it: &Yaml| it.get("madeOnHost").is_some_and(|flag| matches!(flag.value, Value::Bool(true)));
    let mut made = list("makes").iter().chain(list("references").iter().filter(|it| is_made(it))).peekable();
    if resource.text("scope") == Some("Cluster") && made.peek().is_some() {
        return Err("is cluster-scoped, so what it makes has no namespace to go to; use imports".into());
    }
    made.try_for_each(|it| {
        imports::can_be_mirrored(it.text("group").unwrap_or_default(), it.text("kind").unwrap_or_default())
    })
}

fn is_suffix(text: &str) -> Verdict {
    syntax::dns_name(&format!("name{text}"))
}

fn has_name_path(reference: &Yaml) -> Verdict {
    match ["kindPath", "namespacePath"].into_iter().find(|key| reference.get(key).is_some()) {
        Some(key) if reference.get("namePath").is_none() => Err(format!("{key} needs a namePath beside it")),
        _ if reference.get("sameNamespace").is_some() && reference.get("namespacePath").is_none() => {
            Err("sameNamespace needs a namespacePath beside it".into())
        }
        _ => Ok(()),
    }
}

fn has_one_action(patch: &Yaml) -> Verdict {
    let actions: Vec<_> =
        ["set", "default", "remove", "expression"].into_iter().filter_map(|key| patch.get(key)).collect();
    let keeps = patch.get("remove").is_some_and(|remove| matches!(remove.value, Value::Bool(false)));
    if actions.len() == 1 && !keeps {
        Ok(())
    } else {
        Err("needs one of set, default, remove: true and expression".into())
    }
}
