//! The command line.
//!
//! `translate`, `budget` and `check` read [`manifests`], build the API's requests, and hand them to the [`service`].

mod audit;
mod autoscaler;
mod budget;
mod certificate;
mod check;
mod diff;
mod documents;
mod files;
mod manifests;
mod options;
mod outcome;
mod plugin;
mod related;
mod remote;
mod rules;
mod serve;
mod service;
mod spelling;
mod stand_ins;
mod stream;
mod terminal;
mod translate;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use self::outcome::{Failure, Outcome};

const EXAMPLES: &str = "\
Examples:
  vtranslate serve --rules rules.yaml
  vtranslate translate --tenant team-a/blue --diff app.yaml
  vtranslate check --tenant team-a/blue --host host.json app.yaml
  kubectl get nodes,pods,pdb,namespaces -A -o json | vtranslate audit -
  vtranslate rules import vcluster.yaml > rules.yaml

Exit status: 0 fine, 1 something is critical or was refused, 2 wrong usage.";

const SERVE_EXAMPLES: &str = "\
Examples:
  vtranslate serve
  vtranslate serve --rules rules.yaml
  vtranslate serve --reserve-taint pool --enforce-toleration pool=a:NoSchedule";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  source <(vtranslate completions bash)
  vtranslate completions fish > ~/.config/fish/completions/vtranslate.fish";

#[derive(Debug, Parser)]
#[command(name = "vtranslate", version, about, after_help = EXAMPLES, max_term_width = 120)]
enum Command {
    /// Serve the gRPC API
    #[command(after_help = SERVE_EXAMPLES)]
    Serve(serve::ServeArgs),
    /// Show the host's copies of a virtual cluster's objects
    #[command(after_help = translate::EXAMPLES)]
    Translate(translate::TranslateArgs),
    /// Do the sums of disruption budgets, and show what the host's must be
    #[command(after_help = budget::EXAMPLES)]
    Budget(budget::BudgetArgs),
    /// Grade workloads, and predict where their pods would run on the host
    #[command(after_help = check::EXAMPLES)]
    Check(check::CheckArgs),
    /// Find each tenant's problems on a live host, and play a drain through
    #[command(after_help = audit::EXAMPLES)]
    Audit(audit::AuditArgs),
    /// Check a rules file, make one from a vcluster.yaml, or print its schema
    #[command(subcommand, after_help = rules::EXAMPLES)]
    Rules(rules::RulesCommand),
    /// Print what an unmodified vcluster needs to run the plugin
    #[command(subcommand, after_help = plugin::EXAMPLES)]
    Plugin(plugin::PluginCommand),
    /// In a pod: make the serving certificate once, and store it in the cluster
    #[command(after_help = certificate::EXAMPLES)]
    Certificate(certificate::CertificateArgs),
    /// Print a shell's completion script
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: Shell },
}

/// Runs the `vtranslate` command with the process's arguments.
pub fn run() -> ExitCode {
    outcome::exit_code(match Command::parse() {
        Command::Serve(args) => return serve::run(args),
        Command::Translate(args) => translate::run(&args),
        Command::Budget(args) => budget::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Audit(args) => audit::run(&args),
        Command::Rules(command) => rules::run(&command),
        Command::Plugin(command) => plugin::run(&command),
        Command::Certificate(args) => certificate::run(&args),
        Command::Completions { shell } => completions(shell),
    })
}

fn completions(shell: Shell) -> Result<Outcome, Failure> {
    // The generator panics if a write fails, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "vtranslate", &mut script);
    terminal::print(&String::from_utf8_lossy(&script)).map(|()| Outcome::Fine)
}
