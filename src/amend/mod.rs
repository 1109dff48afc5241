//! The rules, applied to a copy that an unmodified vcluster has made.
//!
//! Names, tokens and references stay vcluster's. What the rules change is written down on the copy, as its *record*, so
//! that the plugin can show vcluster the copy that it expects without a call.

mod edits;
mod host_keys;
mod kinds;
mod pod;
mod spelling;

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Toleration;
pub use spelling::{LabelMove, Spelling};

use crate::{
    context::Related,
    error::{Error, Reason, Result},
    finding::Finding,
    kinds::Coverage,
    mirror::namesakes,
    object::{Edit, Node, Object, ObjectRef, node, patch},
    rules::Tenant,
    tenant::keys,
    translate::{Pass, Purpose, apply_rule, refusals},
};

const LABELS: &str = "metadata.labels";
const ANNOTATIONS: &str = "metadata.annotations";

/// One of vcluster's writes.
#[derive(Debug)]
pub struct Request<'a> {
    /// Whose it is.
    pub tenant: &'a Tenant,
    /// The copy as vcluster would have it.
    pub proposed: &'a Object<'a>,
    /// Its original, unless that is yet to be created.
    pub virtual_object: Option<&'a Object<'a>>,
    /// The copy that the host has.
    pub current: Option<&'a Object<'a>>,
    /// What the caller has looked up.
    pub related: Related<'a>,
    /// How label keys are spelt for now.
    pub label_move: &'a LabelMove,
    /// What vcluster enforces itself.
    pub enforced: &'a Enforced,
}

/// The placement that `vcluster.yaml` gives every pod.
#[derive(Debug)]
pub struct Enforced {
    /// They stay even for a reserved taint.
    pub tolerations: Vec<Toleration>,
    /// It wins over the rules'.
    pub node_selector: BTreeMap<String, String>,
}

/// What the rules make of a write. The API's `AmendCopyResponse` explains each field.
#[derive(Debug, Default)]
pub struct Amendment {
    pub edits: Option<Node<'static>>,
    pub host_patch: Option<Node<'static>>,
    pub virtual_patch: Option<Node<'static>>,
    pub withheld: Vec<(String, String)>,
    pub first: Vec<ObjectRef>,
    pub findings: Vec<Finding>,
}

/// One amendment on its way.
struct Work<'a> {
    request: &'a Request<'a>,
    /// Its source is the virtual object.
    pass: Pass<'a>,
    first: Vec<ObjectRef>,
    is_incomplete: bool,
}

/// Gives `None` until the caller has made the look-ups.
pub fn amend(request: &Request<'_>) -> Result<Option<Amendment>> {
    let &Request { tenant, proposed, current, related, .. } = request;
    let kind = kinds::of(proposed)?;
    let source = source(request)?;
    let coverage = Coverage::of(tenant, &source)?;
    let pass = Pass::new(tenant, coverage, &source, Purpose::Placement, related, None);
    let mut work = Work { request, pass, first: Vec::new(), is_incomplete: false };

    let mut expected = proposed.tree.lend();
    let withheld = host_keys::settle(request, &mut proposed.edit(&mut expected))?;
    let mut amended = expected.clone();
    let copy = &mut proposed.edit(&mut amended);
    copy.each(LABELS, |labels| spelling::respell_labels(request, labels))?;
    (kind.amend)(&mut work, copy)?;
    if let Some(rule) = coverage.rule {
        // A running pod must go on getting its labels, whatever has been forbidden since.
        if current.is_none() || !source.is("", "Pod") {
            refusals::check(&work.pass, rule)?;
        }
        apply_rule(&mut work.pass, copy, rule)?;
    }
    current.map_or(Ok(()), |current| (kind.keep)(&work, current, copy))?;
    if source.is("networking.k8s.io", "Ingress") || source.is("", "Pod") && current.is_none() {
        work.is_incomplete |= !namesakes::check_anothers_copy(tenant, &source, current, related)?;
    }
    if work.is_incomplete || !work.pass.notes.needs.is_empty() {
        return Ok(None);
    }

    if let Some(record) = record(&work, kind, copy.node(), &expected)? {
        copy.insert(ANNOTATIONS, keys::AMENDMENT, record)?;
    }
    let Work { first, pass, .. } = work;
    Ok(Some(Amendment {
        edits: edits::between(&content(&proposed.tree), &content(&amended)).as_ref().map(Node::to_static),
        host_patch: current.and_then(|it| patch::diff(&content(&it.tree), &content(&amended))).map(|it| it.to_static()),
        virtual_patch: host_keys::mirror(request).as_ref().map(Node::to_static),
        withheld,
        first,
        findings: pass.finish().findings,
    }))
}

