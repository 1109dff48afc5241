//! Nodes, which the virtual cluster sees under their own names.

use crate::{
    error::{Error, Reason, Result},
    kinds::{Demand, Flow, FromHost, Kind},
    mirror::follow_keys,
    object::{Edit, Node, Object, node},
    reconcile::{
        Action, Answer, Request, Side, Verb, Write,
        ledger::Ledger,
        plan::{Plan, delete},
    },
    rules::Tenant,
    tenant::{Naming, keys},
    toleration::Toleration,
};

pub static NODE: Kind = Kind {
    api_version: "v1",
    name: "Node",
    naming: Naming::Unchanged,
    demand: |_| Some(Demand::Used),
    flow: Flow::FromHost(FromHost { sync, source_is_gone }),
    unread: &["metadata.managedFields"],
    ..Kind::PLAIN
};

fn sync<'a>(tenant: &Tenant, request: &'a Request<'a>, host: &'a Object<'a>) -> Result<Answer<'a>> {
    let name = host.view().required_text("metadata.name")?;
    let spec = spec_for_tenant(tenant, host)?;
    let Some(current) = &request.current else {
        let mut copy = node!({
            "apiVersion": "v1", "kind": "Node", "metadata": node!({"name": name}), "spec": spec,
            "status": host.tree.get("status").cloned(),
        });
        merge_metadata(tenant, host, Ledger::default(), &mut host.edit(&mut copy))?;
        let write = Write::to(Side::Virtual, Verb::Create, &copy, None);
        return Ok(Answer::create(copy, vec![write]));
    };
    if current.name != name {
        return Err(Error::new(Reason::NotOurs, "current.metadata.name", "must be the name of the host's Node"));
    }
    let mut plan = Plan::new(Side::Virtual, current);
    plan.step("", |copy| {
        merge_metadata(tenant, host, Ledger::on(current, host), copy)?;
        copy.set("spec", spec)
    })?;
    if let Some(status) = host.tree.get("status") {
        plan.step("status", |copy| copy.set("status", status.clone()))?;
    }
    Ok(plan.into_answer())
}

/// Only a Node that we made is deleted.
fn source_is_gone<'a>(current: &'a Object<'a>) -> Result<Answer<'a>> {
    if Ledger::is_on(current) { delete(Side::Virtual, current, None) } else { Ok(Answer::only(Action::Skip)) }
}

/// The tenant's pods get the rules' tolerations on the host only, so its own controllers must not see those taints.
fn spec_for_tenant<'a>(tenant: &Tenant, host: &'a Object<'a>) -> Result<Node<'a>> {
    let view = host.view();
    let mut spec = view.map("spec")?.cloned().unwrap_or_default();
    let mut kept = Vec::new();
    for taint in view.items("spec.taints")? {
        let (key, value, effect) = (taint.text("key")?, taint.text("value")?, taint.text("effect")?);
        if !tenant.rules.pods.tolerations.iter().any(|rule| Toleration::from(rule).covers(key, value, effect)) {
            kept.extend(taint.node().cloned());
        }
    }
    spec.remove("taints");
    spec.extend((!kept.is_empty()).then(|| ("taints".into(), kept.into())));
    Ok(spec.into())
}

fn merge_metadata<'a>(tenant: &Tenant, host: &'a Object<'a>, ledger: Ledger, copy: &mut Edit<'_, 'a>) -> Result<()> {
    let crosses =
        |key: &str| !key.starts_with(keys::BOOKKEEPING_PREFIX) && !tenant.rules.annotations.exclude.contains(key);
    let mut annotations = host.annotations().cloned().unwrap_or_default();
    annotations.retain(|key, _| crosses(key));
    follow_keys([host.labels().cloned().unwrap_or_default(), annotations], ledger, copy)
}
