//! How much memory does a fleet take, and does it grow?

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::{
    drive::{Load, drive},
    report::{Findings, Line, Plot, Table, Target, number},
    servers::{Lab, Process, Server},
    workloads::{Workload, fleet},
};

const READINGS: u32 = 40;
/// Well below the peak even on a busy machine: a backlog would be measured too.
const CALLS_PER_SECOND: f64 = 200.0;
const NO_PROC: &str = "memory is read from Linux's /proc";

/// Two servers side by side, which tell the cost of tenants from that of their connections.
#[derive(Debug, Serialize, Deserialize)]
pub struct Memory {
    tenants: u16,
    shared_connections: Soak,
    own_connections: Soak,
}

#[derive(Debug, Serialize, Deserialize)]
struct Soak {
    /// Seconds, and resident MiB.
    readings: Vec<(f64, f64)>,
    /// The most that was ever resident, once the fleet has also run at its peak.
    most_mib: f64,
}

pub async fn measure(lab: &Lab) -> Result<Memory> {
    let (shared, mut own, tenants) = (lab.translator().await?, lab.translator().await?, lab.options.tenants);
    let one_each = own.client.another(tenants.into()).await;
    own.client = one_each.context("each tenant needs a connection; raise `ulimit -n`")?.into();
    let (shared_mix, own_mix) = (fleet::mix(lab, &shared).await?, fleet::mix(lab, &own).await?);
    let readings = tokio::try_join!(watch(lab, &shared, &shared_mix), watch(lab, &own, &own_mix))?;
    Ok(Memory {
        tenants,
        shared_connections: Soak { readings: readings.0, most_mib: at_peak(lab, &shared, &shared_mix).await? },
        own_connections: Soak { readings: readings.1, most_mib: at_peak(lab, &own, &own_mix).await? },
    })
}

async fn watch(lab: &Lab, server: &Server, workload: &Workload) -> Result<Vec<(f64, f64)>> {
    let (mut readings, mut seconds) = (vec![], 0.0);
    for _ in 0..READINGS {
        let load = Load::Gentle { per_second: CALLS_PER_SECOND };
        seconds += drive(server, workload, load, lab.options.soak / READINGS).await?.seconds;
        let resident = server.process.as_ref().and_then(Process::resident_mib).context(NO_PROC)?;
        eprintln!("  {seconds:.0} s: {} MiB", number(resident));
        readings.push((seconds, resident));
    }
    Ok(readings)
}

async fn at_peak(lab: &Lab, server: &Server, workload: &Workload) -> Result<f64> {
    drive(server, workload, Load::Closed { callers: 64 }, lab.options.sample * lab.options.rounds.into()).await?;
    server.process.as_ref().and_then(Process::most_resident_mib).context(NO_PROC)
}

impl Soak {
    /// The mean of each quarter of the readings.
    fn quarters(&self) -> Vec<f64> {
        let mean = |readings: &[(f64, f64)]| readings.iter().map(|(_, mib)| mib).sum::<f64>() / readings.len() as f64;
        self.readings.chunks(READINGS as usize / 4).map(mean).collect()
    }

    fn target(&self, measure: &'static str) -> Option<Target> {
        // The first quarter includes the warming up.
        let ([_, early, _, late], (seconds, _)) = (self.quarters().try_into().ok()?, self.readings.last()?);
        let [early_mib, late_mib, most] = [early, late, self.most_mib].map(number);
        Some(Target {
            measure,
            goal: "under 64 MiB, and under 5% growth".into(),
            measured: format!("{early_mib} MiB early and {late_mib} late in {seconds:.0} s; {most} at the peak"),
            met: self.most_mib < 64.0 && late < 1.05 * early,
        })
    }
}

impl Findings for Memory {
    fn targets(&self) -> Vec<Target> {
        let shared = self.shared_connections.target("Resident memory of the fleet, on four connections");
        let own = self.own_connections.target("The same, with a connection for each tenant");
        shared.into_iter().chain(own).collect()
    }

    fn table(&self) -> Table {
        let quarters = self.shared_connections.quarters().into_iter().zip(self.own_connections.quarters());
        let cells = |(quarter, (shared, own))| vec![format!("{quarter}"), number(shared), number(own)];
        Table {
            title: "Memory",
            note: format!("Mean resident MiB while {} tenants make {CALLS_PER_SECOND} calls a second.", self.tenants),
            header: &["Quarter of the run", "On four connections", "With a connection each"],
            rows: (1..).zip(quarters).map(cells).collect(),
        }
    }

    fn plots(&self) -> Vec<Plot> {
        let line = |label: &str, soak: &Soak| Line { label: label.into(), points: soak.readings.clone() };
        vec![Plot {
            name: "memory",
            title: "Resident memory",
            axes: ("seconds", "MiB"),
            logarithmic: false,
            lines: vec![
                line("four connections", &self.shared_connections),
                line("a connection each", &self.own_connections),
            ],
            faint_lines: vec![],
        }]
    }
}
