//! What a translation reports besides the copy.

use std::collections::BTreeMap;

use crate::{
    context::Need,
    finding::Finding,
    object::{Node, Object, ObjectRef, Text},
    tenant::Names,
};

/// What a translation learnt on the way.
#[derive(Debug, Default)]
pub struct Notes<'a> {
    /// What the caller must look up before the copy is complete.
    pub needs: Vec<Need>,
    /// Fields of the request's `cluster` that the copy lacks.
    pub missing_from_cluster: Vec<&'static str>,
    /// Objects that the copy names.
    pub references: References,
    /// Objects that the copy takes values from which their own sync may change.
    pub inputs: Vec<ObjectRef>,
    /// Tokens that a new pod reads.
    pub tokens: Vec<PodToken>,
    /// The Secret that holds them, under `pods.tokensInSecrets`.
    pub token_secret: Option<Node<'a>>,
    /// Remarks.
    pub findings: Vec<Finding>,
    /// Each rewrite, when asked to explain.
    pub changes: Vec<Change>,
    /// Every label key of the tenant's that the object carries or selects by.
    pub label_keys: Vec<Text<'a>>,
    /// Annotations that we give a new copy and then leave alone.
    pub initial_annotations: Vec<&'static str>,
    /// The Namespace whose labels a pod carries.
    pub namespace: Option<&'a Object<'a>>,
}

impl Notes<'_> {
    /// Whether the copy is only a preview, for lack of context.
    pub fn is_incomplete(&self) -> bool {
        !self.needs.is_empty() || !self.missing_from_cluster.is_empty()
    }

    /// Puts the lists in order, and says what is missing.
    pub fn settle(&mut self) {
        fn sort_and_dedup<T: Ord>(items: &mut Vec<T>) {
            items.sort_unstable();
            items.dedup();
        }
        sort_and_dedup(&mut self.needs);
        sort_and_dedup(&mut self.missing_from_cluster);
        if !self.is_incomplete() {
            return;
        }
        let look_up = self.needs.iter().take(NEEDS_NAMED).map(|need| format!("look up {need}"));
        let set = self.missing_from_cluster.iter().map(|field| format!("set cluster.{field}"));
        let steps: Vec<_> = look_up.chain(set).collect();
        let message = format!("the answer leaves out what it was not told: {}", steps.join(", "));
        self.findings.push(Finding::info("missing-context", "", message));
    }
}

const NEEDS_NAMED: usize = 10;

/// The objects that the translated one names, each once and in order.
#[derive(Debug, Default)]
pub struct References(BTreeMap<String, Reference>);

impl References {
    /// Notes the virtual object with this API version, kind, namespace and name, and gives its host name.
    pub fn add(&mut self, names: Names<'_>, object @ [api_version, kind, namespace, name]: [&str; 4]) -> &str {
        let reference = self.0.entry(object.join("\0")).or_insert_with(|| Reference {
            virtual_object: ObjectRef::new(api_version, kind, namespace, name),
            host_object: ObjectRef {
                name: names.to_host(name, namespace),
                ..ObjectRef::new(api_version, kind, names.host_namespace(), "")
            },
        });
        &reference.host_object.name
    }

    pub fn into_vec(self) -> Vec<Reference> {
        self.0.into_values().collect()
    }
}

/// An object that the translated one names, and so should be synced first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    /// Its name in the virtual cluster.
    pub virtual_object: ObjectRef,
    /// Its name on the host.
    pub host_object: ObjectRef,
}

/// A ServiceAccount token that the caller mints before it creates a pod.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PodToken {
    /// The virtual ServiceAccount, in the pod's namespace.
    pub service_account: String,
    /// Who accepts the token.
    pub audiences: Vec<String>,
    /// How long it lasts.
    pub expiration_seconds: i64,
    /// How long the pod asked for it to last.
    pub asked_seconds: i64,
    /// The virtual pod, whose deletion ends it.
    pub bound_object: ObjectRef,
    /// Where it goes.
    pub destination: TokenDestination,
    /// In an exchange, the index of the write that takes it.
    pub write: i32,
    /// Where that write takes the time at which it expires; empty if it is never renewed.
    pub expiry_annotation: String,
}

/// Where a token goes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TokenDestination {
    /// Under this annotation of the host pod.
    Annotation(String),
    /// Under this key of the Secret that the writes create.
    SecretKey(String),
}

/// One rewritten field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// The field.
    pub path: String,
    /// Its value before, as JSON; empty if it was absent.
    pub before: String,
    /// Its value after, as JSON; empty if it is removed.
    pub after: String,
    /// The rule behind it.
    pub rule: String,
}
