//! How a command ends.

use std::{io, process::ExitCode};

use super::terminal::{self, Level};
use crate::rules::RulesErrors;

/// How a command that ran to its end went.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// Exit status 0, warnings or not.
    #[default]
    Fine,
    /// Exit status 1: something was refused or is critical, and has been reported.
    Bad,
}

/// Why a command stopped early.
#[derive(Debug)]
pub enum Failure {
    /// Exit status 2: the command line is wrong, or names a file that cannot be read.
    Usage(String),
    /// Exit status 1.
    Refused(String),
    /// Exit status 1.
    Rules(RulesErrors),
    /// Standard output takes no more.
    Output(io::Error),
}

impl From<RulesErrors> for Failure {
    fn from(errors: RulesErrors) -> Self {
        Self::Rules(errors)
    }
}

/// Reports a failure, and gives the exit status.
pub fn exit_code(ending: Result<Outcome, Failure>) -> ExitCode {
    let (status, errors) = match ending {
        Ok(Outcome::Fine) => (0, Vec::new()),
        Ok(Outcome::Bad) => (1, Vec::new()),
        Err(Failure::Usage(message)) => (2, vec![message]),
        Err(Failure::Refused(message)) => (1, vec![message]),
        Err(Failure::Rules(errors)) => (1, errors.0.iter().map(ToString::to_string).collect()),
        Err(Failure::Output(error)) => (1, vec![format!("cannot write the output: {error}")]),
    };
    for error in errors {
        terminal::say(Level::Error, error);
    }
    ExitCode::from(status)
}
