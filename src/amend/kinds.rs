//! The kinds whose copies are amended, and what is particular to each but pods.

use super::{ANNOTATIONS, Work, pod, take};
use crate::{
    error::{Error, Reason, Result},
    finding::Finding,
    kinds::Coverage,
    object::{Edit, Map, Node, Object},
    tenant::keys,
    translate::{Pass, Purpose, selectors, translate},
};

/// How one kind is amended.
pub(super) struct Amended {
    group: &'static str,
    name: &'static str,
    /// Applies the built-in rules.
    pub amend: for<'a> fn(&mut Work<'a>, &mut Edit<'_, 'a>) -> Result<()>,
    /// Puts back what must stay as the host has it.
    pub keep: for<'a> fn(&Work<'a>, &'a Object<'a>, &mut Edit<'_, 'a>) -> Result<()>,
    /// Lets vcluster see those fields of the amended copy that it never compares, which keeps the record short.
    pub show: for<'a> fn(&Node<'a>, &mut Edit<'_, 'a>) -> Result<()>,
    /// Fields of the spec that change on the host without an amendment.
    pub always_undone: &'static [&'static str],
}

const PLAIN: Amended = Amended {
    group: "",
    name: "",
    amend: |_, _| Ok(()),
    keep: keep_immutable,
    show: |_, _| Ok(()),
    always_undone: &[],
};

static ALL: [Amended; 6] = [
    Amended { name: "Pod", amend: pod::amend, keep: pod::keep, show: pod::show, ..PLAIN },
    Amended { name: "Service", amend: service, ..PLAIN },
    Amended { name: "PersistentVolumeClaim", keep: keep_claim, ..PLAIN },
    Amended {
        group: "policy",
        name: "PodDisruptionBudget",
        amend: budget,
        keep: keep_minimum,
        always_undone: &["maxUnavailable", "minAvailable"],
        ..PLAIN
    },
    Amended { group: "networking.k8s.io", name: "NetworkPolicy", amend: network_policy, ..PLAIN },
    Amended { group: "networking.k8s.io", name: "Ingress", amend: |work, copy| correct(work, copy, &[]), ..PLAIN },
];

pub(super) fn of(proposed: &Object<'_>) -> Result<&'static Amended> {
    ALL.iter().find(|kind| proposed.is(kind.group, kind.name)).ok_or_else(|| {
        let names: Vec<_> = ALL.iter().map(|kind| kind.name).collect();
        Error::new(Reason::UnknownKind, "proposed.kind", format!("must be one of {}", names.join(", ")))
    })
}

/// The service's own copy, before the operator's `resources` entry.
fn own_copy<'a>(work: &mut Work<'a>) -> Result<Node<'a>> {
    let Pass { tenant, coverage, source, related, .. } = work.pass;
    let coverage = Coverage { rule: None, ..coverage };
    let own = translate(Pass::new(tenant, coverage, source, Purpose::Create, related, None))?;
    work.is_incomplete |= own.notes.is_incomplete();
    work.pass.notes.findings.extend(own.notes.findings);
    Ok(own.copy)
}

/// Renames what vcluster has left as the tenant wrote it, among the annotations and at these paths.
///
/// A value that the host already has stays, since it may name something of the host's that is in use.
fn correct<'a>(work: &mut Work<'a>, copy: &mut Edit<'_, 'a>, paths: &[&str]) -> Result<()> {
    let (own, source, current) = (own_copy(work)?, work.pass.source, work.request.current);
    let mut kept = Vec::new();
    for &path in paths {
        let written = source.tree.find(path);
        if copy.node().find(path) != written || own.find(path) == written {
            continue;
        }
        if current.is_some_and(|it| it.tree.find(path) == written) {
            kept.push(path.to_owned());
        } else {
            take(copy, &own, &[path])?;
        }
    }
    copy.each(ANNOTATIONS, |annotations| {
        let annotations = annotations.map()?;
        let mut renamed = Vec::new();
        for (key, value) in own.find(ANNOTATIONS).and_then(Node::as_map).into_iter().flat_map(Map::iter) {
            let written = source.annotation(key).filter(|_| !key.starts_with(keys::VCLUSTER_PREFIX));
            if written.is_none() || annotations.text(key) != written || value.as_text() == written {
                continue;
            }
            if current.is_some_and(|it| it.annotation(key) == written) {
                kept.push(format!("{ANNOTATIONS}[{key}]"));
            } else {
                renamed.push((key.clone(), value.clone()));
            }
        }
        annotations.extend(renamed);
        Ok(())
    })?;
    let message = "the host has this as it was written, so it names the host's object and not this cluster's; \
                   to have it translated, change the value or create this object again";
    work.pass.notes.findings.extend(kept.iter().map(|path| Finding::warning("left-untranslated", path, message)));
    Ok(())
}

fn service<'a>(work: &mut Work<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    let request = work.request;
    copy.each("spec.selector", |labels| {
        selectors::map_labels(labels, &mut |key| request.label_move.selectors.spell(request.tenant, key))
    })?;
    correct(work, copy, &["spec.externalName"])
}

fn respell_selector<'a>(work: &Work<'a>, selector: &mut Edit<'_, 'a>) -> Result<()> {
    selectors::map_keys(selector, &mut |key| work.request.label_move.selectors.spell(work.request.tenant, key))
}

fn network_policy<'a>(work: &mut Work<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    ["spec.podSelector", "spec.ingress[*].from[*].podSelector", "spec.egress[*].to[*].podSelector"]
        .iter()
        .try_for_each(|path| copy.each(path, |selector| respell_selector(work, selector)))
}

fn budget<'a>(work: &mut Work<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    take(copy, &own_copy(work)?, &["spec.minAvailable", "spec.maxUnavailable", "spec.unhealthyPodEvictionPolicy"])?;
    copy.each("spec.selector", |selector| {
        respell_selector(work, selector)?;
        selector.ensure("matchLabels", |labels| labels.map().map(|labels| selectors::add_scope(&work.pass, labels)))
    })
}

/// vcluster writes some time after it has asked, by when the scale may have risen again. So only `SyncObject` lowers.
fn keep_minimum<'a>(_: &Work<'a>, current: &'a Object<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    // Until its first amendment, a copy may have a percentage.
    let held = current.view().integer("spec.minAvailable").ok().flatten();
    let wanted = copy.view().integer("spec.minAvailable").ok().flatten();
    if held > wanted { copy.set("spec.minAvailable", held) } else { Ok(()) }
}

fn keep_immutable<'a>(work: &Work<'a>, current: &'a Object<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    let fixed = (work.pass.coverage.kind.immutable)(&current.tree, copy.node());
    // What vcluster itself changes is for the host to judge.
    let proposed = &work.request.proposed.tree;
    let by_the_rules = fixed
        .iter()
        .copied()
        .filter(|path| proposed.find(path).is_none() || proposed.find(path) != copy.node().find(path));
    let by_the_rules: Vec<_> = by_the_rules.collect();
    take(copy, &current.tree, &by_the_rules)
}

fn keep_claim<'a>(_: &Work<'a>, current: &'a Object<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    let wanted = copy.node().clone();
    take(copy, &current.tree, &["spec"])?;
    take(copy, &wanted, &["spec.resources", "spec.volumeAttributesClassName"])
}
