//! The fields of a running pod's containers. The host may have added containers, so they go by name.

use std::collections::HashMap;

use super::resize::{POLICY, RESOURCES, Resize, Wish};
use crate::{
    error::Result,
    object::{Edit, Node},
    reconcile::{Update, ledger::Place},
};

const LISTS: [&str; 2] = ["spec.containers", "spec.initContainers"];

/// A change to these cannot be carried out, and is only reported.
const FIXED: [&str; 4] = ["command", "args", "env", "envFrom"];

/// One field of one container that the tenant changed.
pub struct ChangedField<'a> {
    list: &'static str,
    index: usize,
    container: &'a str,
    wish: Wish<'a>,
}

/// Records what the virtual pod's containers have, and returns what is news.
pub fn record<'a>(update: &mut Update<'a>) -> Result<Vec<ChangedField<'a>>> {
    let (pod, mut changes) = (update.source.view(), Vec::new());
    for list in LISTS {
        for (index, view) in pod.items(list)?.enumerate() {
            let container = view.text("name")?;
            let within = Place::of_field(&["containers", container]);
            for field in ["image", POLICY].into_iter().chain(RESOURCES).chain(FIXED) {
                let (place, written) = (within.child(field), view.get(field)?);
                let wish = Wish { field, place, written, is_second_only: field == POLICY };
                changes.extend(wish.record(update).then_some(ChangedField { list, index, container, wish }));
            }
        }
    }
    Ok(changes)
}

/// Writes the changed images, and returns what needs a resize.
pub fn merge<'a>(update: &mut Update<'a>, wanted: &Node<'a>, copy: &mut Edit<'_, 'a>) -> Result<Vec<Resize<'a>>> {
    let (changes, mut resizes) = (record(update)?, Vec::new());
    if changes.is_empty() {
        return Ok(resizes);
    }
    let (in_wanted, on_host) = (positions(wanted), positions(copy.node()));
    for ChangedField { list, index, container, wish } in changes {
        let path = |index: usize| format!("{list}[{index}].{}", wish.field);
        if FIXED.contains(&wish.field) {
            if !update.ledger.is_adopting() {
                update.refuse_change(wish.place, &path(index));
            }
            continue;
        }
        let key = (list, container.to_owned());
        let Some(&host_index) = on_host.get(&key) else {
            update.refuse_change(wish.place, &path(index));
            continue;
        };
        let value = in_wanted.get(&key).and_then(|&index| wanted.find(&path(index))).cloned();
        if copy.view().get(&path(host_index))? == value.as_ref() {
            continue;
        }
        let [in_pod, in_copy] = [index, host_index].map(|index| format!("{list}[{index}]"));
        if wish.field == "image" {
            copy.each(&in_copy, |container| container.set("image", value.clone()))?;
        } else {
            resizes.push(Resize { wish, in_pod, in_copy, value });
        }
    }
    Ok(resizes)
}

fn positions(pod: &Node<'_>) -> HashMap<(&'static str, String), usize> {
    let in_list = |list| pod.names_at(list).enumerate().map(move |(index, name)| ((list, name.to_owned()), index));
    LISTS.into_iter().flat_map(in_list).collect()
}
