//! What an object's copy on the host should be.
//!
//! One engine serves every kind: it reads the kind's table ([`crate::kinds::Kind`]) and the operator's `resources` entry, which
//! have the same form. Only real logic, such as a pod's DNS or tokens, is code.

pub mod dns_names;
mod explain;
pub mod limits;
pub mod metadata;
mod notes;
mod parts;
mod pass;
mod patches;
pub mod pod;
pub mod references;
pub mod refusals;
pub mod selectors;

pub use notes::{Change, Notes, PodToken, Reference, TokenDestination};
pub use pass::{Pass, Purpose};

use crate::{
    context::{Cluster, Related},
    error::{Error, Result},
    finding::Finding,
    kinds::{Coverage, naming_of, unknown_kind},
    object::{Edit, Node, Object, ObjectRef, group_of},
    rules::{ReferenceField, ResourceRule, SelectorField, Tenant},
};

/// A copy as the host should get it, and what was learnt on the way.
#[derive(Debug)]
pub struct Translation<'a> {
    /// The copy, without bookkeeping.
    pub copy: Node<'a>,
    /// Everything else.
    pub notes: Notes<'a>,
}

/// Runs every rewrite that the object's kind and the tenant's rules call for.
pub fn translate(mut pass: Pass<'_>) -> Result<Translation<'_>> {
    let (Coverage { kind, rule, .. }, source) = (pass.coverage, pass.source);
    let mut copy = metadata::bare_copy(&pass)?;
    rule.map_or(Ok(()), |rule| refusals::check(&pass, rule))?;
    let root = &mut source.edit(&mut copy);

    pass.rule("annotations", root, metadata::filter_annotations)?;
    pass.rule("labels.isolate", root, |pass, root| root.each("metadata.labels", |map| metadata::labels(pass, map)))?;
    (kind.rewrite)(&mut pass, root)?;
    apply_tables(&mut pass, root, ["references", "selectors"], kind.references, kind.selectors)?;
    for path in kind.pod_templates.iter().chain(rule.iter().flat_map(|rule| &rule.pod_templates)) {
        root.each(path.as_str(), |template| pod::rewrite_template(&mut pass, template))?;
    }
    rule.map_or(Ok(()), |rule| apply_rule(&mut pass, root, rule))?;
    // Last, so that nothing a tenant or a patch writes can stand in for it.
    pass.rule("identity", root, metadata::stamp_identity)?;
    Ok(Translation { copy, notes: pass.finish() })
}

/// Makes the rewrites of the operator's `resources` entry.
pub fn apply_rule<'a>(pass: &mut Pass<'a>, root: &mut Edit<'_, 'a>, rule: &'a ResourceRule) -> Result<()> {
    apply_tables(pass, root, ["resources.references", "resources.selectors"], &rule.references, &rule.selectors)?;
    pass.rule("resources.parts", root, |pass, root| parts::rewrite(pass, root, &rule.parts))?;
    patches::apply(pass, root, rule)
}

fn apply_tables<'a>(
    pass: &mut Pass<'a>,
    root: &mut Edit<'_, 'a>,
    [references_rule, selectors_rule]: [&str; 2],
    references: &[ReferenceField],
    selectors: &[SelectorField],
) -> Result<()> {
    pass.rule(references_rule, root, |pass, root| references::rewrite(pass, root, references))?;
    pass.rule(selectors_rule, root, |pass, root| selectors::rewrite(pass, root, selectors))
}

/// The host's version of a Pod or workload, as far as it decides placement.
pub fn preview<'a>(
    tenant: &'a Tenant,
    object: &'a Object<'a>,
    related: Related<'a>,
) -> Result<(Node<'a>, Vec<Finding>)> {
    let pass = Pass::new(tenant, Coverage::of(tenant, object)?, object, Purpose::Placement, related, None);
    translate(pass).map(|Translation { copy, notes }| (copy, notes.findings))
}

/// The host's copy of a PodDisruptionBudget whose sums are already done.
pub fn host_budget<'a>(
    tenant: &'a Tenant,
    pdb: &'a Object<'a>,
    related: Related<'a>,
    cluster: Option<&'a Cluster>,
    host_min_available: i32,
) -> Result<Node<'a>> {
    let purpose = Purpose::Budget { host_min_available };
    let pass = Pass::new(tenant, Coverage::of(tenant, pdb)?, pdb, purpose, related, cluster);
    translate(pass).map(|translation| translation.copy)
}

/// What a virtual object is called on the host. `field` is the reference's place in the request.
pub fn host_ref(tenant: &Tenant, virtual_object: &ObjectRef, field: &str) -> Result<ObjectRef> {
    let ObjectRef { api_version, kind, namespace, name, .. } = virtual_object;
    if name.is_empty() {
        return Err(Error::invalid(format!("{field}.name"), "is required; set it"));
    }
    let naming = naming_of(tenant, group_of(api_version), kind)
        .ok_or_else(|| unknown_kind(format!("{field}.kind"), api_version, kind))?;
    let names = tenant.id.names(naming);
    let name = names.to_host(name, if namespace.is_empty() { "default" } else { namespace });
    Ok(ObjectRef { name, ..ObjectRef::new(api_version, kind, names.host_namespace(), "") })
}
