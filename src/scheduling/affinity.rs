//! Pod affinity terms and their selectors.

use serde::{Deserialize, de::Error as _};

use super::wire::{Labels, Str, fields};
use crate::{
    object::Text,
    selector::{Fault, Requirement, Selector},
};

fields! {
    /// A `podAffinity` or `podAntiAffinity`. Preferred terms only change a node's score.
    pub struct Terms<'a> {
        "requiredDuringSchedulingIgnoredDuringExecution" required: Box<[Term<'a>]>,
    }

    /// A `PodAffinityTerm`.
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
#[derive(Debug)]
pub struct LabelSelector<'a>(pub Selector<'a>);

impl<'a> LabelSelector<'a> {
    pub fn selects(&self, labels: &Labels<'_>) -> bool {
        self.0.matches(|key| labels.text(key))
    }

    /// Adds a requirement for each of `keys` that is among `labels`.
    pub fn fold(&mut self, keys: &[Str<'a>], labels: &Labels<'a>, require: fn(Text<'a>, Text<'a>) -> Requirement<'a>) {
        self.0.extend(keys.iter().filter_map(|key| Some(require(key.0.clone(), labels.get(key)?.0.clone()))));
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for LabelSelector<'a> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let RawSelector { labels, expressions } = RawSelector::deserialize(deserializer)?;
        let labels = labels.iter().map(|(key, value)| Requirement::equal(key.0.clone(), value.0.clone()));
        let selector: Selector<'a> = labels.chain(expressions.into_iter().map(|expression| expression.0)).collect();
        if !selector.is_well_formed() {
            return Err(D::Error::custom(
                "has a key or value that no label can have; use up to 63 letters, digits, '-', '_' and '.'",
            ));
        }
        Ok(Self(selector))
    }
}

#[derive(Debug)]
struct LabelRequirement<'a>(Requirement<'a>);

impl<'de: 'a, 'a> Deserialize<'de> for LabelRequirement<'a> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Expression::deserialize(deserializer)?.checked().map(Self).map_err(super::wire::fault_below)
    }
}

impl<'a> Expression<'a> {
    /// As a requirement of a label selector.
    pub fn checked(self) -> Result<Requirement<'a>, Fault> {
        Requirement::new(self.key.0, &self.operator, self.values.into_iter().map(|value| value.0).collect())
    }
}
