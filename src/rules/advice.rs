//! Rules that load, but probably do not do what their author hopes.

use std::collections::{BTreeSet, HashMap};

use super::{
    Diagnostic, KeySet, RulesErrors, RulesText,
    load::{self, joined},
    placeholders::Placeholders,
    presets, syntax, toleration,
};
use crate::yaml::{Problem, Yaml};

const NAMES_SUGGESTED: usize = 50;

/// Checks files as loading does, and gives the warnings about those that load.
pub fn advise(texts: &[RulesText<'_>]) -> Result<Vec<Diagnostic>, RulesErrors> {
    fn layers(file: &Yaml) -> impl Iterator<Item = &Yaml> + Clone {
        file.get("defaults").into_iter().chain(joined([file], "tenants"))
    }
    let files = load::checked_documents(texts).map_err(RulesErrors)?;
    let reserved: Vec<_> = joined(&files, "reservedTaints").filter_map(Yaml::as_text).map(sample).collect();
    let (reserved, all_layers) = (KeySet::from(reserved), files.iter().flat_map(layers).collect::<Vec<_>>());
    let refusals = refusals(&all_layers);
    let warnings = files.iter().zip(texts).flat_map(|(file, text)| {
        let tolerations = layers(file).filter_map(|layer| layer.find("pods.tolerations")).flat_map(Yaml::items);
        let warnings = (tolerations.filter_map(|toleration| unreserved(toleration, &reserved)))
            .chain(joined(layers(file), "resources").flat_map(|entry| idle_exceptions(entry, &refusals)))
            .chain(joined([file], "tenants").filter_map(by_name_alone));
        Diagnostic::of_file(text.name, warnings.collect())
    });
    Ok(warnings.collect())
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

/// The names of the refusals, by group and kind.
type Refusals<'y> = HashMap<[&'y str; 2], BTreeSet<&'y str>>;

fn kind_of(entry: &Yaml) -> [&str; 2] {
    ["group", "kind"].map(|key| entry.text(key).unwrap_or_default())
}

/// Those of every layer, and of the presets that any names.
fn refusals<'y>(layers: &[&'y Yaml]) -> Refusals<'y> {
    let mut refusals = Refusals::new();
    for entry in joined(layers.iter().copied(), "resources") {
        refusals.entry(kind_of(entry)).or_default().extend(joined([entry], "refuse").filter_map(|it| it.text("name")));
    }
    let named = presets::among(joined(layers.iter().copied(), "presets").filter_map(Yaml::as_text));
    for entry in named.into_iter().filter_map(|preset| preset.contents().ok()).flat_map(|preset| &preset.entries) {
        refusals.entry([&entry.group, &entry.kind]).or_default().extend(entry.refuse.iter().map(|it| it.name.as_str()));
    }
    refusals
}

/// Each `allow` of an entry whose name no refusal of its kind has.
fn idle_exceptions<'y>(entry: &'y Yaml, refusals: &Refusals<'y>) -> Vec<Problem> {
    let idle = joined([entry], "allow").filter_map(|exception| {
        let (known, name) = (refusals.get(&kind_of(entry))?, exception.text("name")?);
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
