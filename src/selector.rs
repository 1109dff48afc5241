//! Label selectors, for matching.

use crate::{
    allowance::Allowance,
    error::Result,
    object::{Map, Text, View},
};

/// A label selector whose operators fit their values. One without requirements matches everything.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Selector<'n> {
    requirements: Vec<Requirement<'n>>,
}

/// A condition on one label.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Requirement<'n> {
    key: Text<'n>,
    operator: Operator,
    /// Sorted.
    values: Box<[Text<'n>]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

/// The field of a requirement that is wrong, and what it must be.
pub type Fault = (&'static str, &'static str);

impl<'n> Selector<'n> {
    /// The `LabelSelector` at `path`. An absent one, which matches nothing, is `None`.
    pub fn read(view: &View<'_, 'n>, path: &str) -> Result<Option<Self>> {
        let selector = view.at(path)?;
        if selector.map("")?.is_none() {
            return Ok(None);
        }
        let mut read = Self::of_labels(selector.string_map("matchLabels")?);
        for expression in selector.items("matchExpressions")? {
            let values = expression.texts("values")?.into_iter().map(Text::from).collect();
            let requirement = Requirement::new(expression.text("key")?.into(), expression.text("operator")?, values);
            read.requirements.push(requirement.map_err(|(field, message)| expression.invalid(field, message))?);
        }
        Ok(Some(read))
    }

    /// Selects the objects that have all of `labels`.
    pub fn of_labels(labels: Option<&'n Map<'n>>) -> Self {
        let labels = labels.into_iter().flat_map(Map::iter);
        labels.map(|(key, value)| Requirement::equal(key.clone(), value.as_text().unwrap_or("").into())).collect()
    }

    /// The same over other keys, where `rename` gives one.
    pub fn with_keys(mut self, rename: impl Fn(&str) -> Option<String>) -> Self {
        for requirement in &mut self.requirements {
            if let Some(key) = rename(&requirement.key) {
                requirement.key = key.into();
            }
        }
        self
    }

    /// Whether it has no requirements.
    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }

    /// Whether a label could have each of its keys and values, as an API server demands.
    pub fn is_well_formed(&self) -> bool {
        self.requirements.iter().all(Requirement::is_well_formed)
    }

    /// What it costs to try it on one object.
    pub fn price(&self) -> usize {
        self.requirements.iter().map(|requirement| Allowance::STEP + requirement.key.len()).sum()
    }

    /// In Kubernetes' string form, less the requirements that this cannot spell. So it selects at least as much.
    pub fn to_query(&self) -> String {
        self.requirements.iter().filter_map(Requirement::to_query).collect::<Vec<_>>().join(",")
    }

    /// Whether that form selects exactly the same.
    pub fn has_exact_query(&self) -> bool {
        self.requirements.iter().all(|requirement| requirement.to_query().is_some())
    }

    /// The keys that a selected object must have.
    pub fn required_keys(&self) -> impl Iterator<Item = &str> {
        let requiring =
            self.requirements.iter().filter(|each| matches!(each.operator, Operator::In | Operator::Exists));
        requiring.map(|requirement| requirement.key.as_ref())
    }

    /// The keys that a selected object must have with one of a few values, and those values. For use with an index.
    pub fn required_labels(&self) -> impl Iterator<Item = (&str, &[Text<'n>])> {
        let listing = self.requirements.iter().filter(|requirement| requirement.operator == Operator::In);
        listing.map(|requirement| (requirement.key.as_ref(), &*requirement.values))
    }

    /// Whether it selects an object whose labels `label` looks up.
    pub fn matches<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> bool {
        self.requirements.iter().all(|requirement| requirement.admits(label(&requirement.key)))
    }
}

impl<'n> FromIterator<Requirement<'n>> for Selector<'n> {
    fn from_iter<I: IntoIterator<Item = Requirement<'n>>>(requirements: I) -> Self {
        Self { requirements: requirements.into_iter().collect() }
    }
}

impl<'n> Extend<Requirement<'n>> for Selector<'n> {
    fn extend<I: IntoIterator<Item = Requirement<'n>>>(&mut self, requirements: I) {
        self.requirements.extend(requirements);
    }
}

impl<'n> Requirement<'n> {
    /// An entry of `matchExpressions`.
    pub fn new(key: Text<'n>, operator: &str, mut values: Vec<Text<'n>>) -> Result<Self, Fault> {
        if key.is_empty() {
            return Err(("key", "is required; set it"));
        }
        let operator = match operator {
            "In" => Operator::In,
            "NotIn" => Operator::NotIn,
            "Exists" => Operator::Exists,
            "DoesNotExist" => Operator::DoesNotExist,
            _ => return Err(("operator", "must be In, NotIn, Exists or DoesNotExist")),
        };
        values.sort_unstable();
        match (operator, values.is_empty()) {
            (Operator::In | Operator::NotIn, true) => Err(("values", "In and NotIn need a value")),
            (Operator::Exists | Operator::DoesNotExist, false) => {
                Err(("values", "Exists and DoesNotExist take no values; remove them"))
            }
            _ => Ok(Self { key, operator, values: values.into() }),
        }
    }

    /// The label `key` has this value.
    pub fn equal(key: Text<'n>, value: Text<'n>) -> Self {
        Self { key, operator: Operator::In, values: [value].into() }
    }

