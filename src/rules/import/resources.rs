//! vcluster's `patches` and `customResources`, as `resources`.

use serde_json::{Value as Json, json};

use super::{escaped, is_enabled, warning};
use crate::{
    object::group_of,
    rules::{check::check, placeholders::Placeholders, schema::RESOURCE},
    yaml::{Entry, Problem, Yaml},
};

/// The sections of `sync.toHost` for built-in kinds.
const BUILT_IN: [(&str, &str, &str); 23] = [
    ("pods", "", "Pod"),
    ("secrets", "", "Secret"),
    ("configMaps", "", "ConfigMap"),
    ("services", "", "Service"),
    ("endpoints", "", "Endpoints"),
    ("persistentVolumeClaims", "", "PersistentVolumeClaim"),
    ("persistentVolumes", "", "PersistentVolume"),
    ("serviceAccounts", "", "ServiceAccount"),
    ("endpointSlices", "discovery.k8s.io", "EndpointSlice"),
    ("ingresses", "networking.k8s.io", "Ingress"),
    ("networkPolicies", "networking.k8s.io", "NetworkPolicy"),
    ("podDisruptionBudgets", "policy", "PodDisruptionBudget"),
    ("priorityClasses", "scheduling.k8s.io", "PriorityClass"),
    ("storageClasses", "storage.k8s.io", "StorageClass"),
    ("volumeSnapshots", "snapshot.storage.k8s.io", "VolumeSnapshot"),
    ("resourceClaims", "resource.k8s.io", "ResourceClaim"),
    ("resourceClaimTemplates", "resource.k8s.io", "ResourceClaimTemplate"),
    ("gatewayApi", GATEWAY_API, "HTTPRoute"),
    ("gatewayApi.httpRoutes", GATEWAY_API, "HTTPRoute"),
    ("gatewayApi.gateways", GATEWAY_API, "Gateway"),
    ("gatewayApi.tlsRoutes", GATEWAY_API, "TLSRoute"),
    ("gatewayApi.backendTLSPolicies", GATEWAY_API, "BackendTLSPolicy"),
    ("gatewayApi.referenceGrants", GATEWAY_API, "ReferenceGrant"),
];

const GATEWAY_API: &str = "gateway.networking.k8s.io";

/// vcluster names a custom kind by its plural in lower case, which does not show where these words begin.
const COMPOUND_KINDS: &str = "AlertmanagerConfig AuthorizationPolicy CertificateRequest DestinationRule ExternalSecret \
    PeerAuthentication PodMonitor PrometheusRule PushSecret RequestAuthentication ScaledObject SealedSecret \
    SecretStore ServiceEntry ServiceMonitor SSHKey VirtualService";

/// The entries of `resources`. Of those that the integrations ask for, a custom kind's own entry takes the place.
pub(super) fn convert(config: &Yaml, of_integrations: Vec<Json>, warnings: &mut Vec<Problem>) -> Yaml {
    let mut converter = Converter { resources: Vec::new(), warnings };
    for (section, group, kind) in BUILT_IN {
        let setting = format!("sync.toHost.{section}");
        if let Some(section) = config.find(&setting) {
            converter.patches(section, &setting, group, kind);
        }
    }
    for custom in entries(config, "sync.toHost.customResources").filter(|custom| is_enabled(Some(&custom.value))) {
        converter.custom_kind(custom);
    }
    let from_host = entries(config, "sync.fromHost").map(|section| ("fromHost", section));
    let contents = entries(config, "sync.toHost").filter(|section| &*section.key == "volumeSnapshotContents");
    for (side, section) in from_host.chain(contents.map(|section| ("toHost", section))) {
        for patch in patches_of(&section.value) {
            let setting = format!("sync.{side}.{}.patches", section.key);
            converter.warnings.push(warning(patch, &setting, "not carried over: this kind takes no patches"));
        }
    }
    let mut resources = converter.resources;
    for entry in of_integrations {
        if !resources.iter().any(|other| is_same_kind(other, &entry)) {
            resources.push(entry);
        }
    }
    Yaml::from(&Json::from(resources))
}

fn is_same_kind(one: &Json, other: &Json) -> bool {
    ["group", "kind"].iter().all(|key| one.get(key) == other.get(key))
}

fn entries<'y>(config: &'y Yaml, section: &str) -> impl Iterator<Item = &'y Entry> + use<'y> {
    config.find(section).into_iter().flat_map(Yaml::entries)
}

