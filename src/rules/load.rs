//! From a file's bytes to a document that has passed every check.

use super::{check::check, placeholders::Placeholders, schema};
use crate::yaml::{self, Position, Problem, Yaml};

/// Room for a hundred thousand tenants.
pub const MAX_FILE_BYTES: usize = 32 << 20;

const TOP: Position = Position { line: 1, column: 1 };

pub(super) fn checked_document(bytes: &[u8]) -> Result<Yaml, Vec<Problem>> {
    // An empty file is more likely half written than meant to drop every rule.
    let (Some(document), mut problems) = only_document(bytes)? else {
        return Err(vec![Problem::new(TOP, "the file is empty; for the built-in rules, write `version: 1`")]);
    };
    problems.extend(check(&document, schema::FILE, Placeholders::SHORTEST));
    if problems.is_empty() { Ok(document) } else { Err(problems) }
}

/// A file's document, unless it is empty, and its duplicate keys.
pub(super) fn only_document(bytes: &[u8]) -> Result<(Option<Yaml>, Vec<Problem>), Vec<Problem>> {
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("the file is past the limit of {} MiB; make it smaller", MAX_FILE_BYTES >> 20);
        return Err(vec![Problem::new(TOP, message)]);
    }
    let mut stream = yaml::read(bytes).map_err(|problem| vec![problem])?;
    match stream.documents.get(1) {
        Some(second) => Err(vec![Problem::new(second.at, "a second document; join it to the first")]),
        None => Ok((stream.documents.pop(), stream.duplicates)),
    }
}
