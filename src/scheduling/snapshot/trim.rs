//! Cutting a host object down to the fields that a prediction reads.

use super::HOST_KINDS;
use crate::object::{Node, Step};

/// Only the fields of a host's object that a prediction reads; `None` for a kind that it does not read.
pub fn trim<'a>(object: &Node<'a>) -> Option<Node<'a>> {
    let (api_version, kind) = (object.get("apiVersion")?.as_text()?, object.get("kind")?.as_text()?);
    let fields = HOST_KINDS.iter().find(|each| each.is(api_version, kind))?.fields;
    Some(keep(object, &[&["apiVersion", "kind"], fields].concat()))
}

/// Only what lies at `paths`.
pub fn keep<'a>(node: &Node<'a>, paths: &[&str]) -> Node<'a> {
    let below = |step: Step<'_>| -> Vec<&str> {
        paths
            .iter()
            .filter_map(|path| Step::split(path))
            .filter(|(first, _)| *first == step)
            .map(|(_, rest)| rest)
            .collect()
    };
    match node.plain() {
        whole if paths.contains(&"") => whole.clone(),
        Node::Map(entries) => {
            let kept = entries.iter().filter_map(|(key, value)| {
                let paths = below(Step::Key(key));
                (!paths.is_empty()).then(|| (key.clone(), keep(value, &paths)))
            });
            Node::Map(kept.collect())
        }
        Node::List(items) => {
            let paths = below(Step::Every);
            items.iter().map(|item| keep(item, &paths)).collect()
        }
        // A wrong type stays, for the reader to name.
        other => other.clone(),
    }
}
