//! `imports`: the host's objects that a tenant gets mirrors of.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde::{Deserialize, Serialize};

use super::{
    key_set::Glob,
    placeholders::Placeholders,
    syntax::{self, Verdict},
};
use crate::{
    selector::{Requirement, Selector},
    tenant::is_dns_label,
    yaml::Yaml,
};

const ANY: &str = "*";

/// One entry of `imports`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Import {
    /// Empty for the core group.
    #[serde(default)]
    pub group: String,
    /// The kind's name.
    pub kind: String,
    /// The resource's name in URLs and roles, where it is not the kind's regular plural.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plural: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    selector: Option<LabelSelector>,
}

impl Import {
    /// Where the originals are; empty for a cluster-scoped kind.
    pub fn host_namespace(&self) -> &str {
        self.origin().0
    }

    /// The one original's name, unless the rule is for many.
    pub fn host_name(&self) -> Option<&str> {
        Some(self.origin().1).filter(|name| *name != ANY)
    }

    /// Whether the mirrors belong in this virtual namespace, which is empty for those of a cluster-scoped kind.
    pub fn reaches(&self, namespace: &str) -> bool {
        let pattern = self.destination().0;
        pattern.is_empty() == namespace.is_empty() && Glob::new(pattern).matches(namespace)
    }

    /// What the mirror of an original is called.
    pub fn virtual_name<'n>(&'n self, host_name: &'n str) -> &'n str {
        Some(self.destination().1).filter(|name| *name != ANY).unwrap_or(host_name)
    }

    /// The name of the original whose mirror this would be.
    pub fn original_of<'n>(&'n self, namespace: &str, name: &'n str) -> Option<&'n str> {
        let host_name = self.host_name().unwrap_or(name);
        (self.virtual_name(host_name) == name && self.reaches(namespace)).then_some(host_name)
    }

    /// What the originals' labels must be. The file's check has refused a malformed one.
    pub fn selector(&self) -> Option<Selector<'_>> {
        self.read_selector().ok()
    }

    fn origin(&self) -> (&str, &str) {
        let from = self.from.as_deref().unwrap_or(ANY);
        from.split_once('/').unwrap_or(("", from))
    }

    fn destination(&self) -> (&str, &str) {
        let to = self.to.as_deref().unwrap_or_default();
        to.split_once('/').unwrap_or((to, ANY))
    }

    fn read_selector(&self) -> Result<Selector<'_>, String> {
        let labels = self.selector.iter().flat_map(|selector| selector.match_labels.iter().flatten());
        let expressions = self.selector.iter().flat_map(|selector| selector.match_expressions.iter().flatten());
        let expressions = expressions.map(|it| {
            let values = it.values.iter().flatten().map(Into::into).collect();
            Requirement::new(it.key.as_str().into(), &it.operator, values)
                .map_err(|(field, message)| format!("the selector's {field} for {:?} {message}", it.key))
        });
        labels.map(|(key, value)| Ok(Requirement::equal(key.into(), value.into()))).chain(expressions).collect()
    }

    fn check(&self) -> Verdict {
        can_be_mirrored(&self.group, &self.kind)?;
        let is_namespaced = !self.host_namespace().is_empty();
        let complaint = match (self.group.as_str(), self.kind.as_str()) {
            ("", "Namespace") => "cannot be of Namespaces: removing one would remove all that the tenant has in it",
            ("", "Node" | "Event") | ("events.k8s.io", "Event") => {
                "is not needed: this kind flows from the host anyway"
            }
            ("", "Service") if self.destination().0.contains('*') => {
                "can reach only one namespace, since a cluster IP belongs to one Service; name that namespace in to"
            }
            ("", "ConfigMap") if self.virtual_name(self.host_name().unwrap_or_default()) == "kube-root-ca.crt" => {
                "would fight the controller that keeps kube-root-ca.crt in each namespace; give it another name in to"
            }
            _ if self.from.is_none() && self.read_selector()?.is_empty() => {
                "needs from, or a selector that is not empty; for all objects of a cluster-scoped kind write from: \"*\""
            }
            (group, kind)
                if !is_namespaced && (self.to.is_some() || group.is_empty() && kind != "PersistentVolume") =>
            {
                "needs from as NAMESPACE/NAME or NAMESPACE/*; only a cluster-scoped kind has no namespace there, and no to"
            }
            _ if is_namespaced && self.to.is_none() => "needs to, as NAMESPACE/NAME; \"*/NAME\" is every namespace",
            _ if self.host_name().is_none() && self.destination().1 != ANY => {
                "gives many objects one name; end to in /*, or name one object in from"
            }
            _ => return self.read_selector().map(drop),
        };
        Err(complaint.into())
    }
}

/// Refuses the kinds that a virtual cluster's controllers would act on, and rewrite without end.
pub(super) fn can_be_mirrored(group: &str, kind: &str) -> Verdict {
    match (group, kind) {
        ("apps" | "autoscaling" | "batch", _)
        | ("", "Endpoints" | "Pod" | "ReplicationController")
        | ("certificates.k8s.io", "CertificateSigningRequest")
        | ("discovery.k8s.io", "EndpointSlice")
        | ("networking.k8s.io", "IPAddress")
        | ("policy", "PodDisruptionBudget")
        | ("resource.k8s.io", "ResourceClaim") => Err(format!(
            "cannot mirror a {kind}, because the virtual cluster's controllers write that kind too; \
             mirror a Service that leads to it, or create it in the virtual cluster"
        )),
        _ => Ok(()),
    }
}

pub(super) fn is_import(entry: &Yaml) -> Verdict {
    let json = Placeholders::SHORTEST.expand_all(entry)?.to_json();
    serde_json::from_value::<Import>(json).map_err(|error| error.to_string())?.check()
}

pub(super) fn is_origin(text: &str) -> Verdict {
    match text.split_once('/') {
        Some((namespace, _)) if !is_dns_label(namespace) => Err(format!("{text:?} must start with one host namespace")),
        split => is_name_or_any(split.map_or(text, |(_, name)| name)),
    }
}

pub(super) fn is_destination(text: &str) -> Verdict {
    let (namespace, name) = text.split_once('/').unwrap_or((text, ANY));
    if is_dns_label(&namespace.replace('*', "x")) {
        return is_name_or_any(name);
    }
    Err(format!("{text:?} must start with a virtual namespace, with * for any characters"))
}

/// Roles have colons in their names.
fn is_name_or_any(name: &str) -> Verdict {
    if name == ANY || syntax::dns_name(&name.replace(':', "-")).is_ok() {
        return Ok(());
    }
    Err(format!("{name:?} is neither an object's name nor a lone *"))
}
