//! Follows the rules files while the server runs.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use arc_swap::ArcSwap;
use metrics::{counter, describe_counter, describe_gauge, gauge};

use crate::{
    folders,
    rules::{MAX_FILE_BYTES, RuleFlags, Rules, RulesText},
};

/// The path is opened afresh each time, so a ConfigMap's swap of symlinks is a change like any other.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// A file of 10,000 entries can have as many errors.
const MOST_ERRORS_LOGGED: usize = 10;

/// Each file's name and contents.
type Reading = Result<Vec<(String, Vec<u8>)>, String>;

/// The rules files and folders, and the flags that hold on top of every version of them.
#[derive(Debug)]
pub struct RulesFiles {
    paths: Vec<PathBuf>,
    flags: RuleFlags,
    /// The last reading that was loaded or refused.
    handled: Reading,
    /// A change that has been seen once.
    pending: Option<Reading>,
}

impl RulesFiles {
    /// The rules to start with. The error has every problem, one per line.
    pub fn load(paths: Vec<PathBuf>, flags: RuleFlags) -> Result<(Rules, Self), String> {
        let file = Self { handled: read(&paths), paths, flags, pending: None };
        match file.parse() {
            Ok(rules) => Ok((rules, file)),
            Err(errors) => Err(errors.join("\n")),
        }
    }

    /// Keeps `current` at the file's last good version. Calls hold on to the version that they began with.
    pub fn follow(mut self, current: Arc<ArcSwap<Rules>>) -> std::io::Result<()> {
        describe_counter!("vtranslate_rules_reloads_total", "Changes of the rules file, by whether they loaded.");
        describe_gauge!("vtranslate_rules_last_reload_successful", "0 while the rules in use stand in for a bad file.");
        let [successes, failures] =
            ["success", "failure"].map(|result| counter!("vtranslate_rules_reloads_total", "result" => result));
        let last_successful = gauge!("vtranslate_rules_last_reload_successful");
        last_successful.set(1);
        // A pipe, as from `--rules <(...)`, can be read only once.
        if !self.paths.iter().all(|path| path.is_file() || path.is_dir()) {
            return Ok(());
        }
        // Parsing a large file would hold up a worker of the runtime.
        let follower = std::thread::Builder::new().name("rules".into()).spawn(move || {
            loop {
                std::thread::sleep(POLL_INTERVAL);
                if self.notice(read(&self.paths)) {
                    let loaded = self.reload(&current);
                    last_successful.set(u8::from(loaded));
                    if loaded { &successes } else { &failures }.increment(1);
                }
            }
        });
        follower.map(drop)
    }

    /// Whether there is a change to handle. It must be read twice: half of a file that is being written can be valid.
    fn notice(&mut self, reading: Reading) -> bool {
        let is_settled = self.pending.take().is_some_and(|pending| pending == reading);
        if is_settled {
            self.handled = reading;
        } else if reading != self.handled {
            self.pending = Some(reading);
        }
        is_settled
    }

    fn reload(&self, current: &ArcSwap<Rules>) -> bool {
        let rules = match self.parse() {
            Ok(rules) => rules,
            Err(errors) => {
                let first = errors.iter().take(MOST_ERRORS_LOGGED).cloned().collect::<Vec<_>>().join("\n");
                tracing::error!(
                    errors = errors.len(),
                    problem = first,
                    "cannot reload the rules; keeping the last good ones"
                );
                return false;
            }
        };
        let generation = rules.generation();
        let previous = current.swap(Arc::new(rules)).generation();
        tracing::info!(generation, "reloaded the rules");
        if generation < previous {
            tracing::warn!(
                generation,
                previous,
                "the rules' generation fell, so clients discard every answer; raise it"
            );
        }
        true
    }

    fn parse(&self) -> Result<Rules, Vec<String>> {
        let files = self.handled.as_ref().map_err(|error| vec![error.clone()])?;
        let files: Vec<_> = files.iter().map(|(name, bytes)| RulesText { name, bytes }).collect();
        Rules::merge(&files, &self.flags).map_err(|errors| errors.0.iter().map(ToString::to_string).collect())
    }
}

/// Reads no more than it takes for loading to refuse a file that is too large.
fn read(paths: &[PathBuf]) -> Reading {
    let unreadable = |path: &Path, error| format!("{}: {error}", path.display());
    let mut files = Vec::new();
    for path in paths {
        for path in folders::rules_files(path).map_err(|error| unreadable(path, error))? {
            let mut bytes = Vec::new();
            let length =
                fs::File::open(&path).and_then(|it| it.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
            length.map_err(|error| unreadable(&path, error))?;
            files.push((path.display().to_string(), bytes));
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_handled_once_and_only_when_it_has_settled() {
        let reading = |text: &str| Ok(vec![(String::new(), text.into())]);
        let mut file =
            RulesFiles { paths: vec![], flags: RuleFlags::default(), handled: reading("old"), pending: None };
        let readings = ["old", "half", "old", "half", "new", "new", "new", "new"];
        let noticed = readings.map(|text| file.notice(reading(text)));
        assert_eq!(noticed, [false, false, false, false, false, true, false, false]);
    }
}
