//! Merge patches that name a list's items, and so still fit once the host has added some or filled in their fields.

use std::collections::HashSet;

use crate::object::{Map, Node, Text};

/// The edits that turn `from` into `to`, or `None` if an API server would store the same for both.
pub fn between<'a>(from: &Node<'a>, to: &Node<'a>) -> Option<Node<'a>> {
    at("", from, to)
}

fn at<'a>(field: &str, from: &Node<'a>, to: &Node<'a>) -> Option<Node<'a>> {
    let is_nothing = |node: &Node<'_>| node.is_null() || node.as_list().is_some_and(<[Node<'_>]>::is_empty);
    if from == to || is_nothing(from) && is_nothing(to) {
        return None;
    }
    let edits: Map<'a> = match (from.as_map().zip(to.as_map()), from.as_list().zip(to.as_list())) {
        (Some((old, new)), _) => {
            let removed = old.iter().filter(|(key, value)| new.get(key).is_none() && !is_nothing(value));
            let changed = new
                .iter()
                .filter_map(|(key, value)| Some((key.clone(), at(key, old.get(key).unwrap_or(&Node::Null), value)?)));
            removed.map(|(key, _)| (key.clone(), Node::Null)).chain(changed).collect()
        }
        (_, Some((old, new))) if have_the_same_names(field, old, new) => {
            let named = |(old, new): (&Node<'a>, &Node<'a>)| {
                Some((Text::Owned(old.text_at("name").to_owned()), at("", old, new)?))
            };
            old.iter().zip(new).filter_map(named).collect()
        }
        _ => return Some(to.clone()),
    };
    (!edits.is_empty()).then(|| edits.into())
}

fn have_the_same_names(field: &str, old: &[Node<'_>], new: &[Node<'_>]) -> bool {
    let mut seen = HashSet::new();
    old.len() == new.len()
        && old.iter().zip(new).all(|(old, new)| {
            let name = old.text_at("name");
            // A Service's only port needs no name.
            let is_named = !name.is_empty() || field == "ports" && old.as_map().and(new.as_map()).is_some();
            is_named && name == new.text_at("name") && seen.insert(name)
        })
}
