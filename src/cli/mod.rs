//! The command line.

mod serve;

use std::process::ExitCode;

use clap::Parser;

#[derive(Debug, Parser)]
#[command(version, about)]
enum Command {
    /// Serve the gRPC API
    Serve(serve::ServeArgs),
}

/// Runs the `vtranslate` command with the process's arguments.
pub fn run() -> ExitCode {
    match Command::parse() {
        Command::Serve(args) => serve::run(args),
    }
}
