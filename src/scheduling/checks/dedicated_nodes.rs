//! Whether the nodes that a tenant is confined to are closed to everyone else.

use super::{Check, Grade, Outcome, Subject};
use crate::{
    error::Result,
    scheduling::{listed, snapshot::Node, taints::Taint},
    toleration::Toleration,
};

#[expect(clippy::unnecessary_wraps, reason = "all checks have one signature")]
pub(super) fn check(subject: Subject<'_>) -> Result<Option<Check>> {
    Ok(Some(Check::new("dedicated-nodes", grade(subject))))
}

fn grade(Subject { tenant, snapshot, .. }: Subject<'_>) -> Outcome {
    let rules = &tenant.rules;
    if rules.pods.node_selector.is_empty() || rules.pods.tolerations.is_empty() {
        return (Grade::Skipped, "the rules give this tenant no nodes of its own".to_owned());
    }
    if snapshot.nodes.is_empty() {
        return (Grade::Skipped, "send the host's Nodes in `host` to have this checked".to_owned());
    }
    let is_selected =
        |node: &&Node<'_>| rules.pods.node_selector.iter().all(|(key, value)| node.labels.text(key) == Some(value));
    let mut selected = snapshot.nodes.iter().filter(is_selected).peekable();
    if selected.peek().is_none() {
        return (
            Grade::Warning,
            "no node has the labels of the rule pods.nodeSelector; label the tenant's nodes".to_owned(),
        );
    }
    let is_fence = |Taint { key, value, effect }: &Taint<'_>| {
        rules.reserved_taints.contains(key)
            && rules.pods.tolerations.iter().any(|each| Toleration::from(each).covers(key, value, effect))
    };
    let open: Vec<_> = selected.filter(|node| !node.taints.iter().any(is_fence)).map(|node| &node.name).collect();
    if open.is_empty() {
        return (Grade::Ok, "a reserved taint keeps other tenants off each of this tenant's nodes".to_owned());
    }
    let message = format!(
        "other tenants can run on {}; give each a NoSchedule or NoExecute taint that pods.tolerations covers, \
         and list its key in reservedTaints",
        listed(open.into_iter())
    );
    (Grade::Critical, message)
}
