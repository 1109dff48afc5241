//! What certificates and token keys share: both are read again and again, and the last good ones are kept.

use std::{path::Path, time::Duration};

use metrics::Gauge;

/// Mounted files change by a swap of symlinks, which polling sees and file notifications often miss.
pub const FILE_POLL_INTERVAL: Duration = Duration::from_secs(1);

/// A text file, less the byte order mark that some editors add.
pub async fn read_text(path: &Path) -> Result<String, String> {
    let text = tokio::fs::read_to_string(path).await.map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Tells the log and the metrics how refreshing goes. A problem that lasts is logged once.
pub struct Refreshed {
    source: &'static str,
    failing: Gauge,
    problem: Option<String>,
}

impl Refreshed {
    pub fn new(source: &'static str) -> Self {
        Self { source, failing: metrics::gauge!("vtranslate_refresh_failing", "source" => source), problem: None }
    }

    /// `Ok` holds whether anything changed.
    pub fn record(&mut self, outcome: Result<bool, String>) {
        let source = self.source;
        match &outcome {
            Ok(changed) if *changed || self.problem.is_some() => tracing::info!(source, "refreshed"),
            Err(problem) if self.problem.as_ref() != Some(problem) => {
                tracing::warn!(source, problem, "cannot refresh; keeping what was last read");
            }
            _ => {}
        }
        self.problem = outcome.err();
        self.failing.set(u8::from(self.problem.is_some()));
    }
}
