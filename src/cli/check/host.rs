//! The snapshot that `--host` names.

use std::{collections::BTreeSet, path::PathBuf};

use crate::{
    api::proto,
    cli::{
        documents,
        manifests::to_proto,
        outcome::{Failure, Outcome},
        terminal::{Level, say},
    },
    error::Result,
    object::{Edit, Node, Trail},
    scheduling::{self, listed, snapshot::Snapshot},
};

const TAKE_IT: &str = "use `kubectl get nodes,pods,namespaces -A -o json`";

/// Only the fields that a prediction reads, which also keeps the host pods' environment from leaving this machine.
pub(super) fn read(paths: &[PathBuf]) -> Result<Vec<proto::Object>, Failure> {
    let (mut objects, mut passed_over) = (Vec::new(), BTreeSet::new());
    let (mut has_nodes, mut has_faults) = (false, false);
    let outcome = documents::each_object(paths, |source, object| {
        has_nodes |= object.is("", "Node");
        let Some(mut trimmed) = scheduling::trim(&object.tree) else {
            passed_over.insert(format!("{:?} of {}", &*object.kind, object.api_version));
            return;
        };
        objects.push(to_proto(trimmed.to_json().into()));
        if let Err(error) = check(&mut trimmed) {
            say(Level::Error, format_args!("{source}: {}", error.to_string().trim_start_matches('.')));
            has_faults = true;
        }
    })?;
    if has_faults || outcome == Outcome::Bad {
        return Err(Failure::Refused("a part of the host's snapshot would give a wrong verdict; take it again".into()));
    }
    if !passed_over.is_empty() {
        say(Level::Warning, format_args!("these kinds of --host are not read: {}", listed(passed_over.iter())));
    }
    // kubectl prints nothing, or an empty List, when it may not list, and that must not pass for a verdict.
    if !paths.is_empty() && objects.is_empty() {
        return Err(Failure::Refused(format!("--host has nothing that placement reads; {TAKE_IT}")));
    }
    if !paths.is_empty() && !has_nodes {
        say(Level::Warning, format_args!("--host has no Nodes, so nothing is placed; {TAKE_IT}"));
    }
    Ok(objects)
}

/// The service would name a fault by its index in the request, and again for each workload.
fn check(object: &mut Node<'_>) -> Result<()> {
    Snapshot::default().take_in(&mut Edit::new(object, Trail::root("")), &|text| text.to_owned().into())
}
