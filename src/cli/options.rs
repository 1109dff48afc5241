//! The options that `translate`, `budget` and `check` share.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::{
    files,
    manifests::Manifests,
    outcome::{Failure, Outcome},
    remote::{Remote, RemoteArgs},
    service::Service,
};
use crate::tenant::{TenantId, is_dns_label};

#[derive(Debug, Args)]
pub struct CommonArgs {
    /// YAML or JSON files, folders of them, or - for standard input
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// The virtual cluster: its host namespace and its name
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = tenant)]
    pub tenant: TenantId,
    /// The virtual namespace of objects that name none [default: default]
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,
    /// A rules file or a folder of them; can be repeated [default: the built-in rules]
    #[arg(long, value_name = "FILE", conflicts_with = "server")]
    rules: Vec<PathBuf>,
    #[command(flatten)]
    remote: RemoteArgs,
}

/// What a command works with.
pub struct Session {
    pub service: Service,
    pub input: Manifests,
    /// Bad once anything has been refused.
    pub outcome: Outcome,
}

impl CommonArgs {
    /// `other_files` are those that the command goes on to read.
    pub fn open(&self, other_files: &[PathBuf]) -> Result<Session, Failure> {
        files::check_one_stdin(self.paths.iter().chain(&self.rules).chain(other_files))?;
        let service = match Remote::connect(&self.remote, &self.tenant)? {
            Some(remote) => Service::Remote(remote.into()),
            None => Service::in_process(&self.rules, &self.tenant)?,
        };
        let (input, outcome) = Manifests::read(&self.paths, self.namespace.as_deref())?;
        // The command before it in a pipeline has failed, most likely.
        if input.iter().len() == 0 && outcome == Outcome::Fine {
            return Err(Failure::Refused("the input has no Kubernetes object".into()));
        }
        Ok(Session { service, input, outcome })
    }
}

pub fn tenant(text: &str) -> Result<TenantId, String> {
    let id = text.split_once('/').and_then(|(namespace, name)| TenantId::new(name, namespace).ok());
    id.ok_or_else(|| "write the host namespace, a slash and the name, like team-a/blue, each of a-z, 0-9 and -".into())
}

fn namespace(text: &str) -> Result<String, &'static str> {
    if is_dns_label(text) { Ok(text.into()) } else { Err("write up to 63 of a-z, 0-9 and -") }
}
