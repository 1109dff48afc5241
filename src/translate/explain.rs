//! From the state before and after a rule to the list of its changes.

use super::Change;
use crate::{
    allowance::Allowance,
    error::Result,
    object::{Edit, Map, Node, Step, Trail},
};

const PRICE_OF_A_CHANGE: usize = 2048;
const MASK: &str = "\"(hidden)\"";

/// What `rule` changed at `place`, which held `before`.
pub fn changes(
    before: &Node<'_>,
    place: &Edit<'_, '_>,
    rule: &str,
    is_shown: fn(&[&str]) -> bool,
    allowance: &Allowance,
) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    compare(before, place.node(), place.view().trail(), &mut |path, before, after| {
        let path = path.within_object();
        let keys = Step::all(&path).filter_map(|step| if let Step::Key(key) = step { Some(key) } else { None });
        let masked = !is_shown(&keys.collect::<Vec<_>>());
        let show = |node: &Node<'_>| match node {
            Node::Null => String::new(),
            _ if masked => MASK.to_owned(),
            _ => node.to_string(),
        };
        let (before, after) = (show(before), show(after));
        allowance.spend(PRICE_OF_A_CHANGE + 2 * (path.len() + before.len() + after.len()), "explain")?;
        changes.push(Change { path, before, after, rule: rule.to_owned() });
        Ok(())
    })?;
    Ok(changes)
}

type Report<'r> = dyn FnMut(&Trail<'_>, &Node<'_>, &Node<'_>) -> Result<()> + 'r;

fn compare(before: &Node<'_>, after: &Node<'_>, at: &Trail<'_>, report: &mut Report<'_>) -> Result<()> {
    let (nothing, no_entries) = (Node::Null, Map::default());
    let is_map_or_absent = |node: &Node<'_>| node.is_null() || node.as_map().is_some_and(|map| !map.is_empty());
    if before == after {
        Ok(())
    } else if (before.as_map().is_some() && after.as_map().is_some())
        || [before, after].into_iter().all(is_map_or_absent)
    {
        let (old, new) = (before.as_map().unwrap_or(&no_entries), after.as_map().unwrap_or(&no_entries));
        old.keys().chain(new.keys().filter(|key| old.get(key).is_none())).try_for_each(|key| {
            let place = at.step(Step::Key(key));
            compare(old.get(key).unwrap_or(&nothing), new.get(key).unwrap_or(&nothing), &place, report)
        })
    } else if let (Some(old), Some(new)) = (before.as_list(), after.as_list()) {
        compare_lists(old, new, at, report)
    } else {
        report(at, before, after)
    }
}

/// Rules edit items in place, or add and drop some; the items that both lists end with are no change.
fn compare_lists(old: &[Node<'_>], new: &[Node<'_>], at: &Trail<'_>, report: &mut Report<'_>) -> Result<()> {
    let same_at_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let (mut old, mut new) = (old.iter().take(old.len() - same_at_end), new.iter().take(new.len() - same_at_end));
    for index in 0.. {
        let place = at.step(Step::Index(index));
        match (old.next(), new.next()) {
            (Some(old), Some(new)) => compare(old, new, &place, report)?,
            (None, None) => break,
            (old, new) => report(&place, old.unwrap_or(&Node::Null), new.unwrap_or(&Node::Null))?,
        }
    }
    Ok(())
}
