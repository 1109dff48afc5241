//! The machine, as far as Linux's `/proc` and `taskset` tell and allow.

use std::{fs, path::Path, process::Stdio};

use tokio::process::Command;

/// One core for the servers and another for the generator, so that every server is measured as a replica of one core.
pub struct Cores {
    servers: String,
}

impl Cores {
    /// Moves this process to its own core.
    pub async fn divide() -> Option<Self> {
        let cores = Self::try_divide().await;
        if cores.is_none() {
            eprintln!("warning: without two cores and `taskset`, the servers compete with the generator");
        }
        cores
    }

    async fn try_divide() -> Option<Self> {
        let allowed = proc_field("/proc/self/status", "Cpus_allowed_list")?;
        let mut cores = allowed.split([',', '-']);
        let (servers, generator) = (cores.next()?.to_owned(), cores.next_back()?);
        let mut pin = Command::new("taskset");
        pin.args(["--pid", "--cpu-list", generator, &std::process::id().to_string()]).stdout(Stdio::null());
        pin.status().await.ok()?.success().then_some(Self { servers })
    }

    pub fn server(&self, program: &Path) -> Command {
        let mut command = Command::new("taskset");
        command.args(["--cpu-list", &self.servers]).arg(program);
        command
    }
}

/// For the report.
pub fn hardware() -> String {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let model = proc_field("/proc/cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.into());
    format!("{cores} cores of {model}, {}", std::env::consts::OS)
}

/// The value in the first line of the form `name: value`.
pub fn proc_field(file: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let (_, value) = text.lines().filter_map(|line| line.split_once(':')).find(|(key, _)| key.trim() == name)?;
    Some(value.trim().to_owned())
}
