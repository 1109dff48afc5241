//! A loaded rules file, and its resolution for one tenant.

use std::{collections::HashMap, fmt, sync::Arc};

use quick_cache::{Weighter, sync::Cache};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{
    Revision, RuleFlags, RulesErrors, RulesText, Tenant, TenantRules,
    check::check,
    key_set::Glob,
    layers::{append, overlay},
    load::{self, joined},
    placeholders::Placeholders,
    presets,
    schema::{BUILT_IN, EFFECTIVE},
};
use crate::{
    error::{Error, Reason, Result},
    tenant::TenantId,
    yaml::{Value, Yaml},
};

/// Raise it when the same object and rules give another host object, so that syncers go over everything again.
const OUTPUT_VERSION: u32 = 4;

/// About how much memory resolved tenants may take. Callers choose tenants' names, so their number has no limit.
const CACHE_BYTES: u64 = 64 << 20;

/// The rules of a whole fleet: a file and the flags, or the built-in values.
pub struct Rules {
    generation: i64,
    /// The built-in values with `defaults` over them.
    base: Yaml,
    /// Those that any file's `defaults` name, also if a later file's do not.
    presets: Vec<Yaml>,
    entries: Entries,
    /// The flags and `reservedTaints`, which no entry can take away.
    enforced: Yaml,
    resolved: Cache<TenantId, Resolved, ByBytes>,
}

impl Rules {
    /// The rules without a file or flags.
    #[cfg(any(test, feature = "unstable-internals"))]
    pub fn builtin() -> Self {
        Self::new(&[], &RuleFlags::default())
    }

    /// Loads one file's contents.
    #[cfg(any(test, feature = "unstable-internals"))]
    pub fn parse(bytes: &[u8], name: &str, flags: &RuleFlags) -> Result<Self, RulesErrors> {
        Self::merge(&[RulesText { name, bytes }], flags)
    }

