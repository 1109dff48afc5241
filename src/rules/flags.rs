//! The rules that `serve` takes as flags.

use serde_json::json;

use super::{
    Diagnostic,
    placeholders::Placeholders,
    syntax::{self, Verdict},
    toleration,
};
use crate::yaml::Yaml;

/// Rules for a small setup. They hold for every tenant, on top of the file, and take its placeholders.
#[derive(Debug, Clone, Default)]
pub struct RuleFlags {
    /// Added to `annotations.exclude`.
    pub exclude_annotations: Vec<String>,
    /// Added to `pods.tolerations`.
    pub enforce_tolerations: Vec<String>,
    /// `KEY=VALUE`, written over `pods.nodeSelector`.
    pub node_selector: Vec<String>,
    /// Added to `reservedTaints`.
    pub reserve_taints: Vec<String>,
}

impl RuleFlags {
    pub(super) fn errors(&self) -> Vec<Diagnostic> {
        let errors = |flag: &'static str, values: &[String], check: fn(&str) -> Verdict| -> Vec<Diagnostic> {
            let verdicts = stated(values).map(|value| check(&Placeholders::SHORTEST.expand(value)?));
            verdicts.filter_map(Result::err).map(|message| Diagnostic::of_flag(flag, message)).collect()
        };
        [
            errors("--exclude-annotations", &self.exclude_annotations, syntax::key_pattern),
            errors("--enforce-toleration", &self.enforce_tolerations, |text| toleration::parse(text).map(drop)),
            errors("--node-selector", &self.node_selector, node_label),
            errors("--reserve-taint", &self.reserve_taints, syntax::key_pattern),
        ]
        .concat()
    }

    /// The same rules under the file's keys.
    pub(super) fn layer(&self) -> Yaml {
        let list = |values| stated(values).collect::<Vec<_>>();
        let labels = stated(&self.node_selector).filter_map(|label| label.split_once('='));
        let node_selector: serde_json::Value = labels.collect();
        Yaml::from(&json!({
            "reservedTaints": list(&self.reserve_taints),
            "annotations": {"exclude": list(&self.exclude_annotations)},
            "pods": {"tolerations": list(&self.enforce_tolerations), "nodeSelector": node_selector},
        }))
    }
}

/// Forgives `a, b`, a trailing comma, and a variable that is set but empty.
fn stated(values: &[String]) -> impl Iterator<Item = &str> {
    values.iter().map(|value| value.trim()).filter(|value| !value.is_empty())
}

fn node_label(text: &str) -> Verdict {
    let (key, value) = text.split_once('=').ok_or_else(|| format!("{text:?} has no value; write KEY=VALUE"))?;
    syntax::label_key(key).and(syntax::label_value(value))
}
