//! From files as people have them to Kubernetes objects.

use std::{borrow::Cow, path::PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    files,
    outcome::{Failure, Outcome},
    terminal::{Level, say},
};
use crate::{
    folders,
    object::Object,
    yaml::{self, Problem, Value, Yaml},
};

/// Hands every object under `paths` to `take`, with its `file:line`. What cannot be read is reported and passed over.
pub fn each_object(paths: &[PathBuf], mut take: impl FnMut(&str, Object<'_>)) -> Result<Outcome, Failure> {
    let mut outcome = Outcome::Fine;
    for path in paths {
        let in_folder = !files::is_stdin(path) && path.is_dir();
        for file in if in_folder {
            folders::files_in(path).map_err(|error| files::unreadable(path, &error))?
        } else {
            vec![path.clone()]
        } {
            outcome = outcome.max(objects_in(&files::read(&file)?, in_folder, &mut take));
        }
    }
    Ok(outcome)
}

/// The same for one file.
pub fn objects_in(file: &files::File, in_folder: bool, take: &mut impl FnMut(&str, Object<'_>)) -> Outcome {
    let files::File { name, bytes } = file;
    let report = |level, problem: &Problem| say(level, format_args!("{name}:{}: {}", problem.at, problem.message));
    let decoded = yaml::decode(bytes);
    let documents = match json_documents(&decoded.text).filter(|_| !decoded.is_lossy) {
        Some(documents) => documents,
        None => match yaml::read(bytes) {
            Ok(stream) => {
                stream.duplicates.iter().for_each(|duplicate| report(Level::Warning, duplicate));
                stream.documents.iter().flat_map(yaml_documents).collect()
            }
            Err(problem) => {
                report(Level::Error, &problem);
                return Outcome::Bad;
            }
        },
    };
    let mut outcome = Outcome::Fine;
    for Document { line, json } in &documents {
        let source = format!("{name}:{line}");
        match Object::parse_all(json.as_bytes(), "") {
            Ok(objects) => objects.into_iter().for_each(|object| take(&source, object)),
            // A folder also holds Chart.yaml, values.yaml and the like.
            Err(error) if in_folder && matches!(error.field(), "" | "kind") && !json.contains("\"metadata\"") => {
                say(Level::Note, format_args!("{source}: skipped: this is no Kubernetes object"));
            }
            Err(error) => {
                let comment = if json.starts_with("\"//") { "; a comment starts with #" } else { "" };
                say(Level::Error, format_args!("{source}: {}{comment}", error.to_string().trim_start_matches('.')));
                outcome = Outcome::Bad;
            }
        }
    }
    outcome
}

/// An object or a List.
struct Document<'t> {
    line: usize,
    json: Cow<'t, str>,
}

/// JSON is also YAML, but this is many times faster, and takes one object after another as jq prints them.
fn json_documents(text: &str) -> Option<Vec<Document<'_>>> {
    let stream = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let (mut documents, mut line, mut counted) = (Vec::new(), 1, 0);
    for json in stream {
        let json = json.ok().map(RawValue::get).filter(|json| json.starts_with('{'))?;
        for json in json_items(json) {
            let start = json.as_ptr().addr() - text.as_ptr().addr();
            line += text.get(counted..start)?.matches('\n').count();
            counted = start;
            documents.push(Document { line, json: json.into() });
        }
    }
    Some(documents)
}

/// The items of a plain List, so that each has its own line, or else the whole.
fn json_items(json: &str) -> Vec<&str> {
    #[derive(Deserialize)]
    struct List<'t> {
        kind: &'t str,
        #[serde(borrow)]
        items: Vec<&'t RawValue>,
    }
    match serde_json::from_str(json) {
        Ok(List { kind: "List", items }) => items.into_iter().map(RawValue::get).collect(),
        _ => vec![json],
    }
}

/// The items of a plain List are taken apart here, so that each has its own line.
fn yaml_documents(document: &Yaml) -> Vec<Document<'static>> {
    let list = document.get("items").filter(|_| document.text("kind") == Some("List")).unwrap_or(document);
    match &list.value {
        Value::List(items) => items.iter().flat_map(yaml_documents).collect(),
        _ => {
            vec![Document { line: document.at.line, json: serde_json::to_string(document).unwrap_or_default().into() }]
        }
    }
}
