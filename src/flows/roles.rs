//! The least that a tenant's syncer must be allowed on the host.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{SyncedKind, synced_kinds};
use crate::{kinds::built_in, mirror, rules::Tenant, tenant::TenantId};

const READ: &[&str] = &["get", "list", "watch"];
const WRITE: &[&str] = &["get", "list", "watch", "create", "patch", "delete"];
const RBAC: &str = "rbac.authorization.k8s.io";

/// Verbs on one resource in one namespace, or in the whole cluster if that is empty.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Grant {
    namespace: String,
    group: String,
    resource: String,
    verbs: &'static [&'static str],
    /// Empty for every object.
    name: String,
}

/// Who is to sync for a tenant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Runner {
    /// A syncer of all kinds.
    Syncer,
    /// The plugin, beside a vcluster that sees to the built-in kinds.
    Plugin,
}

/// The rules of the roles, by host namespace. The empty one is the whole cluster.
pub fn host_rules(tenant: &Tenant, runner: Runner) -> BTreeMap<String, Vec<Value>> {
    let grants = grants(tenant, runner);
    let mut granted_whole = BTreeSet::new();
    let mut rules = BTreeMap::<&str, BTreeMap<_, BTreeSet<&str>>>::new();
    // The wider grant of a resource comes first, and makes the narrower needless.
    let by_width = |writes| grants.iter().filter(move |grant| (grant.verbs == WRITE) == writes);
    for Grant { namespace, group, resource, verbs, name } in by_width(true).chain(by_width(false)) {
        if granted_whole.contains(&(namespace, group, resource)) {
            continue;
        }
        granted_whole.extend(name.is_empty().then_some((namespace, group, resource)));
        // Many resources share a rule, or else many names of one resource.
        let (named, item) = if name.is_empty() { (None, resource) } else { (Some(resource), name) };
        rules.entry(namespace).or_default().entry((group, *verbs, named)).or_default().insert(item);
    }
    let by_namespace = rules.into_iter().map(|(namespace, rules)| {
        let rules = rules.into_iter().map(|((group, verbs, named), items)| match named {
            None => json!({"apiGroups": [group], "resources": items, "verbs": verbs}),
            Some(it) => json!({"apiGroups": [group], "resources": [it], "resourceNames": items, "verbs": verbs}),
        });
        (namespace.to_owned(), rules.collect())
    });
    by_namespace.collect()
}

/// Roles with these rules, each with its binding to the ServiceAccount `account` in the tenant's host namespace.
pub fn bound_roles(tenant: &TenantId, account: &str, rules: BTreeMap<String, Vec<Value>>) -> Vec<Value> {
    let (name, api_version) = (format!("vtranslate:{}:{}", tenant.namespace(), tenant.name()), format!("{RBAC}/v1"));
    let subject = json!({"kind": "ServiceAccount", "name": account, "namespace": tenant.namespace()});
    let objects = rules.into_iter().rev().flat_map(|(namespace, rules)| {
        let (kind, metadata) = match namespace.as_str() {
            "" => ("ClusterRole", json!({"name": name})),
            _ => ("Role", json!({"name": name, "namespace": namespace})),
        };
        [
            json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "rules": rules}),
            json!({
                "apiVersion": api_version, "kind": format!("{kind}Binding"), "metadata": metadata,
                "roleRef": {"apiGroup": RBAC, "kind": kind, "name": name}, "subjects": [subject],
            }),
        ]
    });
    objects.collect()
}

fn grants(tenant: &Tenant, runner: Runner) -> BTreeSet<Grant> {
    let mut grants = BTreeSet::new();
    let mut grant = |namespace: &str, group: &str, resource: String, verbs, name: &str| {
        grants.insert(Grant { namespace: namespace.into(), group: group.into(), resource, verbs, name: name.into() });
    };
    let plural = |group: &str, kind: &str| plural(tenant, group, kind);
    let is_runners = |kind: &SyncedKind<'_>| runner == Runner::Syncer || built_in(kind.group(), kind.name).is_none();
    for kind in synced_kinds(tenant).into_iter().filter(is_runners) {
        let (group, resource) = (kind.group(), plural(kind.group(), kind.name));
        for watch in &kind.on_host {
            grant(watch.namespace, group, resource.clone(), if kind.is_written_on_host() { WRITE } else { READ }, "");
        }
        if let Some(table) = built_in(group, kind.name).filter(|_| kind.is_written_on_host()) {
            for subresource in table.patched_subresources {
                grant(tenant.id.namespace(), group, format!("{resource}/{subresource}"), &["patch"], "");
            }
            for (group, kind) in table.mirroring.calls_for_kinds {
                grant("", group, plural(group, kind), READ, "");
            }
        }
        if kind.has_definition() {
            grant("", "apiextensions.k8s.io", "customresourcedefinitions".into(), READ, &format!("{resource}.{group}"));
        }
    }
    for (group, kind) in mirror::made_kinds(tenant) {
        grant(tenant.id.namespace(), group, plural(group, kind), READ, "");
    }
    for import in &tenant.rules.imports {
        let resource = plural(&import.group, &import.kind);
        grant(import.host_namespace(), &import.group, resource, READ, import.host_name().unwrap_or_default());
    }
    grants
}

/// As the rules give it, or else as Kubernetes' generators form it.
fn plural(tenant: &Tenant, group: &str, kind: &str) -> String {
    let resources = tenant.rules.resources.iter().map(|it| (&it.group, &it.kind, &it.plural));
    let mut ruled = resources.chain(tenant.rules.imports.iter().map(|it| (&it.group, &it.kind, &it.plural)));
    let singular = kind.to_ascii_lowercase();
    match (ruled.find_map(|it| it.2.as_ref().filter(|_| it.0 == group && it.1 == kind)), singular.strip_suffix('y')) {
        (Some(plural), _) => plural.clone(),
        (None, Some(stem)) if !stem.ends_with(['a', 'e', 'i', 'o', 'u']) => format!("{stem}ies"),
        _ if singular == "endpoints" => singular,
        _ if ["s", "x", "z", "ch", "sh"].iter().any(|end| singular.ends_with(end)) => format!("{singular}es"),
        _ => format!("{singular}s"),
    }
}
