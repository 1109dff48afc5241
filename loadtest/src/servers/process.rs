//! A server that this run has started, and what it consumes.

use std::{fs, net::SocketAddr, process::Stdio, time::Duration};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use super::machine::proc_field;

/// `USER_HZ`, which Linux keeps at 100 whatever its own clock does.
const CPU_TICK: Duration = Duration::from_millis(10);

/// It is killed when dropped.
pub struct Process {
    pub address: SocketAddr,
    child: Child,
}

#[derive(Deserialize)]
struct Serving {
    listen: SocketAddr,
}

impl Process {
    /// Returns once the server has logged its address.
    pub async fn start(command: &mut Command) -> Result<Self> {
        let failure = "cannot start a server; check --server and --go-programs, whose files `make loadtest` builds";
        let mut child = command.stderr(Stdio::piped()).kill_on_drop(true).spawn().context(failure)?;
        let mut log = BufReader::new(child.stderr.take().context("the log is not piped")?);
        let mut logged = String::new();
        while log.read_line(&mut logged).await? > 0 {
            if let Some(Ok(Serving { listen })) = logged.lines().last().map(serde_json::from_str) {
                tokio::spawn(async move { tokio::io::copy(&mut log, &mut tokio::io::sink()).await });
                return Ok(Self { address: listen, child });
            }
        }
        bail!("{failure}\n{logged}")
    }

    /// User and system time, of all threads.
    pub fn cpu_time(&self) -> Option<Duration> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id()?)).ok()?;
        let (_, after_name) = stat.rsplit_once(')')?;
        let times = after_name.split_whitespace().skip(11).take(2);
        times.map(|ticks| Some(CPU_TICK * ticks.parse().ok()?)).sum()
    }

    pub fn resident_mib(&self) -> Option<f64> {
        self.mib("VmRSS")
    }

    pub fn most_resident_mib(&self) -> Option<f64> {
        self.mib("VmHWM")
    }

    fn mib(&self, field: &str) -> Option<f64> {
        let size = proc_field(&format!("/proc/{}/status", self.child.id()?), field)?;
        Some(size.strip_suffix(" kB")?.parse::<f64>().ok()? / 1024.0)
    }
}
