//! The settings of vcluster that affect translation and have no rule.

use super::{is_enabled, is_set, warning};
use crate::{
    rules::syntax::suggest,
    yaml::{Problem, Value, Yaml},
};

/// When a setting is in force.
#[derive(Clone, Copy)]
enum When {
    /// Its `enabled` is true.
    Enabled,
    /// It is not empty.
    Set,
    /// It is this boolean.
    Is(bool),
}

const HOST_CLASSES: &str = "pods and claims may name any class of the host; limit them with an admission policy";
const FROM_HOST: &str = "write these objects as imports";
const PLUGINS: &str = "plugins can rewrite objects, and none is run; write what they do as resources";

const SETTINGS: &[(&str, When, &str)] = &[
    ("sync.toHost.namespaces", When::Enabled, "every copy goes into the tenant's one host namespace, under a new name"),
    ("sync.toHost.pods.hybridScheduling", When::Enabled, "one side schedules every pod; see pods.virtualScheduler"),
    ("sync.fromHost.nodes.syncBackChanges", When::Is(true), "nothing is written to the host's Nodes"),
    ("sync.fromHost.nodes.clearImageStatus", When::Is(true), "a Node's status is copied with its images"),
    ("sync.fromHost.configMaps", When::Enabled, FROM_HOST),
    ("sync.fromHost.secrets", When::Enabled, FROM_HOST),
    ("sync.fromHost.gateways", When::Enabled, FROM_HOST),
    ("sync.fromHost.customResources", When::Set, FROM_HOST),
    ("sync.fromHost.deviceClasses.selector", When::Set, HOST_CLASSES),
    ("sync.fromHost.gatewayClasses.selector", When::Set, HOST_CLASSES),
    ("sync.fromHost.ingressClasses.selector", When::Set, HOST_CLASSES),
    ("sync.fromHost.priorityClasses.selector", When::Set, HOST_CLASSES),
    ("sync.fromHost.runtimeClasses.selector", When::Set, HOST_CLASSES),
    ("sync.fromHost.storageClasses.selector", When::Set, HOST_CLASSES),
    ("controlPlane.hostPathMapper", When::Enabled, "log paths are mapped, but the host's own are not mounted too"),
    ("controlPlane.coredns.embedded", When::Is(true), "have the syncer send its address as cluster.dns_ip"),
    ("experimental.syncSettings.setOwner", When::Is(false), "have the syncer leave out cluster.owner"),
    ("experimental.syncSettings.targetNamespace", When::Set, "send it as the tenant's namespace"),
    ("experimental.multiNamespaceMode", When::Enabled, "every copy goes into the tenant's one host namespace"),
    ("experimental.genericSync", When::Set, "write these kinds as resources"),
    ("integrations.istio", When::Enabled, "add the resources of examples/rules/istio.yaml"),
    ("integrations.externalSecrets.webhook", When::Enabled, "the host checks an object when it is synced, not before"),
    ("integrations.kubeVirt", When::Enabled, "write its kinds as resources"),
    ("networking.replicateServices.toHost", When::Set, "a Service has only its one copy, under the usual name"),
    ("networking.replicateServices.fromHost", When::Set, FROM_HOST),
    ("policies.podSecurityStandard", When::Set, "pods are not validated; enforce it on the host namespace"),
    ("privateNodes", When::Enabled, "such a cluster has nothing to translate"),
    ("plugins", When::Set, PLUGINS),
    ("plugin", When::Set, PLUGINS),
];

/// Sections in which a misspelt or newer key could hide a setting, with their keys in vcluster 0.36.
const KNOWN_KEYS: [(&str, &str); 5] = [
    (
        "",
        "global exportKubeConfig sync integrations deploy networking policies controlPlane privateNodes rbac plugins \
         experimental telemetry serviceCIDR pro plugin logging sleep snapshots deletion platform external sleepMode",
    ),
    ("sync", "toHost fromHost"),
    (
        "sync.toHost",
        "pods secrets configMaps ingresses gatewayApi services endpoints endpointSlices networkPolicies \
         persistentVolumeClaims persistentVolumes volumeSnapshots volumeSnapshotContents storageClasses serviceAccounts \
         podDisruptionBudgets priorityClasses customResources namespaces resourceClaims resourceClaimTemplates",
    ),
    (
        "sync.fromHost",
        "nodes events ingressClasses gatewayClasses gateways runtimeClasses priorityClasses storageClasses csiNodes \
         csiDrivers csiStorageCapacities customResources volumeSnapshotClasses configMaps secrets deviceClasses",
    ),
    (
        "sync.toHost.pods",
        "enabled translateImage enforceTolerations useSecretsForSATokens runtimeClassName priorityClassName \
         rewriteHosts patches hybridScheduling",
    ),
];

pub(super) fn paths() -> impl Iterator<Item = &'static str> {
    SETTINGS.iter().map(|(path, ..)| *path)
}

/// Fails for a file that has nothing of a `vcluster.yaml`.
pub(super) fn settings(config: &Yaml) -> Result<Vec<Problem>, Problem> {
    let [top, inner @ ..] = KNOWN_KEYS.map(|(section, keys)| unknown_keys(config, section, keys));
    if is_set(config) && top.len() == config.entries().len() {
        let message = "this is no vcluster.yaml; for values from before 0.20, run `vcluster convert config` first";
        return Err(Problem::new(config.at, message));
    }
    let in_force = SETTINGS.iter().filter_map(|(setting, when, instead)| {
        let value = config.find(setting)?;
        let holds = match *when {
            When::Enabled => is_enabled(Some(value)),
            When::Set => is_set(value),
            When::Is(wanted) => matches!(value.value, Value::Bool(flag) if flag == wanted),
        };
        holds.then(|| warning(value, setting, &format!("not carried over: {instead}")))
    });
    Ok(in_force.chain(top).chain(inner.concat()).collect())
}

fn unknown_keys(config: &Yaml, section: &str, keys: &str) -> Vec<Problem> {
    let keys: Vec<_> = keys.split(' ').collect();
    let section = if section.is_empty() { Some(config) } else { config.find(section) };
    let unknown = section.into_iter().flat_map(Yaml::entries).filter(|entry| !keys.contains(&&*entry.key));
    let message = |key: &str| format!("not carried over: vcluster 0.36 has no key {key:?}; {}", suggest(key, &keys));
    unknown.map(|entry| Problem::new(entry.at, message(&entry.key))).collect()
}
