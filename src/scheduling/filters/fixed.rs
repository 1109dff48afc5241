//! Constraints that depend on the node alone.

use super::{Constraint, Constraints, Explanation, Scene};
use crate::{
    error::Result,
    scheduling::snapshot::{Node, PerNode},
};

struct Fixed {
    reason: &'static str,
    advice: PerNode<Option<String>>,
}

/// Refuses the nodes for which `objection` has something to say.
pub(super) fn refuse<'s>(
    scene: Scene<'s>,
    reason: &'static str,
    objection: impl Fn(&'s Node<'s>) -> Option<String>,
) -> Result<Constraints<'s>> {
    let mut advice = scene.snapshot.per_node(|_| None);
    let mut refuses_any = false;
    for node in &scene.snapshot.nodes {
        scene.caller.is_waiting()?;
        advice[node] = objection(node);
        refuses_any |= advice[node].is_some();
    }
    Ok(if refuses_any { vec![Box::new(Fixed { reason, advice })] } else { Vec::new() })
}

impl<'s> Constraint<'s> for Fixed {
    fn admits(&self, node: &Node<'_>) -> bool {
        self.advice[node].is_none()
    }

    fn reason(&self) -> String {
        self.reason.to_owned()
    }

    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>> {
        Explanation::by_advice(nodes, |node| self.advice[node].clone())
    }
}