/// The virtual object or, for a Service that is being created, the copy under that one's name.
fn source<'a>(request: &Request<'a>) -> Result<Object<'a>> {
    let proposed = request.proposed;
    let [name, namespace] = [keys::OBJECT_NAME, keys::OBJECT_NAMESPACE].map(|key| proposed.annotation(key));
    let (Some(name), Some(namespace)) = (name, namespace) else {
        let message = "names no virtual object; send only vcluster's copies";
        return Err(Error::new(Reason::NotOurs, "proposed.metadata.annotations", message));
    };
    let mut sides = request.virtual_object.into_iter().chain(request.current);
    if let Some(other) = sides.find(|side| !side.is(proposed.group(), &proposed.kind)) {
        return Err(other.view().invalid("kind", "must be the group and kind of `proposed`"));
    }
    match request.virtual_object {
        Some(source) if source.name == name && source.namespace == namespace => Ok(source.lend()),
        Some(other) => Err(other.view().invalid("metadata", "must be the object that `proposed` is the copy of")),
        None if proposed.is("", "Service") => {
            let mut tree = proposed.tree.lend();
            proposed.edit(&mut tree).set("metadata.name", name)?;
            proposed.edit(&mut tree).set("metadata.namespace", namespace)?;
            Object::new(tree, proposed.origin.clone())
        }
        None => Err(Error::new(Reason::UnreadableObject, "virtual_object", "is missing; only a Service may lack it")),
    }
}

/// The parts of an object that an amendment can change.
fn content<'n>(tree: &'n Node<'n>) -> Node<'n> {
    let [labels, annotations, spec] = [LABELS, ANNOTATIONS, "spec"].map(|path| tree.find(path).map(Node::lend));
    node!({"metadata": node!({"annotations": annotations, "labels": labels}), "spec": spec})
}

fn record<'a>(
    work: &Work<'a>,
    kind: &kinds::Amended,
    amended: &Node<'a>,
    expected: &Node<'a>,
) -> Result<Option<String>> {
    let mut shown = expected.clone();
    (kind.show)(amended, &mut work.request.proposed.edit(&mut shown))?;
    let mut undo = edits::between(&content(amended), &content(&shown)).map(|it| it.to_static()).unwrap_or_default();
    for field in kind.always_undone {
        let value = shown.get("spec").and_then(|spec| spec.get(field)).map(Node::to_static).unwrap_or_default();
        work.request
            .proposed
            .edit(&mut undo)
            .ensure("spec", |spec| spec.map().map(|it| it.insert(*field, value.clone())))?;
    }
    let hide = Vec::from(work.request.tenant.rules.annotations.exclude.clone());
    let hide = (!hide.is_empty()).then(|| Node::from_iter(hide));
    let record = node!({"guarded": pod::is_guarded(work, &undo).then_some(true), "hide": hide, "undo": undo});
    Ok((!record.is_empty()).then(|| String::from_utf8_lossy(&record.to_json()).into_owned()))
}

/// Gives `to` the values that `from` has at these paths, and removes those that it lacks.
fn take<'a>(to: &mut Edit<'_, 'a>, from: &Node<'a>, paths: &[&str]) -> Result<()> {
    paths.iter().try_for_each(|path| to.set(path, from.find(path).cloned()))
}