fn patches_of(section: &Yaml) -> &[Yaml] {
    section.get("patches").map_or(&[], Yaml::items)
}

struct Converter<'w> {
    resources: Vec<Json>,
    warnings: &'w mut Vec<Problem>,
}

impl Converter<'_> {
    fn custom_kind(&mut self, custom: &Entry) {
        let setting = format!("sync.toHost.customResources[{:?}]", custom.key);
        let without_version = custom.key.split('/').next().unwrap_or_default();
        let (plural, group) = without_version.split_once('.').unwrap_or((without_version, ""));
        let kind = guess_kind(plural);
        let resource =
            json!({"group": group, "kind": kind, "scope": custom.value.text("scope").unwrap_or("Namespaced")});
        if self.accepts(&resource, &custom.value, &setting) {
            let message = format!("the kind {kind} is a guess from its plural; check it with `kubectl api-resources`");
            self.warnings.push(Problem::new(custom.at, format!("{setting}: {message}")));
            self.add(resource);
            self.patches(&custom.value, &setting, group, &kind);
        }
    }

    fn patches(&mut self, section: &Yaml, setting: &str, group: &str, kind: &str) {
        for (index, patch) in patches_of(section).iter().enumerate() {
            let (setting, patch) = (format!("{setting}.patches[{index}]"), escaped(patch));
            let (list, item, caveat) = if let Some(target) = patch.get("reference") {
                ("references", reference(&patch, target), reference_caveat(target))
            } else if patch.get("labels").is_some() {
                let is_map = patch.text("path").is_some_and(|path| path.to_lowercase().ends_with("labels"));
                let selector = json!({"path": patch.get("path"), "form": if is_map { "labels" } else { "selector" }});
                ("selectors", selector, (!is_map).then_some("if this field is a plain map, change its form to labels"))
            } else {
                let message = "not carried over: JavaScript is not run; write it as a patch with a CEL expression";
                self.warnings.push(warning(&patch, &setting, message));
                continue;
            };
            let resource = json!({"group": group, "kind": kind, list: [item]});
            if self.accepts(&resource, &patch, &setting) {
                self.warnings.extend(caveat.map(|caveat| warning(&patch, &setting, caveat)));
                self.add(resource);
            }
        }
    }

    fn accepts(&mut self, resource: &Json, source: &Yaml, setting: &str) -> bool {
        let problems = check(&resource.into(), RESOURCE, Placeholders::SHORTEST);
        let refusal = |problem: &Problem| warning(source, setting, &format!("not carried over: {}", problem.message));
        self.warnings.extend(problems.iter().map(refusal));
        problems.is_empty()
    }

    /// Joins `resource` to an earlier one of its group and kind.
    fn add(&mut self, resource: Json) {
        match self.resources.iter_mut().find(|other| is_same_kind(other, &resource)) {
            Some(earlier) => *earlier = super::append(&(&*earlier).into(), &(&resource).into()).to_json(),
            None => self.resources.push(resource),
        }
    }
}

fn reference(patch: &Yaml, target: &Yaml) -> Json {
    let group = group_of(target.text("apiVersion").unwrap_or_default());
    let parts = ["kind", "namePath", "kindPath", "namespacePath"].map(|key| (key, target.text(key)));
    let stated = parts.into_iter().filter(|(_, value)| value.is_some_and(|value| !value.is_empty()));
    [("path", patch.text("path")), ("group", Some(group))].into_iter().chain(stated).collect()
}

fn reference_caveat(target: &Yaml) -> Option<&'static str> {
    let is_open = target.get("kindPath").or(target.get("apiVersionPath")).is_some();
    is_open.then_some("only references to the stated kind are renamed; add one reference for each other kind")
}

fn guess_kind(plural: &str) -> String {
    let endings = [("ies", "y"), ("sses", "ss"), ("uses", "us"), ("xes", "x"), ("s", "")];
    let singular = endings.iter().find_map(|(many, one)| Some([plural.strip_suffix(many)?, one].concat()));
    let mut singular = singular.unwrap_or_else(|| plural.to_owned());
    singular.get_mut(..1).map(str::make_ascii_uppercase);
    COMPOUND_KINDS.split(' ').find(|kind| kind.eq_ignore_ascii_case(&singular)).map_or(singular, str::to_owned)
}
