//! Label keys while a tenant moves from one `labels.isolate` to another.

use std::collections::HashSet;

use super::Request;
use crate::{
    error::Result,
    object::{Edit, Map, Node, Text},
    rules::{KeySet, Tenant},
    tenant::is_always_isolated,
};

/// Which of the keys that vcluster leaves alone are renamed.
#[derive(Debug, Clone)]
pub struct Spelling {
    /// The rule `labels.isolate`.
    pub isolate: KeySet,
    /// The rule `labels.fromHost`.
    pub from_host: KeySet,
}

impl Spelling {
    pub(super) fn of_rules(tenant: &Tenant) -> Self {
        let rules = &tenant.rules.labels;
        Self { isolate: rules.isolate.clone(), from_host: rules.from_host.clone() }
    }

    /// What becomes of a key of vcluster's copy.
    pub(super) fn spell<'a>(&self, tenant: &Tenant, key: Text<'a>) -> Text<'a> {
        let is_renamed = self.isolate.contains(&key) && !self.from_host.contains(&key) && !is_always_isolated(&key);
        if is_renamed { tenant.id.renamed_key(&key).into() } else { key }
    }
}

/// The spellings that are in use.
#[derive(Debug)]
pub struct LabelMove {
    labels: Vec<Spelling>,
    pub(super) selectors: Spelling,
}

impl LabelMove {
    /// Labels are also written as the selectors and the rules spell them.
    pub fn new(tenant: &Tenant, mut labels: Vec<Spelling>, selectors: Spelling) -> Self {
        labels.extend([selectors.clone(), Spelling::of_rules(tenant)]);
        Self { labels, selectors }
    }

    /// Only the rules' spelling is in use.
    pub fn done(tenant: &Tenant) -> Self {
        Self::new(tenant, Vec::new(), Spelling::of_rules(tenant))
    }
}

/// Writes each label in every spelling that something selects by, or that the running pod reads of itself.
pub(super) fn respell_labels<'a>(request: &Request<'a>, labels: &mut Edit<'_, 'a>) -> Result<()> {
    let (tenant, mut read) = (request.tenant, HashSet::new());
    if let Some(spec) = request.current.and_then(|current| current.tree.get("spec")) {
        collect_keys_read(spec, &mut read);
    }
    let mut respelt = Vec::new();
    for (key, value) in std::mem::take(labels.map()?) {
        let mut keys: Vec<_> = request.label_move.labels.iter().map(|it| it.spell(tenant, key.clone())).collect();
        if !read.is_empty() && !is_always_isolated(&key) {
            let both = [tenant.id.renamed_key(&key).into(), key];
            keys.extend(both.into_iter().filter(|key: &Text<'_>| read.contains(key.as_ref())));
        }
        keys.dedup();
        respelt.extend(keys.into_iter().map(|key| (key, value.clone())));
    }
    labels.map().map(|labels| labels.extend(respelt))
}

/// The label that a path of the downward API names.
pub(super) fn label_at(field_path: &str) -> Option<&str> {
    field_path.strip_prefix("metadata.labels['")?.strip_suffix("']")
}

fn collect_keys_read<'n>(node: &'n Node<'_>, keys: &mut HashSet<&'n str>) {
    keys.extend(node.get("fieldPath").and_then(Node::as_text).and_then(label_at));
    let entries = node.as_map().into_iter().flat_map(Map::iter).map(|(_, value)| value);
    entries.chain(node.as_list().unwrap_or_default()).for_each(|inner| collect_keys_read(inner, keys));
}
