//! The results, as JSON, Markdown and one HTML page.

mod plot;
mod table;
mod target;

use std::{fs, path::Path};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use self::table::escape;
pub use self::{
    plot::{Line, Plot},
    table::{Table, number},
    target::Target,
};
use crate::{
    options::Options,
    parts::{
        cost::Cost, latency::Latency, memory::Memory, neighbour::Neighbour, overload::Overload, replicas::Replicas,
    },
    servers::hardware,
};

/// How a part shows what it measured.
pub trait Findings {
    fn targets(&self) -> Vec<Target>;
    fn table(&self) -> Table;
    fn plots(&self) -> Vec<Plot> {
        vec![]
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    setup: String,
    pub cost: Option<Cost>,
    pub latency: Option<Latency>,
    pub neighbour: Option<Neighbour>,
    pub overload: Option<Overload>,
    pub replicas: Option<Replicas>,
    pub memory: Option<Memory>,
}

impl Report {
    pub fn begin(options: &Options) -> Result<Self> {
        let mut report = Self::default();
        if options.keep {
            let path = options.out.join("results.json");
            let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
            report = read().with_context(|| format!("cannot read {}; drop --keep", path.display()))?;
        }
        let target = options.target.as_deref().unwrap_or("servers on loopback");
        let (rounds, sample) = (options.rounds, options.sample.as_secs_f64());
        report.setup = format!("Against {target}, from {}. Rounds: {rounds}, of {sample} s.", hardware());
        Ok(report)
    }

    pub fn save(&self, directory: &Path) -> Result<()> {
        let mut body = format!("<p>{}</p>\n{}", escape(&self.setup), self.targets().html());
        for findings in self.findings() {
            body += &findings.table().html();
            for plot in findings.plots().iter().filter(|plot| !plot.is_empty()) {
                let svg = plot.svg()?;
                fs::write(directory.join(plot.name).with_extension("svg"), &svg)?;
                body += &svg;
            }
        }
        fs::write(directory.join("report.html"), include_str!("page.html").replace("<!-- results -->", &body))?;
        Ok(fs::write(directory.join("results.json"), serde_json::to_string_pretty(self)?)?)
    }

    /// The targets come last, where a terminal leaves them in view.
    pub fn markdown(&self) -> String {
        let tables = self.findings().map(Findings::table).chain([self.targets()]).map(|table| table.markdown());
        [self.setup.clone()].into_iter().chain(tables).collect::<Vec<_>>().join("\n\n")
    }

    fn findings(&self) -> impl Iterator<Item = &dyn Findings> {
        fn erased(findings: Option<&impl Findings>) -> Option<&dyn Findings> {
            findings.map(|findings| findings as _)
        }
        let parts = [
            erased(self.cost.as_ref()),
            erased(self.latency.as_ref()),
            erased(self.neighbour.as_ref()),
            erased(self.overload.as_ref()),
            erased(self.replicas.as_ref()),
            erased(self.memory.as_ref()),
        ];
        parts.into_iter().flatten()
    }

    fn targets(&self) -> Table {
        Table {
            title: "Targets",
            note: "A ratio is of the time for the typical pod: the server's CPU time, where that is known.".into(),
            header: &["Measure", "Target", "Measured", "Met"],
            rows: self.findings().flat_map(Findings::targets).map(Target::cells).collect(),
        }
    }
}
