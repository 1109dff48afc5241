//! Everything but metadata and status: a three-way merge by the kind's table.

use super::Update;
use crate::{
    error::Result,
    kinds::Kind,
    object::{Edit, Map, Node, patch},
    reconcile::ledger::Place,
};

/// A custom object with more fields than this is merged as a built-in one is, which bounds its ledger.
const MOST_FIELDS_TRACKED: usize = 2048;

/// Records the fields of `wanted` and, given the copy, writes those that are news.
pub fn merge<'a>(
    update: &mut Update<'a>,
    wanted: &Node<'a>,
    copy: Option<&mut Edit<'_, 'a>>,
    is_deep: bool,
) -> Result<()> {
    let no_fields = Map::default();
    let fields = wanted.as_map().unwrap_or(&no_fields);
    let is_deep = is_deep && count_fields(wanted) <= MOST_FIELDS_TRACKED;
    let Some(copy) = copy.map(Edit::map).transpose()? else {
        Fields { update, is_deep, immutable: &[] }.record(fields, Place::FIELDS, "");
        return Ok(());
    };
    let held = Node::Map(std::mem::take(copy));
    let immutable = (update.kind.immutable)(&held, wanted);
    *copy =
        Fields { update, is_deep, immutable }.fields(fields, held.as_map().unwrap_or(&no_fields), Place::FIELDS, "");
    Ok(())
}

fn join(parent: &str, key: &str) -> String {
    if parent.is_empty() { key.to_owned() } else { [parent, ".", key].concat() }
}

fn count_fields(node: &Node<'_>) -> usize {
    node.as_map().map_or(0, |fields| fields.iter().map(|(_, value)| 1 + count_fields(value)).sum())
}

fn is_left_out(kind: &Kind, parent: &str, key: &str) -> bool {
    parent.is_empty()
        && (matches!(key, "apiVersion" | "kind" | "metadata" | "status") || kind.merged_apart.contains(&key))
}

struct Fields<'m, 'a> {
    update: &'m mut Update<'a>,
    /// Whether objects are merged field by field at every depth.
    is_deep: bool,
    /// Fields that cannot change on this copy.
    immutable: &'static [&'static str],
}

impl<'a> Fields<'_, 'a> {
    /// The fields of `value`, if each has a ledger entry of its own.
    fn split<'n>(&self, value: &'n Node<'a>, path: &str) -> Option<&'n Map<'a>> {
        let leads_to_listed = |listed: &&str| listed.strip_prefix(path).is_some_and(|rest| rest.starts_with('.'));
        value
            .as_map()
            .filter(|_| self.is_deep || path == "spec" || self.update.kind.mutable.iter().any(leads_to_listed))
    }

    fn record(&mut self, fields: &Map<'a>, place: Place, path: &str) {
        let kind = self.update.kind;
        for (key, value) in fields.iter().filter(|(key, value)| !is_left_out(kind, path, key) && !value.is_null()) {
            let (place, path) = (place.child(key), join(path, key));
            if let Some(fields) = self.split(value, &path) {
                self.update.ledger.record_split(place);
                self.record(fields, place, &path);
            } else {
                self.update.ledger.record(place, value);
            }
        }
    }

    fn fields(&mut self, wanted: &Map<'a>, held: &Map<'a>, place: Place, path: &str) -> Map<'a> {
        let only_held = held.iter().filter(|(key, _)| wanted.get(key).is_none());
        let merged = wanted.iter().chain(only_held).filter_map(|(key, _)| {
            let value = if is_left_out(self.update.kind, path, key) {
                held.get(key).cloned()
            } else {
                let [wanted, held] = [wanted, held].map(|side| side.get(key).filter(|value| !value.is_null()));
                self.field(wanted, held, place.child(key), &join(path, key))
            };
            Some((key.clone(), value?))
        });
        merged.collect()
    }

    fn field(
        &mut self,
        wanted: Option<&Node<'a>>,
        held: Option<&Node<'a>>,
        place: Place,
        path: &str,
    ) -> Option<Node<'a>> {
        let kind = self.update.kind;
        let is_news = match wanted.map(|value| (value, self.split(value, path))) {
            None => {
                self.update.ledger.had(place)
                    || (self.update.ledger.is_adopting() && kind.mutable.contains(&path) && !self.is_immutable(path))
            }
            Some((value, None)) => self.update.ledger.record(place, value),
            Some((_, Some(fields))) => {
                let was_whole = self.update.ledger.had_whole(place);
                let is_new = self.update.ledger.record_split(place);
                let held_fields = held.and_then(Node::as_map).filter(|_| !was_whole);
                let merged = self.fields(fields, held_fields.unwrap_or(&Map::default()), place, path);
                if held_fields.is_some() {
                    return Some(merged.into());
                }
                // There is nothing to merge into, and part of an object may be invalid: write all of it, or none.
                is_new || !merged.is_empty()
            }
        };
        let is_hosts = held.is_some() && kind.host_owned.contains(&path);
        let differs = || patch::diff(held.unwrap_or(&Node::Null), wanted.unwrap_or(&Node::Null)).is_some();
        if !is_news || is_hosts || !differs() {
            return held.cloned();
        }
        if self.is_immutable(path) {
            self.update.refuse_change(place, path);
            return held.cloned();
        }
        wanted.cloned()
    }

    fn is_immutable(&self, path: &str) -> bool {
        let kind = self.update.kind;
        self.immutable.contains(&path)
            || (kind.others_are_immutable && !kind.mutable.contains(&path) && !kind.host_owned.contains(&path))
    }
}
