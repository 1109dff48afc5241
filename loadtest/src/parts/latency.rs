//! How long does a call take below the peak?

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::find_peak;
use crate::{
    drive::{Load, drive},
    report::{Findings, Line, Plot, Table, Target, number},
    sample::Sample,
    servers::{ECHO, GO, Lab, TRANSLATOR},
    workloads::{Tenant, pods},
};

const PERCENTS: [u8; 5] = [10, 25, 50, 75, 90];

#[derive(Debug, Serialize, Deserialize)]
pub struct Latency {
    replicas: usize,
    points: Vec<Point>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Point {
    server: String,
    percent: u8,
    offered_per_second: f64,
    median: Sample,
    /// Of every round, to show the noise.
    p99s: Vec<f64>,
}

pub async fn measure(lab: &Lab) -> Result<Latency> {
    let (translator, baselines) = (lab.translator().await?, lab.baselines().await?);
    let workload = pods::typical_create(&Tenant::usual(lab, &translator)).await?;
    let our_peak = find_peak(lab, &translator, &workload).await?;
    let mut servers = vec![(&translator, workload, our_peak)];
    for server in &baselines {
        let workload = pods::typical_round_trip(&Tenant::usual(lab, server)).await?;
        // The echo gets our rates, to be compared at each. A slower server gets shares of its own peak.
        let peak = find_peak(lab, server, &workload).await?.min(our_peak);
        servers.push((server, workload, peak));
    }

    let mut points = vec![];
    for percent in PERCENTS {
        let rate = |peak: f64| peak * f64::from(percent) / 100.0;
        let mut samples = vec![vec![]; servers.len()];
        for _ in 0..lab.options.rounds {
            for ((server, workload, peak), samples) in servers.iter().zip(&mut samples) {
                samples
                    .push(drive(server, workload, Load::Open { per_second: rate(*peak) }, lab.options.sample).await?);
            }
        }
        for ((server, _, peak), samples) in servers.iter().zip(samples) {
            let p99s = samples.iter().map(|sample| sample.answered.p99).collect();
            let median = Sample::median(samples, |sample| sample.answered.p99)?;
            eprintln!("  {} at {} calls/s: p99 {} ms", server.name, number(rate(*peak)), number(median.answered.p99));
            points.push(Point { server: server.name.into(), percent, offered_per_second: rate(*peak), median, p99s });
        }
    }
    Ok(Latency { replicas: translator.client.replicas.len(), points })
}

impl Latency {
    fn per_replica(&self, point: &Point) -> f64 {
        point.offered_per_second / self.replicas as f64
    }

    fn lines(&self, label: &'static str, y: impl Fn(&Sample) -> Option<f64>) -> [Line; 3] {
        [TRANSLATOR, ECHO, GO].map(|server| {
            let points = self.points.iter().filter(|point| point.server == server);
            let points = points.filter_map(|point| Some((self.per_replica(point), y(&point.median)?)));
            Line { label: format!("{server}{label}"), points: points.collect() }
        })
    }
}

impl Findings for Latency {
    fn targets(&self) -> Vec<Target> {
        let p99 = |server| {
            let at_half = self.points.iter().find(|point| point.server == server && point.percent == 50);
            at_half.map(|point| point.median.answered.p99)
        };
        let ratio = p99(TRANSLATOR).zip(p99(ECHO)).map(|(ours, echo)| ours / echo);
        Vec::from_iter(Target::at_most("p99 at half of our peak, against the echo's at that rate", 3.0, ratio))
    }

    fn table(&self) -> Table {
        let cells = |point: &Point| {
            let Sample { answered, refused, unsent, cpu_micros, .. } = point.median;
            let figures = [self.per_replica(point), answered.p50, answered.p99, answered.p999].map(number);
            let rest = [cpu_micros.map(number).unwrap_or_default(), (refused.calls + unsent).to_string()];
            [point.server.clone()].into_iter().chain(figures).chain(rest).collect()
        };
        Table {
            title: "Latency",
            note: "Creates of the typical pod in an open loop, timed from each call's planned start. Each row is the \
                   round with the median p99."
                .into(),
            header: &[
                "Server",
                "Calls/s per replica",
                "p50, ms",
                "p99, ms",
                "p99.9, ms",
                "CPU per pod, µs",
                "Unanswered",
            ],
            rows: self.points.iter().map(cells).collect(),
        }
    }

    fn plots(&self) -> Vec<Plot> {
        let x = "typical pods per second, per replica";
        vec![
            Plot {
                name: "latency",
                title: "Latency against load",
                axes: (x, "milliseconds"),
                logarithmic: true,
                lines: self.lines(", p99", |sample| Some(sample.answered.p99)).into(),
                faint_lines: self.lines(", p50", |sample| Some(sample.answered.p50)).into(),
            },
            Plot {
                name: "cpu",
                title: "Server CPU for each pod",
                axes: (x, "microseconds"),
                logarithmic: false,
                lines: self.lines("", |sample| sample.cpu_micros).into(),
                faint_lines: vec![],
            },
        ]
    }
}
