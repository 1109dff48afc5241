//! The servers under test.

mod credentials;
mod machine;
mod process;

use std::{ffi::OsString, fs, net::SocketAddr, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use tokio::process::Command;

use self::machine::Cores;
pub use self::{credentials::Credentials, machine::hardware, process::Process};
use crate::{
    client::{Client, Security},
    options::Options,
};

pub const TRANSLATOR: &str = "vtranslate";
pub const SECURED: &str = "vtranslate, TLS and token";
pub const ECHO: &str = "tonic echo";
pub const GO: &str = "Go baseline";

pub const ANY_PORT: &str = "127.0.0.1:0";

pub struct Server {
    pub name: &'static str,
    pub client: Arc<Client>,
    /// Absent for `--target`.
    pub process: Option<Process>,
}

impl Server {
    pub async fn new(name: &'static str, process: Process, security: Security) -> Result<Self> {
        let client = Client::connect(&process.address.to_string(), security).await?;
        Ok(Self { name, client: client.into(), process: Some(process) })
    }

    pub fn cpu_time(&self) -> Option<Duration> {
        self.process.as_ref()?.cpu_time()
    }
}

/// Hands each part fresh servers, so that none inherits another's heap.
pub struct Lab {
    pub options: Options,
    cores: Option<Cores>,
}

impl Lab {
    pub async fn open(options: Options) -> Self {
        if options.target.is_some() { Self::unpinned(options) } else { Self { options, cores: Cores::divide().await } }
    }

    pub fn unpinned(options: Options) -> Self {
        Self { options, cores: None }
    }

    /// `--target`, or a server with the default settings.
    pub async fn translator(&self) -> Result<Server> {
        let Some(target) = &self.options.target else {
            return Server::new(TRANSLATOR, self.start_translator(ANY_PORT, &[]).await?, Security::default()).await;
        };
        let read = |path: &Path| fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()));
        let token = self.options.token_file.as_deref().map(read).transpose()?;
        let security = match &self.options.ca {
            Some(ca) => Security::new(read(ca)?.as_bytes(), token.as_deref()).context("check --ca and --token-file")?,
            None => Security::default(),
        };
        Ok(Server { name: TRANSLATOR, client: Client::connect(target, security).await?.into(), process: None })
    }

    /// A server as the chart runs it. There is none with `--target`.
    pub async fn secured(&self) -> Result<Option<Server>> {
        if self.options.target.is_some() {
            return Ok(None);
        }
        let credentials = Credentials::new()?;
        let process = self.start_translator(ANY_PORT, &credentials.install(&self.options.out)?).await?;
        let security = Security::new(credentials.certificate.as_bytes(), Some(&credentials.token))?;
        Server::new(SECURED, process, security).await.map(Some)
    }

    /// The echo and the Go server. There are none with `--target`.
    pub async fn baselines(&self) -> Result<Vec<Server>> {
        if self.options.target.is_some() {
            return Ok(vec![]);
        }
        let echo = Process::start(self.command(&std::env::current_exe()?).args(["echo", "--listen", ANY_PORT])).await?;
        let go = Process::start(&mut self.command(&self.options.go_programs.join("baseline"))).await?;
        Ok(vec![Server::new(ECHO, echo, Security::default()).await?, Server::new(GO, go, Security::default()).await?])
    }

    pub async fn start_translator(&self, listen: &str, flags: &[OsString]) -> Result<Process> {
        let rules = self.options.out.join("rules.yaml");
        fs::write(&rules, include_str!("../../rules.yaml"))?;
        let mut command = self.command(&self.options.server);
        command.args(["serve", "--listen", listen, "--metrics-listen", ANY_PORT, "--rules"]).arg(rules).args(flags);
        Process::start(&mut command).await
    }

    /// `count` servers on one port of 127.0.0.1, 127.0.0.2 and so on, as the pods of a Service would be.
    pub async fn start_replicas(&self, count: u8, flags: &[OsString]) -> Result<Vec<Process>> {
        let mut replicas: Vec<Process> = vec![];
        for host in 1..=count {
            let listen =
                SocketAddr::from(([127, 0, 0, host], replicas.first().map_or(0, |first| first.address.port())));
            replicas.push(self.start_translator(&listen.to_string(), flags).await?);
        }
        Ok(replicas)
    }

    /// Without the caller's environment, in which a `VTRANSLATE_*` or `GOGC` would change what is measured.
    fn command(&self, program: &Path) -> Command {
        let mut command = self.cores.as_ref().map_or_else(|| Command::new(program), |cores| cores.server(program));
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }
}
