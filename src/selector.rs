//! Label selectors, for matching.

use crate::{error::Result, object::View};

/// A valid label selector. One without requirements matches everything.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Selector<'n> {
    requirements: Vec<Requirement<'n>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Requirement<'n> {
    key: &'n str,
    operator: Operator,
    values: Vec<&'n str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl<'n> Selector<'n> {
    /// The `LabelSelector` at `path`. An absent one, which matches nothing, is `None`.
    pub fn read(view: &View<'_, 'n>, path: &str) -> Result<Option<Self>> {
        let selector = view.at(path)?;
        if selector.map("")?.is_none() {
            return Ok(None);
        }
        let labels = selector.string_map("matchLabels")?.into_iter().flat_map(crate::object::Map::iter);
        let mut requirements: Vec<_> = labels
            .map(|(key, value)| Requirement {
                key,
                operator: Operator::In,
                values: vec![value.as_text().unwrap_or("")],
            })
            .collect();
        for expression in selector.items("matchExpressions")? {
            requirements.push(Requirement::read(&expression)?);
        }
        Ok(Some(Self { requirements }))
    }

    /// Whether it has no requirements.
    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }

    /// The keys that a selected object must have, each with the values that it may have there. For use with an index.
    pub fn required_labels(&self) -> impl Iterator<Item = (&'n str, &[&'n str])> {
        let listing = self.requirements.iter().filter(|requirement| requirement.operator == Operator::In);
        listing.map(|requirement| (requirement.key, requirement.values.as_slice()))
    }

    /// Whether it selects an object whose labels `label` looks up.
    pub fn matches<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> bool {
        self.requirements.iter().all(|requirement| {
            let value = label(requirement.key);
            let listed = || value.is_some_and(|value| requirement.values.contains(&value));
            match requirement.operator {
                Operator::In => listed(),
                Operator::NotIn => !listed(),
                Operator::Exists => value.is_some(),
                Operator::DoesNotExist => value.is_none(),
            }
        })
    }
}

impl<'n> Requirement<'n> {
    fn read(expression: &View<'_, 'n>) -> Result<Self> {
        let (key, values) = (expression.required_text("key")?, expression.texts("values")?);
        let operator = match expression.text("operator")? {
            "In" => Operator::In,
            "NotIn" => Operator::NotIn,
            "Exists" => Operator::Exists,
            "DoesNotExist" => Operator::DoesNotExist,
            _ => return Err(expression.invalid("operator", "must be In, NotIn, Exists or DoesNotExist")),
        };
        match (operator, values.is_empty()) {
            (Operator::In | Operator::NotIn, true) => Err(expression.invalid("values", "In and NotIn need a value")),
            (Operator::Exists | Operator::DoesNotExist, false) => {
                Err(expression.invalid("values", "Exists and DoesNotExist take no values; remove them"))
            }
            _ => Ok(Self { key, operator, values }),
        }
    }
}
