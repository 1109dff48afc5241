//! Do one tenant's large calls hold up another's small ones?

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::find_peak;
use crate::{
    drive::{Load, drive},
    report::{Findings, Table, Target, number},
    sample::Sample,
    servers::{Lab, Process, Server},
    workloads::{Tenant, Workload, pods, scheduling},
};

#[derive(Debug, Serialize, Deserialize)]
pub struct Neighbour {
    alone: Sample,
    beside: Sample,
    snapshots: Sample,
    /// What one snapshot takes when the server has nothing else to do.
    snapshot_alone: Sample,
    most_resident_mib: Option<f64>,
}

pub async fn measure(lab: &Lab) -> Result<Neighbour> {
    let server = lab.translator().await?;
    let neighbour = Server { name: server.name, client: server.client.another(2).await?.into(), process: None };
    let creates = pods::typical_create(&Tenant::usual(lab, &server)).await?;
    let snapshot = scheduling::check(&Tenant::new(lab, &neighbour, "neighbour"), lab.options.nodes).await?;
    let snapshots = Workload::of("snapshots", None, snapshot);

    let load = Load::Open { per_second: find_peak(lab, &server, &creates).await? / 10.0 };
    let duration = lab.options.sample * lab.options.rounds.into();
    let alone = drive(&server, &creates, load, duration).await?;
    let snapshot_alone = drive(&neighbour, &snapshots, Load::Closed { callers: 1 }, lab.options.sample).await?;
    let (beside, snapshots) = tokio::try_join!(
        drive(&server, &creates, load, duration),
        drive(&neighbour, &snapshots, Load::Closed { callers: 2 * server.client.replicas.len() }, duration),
    )?;
    let most_resident_mib = server.process.as_ref().and_then(Process::most_resident_mib);
    Ok(Neighbour { alone, beside, snapshots, snapshot_alone, most_resident_mib })
}

impl Findings for Neighbour {
    fn targets(&self) -> Vec<Target> {
        let (small, lost) = (self.beside.answered, self.beside.refused.calls + self.beside.unsent);
        let snapshot = self.snapshot_alone.answered.p50;
        let [p99, max, snapshot_ms] = [small.p99, small.max, snapshot].map(number);
        vec![Target {
            measure: "While another tenant sends large snapshots",
            goal: "no call fails, or takes as long as a snapshot".into(),
            measured: format!("{lost} fail; p99 {p99} ms, the slowest {max} ms; a snapshot takes {snapshot_ms} ms"),
            met: lost == 0 && small.max < snapshot,
        }]
    }

    fn table(&self) -> Table {
        let memory = self.most_resident_mib.map(|mib| format!(" The server held at most {} MiB.", number(mib)));
        let note = "Creates at a tenth of the peak, while two snapshots per replica are always in flight.";
        Table::of_samples(
            "A noisy neighbour",
            note.to_owned() + &memory.unwrap_or_default(),
            &[
                ("creates, alone", self.alone),
                ("creates, beside snapshots", self.beside),
                ("snapshots, alone", self.snapshot_alone),
                ("snapshots, beside creates", self.snapshots),
            ],
        )
    }
}
