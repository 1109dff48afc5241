//! Topology spread constraints, and the `matchLabelKeys` that they share with affinity terms.

use std::collections::HashSet;

use super::Subject;
use crate::{
    error::Result,
    object::{Edit, Node, Text, node},
    translate::{Pass, limits, selectors},
};

pub fn rewrite<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    pod.each("spec.topologySpreadConstraints[*]", |constraint| {
        fold_label_keys(pass, constraint, subject)?;
        let gains_keys_later = constraint.node().get("matchLabelKeys").is_some();
        constraint.each("labelSelector", |selector| {
            // The scheduler counts no pods for an empty selector; with markers it would count them all.
            let counts_nothing = selectors::is_empty(&selector.view())? && !gains_keys_later;
            if counts_nothing { Ok(()) } else { selectors::confine(pass, selector) }
        })
    })
}

/// Moves `matchLabelKeys` and `mismatchLabelKeys` into the selector, unless an API server has done so already.
/// A host would fold them a second time and then refuse the pod.
///
/// A template keeps the keys that it has no label for: its controller adds some, such as `pod-template-hash`.
pub fn fold_label_keys<'a>(pass: &mut Pass<'a>, term: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    for (field, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
        let (mut folded, mut kept) = (Vec::new(), Vec::new());
        let view = term.view();
        let keys = view.texts(field)?;
        if !keys.is_empty() && view.map("labelSelector")?.is_some() {
            let mut present = HashSet::new();
            for expression in view.items("labelSelector.matchExpressions")? {
                if let ([value], true) =
                    (expression.texts("values")?.as_slice(), expression.text("operator")? == operator)
                {
                    // An `In` on the key can only be an earlier fold, even if the label has changed since.
                    present.insert((expression.text("key")?, (operator != "In").then_some(*value)));
                }
            }
            for key in keys {
                match subject.labels.text(key) {
                    Some(value) if value.len() > limits::LABEL_VALUE_BYTES => {
                        return Err(view.invalid(field, "names a label whose value has more than 63 bytes; shorten it"));
                    }
                    Some(value) if present.insert((key, (operator != "In").then_some(value))) => {
                        folded.push(node!({"key": key.to_owned(), "operator": operator, "values": [value.to_owned()]}));
                    }
                    None if subject.name.is_none() => kept.push(Text::Owned(key.to_owned())),
                    _ => {}
                }
            }
        }
        folded.into_iter().try_for_each(|expression| term.push("labelSelector.matchExpressions", expression))?;
        term.set(
            field,
            (!kept.is_empty()).then(|| kept.into_iter().map(|key| pass.host_key(key)).collect::<Node<'a>>()),
        )?;
    }
    Ok(())
}
