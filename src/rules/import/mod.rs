//! From a `vcluster.yaml` to the rules that give vcluster's output.

mod integrations;
mod left_behind;
mod resources;
mod sections;
#[cfg(test)]
mod tests;

use serde_json::json;

use super::{
    Diagnostic, RulesErrors, check::check, layers::append, load, placeholders::Placeholders, schema::EFFECTIVE,
};
use crate::yaml::{Entry, Problem, Value, Yaml};

/// A rules file, and the settings that it lacks.
#[derive(Debug)]
pub struct Imported {
    /// The whole file.
    pub rules: serde_json::Value,
    /// Each setting that affects translation and was not carried over, or not with certainty.
    pub warnings: Vec<Diagnostic>,
}

/// vcluster's settings that mean the same under another key.
const RENAMED: [(&str, &str); 8] = [
    ("networking.advanced.clusterDomain", "clusterDomain"),
    ("sync.toHost.pods.enforceTolerations", "pods.tolerations"),
    ("sync.fromHost.nodes.selector.labels", "pods.nodeSelector"),
    ("sync.toHost.pods.priorityClassName", "pods.priorityClassName"),
    ("sync.toHost.pods.runtimeClassName", "pods.runtimeClassName"),
    ("controlPlane.advanced.workloadServiceAccount.name", "pods.serviceAccountName"),
    ("sync.toHost.pods.rewriteHosts.enabled", "pods.rewriteHosts.enabled"),
    ("sync.toHost.pods.rewriteHosts.initContainer.resources", "pods.rewriteHosts.resources"),
];

const SCHEDULER_SWITCHES: [&str; 2] = ["controlPlane.distro.k8s.scheduler", "controlPlane.advanced.virtualScheduler"];

/// Converts a `vcluster.yaml`. A value that no rule could hold is an error, at its place in that file.
pub fn import(bytes: &[u8], file_name: &str) -> Result<Imported, RulesErrors> {
    let refuse = |problems| RulesErrors(Diagnostic::of_file(file_name, problems));
    let (config, mut warnings) = load::only_document(bytes).map_err(refuse)?;
    let config = config.unwrap_or_default();
    warnings.extend(left_behind::settings(&config).map_err(|problem| refuse(vec![problem]))?);
    sections::check(&config).map_err(|problem| refuse(vec![problem]))?;

    let mut settings = vec![("labels.isolate".to_owned(), Yaml::from(&json!([])))];
    let renamed = RENAMED.iter().filter_map(|(from, to)| Some((*to, config.find(from).filter(|value| is_set(value))?)));
    settings.extend(renamed.map(|(key, value)| (key.to_owned(), escaped(value))));
    // Spelt out, because vcluster's default is not ours.
    let in_secrets = config.find("sync.toHost.pods.useSecretsForSATokens").filter(|value| is_set(value));
    settings.push(("pods.tokensInSecrets".into(), in_secrets.cloned().unwrap_or_else(|| Yaml::from(&json!(false)))));
    settings.extend(exact_images(&config, &mut warnings).map(|images| ("pods.images".into(), images)));
    settings.extend(hosts_image(&config).map(|image| ("pods.rewriteHosts.image".into(), image)));
    if SCHEDULER_SWITCHES.iter().any(|switch| is_enabled(config.find(switch))) {
        settings.push(("pods.virtualScheduler".into(), Yaml::from(&json!(true))));
    }
    settings.extend(sync_modes(&config));
    let integrations = integrations::convert(&config, &mut warnings);
    settings.push(("presets".into(), Yaml::from(&json!(integrations.presets))));
    settings.push(("imports".into(), Yaml::from(&json!(integrations.imports))));
    settings.push(("resources".into(), resources::convert(&config, integrations.resources, &mut warnings)));

    let settings = settings.into_iter().filter(|(key, value)| key == "labels.isolate" || is_set(value));
    let defaults = settings.fold(Yaml::default(), |all, (key, value)| append(&all, &nested(&key, value)));
    let errors = check(&defaults, EFFECTIVE, Placeholders::SHORTEST);
    if !errors.is_empty() {
        return Err(refuse(errors));
    }
    let rules = json!({"version": 1, "defaults": defaults});
    Ok(Imported { rules, warnings: Diagnostic::of_file(file_name, warnings) })
}

/// Whether a value says anything: Helm's `values.yaml` spells out every empty one.
fn is_set(value: &Yaml) -> bool {
    match &value.value {
        Value::Null => false,
        Value::Text(text) => !text.is_empty(),
        Value::List(items) => !items.is_empty(),
        Value::Map(entries) => !entries.is_empty(),
        Value::Bool(_) | Value::Number(_) => true,
    }
}

