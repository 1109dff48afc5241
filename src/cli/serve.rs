//! `vtranslate serve`.

use std::{path::PathBuf, process::ExitCode};

use clap::Args;
use tower::BoxError;

use crate::{
    rules::RuleFlags,
    server::{self, config::Config, reload::RulesFiles},
};

/// The flags of `vtranslate serve`.
#[derive(Debug, Args)]
pub struct ServeArgs {
    #[command(flatten)]
    config: Config,
    /// A rules file or a folder of them, reloaded on a change; repeat it for more [default: the built-in rules]
    #[arg(long, env = "VTRANSLATE_RULES", value_name = "FILE", help_heading = "Rules")]
    rules: Vec<PathBuf>,
    /// Annotations that cross in neither direction
    #[arg(long, env = "VTRANSLATE_EXCLUDE_ANNOTATIONS", value_name = "KEY,KEY", value_delimiter = ',')]
    #[arg(help_heading = "Rules")]
    exclude_annotations: Vec<String>,
    /// A toleration for every pod, such as foo=bar:NoSchedule; repeat it for more
    #[arg(long, env = "VTRANSLATE_ENFORCE_TOLERATION", value_name = "TOLERATION", value_delimiter = ',')]
    #[arg(help_heading = "Rules")]
    enforce_toleration: Vec<String>,
    /// Node labels that every pod must select
    #[arg(long, env = "VTRANSLATE_NODE_SELECTOR", value_name = "KEY=VALUE,KEY=VALUE", value_delimiter = ',')]
    #[arg(help_heading = "Rules")]
    node_selector: Vec<String>,
    /// A taint key that only the rules may tolerate; repeat it for more
    #[arg(long, env = "VTRANSLATE_RESERVE_TAINT", value_name = "KEY", value_delimiter = ',', help_heading = "Rules")]
    reserve_taint: Vec<String>,
}

/// Serves until a signal says to stop.
pub fn run(args: ServeArgs) -> ExitCode {
    match serve(args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("vtranslate: cannot start: {error}");
            ExitCode::FAILURE
        }
    }
}

fn serve(args: ServeArgs) -> Result<(), BoxError> {
    let flags = RuleFlags {
        exclude_annotations: args.exclude_annotations,
        enforce_tolerations: args.enforce_toleration,
        node_selector: args.node_selector,
        reserve_taints: args.reserve_taint,
    };
    let has_files = !args.rules.is_empty();
    let (rules, files) =
        RulesFiles::load(args.rules, flags).map_err(|errors| format!("the rules are not valid\n{errors}"))?;

    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(server::serve(args.config, rules, has_files.then_some(files)));
    // A big call that outlived the drain must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
