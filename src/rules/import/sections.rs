//! The sections of a `vcluster.yaml` that are read. One that is no map would pass for one that says nothing.

use super::{RENAMED, SCHEDULER_SWITCHES, left_behind, warning};
use crate::yaml::{Problem, Value, Yaml};

/// Each of their entries is a section too.
const SWITCHBOARDS: [&str; 3] = ["sync.toHost", "sync.fromHost", "integrations"];

/// Fails at the first section that is not a map, or whose `enabled` is not one of vcluster's words.
pub(super) fn check(config: &Yaml) -> Result<(), Problem> {
    let settings = RENAMED.iter().map(|(from, _)| *from).chain(left_behind::paths());
    let above = settings.flat_map(|path| path.match_indices('.').filter_map(|(dot, _)| path.get(..dot)));
    let switches = SWITCHBOARDS.iter().flat_map(|board| {
        config.find(board).into_iter().flat_map(Yaml::entries).map(move |entry| format!("{board}.{}", entry.key))
    });
    for path in above.chain(SCHEDULER_SWITCHES).map(str::to_owned).chain(switches) {
        let Some(section) = config.find(&path) else { continue };
        if !matches!(section.value, Value::Map(_) | Value::Null) {
            let cause = match section.as_text() {
                Some(text) if text.contains('\u{a0}') => "it has a no-break space, which looks like a space",
                _ => "write its settings below it, such as `enabled: true`",
            };
            return Err(warning(section, &path, &format!("must be a map, not {}; {cause}", section.type_name())));
        }
        if let Some(switch) = section.get("enabled").filter(|switch| !is_switch(switch)) {
            return Err(warning(switch, &format!("{path}.enabled"), "must be true or false"));
        }
    }
    Ok(())
}

fn is_switch(value: &Yaml) -> bool {
    matches!(value.value, Value::Bool(_) | Value::Null) || matches!(value.as_text(), Some("true" | "false" | "auto"))
}
