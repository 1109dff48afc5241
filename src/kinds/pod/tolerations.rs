//! A running pod's tolerations, to which an API server lets one only add.

use std::collections::HashSet;

use crate::{
    error::Result,
    object::{Edit, Node},
    reconcile::{Update, ledger::Place},
};

const PATH: &str = "spec.tolerations";

/// Records the tolerations, and returns those that are news.
pub fn record<'n, 'a>(update: &mut Update<'_>, wanted: &'n Node<'a>) -> Vec<&'n Node<'a>> {
    let all = Place::FIELDS.child("tolerations");
    wanted.items_at(PATH).iter().filter(|toleration| update.ledger.record(all.item(toleration), &Node::Null)).collect()
}

/// Equal for two tolerations that an API server would store alike.
fn whole<'n>(toleration: &'n Node<'_>) -> ([&'n str; 4], Option<String>) {
    let texts = ["key", "operator", "value", "effect"].map(|field| toleration.text_at(field));
    (texts, toleration.get("tolerationSeconds").map(Node::to_string))
}

/// Adds what is new, in vcluster's order: the tenant's, the host's others, the enforced ones.
pub fn merge<'a>(
    update: &mut Update<'a>,
    wanted: &Node<'a>,
    current: &Node<'a>,
    copy: &mut Edit<'_, 'a>,
) -> Result<()> {
    let news = record(update, wanted);
    if news.is_empty() {
        return Ok(());
    }
    let (all_wanted, held) = (wanted.items_at(PATH), current.items_at(PATH));
    let on_host: HashSet<_> = held.iter().map(whole).collect();
    let added: HashSet<_> = news.into_iter().map(whole).filter(|new| !on_host.contains(new)).collect();
    if added.is_empty() {
        return Ok(());
    }
    let written: HashSet<_> = update.source.tree.items_at(PATH).iter().map(whole).collect();

    let is_due = |toleration: &&Node<'a>| on_host.contains(&whole(toleration)) || added.contains(&whole(toleration));
    let (own, enforced): (Vec<_>, Vec<_>) =
        all_wanted.iter().filter(is_due).partition(|it| written.contains(&whole(it)));
    let mut seen = HashSet::new();
    let merged = own.into_iter().chain(held).chain(enforced).filter(|toleration| seen.insert(whole(toleration)));
    copy.set(PATH, merged.cloned().collect::<Node<'a>>())
}
