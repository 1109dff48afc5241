//! Reading what the command line names: files, folders, and `-` for standard input.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::outcome::Failure;

/// Room for every pod of a large host.
const MAX_FILE_BYTES: u64 = 512 << 20;

/// A file's contents.
#[derive(Debug)]
pub struct File {
    /// What messages call it.
    pub name: String,
    pub bytes: Vec<u8>,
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

/// The YAML and JSON files in a folder and below it, by name. Hidden entries and links to folders are passed over.
pub fn manifests_in(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|error| unreadable(folder, &error))?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut found = Vec::new();
    for entry in entries {
        let path = entry.path();
        let ends_in = |wanted: &str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            found.extend(manifests_in(&path)?);
        } else if ["yaml", "yml", "json"].into_iter().any(ends_in) {
            found.push(path);
        }
    }
    Ok(found)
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
