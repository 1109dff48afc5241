//! The command line.

use std::process::ExitCode;

/// Runs the `vtranslate` command with the process's arguments.
pub fn run() -> ExitCode {
    ExitCode::from(2)
}
