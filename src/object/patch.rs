//! JSON merge patches (RFC 7386).

use super::{Map, Node};

/// The patch that turns `from` into `to`, or `None` if an API server would store the same for both.
pub fn diff<'a>(from: &Node<'a>, to: &Node<'a>) -> Option<Node<'a>> {
    if from == to {
        return None;
    }
    let (Some(old), Some(new)) = (from.as_map(), to.as_map()) else {
        return (!(is_nothing(from) && is_nothing(to))).then(|| to.clone());
    };
    let removed = old.iter().filter(|(key, value)| new.get(key).is_none() && !is_nothing(value));
    let changed = new
        .iter()
        .filter_map(|(key, value)| diff(old.get(key).unwrap_or(&Node::Null), value).map(|patch| (key.clone(), patch)));
    let patch: Map<'a> = removed.map(|(key, _)| (key.clone(), Node::Null)).chain(changed).collect();
    (!patch.is_empty()).then(|| patch.into())
}

/// An empty object is something: `selector: {}` selects all, and no selector selects none.
fn is_nothing(node: &Node<'_>) -> bool {
    node.is_null() || node.as_list().is_some_and(<[Node<'_>]>::is_empty)
}

/// `target` with `patch` applied.
pub fn apply<'a>(target: &Node<'a>, patch: &Node<'a>) -> Node<'a> {
    let Some(changes) = patch.as_map() else { return patch.clone() };
    let mut merged = target.as_map().cloned().unwrap_or_default();
    let updates = changes.iter().filter(|(_, change)| !change.is_null());
    merged.extend(updates.map(|(key, change)| (key.clone(), apply(target.get(key).unwrap_or(&Node::Null), change))));
    merged.retain(|key, _| !changes.get(key).is_some_and(Node::is_null));
    merged.into()
}