fn is_enabled(section: Option<&Yaml>) -> bool {
    section
        .and_then(|section| section.get("enabled"))
        .is_some_and(|switch| matches!(switch.value, Value::Bool(true)) || switch.as_text() == Some("true"))
}

/// vcluster has no placeholders.
fn escaped(value: &Yaml) -> Yaml {
    value.with(match &value.value {
        Value::Text(text) => Value::Text(text.replace("${", "$${").into()),
        Value::List(items) => Value::List(items.iter().map(escaped).collect()),
        Value::Map(entries) => {
            Value::Map(entries.iter().map(|entry| Entry { value: escaped(&entry.value), ..entry.clone() }).collect())
        }
        other => other.clone(),
    })
}

/// `value` under dotted keys.
fn nested(keys: &str, value: Yaml) -> Yaml {
    keys.rsplit('.').fold(value, |value, key| {
        let at = value.at;
        Yaml { at, value: Value::map(vec![Entry { at, key: key.into(), value }]) }
    })
}

fn sync_modes(config: &Yaml) -> impl Iterator<Item = (String, Yaml)> {
    let kinds = EFFECTIVE.field("sync").into_iter().flat_map(|sync| sync.shape.fields());
    kinds.filter_map(|kind| {
        let is_synced = |side: &&str| is_enabled(config.find(&format!("sync.{side}.{}", kind.key)));
        let side = ["toHost", "fromHost"].into_iter().find(is_synced)?;
        Some((format!("sync.{}", kind.key), Yaml::from(&json!(side))))
    })
}

/// vcluster takes a `*` as itself, so such a rule did nothing there, and must not start to.
fn exact_images(config: &Yaml, warnings: &mut Vec<Problem>) -> Option<Yaml> {
    const SETTING: &str = "sync.toHost.pods.translateImage";
    let images = escaped(config.find(SETTING)?);
    let Value::Map(entries) = &images.value else { return Some(images) };
    let (starred, exact): (Vec<_>, Vec<_>) = entries.iter().cloned().partition(|entry| entry.key.contains('*'));
    let message = "not carried over: in vcluster a * matches no image; pods.images takes prefixes, if you want one";
    warnings.extend(starred.iter().map(|entry| warning(&entry.value, SETTING, message)));
    Some(images.with(Value::map(exact)))
}

/// The image of the hosts container, put together as vcluster does, if any part of it is set.
fn hosts_image(config: &Yaml) -> Option<Yaml> {
    let image = config.find("sync.toHost.pods.rewriteHosts.initContainer.image");
    let mirror = config.find("controlPlane.advanced.defaultImageRegistry").filter(|mirror| is_set(mirror));
    let place = image.or(mirror)?;
    let part = |key: &str, built_in| match image.and_then(|image| image.get(key)) {
        Some(part) => part.as_text().ok_or(part),
        None => Ok(built_in),
    };
    let parts = match image.and_then(Yaml::as_text) {
        Some(whole) => split_image(whole).map(Ok),
        None => [part("registry", "mirror.gcr.io"), part("repository", "library/alpine"), part("tag", "3.20")],
    };
    let (registry, repository, tag) = match parts {
        [Ok(registry), Ok(repository), Ok(tag)] => (registry, repository, tag),
        // Such as `tag: 3.20`, which has lost its zero. The check asks for quotes.
        parts => return parts.into_iter().find_map(Result::err).cloned(),
    };
    let registries = [mirror.and_then(Yaml::as_text).unwrap_or_default(), registry];
    let registry = registries.into_iter().find(|registry| !registry.is_empty()).unwrap_or("docker.io");
    let library = if repository.contains('/') { "" } else { "library/" };
    let colon = if tag.is_empty() { "" } else { ":" };
    Some(place.with(Value::Text(format!("{registry}/{library}{repository}{colon}{tag}").into())))
}

fn split_image(image: &str) -> [&str; 3] {
    let with_registry = image.split_once('/').filter(|(registry, _)| registry.contains(['.', ':']));
    let (registry, rest) = with_registry.unwrap_or(("", image));
    let (repository, tag) = rest.split_once(':').unwrap_or((rest, ""));
    [registry, repository, tag]
}

fn warning(place: &Yaml, setting: &str, message: &str) -> Problem {
    Problem::new(place.at, format!("{setting}: {message}"))
}
