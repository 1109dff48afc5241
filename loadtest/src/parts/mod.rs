//! The questions that the load test asks, one per file.

pub mod cost;
pub mod latency;
pub mod memory;
pub mod neighbour;
pub mod overload;
pub mod replicas;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::{
    drive::{Load, drive},
    report::{Report, number},
    servers::{Lab, Server},
    workloads::Workload,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Part {
    /// The peak of each workload, and the CPU time of a call
    Cost,
    /// Latency at fixed rates below the peak
    Latency,
    /// Small calls, while another tenant sends large snapshots
    Neighbour,
    /// Twice the peak
    Overload,
    /// How the Go client spreads its calls, and finds a new replica
    Replicas,
    /// Resident memory under the fleet's calls
    Memory,
}

impl Part {
    pub fn starts_servers(self) -> bool {
        matches!(self, Self::Replicas | Self::Memory)
    }

    pub async fn run(self, lab: &Lab, report: &mut Report) -> Result<()> {
        match self {
            Self::Cost => report.cost = Some(cost::measure(lab).await?),
            Self::Latency => report.latency = Some(latency::measure(lab).await?),
            Self::Neighbour => report.neighbour = Some(neighbour::measure(lab).await?),
            Self::Overload => report.overload = Some(overload::measure(lab).await?),
            Self::Replicas => report.replicas = Some(replicas::measure(lab).await?),
            Self::Memory => report.memory = Some(memory::measure(lab).await?),
        }
        Ok(())
    }
}

/// The most calls per second that a closed loop gets answered, with any number of callers.
async fn find_peak(lab: &Lab, server: &Server, workload: &Workload) -> Result<f64> {
    let mut peak = 0.0_f64;
    for callers in [16, 64, 256] {
        let load = Load::Closed { callers: callers * server.client.replicas.len() };
        peak = peak.max(drive(server, workload, load, lab.options.sample).await?.per_second());
    }
    ensure!(peak > 0.0, "{} refused every call", server.name);
    eprintln!("  {} peaks at {} calls/s", server.name, number(peak));
    Ok(peak)
}
