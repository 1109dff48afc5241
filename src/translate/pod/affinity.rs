//! Pod affinity and anti-affinity. All virtual namespaces are one on the host, so a term's namespaces become labels.

use std::collections::BTreeSet;

use super::{Subject, spread::fold_label_keys};
use crate::{
    error::Result,
    finding::Finding,
    object::{Edit, Node, ObjectRef, Text, node},
    selector::Selector,
    tenant::keys,
    translate::{Pass, selectors},
};

/// What a term's list means, which decides what becomes of a union of namespaces.
#[derive(Clone, Copy, PartialEq)]
enum Terms {
    /// One pod must match all terms, so a term cannot be split in two.
    MetTogether,
    /// Each term counts on its own.
    Independent,
}

const LISTS: [(&str, &str, Terms); 4] = [
    ("podAffinity.requiredDuringSchedulingIgnoredDuringExecution", "", Terms::MetTogether),
    ("podAffinity.preferredDuringSchedulingIgnoredDuringExecution", "podAffinityTerm", Terms::Independent),
    ("podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution", "", Terms::Independent),
    ("podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution", "podAffinityTerm", Terms::Independent),
];

pub fn rewrite<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    pod.each("spec.affinity", |affinity| {
        for (list_path, term_path, terms) in LISTS {
            affinity.each(list_path, |list| {
                let mut second_halves = Vec::new();
                list.each("[*]", |item| {
                    let mut other = None;
                    item.each(term_path, |term| rewrite_term(pass, term, subject, terms).map(|half| other = half))?;
                    if let Some(selector) = other {
                        let mut half = item.node().clone();
                        let mut edit = Edit::new(&mut half, *item.view().trail());
                        edit.each(term_path, |term| term.set("labelSelector", selector.clone()))?;
                        second_halves.push(half);
                    }
                    Ok(())
                })?;
                list.list().map(|list| list.append(&mut second_halves))
            })?;
        }
        Ok(())
    })
}

/// Returns the selector of a second term, where this one had to be split.
fn rewrite_term<'a>(
    pass: &mut Pass<'a>,
    term: &mut Edit<'_, 'a>,
    subject: &Subject<'a>,
    terms: Terms,
) -> Result<Option<Node<'a>>> {
    fold_label_keys(pass, term, subject)?;
    let mut names: Vec<String> = term.view().texts("namespaces")?.into_iter().map(str::to_owned).collect();
    let is_union = !names.is_empty() && !selectors::is_empty(&term.view().at("namespaceSelector")?)?;
    if is_union && terms == Terms::MetTogether && term.view().get("labelSelector")?.is_some() {
        names = resolve_union(pass, term, subject, names)?;
        term.remove("namespaceSelector")?;
    }
    term.remove("namespaces")?;
    let by_label = selectors::take_namespace_selector(pass, term, "namespaceSelector")?;

    let mut second_half = None;
    term.each("labelSelector", |selector| {
        if by_label.is_none() && names.is_empty() {
            return selectors::confine(pass, selector);
        }
        selectors::confine_to_tenant(pass, selector)?;
        match &by_label {
            None => selector.push("matchExpressions", in_namespaces("In", &names)),
            Some(by_label) if !is_union => selectors::narrow(selector, by_label),
            Some(by_label) => {
                // Disjoint halves, so that a preferred term's weight counts once for each pod.
                let mut rest = selector.node().clone();
                let mut edit = Edit::new(&mut rest, *selector.view().trail());
                selectors::narrow(&mut edit, by_label)?;
                edit.push("matchExpressions", in_namespaces("NotIn", &names))?;
                second_half = Some(rest);
                selector.push("matchExpressions", in_namespaces("In", &names))
            }
        }
    })?;
    Ok(second_half)
}

fn in_namespaces<'a>(operator: &'static str, names: &[String]) -> Node<'a> {
    let values: Node<'a> = names.iter().cloned().map(Text::Owned).collect();
    node!({"key": keys::NAMESPACE, "operator": operator, "values": values})
}

/// The named namespaces and those that the term's selector matches now.
fn resolve_union<'a>(
    pass: &mut Pass<'a>,
    term: &Edit<'_, 'a>,
    subject: &Subject<'a>,
    names: Vec<String>,
) -> Result<Vec<String>> {
    let view = term.view();
    let selector = Selector::read(&view, "namespaceSelector")?.unwrap_or_default();
    // A running pod's affinity cannot change, so its update need not wait for every Namespace.
    if subject.name.is_some() && pass.current().is_some() {
        return Ok(names);
    }
    let Some(all) = pass.look_up_all(ObjectRef::new("v1", "Namespace", "", ""))? else { return Ok(names) };
    pass.spend(selector.price().saturating_mul(all.len()), view.trail())?;
    let matched = all.into_iter().filter(|namespace| selector.matches(|key| namespace.label(key)));
    let union: BTreeSet<_> = names.into_iter().chain(matched.map(|namespace| namespace.name.to_string())).collect();
    pass.notes.findings.push(Finding::info(
        "namespaces-resolved",
        view.trail().within_object(),
        "the term has both namespaces and a namespaceSelector, so it names the namespaces that match now; \
         use only one of the two to follow later changes",
    ));
    Ok(union.into_iter().collect())
}
