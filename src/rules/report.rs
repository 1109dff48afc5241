//! What loading has to say about rules.

use std::{collections::HashSet, fmt};

use crate::yaml::{Position, Problem};

/// An error or a warning. It prints as `file:line:column: message`, or as `--flag: message`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    /// The file's name, or the flag.
    pub source: String,
    /// The place in the file.
    pub at: Option<Position>,
    /// The key's path, what is wrong, and the way out.
    pub message: String,
}

impl Diagnostic {
    /// The problems of one file, from its top down.
    pub fn of_file(name: &str, mut problems: Vec<Problem>) -> Vec<Self> {
        problems.sort();
        // A faulty block is one mistake, however many aliases give it a path.
        let mut seen = HashSet::new();
        problems.retain(|Problem { at, message }| {
            seen.insert((*at, message.split_once(": ").map_or(message.as_str(), |(_, reason)| reason).to_owned()))
        });
        problems
            .into_iter()
            .map(|Problem { at, message }| Self { source: name.into(), at: Some(at), message })
            .collect()
    }

    pub(super) fn of_flag(flag: &str, message: String) -> Self {
        Self { source: flag.into(), at: None, message }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.at {
            Some(at) => write!(f, "{}:{at}: {}", self.source, self.message),
            None => write!(f, "{}: {}", self.source, self.message),
        }
    }
}

/// Everything that keeps rules from loading. It prints one error per line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RulesErrors(pub Vec<Diagnostic>);

impl fmt::Display for RulesErrors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for RulesErrors {}
