//! The names that a container takes from ConfigMaps and Secrets.
//!
//! A kubelet lets them win over its variables for Services. Ours are in `env`, which wins over both, so they must yield.

use std::collections::{HashMap, hash_map::Entry};

use crate::{
    allowance::Allowance,
    context::Lookup,
    error::Result,
    object::{Map, Object, ObjectRef, View},
    translate::Pass,
};

const SOURCES: [(&str, &str); 2] = [("configMapRef", "ConfigMap"), ("secretRef", "Secret")];
/// A kubelet ignores `binaryData`. Only a manifest has `stringData`, which an API server moves to `data`.
const MAPS: [&str; 2] = ["data", "stringData"];

/// Finds which of some variables the containers of one pod have from `envFrom`.
pub struct Overrides<'v, 'a> {
    /// Sorted.
    names: Vec<&'v str>,
    sources: HashMap<(&'static str, String), Lookup<&'a Object<'a>>>,
    /// The first required source that does not exist yet, and so may bring any name.
    pub missing: Option<String>,
}

impl<'v, 'a> Overrides<'v, 'a> {
    pub fn of(variables: &'v Map<'_>) -> Self {
        Self { names: variables.keys().collect(), sources: HashMap::new(), missing: None }
    }

    /// Those that `container` has. A source is looked up only if its prefix allows any.
    pub fn in_container(&mut self, pass: &mut Pass<'a>, container: &View<'_, '_>) -> Result<Vec<&'v str>> {
        let mut found = Vec::new();
        for entry in container.items("envFrom")? {
            let prefix = entry.text("prefix")?;
            if !self.first_from(prefix).is_some_and(|name| name.starts_with(prefix)) {
                continue;
            }
            for (field, kind) in SOURCES {
                let Some(source) = self.source(pass, &entry.at(field)?, kind)? else { continue };
                for key in MAPS.iter().filter_map(|map| source.tree.get(map)?.as_map()).flat_map(Map::keys) {
                    pass.spend(Allowance::STEP + prefix.len() + key.len(), entry.trail())?;
                    let name = [prefix, key].concat();
                    found.extend(self.first_from(&name).filter(|first| *first == name));
                }
            }
        }
        Ok(found)
    }

    fn first_from(&self, start: &str) -> Option<&'v str> {
        self.names.get(self.names.partition_point(|name| *name < start)).copied()
    }

    fn source(
        &mut self,
        pass: &mut Pass<'a>,
        reference: &View<'_, '_>,
        kind: &'static str,
    ) -> Result<Option<&'a Object<'a>>> {
        let Some(name) = reference.optional_text("name")? else { return Ok(None) };
        let lookup = match self.sources.entry((kind, name.to_owned())) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(pass.look_up(ObjectRef::new("v1", kind, pass.namespace(), name))?),
        };
        if matches!(lookup, Lookup::Absent) && reference.flag("optional")? != Some(true) {
            self.missing.get_or_insert_with(|| format!("{kind} {name:.253}"));
        }
        Ok(lookup.found())
    }
}
