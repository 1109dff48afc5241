//! From a file's bytes to a document that has passed every check.

use super::{Diagnostic, check::check, placeholders::Placeholders, schema};
use crate::yaml::{self, Position, Problem, Yaml};

/// Room for a hundred thousand tenants.
pub const MAX_FILE_BYTES: usize = 32 << 20;

const TOP: Position = Position { line: 1, column: 1 };

/// One rules file.
#[derive(Debug, Clone, Copy)]
pub struct RulesText<'a> {
    /// What errors call it.
    pub name: &'a str,
    /// Its contents.
    pub bytes: &'a [u8],
}

/// A document for each file, or the errors of them all.
pub(super) fn checked_documents(files: &[RulesText<'_>]) -> Result<Vec<Yaml>, Vec<Diagnostic>> {
    let (mut documents, mut errors) = (Vec::new(), Vec::new());
    for file in files {
        match checked_document(file.bytes) {
            Ok(document) => documents.push(document),
            Err(problems) => errors.extend(Diagnostic::of_file(file.name, problems)),
        }
    }
    if errors.is_empty() { Ok(documents) } else { Err(errors) }
}

/// The entries of a list that several files, or several layers, may have.
pub(super) fn joined<'y>(
    holders: impl IntoIterator<Item = &'y Yaml, IntoIter: Clone>,
    key: &'static str,
) -> impl Iterator<Item = &'y Yaml> + Clone {
    holders.into_iter().filter_map(move |holder| holder.get(key)).flat_map(Yaml::items)
}

fn checked_document(bytes: &[u8]) -> Result<Yaml, Vec<Problem>> {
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
