//! Rules that load, but probably do not do what their author hopes.

use super::{Diagnostic, KeySet, RulesErrors, load, placeholders::Placeholders, toleration};
use crate::yaml::{Problem, Yaml};

/// Checks a file as loading does, and gives the warnings about one that loads.
pub fn advise(bytes: &[u8], file_name: &str) -> Result<Vec<Diagnostic>, RulesErrors> {
    let file = load::checked_document(bytes).map_err(|errors| RulesErrors(Diagnostic::of_file(file_name, errors)))?;
    let list = |key| file.get(key).map_or(&[][..], Yaml::items);
    let reserved =
        KeySet::from(list("reservedTaints").iter().filter_map(Yaml::as_text).map(sample).collect::<Vec<_>>());
    let layers = file.get("defaults").into_iter().chain(list("tenants"));
    let tolerations = layers.filter_map(|layer| layer.find("pods.tolerations")).flat_map(Yaml::items);
    let warnings = tolerations.filter_map(|toleration| unreserved(toleration, &reserved));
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

fn by_name_alone(entry: &Yaml) -> Option<Problem> {
    let pattern = entry.get("match")?;
    let narrows = |key| pattern.text(key).is_some_and(|glob| glob.contains(|c| c != '*'));
    let message = "this matches by name alone, which any caller can choose; add the namespace";
    (narrows("name") && !narrows("namespace")).then(|| Problem::new(pattern.at, message))
}
