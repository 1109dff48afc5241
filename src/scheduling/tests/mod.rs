//! Predictions on small made-up clusters. `tests/cluster/scheduling.rs` compares some with a real scheduler.

mod admission;
mod checks;
mod filters;
mod price;
mod replicas;
mod volumes;

use serde_json::{Value, json};

use super::*;
use crate::{
    allowance::Allowance,
    context::Catalog,
    rules::{RuleFlags, Rules},
    tenant::TenantId,
};

const HOSTNAME: &str = "kubernetes.io/hostname";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// `base` with the entries of `more` laid over it.
fn merged(mut base: Value, more: Value) -> Value {
    let (Some(entries), Value::Object(more)) = (base.as_object_mut(), more.clone()) else { return more };
    for (key, value) in more {
        let entry = entries.entry(key).or_insert(Value::Null);
        *entry = merged(entry.take(), value);
    }
    base
}

/// A node with 4 CPUs, whose zone is the first letter of its name.
fn node(name: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": name, "labels": {HOSTNAME: name, "zone": name.get(..1)}},
        "status": {"allocatable": {"cpu": "4", "memory": "8Gi", "pods": "110"}},
    })
}

fn nodes(names: &str) -> Vec<Value> {
    names.split(' ').map(node).collect()
}

/// A pod of `shop` with the label `app=web`.
fn pod(spec: Value) -> Value {
    let metadata = json!({"name": "new", "namespace": "shop", "labels": {"app": "web"}});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": merged(json!({"containers": [{"name": "app"}]}), spec)})
}

/// Such a pod on a node, after which it is named.
fn resident(node: &str, spec: Value) -> Value {
    merged(pod(spec), json!({"metadata": {"name": format!("on-{node}")}, "spec": {"nodeName": node}}))
}

fn workload(kind: &str, replicas: i32, spec: Value) -> Value {
    let labels = json!({"app": "web"});
    let template = json!({"metadata": {"labels": labels}, "spec": pod(spec)["spec"]});
    json!({
        "apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "web", "namespace": "shop"},
        "spec": {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template},
    })
}

fn cpu(amount: &str) -> Value {
    json!({"containers": [{"name": "app", "resources": {"requests": {"cpu": amount}}}]})
}

/// An affinity term or the start of a spread constraint, over the pods with `app=web`.
fn term(key: &str, more: Value) -> Value {
    merged(json!({"topologyKey": key, "labelSelector": {"matchLabels": {"app": "web"}}}), more)
}

fn avoiding(key: &str, more: Value) -> Value {
    json!({"affinity": {"podAntiAffinity": {REQUIRED: [term(key, more)]}}})
}

fn seeking(key: &str, more: Value) -> Value {
    json!({"affinity": {"podAffinity": {REQUIRED: [term(key, more)]}}})
}

fn spreading(key: &str, more: Value) -> Value {
    let constraint = merged(term(key, json!({"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"})), more);
    json!({"topologySpreadConstraints": [constraint]})
}

/// A host's object. A cluster-scoped kind takes no notice of the namespace.
fn stored(kind: &str, name: &str, more: Value) -> Value {
    let api_version = HOST_KINDS.iter().find(|each| each.kind == kind).unwrap().api_version;
    merged(json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}}), more)
}

/// Such an object in the tenant's host namespace.
fn of_tenant(object: Value) -> Value {
    merged(object, json!({"metadata": {"namespace": "vc-test"}}))
}

/// The tenant's copy of a pod of `workload`.
fn copy_of(name: &str, spec: Value) -> Value {
    let labels = json!({"app": "web", "vcluster.loft.sh/managed-by": "test", "vcluster.loft.sh/namespace": "shop"});
    merged(of_tenant(pod(spec)), json!({"metadata": {"name": format!("{name}-x-shop-x-test"), "labels": labels}}))
}

fn claim_spec(class: &str, size: &str) -> Value {
    json!({"storageClassName": class, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}})
}

/// A StatefulSet with the claim template `data`.
fn stateful(replicas: i32, claim: &Value) -> Value {
    let template = json!({"metadata": {"name": "data"}, "spec": claim});
    merged(workload("StatefulSet", replicas, json!({})), json!({"spec": {"volumeClaimTemplates": [template]}}))
}

fn codes(report: &Report) -> Vec<&str> {
    report.findings.iter().map(|finding| finding.code).collect()
}

/// A request of the tenant `vc-test/test`.
#[derive(Default)]
struct Ask<'a> {
    rules: &'a str,
    related: &'a [Value],
    host: &'a [Value],
    untranslated: bool,
}

impl Ask<'_> {
    fn about(&self, object: &Value) -> Result<Report> {
        let rules = format!("version: 1\n{}", self.rules);
        let rules = Rules::parse(rules.as_bytes(), "rules.yaml", &RuleFlags::default()).unwrap();
        let tenant = rules.tenant(&TenantId::new("test", "vc-test").unwrap()).unwrap();
        let related: Vec<_> =
            self.related.iter().map(|each| Object::new(each.into(), "related".into()).unwrap()).collect();
        let host: Vec<_> = self.host.iter().map(Value::to_string).collect();
        let (catalog, allowance) = (Catalog::new(&related, Vec::new()), Allowance::default());
        let request = Request {
            object: &Object::new(object.into(), "object".into()).unwrap(),
            related: catalog.related(&allowance),
            host: &host.iter().map(|json| Source { json: json.as_bytes(), origin: "host" }).collect::<Vec<_>>(),
            untranslated: self.untranslated,
            is_abandoned: &|| false,
        };
        check(&tenant, request)
    }
}

/// The placement of `object` as it stands.
fn place(object: &Value, host: &[Value]) -> Placement {
    Ask { host, untranslated: true, ..Ask::default() }.about(object).unwrap().placement.unwrap()
}

/// The nodes that take a pod with this spec.
fn feasible(spec: Value, host: &[Value]) -> String {
    place(&pod(spec), host).feasible_nodes.join(" ")
}