    /// The label `key` is absent, or has another value.
    pub fn unequal(key: Text<'n>, value: Text<'n>) -> Self {
        Self { operator: Operator::NotIn, ..Self::equal(key, value) }
    }

    fn is_well_formed(&self) -> bool {
        is_label_key(&self.key) && self.values.iter().all(|value| is_label_value(value))
    }

    fn to_query(&self) -> Option<String> {
        let Self { key, operator, values } = self;
        match (operator, &**values) {
            _ if !self.is_well_formed() => None,
            (Operator::Exists, _) => Some(key.to_string()),
            (Operator::DoesNotExist, _) => Some(format!("!{key}")),
            (Operator::In, [value]) => Some(format!("{key}={value}")),
            (Operator::NotIn, [value]) => Some(format!("{key}!={value}")),
            // Parsers differ on an empty value in a list.
            _ if values.iter().any(|value| value.is_empty()) => None,
            (Operator::In, _) => Some(format!("{key} in ({})", values.join(","))),
            (Operator::NotIn, _) => Some(format!("{key} notin ({})", values.join(","))),
        }
    }

    /// The label that it is about.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The values of which the label must have one, if it lists them.
    pub fn required_values(&self) -> Option<&[Text<'n>]> {
        (self.operator == Operator::In).then_some(&self.values)
    }

    /// Whether it holds where that label has this value, or is absent.
    pub fn admits(&self, value: Option<&str>) -> bool {
        let listed =
            || value.is_some_and(|value| self.values.binary_search_by(|each| each.as_ref().cmp(value)).is_ok());
        match self.operator {
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
        }
    }
}

fn is_label_key(key: &str) -> bool {
    let is_prefix_part = |part: &str| {
        has_alphanumeric_ends(part) && part.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
    !name.is_empty()
        && is_label_value(name)
        && prefix.is_none_or(|prefix| prefix.len() <= 253 && prefix.split('.').all(is_prefix_part))
}

fn is_label_value(value: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    value.is_empty() || (value.len() <= 63 && has_alphanumeric_ends(value) && value.bytes().all(is_allowed))
}

fn has_alphanumeric_ends(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.ends_with(|c: char| c.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::object::{Node, Trail};

    fn with_expression<T>(expression: &Value, then: impl Fn(Selector) -> T) -> Result<T> {
        let selector = json!({"matchExpressions": [expression]});
        Selector::read(&View::new(&Node::from(&selector), Trail::root("s")), "").map(|selector| then(selector.unwrap()))
    }

    #[test]
    fn operators_treat_an_absent_label_as_kubernetes_does() {
        for (operator, values, wanted) in [
            ("In", json!(["web", "db"]), [true, false, false]),
            ("NotIn", json!(["web", "db"]), [false, true, true]),
            ("Exists", json!([]), [true, true, false]),
            ("DoesNotExist", json!(null), [false, false, true]),
        ] {
            let expression = json!({"key": "app", "operator": operator, "values": values});
            let matches = |selector: Selector| [Some("db"), Some(""), None].map(|value| selector.matches(|_| value));
            assert_eq!(with_expression(&expression, matches), Ok(wanted), "{operator}");
        }
    }

    #[test]
    fn the_string_form_leaves_out_what_it_cannot_spell() {
        for (key, operator, values, wanted) in [
            ("app", "In", json!(["web"]), "app=web"),
            ("app", "In", json!(["web", "db"]), "app in (db,web)"),
            ("app", "NotIn", json!([""]), "app!="),
            ("app", "NotIn", json!(["a", "b"]), "app notin (a,b)"),
            ("app", "Exists", json!([]), "app"),
            ("app", "DoesNotExist", json!([]), "!app"),
            ("app", "In", json!(["", "web"]), ""),
            ("app", "In", json!(["web,tier=db"]), ""),
            ("a,b", "Exists", json!([]), ""),
        ] {
            let expression = json!({"key": key, "operator": operator, "values": values});
            assert_eq!(with_expression(&expression, |selector| selector.to_query()).unwrap(), wanted);
        }
    }

    #[test]
    fn a_bad_expression_names_its_field() {
        for (expression, field) in [
            (json!({"operator": "Exists"}), "key"),
            (json!({"key": "a", "operator": "Equals"}), "operator"),
            (json!({"key": "a", "operator": "In"}), "values"),
            (json!({"key": "a", "operator": "Exists", "values": ["b"]}), "values"),
        ] {
            let error = with_expression(&expression, |_| ()).unwrap_err();
            assert_eq!(error.field(), format!("s.matchExpressions[0].{field}"));
        }
    }

    #[test]
    fn keys_and_values_have_a_labels_syntax() {
        let long = "x".repeat(64);
        for (key, value, wanted) in [
            ("example.com/A_b.c", "", true),
            ("a", "1.2-b_C", true),
            ("Example.com/a", "b", false),
            ("/a", "b", false),
            ("a/b/c", "b", false),
            ("a", "b c", false),
            ("a", "-b", false),
            ("a", &long, false),
        ] {
            let expression = json!({"key": key, "operator": "In", "values": [value]});
            assert_eq!(with_expression(&expression, |selector| selector.is_well_formed()), Ok(wanted), "{key}={value}");
        }
    }
}
