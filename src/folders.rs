//! What a folder stands for, wherever a file can be named.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// The YAML and JSON files in a folder and below it, by name. Hidden entries and links to folders are passed over, so
/// that each key of a mounted ConfigMap comes once.
pub fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut found = Vec::new();
    for entry in entries {
        let path = entry.path();
        let ends_in = |wanted: &str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
        if entry.file_type()?.is_dir() {
            found.extend(files_in(&path)?);
        } else if ["yaml", "yml", "json"].into_iter().any(ends_in) {
            found.push(path);
        }
    }
    Ok(found)
}

/// The rules files that a path stands for. An empty folder is more likely a mistake than meant to drop its rules.
pub fn rules_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    let files = if path.is_dir() { files_in(path)? } else { vec![path.to_owned()] };
    if files.is_empty() { Err(io::Error::other("the folder has no .yaml, .yml or .json file")) } else { Ok(files) }
}
