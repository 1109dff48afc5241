//! Images and resources of a running pod's containers. The host may have added containers, so they go by name.

use std::collections::HashMap;

use crate::{
    error::Result,
    object::{Edit, Node},
    reconcile::{Update, ledger::Place},
};

const RESIZE_IS_STABLE_FROM: u32 = 35;
const LISTS: [&str; 2] = ["spec.containers", "spec.initContainers"];
const RESIZABLE: [&str; 4] =
    ["resources.requests.cpu", "resources.requests.memory", "resources.limits.cpu", "resources.limits.memory"];

/// A change to these cannot be carried out, and is only reported.
const FIXED: [&str; 4] = ["command", "args", "env", "envFrom"];

/// One field of one container that the tenant changed.
pub struct ChangedField<'a> {
    list: &'static str,
    index: usize,
    container: &'a str,
    field: &'static str,
    place: Place,
    /// What the tenant wrote, for the ledger; `None` if it removed the field.
    written: Option<&'a Node<'a>>,
}

impl ChangedField<'_> {
    fn path(&self, index: usize) -> String {
        format!("{}[{index}].{}", self.list, self.field)
    }
}

/// A change that goes through the `resize` subresource.
pub struct Resize<'a> {
    change: ChangedField<'a>,
    container_on_host: String,
    value: Option<Node<'a>>,
}

/// Records the virtual pod's images and resources, and returns those that are news.
pub fn record<'a>(update: &mut Update<'a>) -> Result<Vec<ChangedField<'a>>> {
    let (pod, mut changes) = (update.source.view(), Vec::new());
    for list in LISTS {
        for (index, view) in pod.items(list)?.enumerate() {
            let container = view.text("name")?;
            let within = Place::of_field(&["containers", container]);
            for field in std::iter::once("image").chain(RESIZABLE).chain(FIXED) {
                let place = within.child(field);
                let change = ChangedField { list, index, container, field, place, written: view.get(field)? };
                let is_news = match change.written {
                    Some(value) => update.ledger.record(change.place, value),
                    None => update.ledger.had(change.place),
                };
                changes.extend(is_news.then_some(change));
            }
        }
    }
    Ok(changes)
}

/// Writes the changed images, and returns the changed resources.
pub fn merge<'a>(update: &mut Update<'a>, wanted: &Node<'a>, copy: &mut Edit<'_, 'a>) -> Result<Vec<Resize<'a>>> {
    let (changes, mut resizes) = (record(update)?, Vec::new());
    if changes.is_empty() {
        return Ok(resizes);
    }
    let (in_wanted, on_host) = (positions(wanted), positions(copy.node()));
    for change in changes {
        if FIXED.contains(&change.field) {
            if !update.ledger.is_adopting() {
                update.refuse_change(change.place, &change.path(change.index));
            }
            continue;
        }
        let key = (change.list, change.container.to_owned());
        let Some(&index) = on_host.get(&key) else {
            update.refuse_change(change.place, &change.path(change.index));
            continue;
        };
        let value = in_wanted.get(&key).and_then(|&index| wanted.find(&change.path(index))).cloned();
        if copy.view().get(&change.path(index))? == value.as_ref() {
            continue;
        }
        let container_on_host = format!("{}[{index}]", change.list);
        if change.field == "image" {
            copy.each(&container_on_host, |container| container.set("image", value.clone()))?;
        } else if update.cluster.is_none_or(|cluster| cluster.host_is_at_least(RESIZE_IS_STABLE_FROM)) {
            update.ledger.revert(change.place);
            resizes.push(Resize { change, container_on_host, value });
        } else {
            update.refuse_change(change.place, &change.path(change.index));
        }
    }
    Ok(resizes)
}

fn positions(pod: &Node<'_>) -> HashMap<(&'static str, String), usize> {
    let in_list = |list| pod.names_at(list).enumerate().map(move |(index, name)| ((list, name.to_owned()), index));
    LISTS.into_iter().flat_map(in_list).collect()
}

/// Writes the changed resources, and only now records them.
pub fn resize<'a>(update: &mut Update<'a>, resizes: &[Resize<'a>], copy: &mut Edit<'_, 'a>) -> Result<()> {
    for Resize { change, container_on_host, value } in resizes {
        match change.written {
            Some(written) => _ = update.ledger.record(change.place, written),
            None => update.ledger.forget(change.place),
        }
        copy.each(container_on_host, |container| container.set(change.field, value.clone()))?;
    }
    Ok(())
}
