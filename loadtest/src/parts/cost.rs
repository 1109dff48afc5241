//! What does a call cost? Every workload runs at its peak, in turns with the baselines.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    drive::{Load, drive},
    report::{Findings, Table, Target, number},
    sample::Sample,
    servers::{ECHO, GO, Lab, Server, TRANSLATOR},
    workloads::{
        Tenant, Workload, budget, fleet,
        pods::{self, TYPICAL_CREATE},
        scheduling,
    },
};

const TYPICAL_UNCHANGED: &str = "no-change update, typical pod";
const BATCH: &str = "batch of 100 typical pods";
const TIMES_10: &str = "create, 10 times the typical pod";
const TIMES_100: &str = "create, 100 times the typical pod";
const SIZES: [(&str, &str, &str); 3] = [
    (pods::SMALL, "create, small pod", "no-change update, small pod"),
    (pods::TYPICAL, TYPICAL_CREATE, TYPICAL_UNCHANGED),
    (pods::LARGE, "create, large pod", "no-change update, large pod"),
];

#[derive(Debug, Serialize, Deserialize)]
pub struct Cost {
    replicas: usize,
    rows: Vec<Row>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Row {
    workload: String,
    server: String,
    request_bytes: usize,
    pods_per_call: Option<u32>,
    median: Sample,
    /// Of every round, to show the noise.
    micros_per_call: Vec<f64>,
}

pub async fn measure(lab: &Lab) -> Result<Cost> {
    let (translator, secured, baselines) = (lab.translator().await?, lab.secured().await?, lab.baselines().await?);
    let mut pairs = vec![];
    for (pod, name, _) in SIZES {
        let pod = pods::parse(pod)?;
        for server in std::iter::once(&translator).chain(secured.iter().filter(|_| name == TYPICAL_CREATE)) {
            pairs.push((server, Workload::of(name, Some(1), pods::create(&Tenant::usual(lab, server), &pod).await?)));
        }
        for server in &baselines {
            pairs.push((
                server,
                Workload::of(name, Some(1), pods::round_trip(&Tenant::usual(lab, server), &pod).await?),
            ));
        }
    }
    pairs.extend(beyond_baselines(lab, &translator).await?.into_iter().map(|workload| (&translator, workload)));
    pairs.retain(|(_, workload)| workload.name.contains(&lab.options.workload));
    ensure!(!pairs.is_empty(), "no workload's name has the text of --workload; try \"typical pod\"");

    let mut samples = vec![vec![]; pairs.len()];
    for round in 1..=lab.options.rounds {
        for ((server, workload), samples) in pairs.iter().zip(&mut samples) {
            // Enough to keep the server busy, and few enough that large calls end with their sample.
            let callers = ((1 << 20) / workload.mean_request_bytes()).clamp(3, 64) * server.client.replicas.len();
            let sample = drive(server, workload, Load::Closed { callers }, lab.options.sample).await?;
            ensure!(sample.answered.calls > 0, "{} refused every call of {}", server.name, workload.name);
            eprintln!("  round {round}: {} on {}: {} µs", workload.name, server.name, number(sample.micros_per_call()));
            samples.push(sample);
        }
    }
    let rows = pairs.iter().zip(samples).map(|((server, workload), samples)| {
        Ok(Row {
            workload: workload.name.into(),
            server: server.name.into(),
            request_bytes: workload.mean_request_bytes(),
            pods_per_call: workload.pods_per_call,
            micros_per_call: samples.iter().map(Sample::micros_per_call).collect(),
            median: Sample::median(samples, Sample::micros_per_call)?,
        })
    });
    Ok(Cost { replicas: translator.client.replicas.len(), rows: rows.collect::<Result<_>>()? })
}

/// The workloads that only a real translator can answer.
async fn beyond_baselines(lab: &Lab, server: &Server) -> Result<Vec<Workload>> {
    let (tenant, typical) = (Tenant::usual(lab, server), pods::parse(pods::TYPICAL)?);
    let mut workloads = vec![];
    for (pod, _, name) in SIZES {
        workloads.push(Workload::of(name, Some(1), pods::unchanged(&tenant, &pods::parse(pod)?).await?));
    }
    workloads.extend([
        Workload::of("status to the virtual side, typical pod", Some(1), pods::started(&tenant, &typical).await?),
        Workload::of(BATCH, Some(100), pods::batch(&tenant, &typical, 100).await?),
        Workload::of(TIMES_10, Some(1), pods::create(&tenant, &pods::enlarged(&typical, 10)).await?),
        Workload::of(TIMES_100, Some(1), pods::create(&tenant, &pods::enlarged(&typical, 100)).await?),
        Workload::of("budget over 10 typical pods", None, budget::count(&tenant).await?),
        Workload::of("scheduling, small snapshot", None, scheduling::check(&tenant, lab.options.nodes / 10).await?),
        Workload::of("scheduling, large snapshot", None, scheduling::check(&tenant, lab.options.nodes).await?),
        fleet::mix(lab, server).await?,
    ]);
    Ok(workloads)
}

impl Cost {
    fn micros_per_pod(&self, workload: &str, server: &str) -> Option<f64> {
        let row = self.rows.iter().find(|row| row.workload == workload && row.server == server)?;
        Some(row.median.micros_per_call() / f64::from(row.pods_per_call?))
    }

    /// The cost of a pod there, where a typical create on the translator is 1.
    fn relative(&self, workload: &str, server: &str) -> Option<f64> {
        Some(self.micros_per_pod(workload, server)? / self.micros_per_pod(TYPICAL_CREATE, TRANSLATOR)?)
    }
}

impl Findings for Cost {
    fn targets(&self) -> Vec<Target> {
        let ours = |workload| self.relative(workload, TRANSLATOR);
        let worst_step = ours(TIMES_10).zip(ours(TIMES_100)).map(|(ten, hundred)| ten.max(hundred / ten));
        let targets = [
            Target::at_least("Throughput against the echo", 0.33, self.relative(TYPICAL_CREATE, ECHO)),
            Target::at_least("Throughput against the Go baseline", 3.0, self.relative(TYPICAL_CREATE, GO)),
            Target::at_most("A no-change update against a create", 2.5, ours(TYPICAL_UNCHANGED)),
            Target::at_most("A pod in a batch of 100 against a single call", 0.75, ours(BATCH)),
            Target::at_most("An object ten times the size, the worse of two steps", 12.0, worst_step),
        ];
        targets.into_iter().flatten().collect()
    }

    fn table(&self) -> Table {
        let cells = |row: &Row| {
            let cpu = row.median.cpu_micros;
            vec![
                row.workload.clone(),
                row.server.clone(),
                number(row.request_bytes as f64 / 1e3),
                number(row.median.per_second() / self.replicas as f64),
                cpu.map(number).unwrap_or_default(),
                cpu.zip(row.pods_per_call).map(|(cpu, pods)| number(cpu / f64::from(pods))).unwrap_or_default(),
            ]
        };
        Table {
            title: "Cost",
            note: "Closed loop. CPU time is the server's, user and system, in the median round; \
                   it is unknown with --target."
                .into(),
            header: &["Workload", "Server", "Request, KB", "Calls/s per replica", "CPU per call, µs", "Per pod, µs"],
            rows: self.rows.iter().map(cells).collect(),
        }
    }
}
