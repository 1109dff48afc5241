//! `vtranslate rules`.

use std::path::{Path, PathBuf};

use clap::Subcommand;

use super::{
    files, options,
    outcome::{Failure, Outcome},
    service,
    terminal::{self, Format, Level, inert, say},
};
use crate::{
    flows::{Runner, bound_roles, host_rules},
    rules::{self, presets::Preset},
    tenant::TenantId,
};

pub const EXAMPLES: &str = "\
Examples:
  vtranslate rules check rules.yaml
  vtranslate rules import vcluster.yaml > rules.yaml
  vtranslate rules preset cert-manager
  vtranslate rules rbac --tenant team-a/blue --rules rules.yaml | kubectl apply -f -
  vtranslate rules schema > rules.schema.json";

#[derive(Debug, Subcommand)]
pub enum RulesCommand {
    /// Report every error in a rules file, and warn of rules that protect less than they seem to
    Check {
        /// The rules files or folders of them, in order, or - for standard input
        #[arg(value_name = "FILE", required = true)]
        paths: Vec<PathBuf>,
    },
    /// Print the rules that give the same host objects as a vcluster.yaml, and name what cannot be carried over
    Import {
        /// vcluster's configuration, or - for standard input
        #[arg(value_name = "VCLUSTER_YAML")]
        file: PathBuf,
    },
    /// Print the resources that a preset stands for
    Preset {
        /// cert-manager, external-secrets, prometheus-operator or cloudnative-pg
        #[arg(value_name = "NAME", value_parser = Preset::named)]
        preset: &'static Preset,
    },
    /// Print the least roles that a tenant's syncer needs on the host, and their bindings
    Rbac {
        /// The virtual cluster: its host namespace and its name
        #[arg(long, value_name = "NAMESPACE/NAME", value_parser = options::tenant)]
        tenant: TenantId,
        /// A rules file or a folder of them; can be repeated [default: the built-in rules]
        #[arg(long, value_name = "FILE")]
        rules: Vec<PathBuf>,
        /// The syncer's ServiceAccount, in the tenant's host namespace
        #[arg(long, value_name = "NAME", default_value = "syncer")]
        service_account: String,
    },
    /// Print the rules file's JSON Schema, for editors
    Schema,
}

pub fn run(command: &RulesCommand) -> Result<Outcome, Failure> {
    terminal::print(&match command {
        RulesCommand::Check { paths } => check(paths)?,
        RulesCommand::Import { file } => import(file)?,
        RulesCommand::Preset { preset } => preset.text.to_owned(),
        RulesCommand::Rbac { tenant, rules, service_account } => {
            let tenant = service::tenant_under(rules, tenant)?;
            terminal::documents(&bound_roles(&tenant.id, service_account, host_rules(&tenant, Runner::Syncer)))
        }
        RulesCommand::Schema => Format::Json.render(&rules::json_schema()),
    })?;
    Ok(Outcome::Fine)
}

fn check(paths: &[PathBuf]) -> Result<String, Failure> {
    files::check_one_stdin(paths.iter())?;
    let files = files::read_rules(paths)?;
    let warnings = rules::advise(&files.iter().map(files::File::as_rules).collect::<Vec<_>>())?;
    for warning in &warnings {
        say(Level::Warning, warning);
    }
    let caveat = match warnings.len() {
        0 => String::new(),
        1 => ", with 1 warning".into(),
        count => format!(", with {count} warnings"),
    };
    Ok(match files.as_slice() {
        [file] => format!("{} is valid{caveat}\n", inert(&file.name)),
        _ => format!("{} files are valid{caveat}\n", files.len()),
    })
}

fn import(path: &Path) -> Result<String, Failure> {
    let file = files::read(path)?;
    let imported = rules::import(&file.bytes, &file.name)?;
    imported.warnings.iter().for_each(|warning| say(Level::Warning, warning));
    Ok(Format::Yaml.render(&imported.rules))
}
