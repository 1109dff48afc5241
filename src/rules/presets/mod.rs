//! Ready-made `resources` for the host's operators. To add one, write its file and name it here.

mod join;

use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

use super::{ResourceRule, TenantRules, check::check, load, placeholders::Placeholders, schema::RESOURCES, syntax};

macro_rules! presets {
    ($($name:literal,)*) => {
        /// Every preset's name.
        pub const NAMES: &[&str] = &[$($name),*];
        static ALL: [Preset; NAMES.len()] =
            [$(Preset { name: $name, text: include_str!(concat!($name, ".yaml")), contents: OnceLock::new() }),*];
    };
}

presets! {
    "cert-manager",
    "external-secrets",
    "prometheus-operator",
    "cloudnative-pg",
}

/// A file of `resources` entries. It is read once, and all tenants share it, so it can have no placeholders.
#[derive(Debug)]
pub struct Preset {
    name: &'static str,
    /// The file, with its comments.
    pub text: &'static str,
    contents: OnceLock<Result<Contents, String>>,
}

#[derive(Debug)]
pub(super) struct Contents {
    pub entries: Vec<Arc<ResourceRule>>,
    digest: [u8; 32],
}

impl Preset {
    /// The preset of that name, or the names that there are.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let unknown = || format!("there is no preset {name:?}; {}", syntax::suggest(name, NAMES));
        ALL.iter().find(|preset| preset.name == name).ok_or_else(unknown)
    }

    pub(super) fn contents(&self) -> Result<&Contents, String> {
        let contents = self.contents.get_or_init(|| read(self.text));
        contents.as_ref().map_err(|reason| format!("the preset {}: {reason}", self.name))
    }
}

fn read(text: &str) -> Result<Contents, String> {
    let (document, mut problems) = load::only_document(text.as_bytes()).unwrap_or_else(|problems| (None, problems));
    let document = document.unwrap_or_default();
    problems.extend(check(&document, RESOURCES, Placeholders::SHORTEST));
    if let Some(problem) = problems.first() {
        return Err(format!("line {}: {}", problem.at.line, problem.message));
    }
    let json = document.to_json();
    let digest = Sha256::digest(json.to_string()).into();
    let entries: Vec<ResourceRule> = serde_json::from_value(json).map_err(|error| error.to_string())?;
    Ok(Contents { entries: entries.into_iter().map(Arc::new).collect(), digest })
}

/// What the presets add to a tenant's rules, which do not show their entries.
#[derive(Debug, Default)]
pub(super) struct Used {
    /// Of each preset that has a say, so that a release that changes one changes the tenant's revision.
    pub digests: Vec<[u8; 32]>,
    /// The size as JSON of the entries that this tenant shares with no other.
    pub unshared_bytes: usize,
}

/// Makes `rules.resources`: the operator's own entries, over those of the presets in force.
///
/// `named` has the presets of every layer, also those that a later one took away. These still lie under the operator's
/// entries, or an entry that only adds a patch would be left to sync its kind with no protection.
pub(super) fn lay_under(rules: &mut TenantRules, named: &[&'static Preset]) -> Result<Used, String> {
    let (mut entries, mut used) =
        (rules.own_resources.iter().cloned().map(Arc::new).collect::<Vec<_>>(), Used::default());
    for preset in named {
        let Contents { entries: lower_entries, digest } = preset.contents()?;
        for lower in lower_entries {
            match entries.iter_mut().find(|upper| (&upper.group, &upper.kind) == (&lower.group, &lower.kind)) {
                Some(upper) => *upper = Arc::new(join::join(lower, upper)),
                None if rules.presets.iter().any(|name| name == preset.name) => entries.push(Arc::clone(lower)),
                None => continue,
            }
            used.digests.push(*digest);
        }
    }
    used.digests.dedup();
    for entry in entries.iter().filter(|entry| Arc::strong_count(entry) == 1) {
        used.unshared_bytes += serde_json::to_vec(&**entry).map_err(|error| error.to_string())?.len();
    }
    rules.resources = entries;
    Ok(used)
}

/// The presets among `names`, each once and in a fixed order.
pub(super) fn among<'n>(names: impl Iterator<Item = &'n str>) -> Vec<&'static Preset> {
    let names: Vec<_> = names.collect();
    ALL.iter().filter(|preset| names.contains(&preset.name)).collect()
}
