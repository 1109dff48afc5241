//! Rules that load, but probably do not do what their author hopes.

use std::collections::{BTreeSet, HashMap};

use super::{Diagnostic, KeySet, RulesErrors, load, placeholders::Placeholders, presets, syntax, toleration};
use crate::yaml::{Problem, Yaml};

const NAMES_SUGGESTED: usize = 50;

/// Checks a file as loading does, and gives the warnings about one that loads.
pub fn advise(bytes: &[u8], file_name: &str) -> Result<Vec<Diagnostic>, RulesErrors> {
    let file = load::checked_document(bytes).map_err(|errors| RulesErrors(Diagnostic::of_file(file_name, errors)))?;
    let list = |key| file.get(key).map_or(&[][..], Yaml::items);
    let reserved =
        KeySet::from(list("reservedTaints").iter().filter_map(Yaml::as_text).map(sample).collect::<Vec<_>>());
    let layers = file.get("defaults").into_iter().chain(list("tenants"));
    let idle = idle_exceptions(&layers.clone().collect::<Vec<_>>());
    let tolerations = layers.filter_map(|layer| layer.find("pods.tolerations")).flat_map(Yaml::items);
    let warnings = tolerations.filter_map(|toleration| unreserved(toleration, &reserved)).chain(idle);
    Ok(Diagnostic::of_file(file_name, warnings.chain(list("tenants").iter().filter_map(by_name_alone)).collect()))
}

fn sample(text: &str) -> String {
    Placeholders::SHORTEST.expand(text).unwrap_or_default().into_owned()
}

fn unreserved(written: &Yaml, reserved: &KeySet) -> Option<Problem> {
    let toleration = toleration::from_json(Placeholders::SHORTEST.expand_all(written).ok()?.to_json()).ok()?;
    let message = match toleration.key {
        Some(key) if reserved.contains(&key) => return None,
        Some(_) => {
            let key = written.text("key").or_else(|| written.as_text()?.split(['=', ':']).next())?;
            format!("any tenant can tolerate the taint {key:?} by itself; add it to reservedTaints")
        }
        None => "a toleration without a key tolerates every taint, reserved ones too; name a key".into(),
    };
    Some(Problem::new(written.at, message))
}

/// Each `allow` whose name no refusal of its kind has, in any layer or preset of the file.
fn idle_exceptions(layers: &[&Yaml]) -> Vec<Problem> {
    fn all<'y>(holder: &'y Yaml, key: &str) -> &'y [Yaml] {
        holder.get(key).map_or(&[], Yaml::items)
    }
    fn kind_of(entry: &Yaml) -> [&str; 2] {
        ["group", "kind"].map(|key| entry.text(key).unwrap_or_default())
    }
    let entries = || layers.iter().flat_map(|layer| all(layer, "resources"));
    let mut refusals = HashMap::<_, BTreeSet<_>>::new();
    for entry in entries() {
        refusals
            .entry(kind_of(entry))
            .or_default()
            .extend(all(entry, "refuse").iter().filter_map(|it| it.text("name")));
    }
    let named = presets::among(layers.iter().flat_map(|layer| all(layer, "presets")).filter_map(Yaml::as_text));
    for entry in named.into_iter().filter_map(|preset| preset.contents().ok()).flat_map(|preset| &preset.entries) {
        refusals.entry([&entry.group, &entry.kind]).or_default().extend(entry.refuse.iter().map(|it| it.name.as_str()));
    }
    let exceptions = entries().flat_map(|entry| all(entry, "allow").iter().map(move |it| (kind_of(entry), it)));
    let idle = exceptions.filter_map(|(kind, exception)| {
        let (known, name) = (refusals.get(&kind)?, exception.text("name")?);
        if known.contains(name) {
            return None;
        }
        let known: Vec<_> = known.iter().copied().take(NAMES_SUGGESTED).collect();
        let way_out = if known.is_empty() { "name its preset".into() } else { syntax::suggest(name, &known) };
        Some(Problem::new(exception.at, format!("this kind has no refusal {name:?}; {way_out}")))
    });
    idle.collect()
}

fn by_name_alone(entry: &Yaml) -> Option<Problem> {
    let pattern = entry.get("match")?;
    let narrows = |key| pattern.text(key).is_some_and(|glob| glob.contains(|c| c != '*'));
    let message = "this matches by name alone, which any caller can choose; add the namespace";
    (narrows("name") && !narrows("namespace")).then(|| Problem::new(pattern.at, message))
}
