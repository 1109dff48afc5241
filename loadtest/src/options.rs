//! The command line.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum, value_parser};

use crate::parts::Part;

#[derive(Debug, Args)]
pub struct Options {
    /// The parts to run [default: all that can be]
    #[arg(long, value_name = "PART,PART", value_delimiter = ',')]
    only: Vec<Part>,
    /// In `cost`, run only the workloads whose name has this text, as for a profile [default: all]
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    pub workload: String,
    /// Where to write report.html, results.json and the plots
    #[arg(long, value_name = "DIR", default_value = "target/loadtest")]
    pub out: PathBuf,
    /// Keep the earlier results in --out for the parts that are not run
    #[arg(long)]
    pub keep: bool,
    /// How long one sample takes
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    pub sample: Duration,
    /// How many samples each figure is the median of
    #[arg(long, value_name = "N", default_value = "5", value_parser = value_parser!(u16).range(1..))]
    pub rounds: u16,
    /// How long memory is watched
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    pub soak: Duration,
    /// How many tenants the fleet has
    #[arg(long, value_name = "N", default_value = "1000", value_parser = value_parser!(u16).range(1..))]
    pub tenants: u16,
    /// How many nodes the larger snapshot has; the smaller has a tenth
    #[arg(long, value_name = "N", default_value = "1000", value_parser = value_parser!(u16).range(10..=5000))]
    pub nodes: u16,

    /// The server to start
    #[arg(long, env = "VTRANSLATE_BIN", value_name = "FILE", default_value = "target/release/vtranslate")]
    #[arg(help_heading = "Servers that it starts")]
    pub server: PathBuf,
    /// Holds the programs of loadtest/go
    #[arg(long, value_name = "DIR", default_value = "target/loadtest-go", help_heading = "Servers that it starts")]
    pub go_programs: PathBuf,

    /// Load every address of this name, and start nothing. Its other callers will suffer
    #[arg(long, value_name = "HOST:PORT", help_heading = "A running service")]
    pub target: Option<String>,
    /// Use TLS, and trust these PEM certificates
    #[arg(long, value_name = "FILE", requires = "target", help_heading = "A running service")]
    pub ca: Option<PathBuf>,
    /// Send the token in this file, which needs TLS
    #[arg(long, value_name = "FILE", requires = "ca", help_heading = "A running service")]
    pub token_file: Option<PathBuf>,
    /// Put every tenant in the token's namespace [default: one each, which needs an admin account]
    #[arg(long, value_name = "NAME", requires = "target", help_heading = "A running service")]
    pub namespace: Option<String>,
}

impl Options {
    pub fn parts(&self) -> Result<Vec<Part>> {
        let possible = |part: &Part| self.target.is_none() || !part.starts_servers();
        if self.only.is_empty() {
            return Ok(Part::value_variants().iter().copied().filter(possible).collect());
        }
        ensure!(self.only.iter().all(possible), "`memory` and `replicas` start their own servers; drop --target");
        Ok(self.only.clone())
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number from 0.001 to 86400")
}
