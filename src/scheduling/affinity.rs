//! Pod affinity terms and their selectors.

use std::collections::BTreeSet;

use super::wire::{Keep, Labels, Read, Str, fields};
use crate::{
    allowance::Allowance,
    error::Result,
    object::{Text, View},
    selector::{Fault, Requirement, Selector},
};

fields! {
    /// A `podAffinity` or `podAntiAffinity`. Preferred terms only change a node's score.
    pub struct Terms<'a> {
        "requiredDuringSchedulingIgnoredDuringExecution" required: Box<[Term<'a>]>,
    }

    /// A `PodAffinityTerm`.
    #[derive(PartialEq, Eq, Hash)]
    pub struct Term<'a> {
        "topologyKey" topology_key: Str<'a>,
        /// `None` matches no pod.
        "labelSelector" selector: Option<LabelSelector<'a>>,
        "namespaces" namespaces: Box<[Str<'a>]>,
        "namespaceSelector" namespace_selector: Option<LabelSelector<'a>>,
        "matchLabelKeys" match_label_keys: Box<[Str<'a>]>,
        "mismatchLabelKeys" mismatch_label_keys: Box<[Str<'a>]>,
    }

    struct RawSelector<'a> {
        "matchLabels" labels: Labels<'a>,
        "matchExpressions" expressions: Vec<LabelRequirement<'a>>,
    }

    /// An entry of `matchExpressions` or `matchFields`, unchecked.
    pub struct Expression<'a> {
        "key" key: Str<'a>,
        "operator" operator: Str<'a>,
        "values" values: Vec<Str<'a>>,
    }
}

impl<'a> Term<'a> {
    /// Does what an API server does to a new pod with these labels.
    pub fn fold_label_keys(&mut self, labels: &Labels<'a>) {
        if let Some(selector) = &mut self.selector {
            selector.fold(&self.match_label_keys, labels, Requirement::equal);
            selector.fold(&self.mismatch_label_keys, labels, Requirement::unequal);
        }
    }

    /// Whether it selects a pod with these labels, namespaces aside.
    pub fn selects(&self, labels: &Labels<'_>) -> bool {
        self.selector.as_ref().is_some_and(|selector| selector.selects(labels))
    }

    /// What it costs to try it on one pod.
    pub fn price(&self) -> usize {
        LabelSelector::price(self.selector.as_ref())
            + LabelSelector::price(self.namespace_selector.as_ref())
            + self.namespaces.len() * Allowance::STEP / 4
    }

    pub fn reads_namespace_labels(&self) -> bool {
        self.namespace_selector.as_ref().is_some_and(|selector| !selector.0.is_empty())
    }

    /// Whether a term of a pod in `home` looks at pods in `namespace`, whose labels `label` looks up.
    pub fn reaches<'l>(&self, home: &str, namespace: &str, label: impl Fn(&str) -> Option<&'l str>) -> bool {
        let is_listed = self.namespaces.iter().any(|listed| *listed == namespace);
        match &self.namespace_selector {
            None if self.namespaces.is_empty() => home == namespace,
            None => is_listed,
            Some(selector) => is_listed || selector.0.matches(label),
        }
    }
}

/// A selector that an API server would take.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct LabelSelector<'a>(pub Selector<'a>);

impl<'a> LabelSelector<'a> {
    pub fn selects(&self, labels: &Labels<'_>) -> bool {
        self.0.matches(|key| labels.text(key))
    }

    /// What it costs to try a selector, if there is one, on one object.
    pub fn price(selector: Option<&Self>) -> usize {
        selector.map_or(0, |selector| selector.0.price())
    }

    /// Adds a requirement for each of `keys` that is among `labels`.
    pub fn fold(&mut self, keys: &[Str<'a>], labels: &Labels<'a>, require: fn(Text<'a>, Text<'a>) -> Requirement<'a>) {
        self.0.extend(
            BTreeSet::from_iter(keys)
                .into_iter()
                .filter_map(|key| Some(require(key.clone(), labels.get(key)?.clone()))),
        );
    }
}

impl<'a> Read<'a> for LabelSelector<'a> {
    fn read<'n>(view: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self> {
        let RawSelector { labels, expressions } = RawSelector::read(view, keep)?;
        let labels = labels.iter().map(|(key, value)| Requirement::equal(key.clone(), value.clone()));
        let selector: Selector<'a> = labels.chain(expressions.into_iter().map(|expression| expression.0)).collect();
        if !selector.is_well_formed() {
            let message = "has a key or value that no label can have; use up to 63 letters, digits, '-', '_' and '.'";
            return Err(view.invalid("", message));
        }
        Ok(Self(selector))
    }
}

#[derive(Debug)]
struct LabelRequirement<'a>(Requirement<'a>);

impl<'a> Read<'a> for LabelRequirement<'a> {
    fn read<'n>(view: &View<'_, 'n>, keep: &impl Keep<'n, 'a>) -> Result<Self> {
        Expression::read_as(view, keep, Expression::checked).map(Self)
    }
}

impl<'a> Expression<'a> {
    /// Reads an expression and has `check` turn it into what it stands for.
    pub fn read_as<'n, T>(
        view: &View<'_, 'n>,
        keep: &impl Keep<'n, 'a>,
        check: fn(Self) -> Result<T, Fault>,
    ) -> Result<T> {
        check(Self::read(view, keep)?).map_err(|(field, message)| view.invalid(field, message))
    }

    /// As a requirement of a label selector.
    pub fn checked(self) -> Result<Requirement<'a>, Fault> {
        Requirement::new(self.key, &self.operator, self.values)
    }
}
