//! Kinds that no cluster would take as they are written. Passing over one would give a wrong answer in silence.

use crate::{
    kinds::{self, Kind},
    object::group_of,
};

/// The built-in kind that was meant, if this has nearly its name, or its name in the wrong group.
fn meant(api_version: &str, kind: &str) -> Option<&'static Kind> {
    let (group, name) = (group_of(api_version), format!("{kind:.64}").to_lowercase());
    if kinds::has_definition(group) || kinds::built_in(group, kind).is_some() {
        return None;
    }
    let typos = |built_in: &Kind| strsim::osa_distance(&built_in.name.to_lowercase(), &name);
    let is_close = |built_in: &&Kind| typos(built_in) <= if group_of(built_in.api_version) == group { 2 } else { 0 };
    kinds::ALL.iter().copied().filter(is_close).min_by_key(|built_in| typos(built_in))
}

/// Why no cluster has this kind, and the way out.
pub fn fault(api_version: &str, kind: &str) -> Option<String> {
    let way_out = match meant(api_version, kind) {
        Some(Kind { name, api_version, .. }) => format!("did you mean {name} of {api_version}?"),
        None if kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') => return None,
        None => "write it in A-Z, a-z and 0-9".into(),
    };
    Some(format!("kind: no cluster has {:?} of {api_version:.300}; {way_out}", format!("{kind:.100}")))
}

/// The version to use in place of a beta or alpha one that Kubernetes has outgrown. Its fields may differ.
pub fn newer_version(api_version: &str, kind: &str) -> Option<&'static str> {
    let group = group_of(api_version);
    let built_in = kinds::built_in(group, kind).filter(|_| !kinds::has_definition(group))?;
    Some(built_in.api_version).filter(|stable| stable.ends_with("v1") && *stable != api_version)
}
