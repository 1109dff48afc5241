//! Are calls spread evenly, and does a new replica get its share? That is up to the client, so the real one is used.

use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tokio::{io::AsyncWriteExt, process::Command};

use crate::{
    report::{Findings, Table, Target, number},
    servers::Lab,
    workloads::pods,
};

#[derive(Debug, Serialize, Deserialize)]
pub struct Replicas {
    age_seconds: f64,
    #[serde(flatten)]
    seen: Seen,
}

/// What `loadtest/go/balance` prints.
#[derive(Debug, Serialize, Deserialize)]
struct Seen {
    before: Vec<u32>,
    after: Vec<u32>,
    join_seconds: f64,
    caller_micros: f64,
}

pub async fn measure(lab: &Lab) -> Result<Replicas> {
    let age = lab.options.sample * 20;
    let age_flag = format!("{}ms", age.as_millis());
    let replicas = lab.start_replicas(4, &["--max-connection-age".into(), (&age_flag).into()]).await?;
    let program = lab.options.go_programs.join("balance");
    let mut balance = Command::new(&program)
        .args(["-age", &age_flag, "-calls", &(120 * u32::from(lab.options.rounds)).to_string()])
        .args(replicas.iter().map(|replica| replica.address.to_string()))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .with_context(|| format!("cannot start {}; `make loadtest` builds it", program.display()))?;
    balance.stdin.take().context("its input is not piped")?.write_all(pods::TYPICAL.as_bytes()).await?;
    let output = balance.wait_with_output().await?;
    ensure!(output.status.success(), "the Go client failed");
    Ok(Replicas { age_seconds: age.as_secs_f64(), seen: serde_json::from_slice(&output.stdout)? })
}

/// How far the worst replica is from an even share.
fn percent_off_even(calls: &[u32]) -> f64 {
    let even = f64::from(calls.iter().sum::<u32>()) / calls.len() as f64;
    calls.iter().map(|calls| 100.0 * (f64::from(*calls) / even - 1.0).abs()).fold(0.0, f64::max)
}

impl Findings for Replicas {
    fn targets(&self) -> Vec<Target> {
        let off = percent_off_even(&self.seen.before).max(percent_off_even(&self.seen.after));
        let ages = self.seen.join_seconds / self.age_seconds;
        vec![Target {
            measure: "Three replicas behind one name, then a fourth",
            goal: "within 10% of even, within one connection age".into(),
            measured: format!("within {off:.1}% of even, after {ages:.2} of an age"),
            met: off <= 10.0 && ages <= 1.0,
        }]
    }

    fn table(&self) -> Table {
        let calls = |calls: &[u32], replica: usize| calls.get(replica).map(u32::to_string).unwrap_or_default();
        let row = |replica| {
            vec![format!("{}", replica + 1), calls(&self.seen.before, replica), calls(&self.seen.after, replica)]
        };
        Table {
            title: "Replicas",
            note: format!(
                "The Go client calls one name, with a connection age of {} s. A typed pod, there and back, costs the \
                 caller {} µs of CPU.",
                number(self.age_seconds),
                number(self.seen.caller_micros),
            ),
            header: &["Replica", "Calls with three", "Calls with four"],
            rows: (0..self.seen.after.len()).map(row).collect(),
        }
    }
}