    /// Loads any number of files, each over those before it. The errors all come at once.
    pub fn merge(files: &[RulesText<'_>], flags: &RuleFlags) -> Result<Self, RulesErrors> {
        match (load::checked_documents(files), flags.errors()) {
            (Ok(files), errors) if errors.is_empty() => Ok(Self::new(&files, flags)),
            (files, errors) => Err(RulesErrors([errors, files.err().unwrap_or_default()].concat())),
        }
    }

    fn new(files: &[Yaml], flags: &RuleFlags) -> Self {
        let reserved = json!({"reservedTaints": joined(files, "reservedTaints").collect::<Vec<_>>()});
        let generations = files.iter().filter_map(|file| file.get("generation")?.to_json().as_i64());
        let defaults = files.iter().filter_map(|file| file.get("defaults"));
        Self {
            generation: generations.fold(0, i64::saturating_add),
            base: defaults.clone().fold(BUILT_IN.clone(), |lower, upper| overlay(&lower, upper, EFFECTIVE, &BUILT_IN)),
            presets: joined(defaults, "presets").cloned().collect(),
            entries: Entries::new(joined(files, "tenants")),
            enforced: append(&Yaml::from(&reserved), &flags.layer()),
            resolved: Cache::with_weighter(16_384, CACHE_BYTES, ByBytes),
        }
    }

    /// The sum of the files' `generation`, which rises whichever of them is raised.
    pub fn generation(&self) -> i64 {
        self.generation
    }

    /// The tenant with its effective rules. It is refused if its names make a value invalid, as by being too long.
    pub fn tenant(&self, id: &TenantId) -> Result<Arc<Tenant>> {
        if let Some(resolved) = self.resolved.get(id) {
            return Ok(resolved.tenant);
        }
        let resolved = self.resolve(id).map_err(|reason| {
            let message = format!("the rules do not suit the tenant {id}; change them, or its name: {reason}");
            Error::new(Reason::RuleFailed, "", message)
        })?;
        self.resolved.insert(id.clone(), resolved.clone());
        Ok(resolved.tenant)
    }

    fn resolve(&self, id: &TenantId) -> Result<Resolved, String> {
        let layers = self.entries.matching(id);
        let merged = layers.fold(self.base.clone(), |lower, upper| overlay(&lower, upper, EFFECTIVE, &BUILT_IN));
        let (merged, placeholders) = (append(&merged, &self.enforced), Placeholders::of(id));
        if let Some(problem) = check(&merged, EFFECTIVE, placeholders).into_iter().next() {
            return Err(problem.message);
        }
        let mut rules: TenantRules = serde_path_to_error::deserialize(placeholders.expand_all(&merged)?.to_json())
            .map_err(|error| error.to_string())?;
        let lists = self.entries.matching(id).filter_map(|layer| layer.get("presets"));
        let named = presets::among(lists.flat_map(Yaml::items).chain(&self.presets).filter_map(Yaml::as_text));
        let used = presets::lay_under(&mut rules, &named)?;
        let json = serde_json::to_vec(&(OUTPUT_VERSION, &rules, &used.digests)).map_err(|error| error.to_string())?;
        let digest = Sha256::digest(&json).iter().take(16).flat_map(|byte| [byte >> 4, byte & 0xf]).collect::<Vec<_>>();
        let digest = digest.into_iter().filter_map(|nibble| char::from_digit(nibble.into(), 16)).collect();
        let revision = Revision { digest, generation: self.generation };
        // Parsed rules take a few times the room of their JSON.
        let bytes = 4 * (json.len() + used.unshared_bytes) as u64;
        Ok(Resolved { tenant: Arc::new(Tenant { id: id.clone(), rules, revision }), bytes })
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rules").field("generation", &self.generation).finish_non_exhaustive()
    }
}

#[derive(Clone)]
struct Resolved {
    tenant: Arc<Tenant>,
    bytes: u64,
}

#[derive(Clone)]
struct ByBytes;

impl Weighter<TenantId, Resolved> for ByBytes {
    fn weight(&self, _: &TenantId, resolved: &Resolved) -> u64 {
        resolved.bytes
    }
}

/// The `tenants` entries, filed under the namespace or else the name that they spell out, so that a look-up reads few.
#[derive(Default)]
struct Entries {
    by_namespace: HashMap<String, Vec<TenantEntry>>,
    by_name: HashMap<String, Vec<TenantEntry>>,
    with_globs: Vec<TenantEntry>,
}

struct TenantEntry {
    order: usize,
    namespace: Glob,
    name: Glob,
    rules: Yaml,
}

impl Entries {
    fn new<'y>(written: impl Iterator<Item = &'y Yaml>) -> Self {
        let mut entries = Self::default();
        for (order, entry) in written.enumerate() {
            let [namespace, name] =
                ["namespace", "name"].map(|key| entry.get("match").and_then(|by| by.text(key)).unwrap_or("*"));
            let shelf = match (namespace.contains('*'), name.contains('*')) {
                (false, _) => entries.by_namespace.entry(namespace.into()).or_default(),
                (true, false) => entries.by_name.entry(name.into()).or_default(),
                (true, true) => &mut entries.with_globs,
            };
            let rules = entry.entries().iter().filter(|section| &*section.key != "match").cloned().collect();
            let rules = entry.with(Value::Map(rules));
            shelf.push(TenantEntry { order, namespace: Glob::new(namespace), name: Glob::new(name), rules });
        }
        entries
    }

    /// In the file's order.
    fn matching(&self, id: &TenantId) -> impl Iterator<Item = &Yaml> {
        let shelves = [self.by_namespace.get(id.namespace()), self.by_name.get(id.name()), Some(&self.with_globs)];
        let mut found: Vec<_> = (shelves.into_iter().flatten().flatten())
            .filter(|entry| entry.namespace.matches(id.namespace()) && entry.name.matches(id.name()))
            .collect();
        found.sort_unstable_by_key(|entry| entry.order);
        found.into_iter().map(|entry| &entry.rules)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn made_up_tenants_cannot_fill_the_memory() {
        let room = 256 << 10;
        let rules = Rules { resolved: Cache::with_weighter(16, room, ByBytes), ..Rules::builtin() };
        for index in 0..1000 {
            rules.tenant(&TenantId::new(&format!("made-up-{index}"), "team-a").unwrap()).unwrap();
        }
        assert!((1..200).contains(&rules.resolved.len()) && rules.resolved.weight() <= room);
    }
}
