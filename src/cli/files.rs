//! Reading what the command line names: files, folders, and `-` for standard input.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::outcome::Failure;
use crate::{folders, rules::RulesText};

/// Room for every pod of a large host.
const MAX_FILE_BYTES: u64 = 512 << 20;

/// A file's contents.
#[derive(Debug)]
pub struct File {
    /// What messages call it.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl File {
    pub fn as_rules(&self) -> RulesText<'_> {
        RulesText { name: &self.name, bytes: &self.bytes }
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn read(path: &Path) -> Result<File, Failure> {
    let (name, mut source) = open(path)?;
    read_from(name, &mut source)
}

/// What messages call it, and its bytes.
pub fn open(path: &Path) -> Result<(String, Box<dyn Read>), Failure> {
    if is_stdin(path) {
        return Ok(("<stdin>".into(), Box::new(io::stdin())));
    }
    Ok((path.display().to_string(), Box::new(fs::File::open(path).map_err(|error| unreadable(path, &error))?)))
}

pub fn read_from(name: String, source: &mut dyn Read) -> Result<File, Failure> {
    let mut bytes = Vec::new();
    let length = source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
    if length.map_err(|error| unreadable(Path::new(&name), &error))? as u64 > MAX_FILE_BYTES {
        return Err(Failure::Refused(format!("{name} is past the limit of {} MiB; split it", MAX_FILE_BYTES >> 20)));
    }
    Ok(File { name, bytes })
}

/// The rules files, and those in the folders, in order.
pub fn read_rules(paths: &[PathBuf]) -> Result<Vec<File>, Failure> {
    let mut files = Vec::new();
    for path in paths {
        for file in folders::rules_files(path).map_err(|error| unreadable(path, &error))? {
            files.push(read(&file)?);
        }
    }
    Ok(files)
}

/// Standard input can be read once: a second reader would silently get nothing.
pub fn check_one_stdin<'p>(paths: impl Iterator<Item = &'p PathBuf>) -> Result<(), Failure> {
    match paths.filter(|path| is_stdin(path)).count() {
        0 | 1 => Ok(()),
        _ => Err(Failure::Usage("only one input can be `-`; save the others to files".into())),
    }
}

pub fn unreadable(path: &Path, error: &io::Error) -> Failure {
    Failure::Usage(format!("cannot read {}: {error}", path.display()))
}
