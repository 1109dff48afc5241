//! StorageClass.

use crate::{
    error::{Error, Reason, Result},
    kinds::{Demand, Kind},
    object::{Edit, Map, Node, Step, Text},
    tenant::Naming,
    translate::{
        Pass,
        references::{self, Target},
    },
};

pub static STORAGE_CLASS: Kind = Kind {
    api_version: "storage.k8s.io/v1",
    name: "StorageClass",
    naming: Naming::Cluster,
    // A synced volume's class is renamed in any case.
    demand: |sync| Demand::of(sync.storage_classes).or(Demand::of(sync.persistent_volumes).map(|_| Demand::Used)),
    rewrite: |pass, class| pass.rule("references", class, |pass, class| class.each("parameters", |p| secrets(pass, p))),
    withheld_annotations: &[
        "storageclass.kubernetes.io/is-default-class",
        "storageclass.beta.kubernetes.io/is-default-class",
    ],
    mutable: &["allowVolumeExpansion", "allowedTopologies", "mountOptions"],
    immutable: |_, _| &["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"],
    ..Kind::PLAIN
};

/// A provisioner reads the Secrets that pairs of parameters name, in any namespace of the host.
fn secrets<'a>(pass: &mut Pass<'a>, parameters: &mut Edit<'_, 'a>) -> Result<()> {
    let view = parameters.view();
    let mut rewritten: Vec<(Text<'a>, Node<'a>)> = Vec::new();
    let written = view.string_map("")?;
    for (key, value) in written.into_iter().flat_map(Map::iter) {
        let (folded, value) = (key.to_ascii_lowercase().replace('-', ""), value.as_text().unwrap_or_default());
        if folded.ends_with("secretnamespace") {
            rewritten.push((key.to_string().into(), pass.tenant.id.namespace().into()));
        } else if folded.ends_with("secretname") && !value.is_empty() {
            let namespace = written.and_then(|written| written.text(&format!("{key}space"))).unwrap_or("default");
            match (value, namespace) {
                // The host's claim and the copy of a Secret of the same name have the same host name.
                ("${pvc.name}", "${pvc.namespace}") => {}
                _ if value.contains("${") || namespace.contains("${") => {
                    let message =
                        "the host would fill this template with its own names; name one Secret and its namespace";
                    return Err(Error::new(Reason::ReferenceNotPermitted, view.trail().step(Step::Key(key)), message));
                }
                _ => {
                    let on_host = references::host_name(pass, Target::core("Secret"), value, namespace);
                    rewritten.push((key.to_string().into(), on_host.into()));
                }
            }
        }
    }
    parameters.map().map(|parameters| parameters.extend(rewritten))
}
