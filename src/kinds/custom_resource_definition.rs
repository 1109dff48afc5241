//! CustomResourceDefinition. The virtual cluster gets the host's for each kind that is synced, unless it has its own.

use crate::{
    error::Result,
    finding::Finding,
    flows,
    kinds::{Flow, Kind},
    mirror::{Mirroring, Original, Search},
    object::{Edit, Node, Object, node, patch},
    tenant::Naming,
};

pub static CUSTOM_RESOURCE_DEFINITION: Kind = Kind {
    api_version: "apiextensions.k8s.io/v1",
    name: "CustomResourceDefinition",
    naming: Naming::Cluster,
    flow: Flow::Virtual,
    mirroring: Mirroring {
        original,
        adapt,
        beside_own: compare,
        // Deleting it would delete all the tenant's objects of the kind.
        outlives_original: true,
        ..Mirroring::PLAIN
    },
    unread: &["metadata.managedFields"],
    ..Kind::PLAIN
};

#[expect(clippy::unnecessary_wraps, reason = "the table of kinds sets the signature")]
fn original<'a>(search: &mut Search<'a>) -> Result<Option<Original<'a>>> {
    let name = &search.request.subject.name;
    let group = name.split_once('.').map_or("", |(_, group)| group);
    let synced: Vec<_> = flows::synced_kinds(search.tenant).into_iter().filter(|kind| kind.group() == group).collect();
    if synced.is_empty() {
        return Ok(None);
    }
    let definition = search.on_host("", name, String::new());
    Ok(definition
        .filter(|it| synced.iter().any(|kind| kind.name == it.tree.text_at("spec.names.kind")))
        .map(Original::of))
}

fn adapt<'a>(definition: &mut Edit<'_, 'a>, held: Option<&'a Object<'a>>) -> Result<()> {
    let is_set = |version: &Node<'_>, flag| version.get(flag) == Some(&Node::Bool(true));
    definition.remove("status")?;
    let mut versions = definition.node().items_at("spec.versions").to_vec();
    if definition.node().text_at("spec.conversion.strategy") == "Webhook" {
        // The webhook is out of the virtual cluster's reach, and one version needs none. Stored objects cannot be
        // converted there, so another version's schema would prune them.
        let in_use = held.and_then(|held| held.tree.items_at("spec.versions").iter().find(|it| is_set(it, "storage")));
        let has_same = |version: &Node<'_>, field| in_use.is_none_or(|it| it.get(field) == version.get(field));
        let rank =
            |version: &Node<'_>| (is_set(version, "served"), has_same(version, "name"), is_set(version, "storage"));
        let is_safe = |it: &Node<'_>| has_same(it, "name") || (is_set(it, "served") && has_same(it, "schema"));
        versions = versions.into_iter().filter(is_safe).max_by_key(rank).or(in_use.cloned()).into_iter().collect();
        definition.set("spec.conversion", node!({"strategy": "None"}))?;
    }
    let is_only_one = versions.len() == 1;
    // An API server refuses to forget a version that it has stored objects in.
    let stored = held.map_or(&[][..], |held| held.tree.items_at("status.storedVersions"));
    let retired: Vec<_> = (held.into_iter().flat_map(|held| held.tree.items_at("spec.versions")))
        .filter(|old| stored.iter().any(|name| Some(name) == old.get("name")))
        .filter(|old| versions.iter().all(|version| version.get("name") != old.get("name")))
        .cloned()
        .collect();
    definition.set("spec.versions", versions)?;
    definition.each("spec.versions[*]", |version| {
        version.set("storage", is_only_one || is_set(version.node(), "storage"))?;
        // The host's status comes back through it.
        version.set("subresources.status", node!({}))
    })?;
    retired.into_iter().try_for_each(|version| {
        definition.push("spec.versions", patch::apply(&version, &node!({"served": false, "storage": false})))
    })
}

fn compare(own: &Object<'_>, hosts: &Object<'_>) -> Option<Finding> {
    let served = |definition: &Object<'_>| -> Vec<Node<'static>> {
        let versions = definition.tree.items_at("spec.versions").iter();
        versions.filter(|it| it.get("served") == Some(&Node::Bool(true))).map(Node::to_static).collect()
    };
    let (ours, theirs) = (served(own), served(hosts));
    let differs_in_version = |version: &Node<'_>| {
        let name = version.text_at("name");
        match theirs.iter().find(|other| other.text_at("name") == name) {
            None => Some(format!("the host does not serve {name:.63}")),
            Some(other) if other.get("schema") != version.get("schema") => Some(format!("the schema of {name:.63}")),
            Some(other) => (other.get("subresources") != version.get("subresources"))
                .then(|| format!("the subresources of {name:.63}")),
        }
    };
    let field = ["spec.scope", "spec.names.kind"].into_iter().find(|it| own.tree.find(it) != hosts.tree.find(it));
    let difference = field.map(str::to_owned).or_else(|| ours.iter().find_map(differs_in_version))?;
    let message = format!(
        "this definition differs from the host's ({difference}), so the host may refuse objects or drop their fields; \
         install the version that the host has"
    );
    Some(Finding::warning("definition-differs", "spec", message))
}
