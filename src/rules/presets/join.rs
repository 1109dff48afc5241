//! An operator's entry over a preset's. It adds, and takes nothing away but by `allow` and `sync: none`.

use crate::{
    object::{Path, Step},
    rules::{ReferenceField, ResourceRule},
};

pub(super) fn join(preset: &ResourceRule, own: &ResourceRule) -> ResourceRule {
    ResourceRule {
        group: preset.group.clone(),
        kind: preset.kind.clone(),
        scope: preset.scope,
        plural: own.plural.clone().or_else(|| preset.plural.clone()),
        sync: own.sync,
        references: with_new(&preset.references, &own.references, is_same_reference),
        makes: with_new(&preset.makes, &own.makes, |a, b| (&a.kind, &a.suffix) == (&b.kind, &b.suffix)),
        selectors: with_new(&preset.selectors, &own.selectors, |a, b| a.path.steps().eq(b.path.steps())),
        pod_templates: with_new(&preset.pod_templates, &own.pod_templates, |a, b| a.steps().eq(b.steps())),
        parts: with_new(&preset.parts, &own.parts, |a, b| {
            steps(&a.path, a.at.as_ref()).eq(steps(&b.path, b.at.as_ref()))
        }),
        refuse: [&*preset.refuse, &own.refuse].concat(),
        allow: own.allow.clone(),
        patches: [&*preset.patches, &own.patches].concat(),
    }
}

/// A field that both describe stays as the preset has it: rewritten twice, it would name nothing.
fn with_new<T: Clone>(preset: &[T], own: &[T], is_same: impl Fn(&T, &T) -> bool) -> Vec<T> {
    let new = own.iter().filter(|item| !preset.iter().any(|known| is_same(known, item)));
    preset.iter().chain(new).cloned().collect()
}

/// Two references can share a field if each is only for its own kind.
fn is_same_reference(a: &ReferenceField, b: &ReferenceField) -> bool {
    let are_told_apart = a.kind_path.is_some() && b.kind_path.is_some() && a.kind != b.kind;
    !are_told_apart && steps(&a.path, a.name_path.as_ref()).eq(steps(&b.path, b.name_path.as_ref()))
}

fn steps<'p>(path: &'p Path, below: Option<&'p Path>) -> impl Iterator<Item = Step<'p>> {
    path.steps().chain(below.into_iter().flat_map(Path::steps))
}
