//! Whether the nodes that a tenant is confined to are closed to everyone else.

use super::{Check, Grade, Outcome, Subject};
use crate::{
    allowance::Allowance,
    error::Result,
    scheduling::{
        listed,
        snapshot::{Node, RuntimeClass},
        taints::Taint,
    },
    toleration::Toleration,
};

pub(super) fn check(subject: Subject<'_>) -> Result<Option<Check>> {
    Ok(Some(Check::new("dedicated-nodes", grade(subject)?)))
}

fn grade(Subject { tenant, snapshot, related, .. }: Subject<'_>) -> Result<Outcome> {
    let rules = &tenant.rules;
    if rules.pods.node_selector.is_empty() || rules.pods.tolerations.is_empty() {
        return Ok((Grade::Skipped, "the rules give this tenant no nodes of its own".to_owned()));
    }
    if snapshot.nodes.is_empty() {
        return Ok((Grade::Skipped, "send the host's Nodes in `host` to have this checked".to_owned()));
    }
    let is_selected =
        |node: &&Node<'_>| rules.pods.node_selector.iter().all(|(key, value)| node.labels.text(key) == Some(value));
    let mut selected = snapshot.nodes.iter().filter(is_selected).peekable();
    if selected.peek().is_none() {
        return Ok((
            Grade::Warning,
            "no node has the labels of the rule pods.nodeSelector; label the tenant's nodes".to_owned(),
        ));
    }
    let is_fence = |Taint { key, value, effect }: &Taint<'_>| {
        rules.reserved_taints.contains(key)
            && rules.pods.tolerations.iter().any(|each| Toleration::from(each).covers(key, value, effect))
    };
    let open: Vec<_> =
        selected.clone().filter(|node| !node.taints.iter().any(is_fence)).map(|node| &node.name).collect();
    if open.is_empty() {
        let fences: Vec<Vec<_>> =
            selected.map(|node| node.taints.iter().filter(|taint| is_fence(taint)).collect()).collect();
        let tolerations: usize = snapshot.runtime_classes.iter().map(|class| 1 + class.tolerations.len()).sum();
        let taints: usize = fences.iter().map(Vec::len).sum();
        related.allowance.spend(tolerations.saturating_mul(taints * Allowance::STEP / 2), "host")?;
        let opens =
            |class: &&RuntimeClass<'_>| fences.iter().any(|fence| fence.iter().all(|taint| class.tolerates(taint)));
        let classes: Vec<_> = snapshot.runtime_classes.iter().filter(opens).map(|class| &class.name).collect();
        if !classes.is_empty() {
            let message = format!(
                "the RuntimeClass {} tolerates this tenant's reserved taint, so another tenant's pod that names it can \
                 run on these nodes; take the toleration out, or set pods.runtimeClassName for the other tenants",
                listed(classes.into_iter())
            );
            return Ok((Grade::Warning, message));
        }
        return Ok((Grade::Ok, "a reserved taint keeps other tenants off each of this tenant's nodes".to_owned()));
    }
    let message = format!(
        "other tenants can run on {}; give each a NoSchedule or NoExecute taint that pods.tolerations covers, \
         and list its key in reservedTaints",
        listed(open.into_iter())
    );
    Ok((Grade::Critical, message))
}
