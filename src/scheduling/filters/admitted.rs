//! No filter of the scheduler's: a pod that the host's API server refuses gets no node, whatever room there is.

use super::{Constraint, Explanation, Prepared, Round};
use crate::scheduling::{admission::Refusal, snapshot::Node};

struct Admitted<'s> {
    left: u32,
    message: &'s str,
}

pub(super) fn prepare(refusal: &Refusal) -> Prepared<'_> {
    let constraint = Admitted { left: refusal.admitted, message: &refusal.message };
    Prepared { filter: refusal.plugin, constraint: Box::new(constraint) }
}

impl<'s> Constraint<'s> for Admitted<'s> {
    fn admits(&self, _node: &Node<'_>) -> bool {
        self.left > 0
    }

    fn reason(&self) -> String {
        "node(s) had room for a pod that the host refuses".to_owned()
    }

    fn explain(&self, nodes: Vec<&'s Node<'s>>) -> Vec<Explanation<'s>> {
        Explanation::single(nodes, self.message.to_owned(), std::iter::empty())
    }

    fn place(&mut self, _node: &Node<'_>, replicas: u32) {
        self.left = self.left.saturating_sub(replicas);
    }

    fn pass_over(&mut self) -> bool {
        self.left = self.left.saturating_sub(1);
        false
    }

    fn repeats(&self, round: Round<'_, 's>) -> u32 {
        self.left.checked_div(round.iter().map(|(_, replicas)| replicas).sum()).unwrap_or(0)
    }
}
