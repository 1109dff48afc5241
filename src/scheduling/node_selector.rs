//! The required node affinity of a pod or a volume.

use std::cmp::Ordering;

use super::{
    affinity::Expression,
    snapshot::Node,
    wire::{Keep, Read, Str, fields},
};
use crate::{
    allowance::Allowance,
    error::Result,
    object::View,
    selector::{Fault, Requirement},
};

fields! {
    pub struct NodeAffinity<'a> {
        "requiredDuringSchedulingIgnoredDuringExecution" required: Option<NodeSelector<'a>>,
    }

    pub struct NodeSelector<'a> {
        "nodeSelectorTerms" terms: Vec<NodeTerm<'a>>,
    }

    pub struct NodeTerm<'a> {
        "matchExpressions" labels: Vec<OnLabel<'a>>,
        "matchFields" fields: Vec<OnName<'a>>,
    }
}

impl NodeAffinity<'_> {
    /// How many terms and requirements it has.
    pub fn size(&self) -> usize {
        let terms = self.required.iter().flat_map(|selector| &selector.terms);
        terms.map(|term| 1 + term.labels.len() + term.fields.len()).sum()
    }

    /// One term must hold whole.
    pub fn admits(&self, node: &Node<'_>) -> bool {
        let holds = |term: &NodeTerm<'_>| {
            term.admits_labels(node)
                && term.fields.iter().all(|OnName(requirement)| requirement.admits(Some(&node.name)))
        };
        self.required.as_ref().is_none_or(|selector| selector.terms.iter().any(holds))
    }

    /// The same without `matchFields`, and without the requirements on some labels.
    pub fn admits_ignoring(&self, node: &Node<'_>, keys: &[&str]) -> bool {
        let holds = |requirement: &OnLabel<'_>| {
            matches!(requirement, OnLabel::Set(set) if keys.contains(&set.key())) || requirement.admits(node)
        };
        self.required.as_ref().is_none_or(|selector| selector.terms.iter().any(|term| term.labels.iter().all(holds)))
    }
}

impl<'a> NodeSelector<'a> {
    /// As the scheduler reads a volume's, where `matchFields` always hold.
    pub fn admits_labels(&self, node: &Node<'_>) -> bool {
        self.terms.iter().any(|term| term.admits_labels(node))
    }

    /// What it costs to ask that.
    pub fn price(&self) -> usize {
        let price = |requirement: &OnLabel<'_>| match requirement {
            OnLabel::Set(requirement) => Allowance::STEP + requirement.key().len(),
            OnLabel::Compare { key, .. } => Allowance::STEP + key.len(),
        };
        self.terms.iter().map(|term| 1 + term.labels.iter().map(price).sum::<usize>()).sum()
    }

    /// For each term a key and its values, so that an admitted node has one of these labels. For use with an index.
    pub fn anchors(&self) -> Option<Vec<(&str, &[Str<'a>])>> {
        let anchors = self.terms.iter().map(|term| {
            term.labels.iter().find_map(|requirement| match requirement {
                OnLabel::Set(requirement) => Some((requirement.key(), requirement.required_values()?)),
                OnLabel::Compare { .. } => None,
            })
        });
        anchors.collect()
    }
}

impl NodeTerm<'_> {
    /// An empty term matches no node.
    fn admits_labels(&self, node: &Node<'_>) -> bool {
        !(self.labels.is_empty() && self.fields.is_empty()) && self.labels.iter().all(|each| each.admits(node))
    }
}

/// A requirement on a node's label.
#[derive(Debug)]
pub enum OnLabel<'a> {
    Set(Requirement<'a>),
    /// An API server stores a bound that is no integer, and the scheduler then matches nothing.
    Compare {
        key: Str<'a>,
        wanted: Ordering,
        bound: Option<i64>,
    },
}

impl<'a> OnLabel<'a> {
    fn new(expression: Expression<'a>) -> Result<Self, Fault> {
        let wanted = match &*expression.operator {
            "Gt" => Ordering::Greater,
            "Lt" => Ordering::Less,
            "In" | "NotIn" | "Exists" | "DoesNotExist" => return expression.checked().map(Self::Set),
            _ => return Err(("operator", "must be In, NotIn, Exists, DoesNotExist, Gt or Lt")),
        };
        let [bound] = expression.values.as_slice() else { return Err(("values", "Gt and Lt need exactly one value")) };
        // The bound must also be a label value, which has no sign.
        let bound = bound.parse().ok().filter(|_| !bound.starts_with(['+', '-']));
        Ok(Self::Compare { key: expression.key, wanted, bound })
    }

    fn admits(&self, node: &Node<'_>) -> bool {
        match self {
            Self::Set(requirement) => requirement.admits(node.labels.text(requirement.key())),
            Self::Compare { key, wanted, bound } => {
                let value = node.labels.text(key).and_then(|value| value.parse::<i64>().ok());
                value.zip(*bound).is_some_and(|(value, bound)| value.cmp(&bound) == *wanted)
            }
        }
    }
}

/// A requirement on `metadata.name`, the only field that can have one.
#[derive(Debug)]
pub struct OnName<'a>(Requirement<'a>);

impl<'a> OnName<'a> {
    fn new(expression: Expression<'a>) -> Result<Self, Fault> {
        if expression.key != "metadata.name" {
            Err(("key", "must be metadata.name"))
        } else if !matches!(&*expression.operator, "In" | "NotIn") {
            Err(("operator", "must be In or NotIn"))
        } else if expression.values.len() != 1 {
            Err(("values", "must have exactly one name; use one term for each node"))
        } else {
            expression.checked().map(Self)
        }
    }
}

impl<'a> Read<'a> for OnLabel<'a> {
    fn read<'n>(view: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self> {
        Expression::read_as(view, keep, Self::new)
    }
}

impl<'a> Read<'a> for OnName<'a> {
    fn read<'n>(view: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self> {
        Expression::read_as(view, keep, Self::new)
    }
}
