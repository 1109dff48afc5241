//! Claims that keep a pod off every node. The scheduler looks at them before it looks at any node.

use super::{Constraint, Constraints, Explanation, Filter, Round, Scene};
use crate::{
    error::Result,
    scheduling::{
        snapshot::Node,
        volumes::{Binding, Claim, Plan, Turns},
    },
};

pub(super) const FILTER: Filter = Filter { name: "VolumeBinding", prepare };

/// The reason, and the advice.
type Trouble = Option<(String, String)>;

struct Usable {
    shared: Trouble,
    own: Turns<Trouble>,
}

fn prepare(scene: Scene<'_>) -> Result<Constraints<'_>> {
    let Some(plan) = Plan::of(scene)? else { return Ok(Vec::new()) };
    Ok(vec![Box::new(Usable { shared: trouble(&plan.shared), own: plan.own.map(|claims| trouble(claims)) })])
}

fn trouble(claims: &[Claim<'_>]) -> Trouble {
    claims.iter().find_map(|claim| match &claim.binding {
        Binding::Stuck { reason, advice } => Some((reason.clone(), advice.clone())),
        _ => None,
    })
}

impl Usable {
    fn trouble(&self) -> Option<&(String, String)> {
        self.shared.as_ref().or(self.own.current().as_ref())
    }
}

impl<'s> Constraint<'s> for Usable {
    fn admits(&self, _node: &Node<'_>) -> bool {
        self.trouble().is_none()
    }

    fn reason(&self) -> String {
        self.trouble().map(|(reason, _)| reason.clone()).unwrap_or_default()
    }

    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>> {
        let advice = self.trouble().map(|(_, advice)| advice.clone()).unwrap_or_default();
        Explanation::single(nodes, advice, std::iter::empty())
    }

    fn place(&mut self, _node: &Node<'_>, replicas: u32) {
        self.own.advance(replicas);
    }

    fn pass_over(&mut self) -> bool {
        self.own.pass_over()
    }

    fn repeats(&self, _round: Round<'_, 's>) -> u32 {
        if self.own.is_steady() && self.trouble().is_none() { u32::MAX } else { 0 }
    }

    fn is_about_pod(&self) -> bool {
        true
    }
}
