//! Mirrors of the host's objects that the rules' `imports` name.

use super::{Original, Search, is_withheld};
use crate::{
    context::{Need, Topic},
    error::Result,
    kinds::any_version,
    object::{Object, ObjectRef, group_of},
    rules::Import,
};

/// Every cluster has it, and none can lose it. So it calls for the imports that have no namespace.
const EVERLASTING_NAMESPACE: &str = "default";

/// The first of the rules' originals that exists and would have the subject's name.
#[expect(clippy::unnecessary_wraps, reason = "one of several finders, of which the others can fail")]
pub(super) fn original<'a>(search: &mut Search<'a>) -> Result<Option<Original<'a>>> {
    let (imports, subject) = (&search.tenant.rules.imports, &search.request.subject);
    let mut imports = imports.iter().filter(|it| it.kind == subject.kind && it.group == group_of(&subject.api_version));
    Ok(imports.find_map(|import| {
        let (name, selector) = (import.original_of(&subject.namespace, &subject.name)?, import.selector()?);
        // A role that names one object allows no watch by labels.
        let query = if import.host_name().is_some() { String::new() } else { selector.to_query() };
        let original = search.on_host(import.host_namespace(), name, query)?;
        let is_offered = import.host_name().is_some() || !is_withheld(search.tenant, original);
        (is_offered && selector.matches(|key| original.label(key))).then(|| Original::of(original))
    }))
}

/// The imports that belong in a Namespace.
pub fn called_for(search: &mut Search<'_>, namespace: &Object<'_>) -> Vec<ObjectRef> {
    let cluster = (namespace.name == EVERLASTING_NAMESPACE).then_some("");
    let mut mirrors = Vec::new();
    for within in cluster.into_iter().chain((!namespace.is_terminating()).then_some(&*namespace.name)) {
        for import in search.tenant.rules.imports.iter().filter(|import| import.reaches(within)) {
            let api_version = any_version(&import.group, &import.kind);
            let names = import.host_name().map_or_else(|| selected(search, import, &api_version), |name| vec![name]);
            let place = |name| ObjectRef::new(&api_version, &import.kind, within, import.virtual_name(name));
            mirrors.extend(names.into_iter().map(place));
        }
    }
    mirrors
}

fn selected<'a>(search: &mut Search<'a>, import: &Import, api_version: &str) -> Vec<&'a str> {
    let Some(selector) = import.selector() else { return Vec::new() };
    let objects = ObjectRef::new(api_version, &import.kind, import.host_namespace(), "");
    let found = search.survey(Topic::Originals, Need { label_selector: selector.to_query(), ..objects.into() });
    found.filter(|it| it.tree.text_at("metadata.namespace") == import.host_namespace()).map(|it| &*it.name).collect()
}
