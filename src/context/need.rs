//! What a caller is asked to look up.

use std::fmt;

use crate::object::{ObjectRef, group_of};

/// One virtual object, or a set of them. An empty field matches anything.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Need {
    /// The kind, and the namespace and name where they are known.
    pub objects: ObjectRef,
    /// In Kubernetes' string form.
    pub label_selector: String,
    /// What the names start with.
    pub name_prefix: String,
    /// Whether more is read than [`Self::fields`] has for the kind.
    pub is_whole: bool,
    /// Whether only the objects' identity is read, so that no other change wakes the reader.
    pub is_bare: bool,
    /// Fields that only this need reads, as those that the rules name.
    pub more: Vec<String>,
}

const IDENTITY: [&str; 6] =
    ["apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.resourceVersion", "metadata.uid"];

impl Need {
    /// Whether a caller that has looked this up has sent all of `wanted`.
    pub(super) fn includes(&self, wanted: &Self) -> bool {
        let admits = |pattern: &str, value: &str| pattern.is_empty() || pattern == value;
        let (done, asked) = (&self.objects, &wanted.objects);
        (done.api_version.is_empty() || group_of(&done.api_version) == group_of(&asked.api_version))
            && (self.is_whole || !wanted.is_whole && wanted.more.iter().all(|field| self.more.contains(field)))
            && admits(&done.kind, &asked.kind)
            && admits(&done.namespace, &asked.namespace)
            && admits(&done.name, &asked.name)
            && admits(&self.label_selector, &wanted.label_selector)
            && [&asked.name, &wanted.name_prefix].iter().any(|name| name.starts_with(&self.name_prefix))
    }

    /// All that any rule reads of a related object of this kind, since the items of a batch share what was looked up.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        let particular: &[&str] = match (group_of(&self.objects.api_version), self.objects.kind.as_str()) {
            _ if self.is_bare => &[],
            ("", "ConfigMap") => &["data.@keys"],
            ("", "Secret") => &["data.@keys", "stringData.@keys"],
            ("", "Namespace") => &["metadata.labels"],
            ("", "Pod") => &[
                "metadata.deletionTimestamp",
                "metadata.labels",
                "metadata.ownerReferences",
                "status.conditions.status",
                "status.conditions.type",
            ],
            ("", "Service") => {
                &["spec.clusterIP", "spec.ports.name", "spec.ports.port", "spec.ports.protocol", "spec.selector"]
            }
            ("gateway.networking.k8s.io", "Gateway") => &["spec.listeners"],
            ("gateway.networking.k8s.io", "ReferenceGrant") => &["spec.from", "spec.to"],
            ("policy", "PodDisruptionBudget") => &["spec.selector"],
            // Any other kind could be a pod's controller.
            _ => &["metadata.ownerReferences", "spec.replicas"],
        };
        let all = IDENTITY.into_iter().chain(particular.iter().copied()).chain(self.more.iter().map(String::as_str));
        all.take(if self.is_whole { 0 } else { usize::MAX })
    }
}

impl From<ObjectRef> for Need {
    fn from(objects: ObjectRef) -> Self {
        Self { objects, ..Self::default() }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.objects.fmt(f)?;
        if !self.label_selector.is_empty() {
            write!(f, " with {}", self.label_selector)?;
        }
        if !self.name_prefix.is_empty() {
            write!(f, " named {}...", self.name_prefix)?;
        }
        Ok(())
    }
}
