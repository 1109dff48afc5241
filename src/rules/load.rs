//! From a file's bytes to a document that has passed every check.

use super::{check::check, placeholders::Placeholders, schema};
use crate::yaml::{self, Position, Problem, Yaml};

/// Room for a hundred thousand tenants.
const MAX_FILE_BYTES: usize = 32 << 20;

const TOP: Position = Position { line: 1, column: 1 };

pub(super) fn checked_document(bytes: &[u8]) -> Result<Yaml, Vec<Problem>> {
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("the file is past the limit of {} MiB; match tenants with *", MAX_FILE_BYTES >> 20);
        return Err(vec![Problem::new(TOP, message)]);
    }
    let stream = yaml::read(bytes).map_err(|problem| vec![problem])?;
    let (mut documents, mut problems) = (stream.documents.into_iter(), stream.duplicates);
    // An empty file is more likely half written than meant to drop every rule.
    let Some(document) = documents.next() else {
        return Err(vec![Problem::new(TOP, "the file is empty; for the built-in rules, write `version: 1`")]);
    };
    problems.extend(documents.next().map(|second| Problem::new(second.at, "a second document; join it to the first")));
    problems.extend(check(&document, schema::FILE, Placeholders::SHORTEST));
    if problems.is_empty() { Ok(document) } else { Err(problems) }
}
