//! How much memory does a fleet take, and does it grow?

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::{
    drive::{Load, drive},
    report::{Findings, Line, Plot, Table, Target, number},
    servers::Lab,
    workloads::fleet,
};

const READINGS: u32 = 40;
/// Well below the peak even on a busy machine: a backlog would be measured too.
const CALLS_PER_SECOND: f64 = 200.0;

#[derive(Debug, Serialize, Deserialize)]
pub struct Memory {
    tenants: u16,
    calls: u64,
    /// Seconds, and resident MiB.
    readings: Vec<(f64, f64)>,
    /// The most that was ever resident, once the fleet has also run at its peak.
    most_mib: f64,
}

pub async fn measure(lab: &Lab) -> Result<Memory> {
    const NO_PROC: &str = "memory is read from Linux's /proc";
    let server = lab.translator().await?;
    let process = server.process.as_ref().context("the server is not ours")?;
    let (workload, tenants) = (fleet::mix(lab, &server).await?, lab.options.tenants);
    let (mut readings, mut seconds, mut calls) = (vec![], 0.0, 0);
    for _ in 0..READINGS {
        let load = Load::Gentle { per_second: CALLS_PER_SECOND };
        let sample = drive(&server, &workload, load, lab.options.soak / READINGS).await?;
        (seconds, calls) = (seconds + sample.seconds, calls + sample.answered.calls);
        let resident = process.resident_mib().context(NO_PROC)?;
        eprintln!("  {seconds:.0} s: {} MiB", number(resident));
        readings.push((seconds, resident));
    }
    drive(&server, &workload, Load::Closed { callers: 64 }, lab.options.sample * lab.options.rounds.into()).await?;
    Ok(Memory { tenants, calls, readings, most_mib: process.most_resident_mib().context(NO_PROC)? })
}

impl Memory {
    /// The mean of each quarter of the readings.
    fn quarters(&self) -> Vec<f64> {
        let mean = |readings: &[(f64, f64)]| readings.iter().map(|(_, mib)| mib).sum::<f64>() / readings.len() as f64;
        self.readings.chunks(READINGS as usize / 4).map(mean).collect()
    }
}

impl Findings for Memory {
    fn targets(&self) -> Vec<Target> {
        // The first quarter includes the warming up.
        let ([_, early, _, late], Some((seconds, _))) =
            (self.quarters().try_into().unwrap_or([0.0; 4]), self.readings.last())
        else {
            return vec![];
        };
        let [early_mib, late_mib, most] = [early, late, self.most_mib].map(number);
        vec![Target {
            measure: "Resident memory of the fleet",
            goal: "under 64 MiB, and flat".into(),
            measured: format!("{early_mib} MiB early and {late_mib} late in {seconds:.0} s; {most} at the peak"),
            met: self.most_mib < 64.0 && late < 1.05 * early,
        }]
    }

    fn table(&self) -> Table {
        Table {
            title: "Memory",
            note: format!(
                "{} tenants make {CALLS_PER_SECOND} calls a second between them: {} in all.",
                self.tenants, self.calls
            ),
            header: &["Quarter of the run", "Mean resident, MiB"],
            rows: (1..).zip(self.quarters()).map(|(quarter, mib)| vec![format!("{quarter}"), number(mib)]).collect(),
        }
    }

    fn plots(&self) -> Vec<Plot> {
        vec![Plot {
            name: "memory",
            title: "Resident memory",
            axes: ("seconds", "MiB"),
            logarithmic: false,
            lines: vec![Line { label: format!("{} tenants", self.tenants), points: self.readings.clone() }],
            faint_lines: vec![],
        }]
    }
}
