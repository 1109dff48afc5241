//! What one spell of load showed.

use std::time::Duration;

use anyhow::{Context, Result};
use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Sample {
    pub seconds: f64,
    /// The calls that got the right answer.
    pub answered: Latency,
    /// Those that the server turned away as too many.
    pub refused: Latency,
    /// Those that an open loop left out, because too many were outstanding.
    pub unsent: u64,
    /// The server's CPU time, user and system, for each answered call. Unknown for a server elsewhere.
    pub cpu_micros: Option<f64>,
}

impl Sample {
    pub fn per_second(&self) -> f64 {
        self.answered.calls as f64 / self.seconds
    }

    /// CPU time where that is known, else the time between answers.
    pub fn micros_per_call(&self) -> f64 {
        self.cpu_micros.unwrap_or_else(|| 1e6 / self.per_second())
    }

    /// The one in the middle by `key`.
    pub fn median(mut samples: Vec<Self>, key: impl Fn(&Self) -> f64) -> Result<Self> {
        samples.sort_by(|a, b| key(a).total_cmp(&key(b)));
        samples.get(samples.len() / 2).copied().context("no sample was taken")
    }
}

/// In milliseconds.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Latency {
    pub calls: u64,
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
    pub p999: f64,
    pub max: f64,
}

impl From<&Histogram<u64>> for Latency {
    fn from(micros: &Histogram<u64>) -> Self {
        let [p50, p90, p99, p999, max] = [0.5, 0.9, 0.99, 0.999, 1.0].map(|q| micros.value_at_quantile(q) as f64 / 1e3);
        Self { calls: micros.len(), p50, p90, p99, p999, max }
    }
}

/// A sample while it is being taken.
pub struct Tally {
    answered: Histogram<u64>,
    refused: Histogram<u64>,
    pub unsent: u64,
}

impl Tally {
    pub fn new() -> Result<Self> {
        const AN_HOUR_IN_MICROS: u64 = 3_600_000_000;
        let empty = Histogram::new_with_max(AN_HOUR_IN_MICROS, 3)?;
        Ok(Self { answered: empty.clone(), refused: empty, unsent: 0 })
    }

    pub fn answered(&mut self, latency: Duration) {
        self.answered.saturating_record(micros(latency));
    }

    pub fn refused(&mut self, latency: Duration) {
        self.refused.saturating_record(micros(latency));
    }

    pub fn sample(&self, elapsed: Duration, cpu: Option<Duration>) -> Sample {
        let cpu = cpu.filter(|cpu| !cpu.is_zero() && !self.answered.is_empty());
        Sample {
            seconds: elapsed.as_secs_f64(),
            answered: (&self.answered).into(),
            refused: (&self.refused).into(),
            unsent: self.unsent,
            cpu_micros: cpu.map(|cpu| micros(cpu) as f64 / self.answered.len() as f64),
        }
    }
}

fn micros(duration: Duration) -> u64 {
    duration.as_micros().try_into().unwrap_or(u64::MAX)
}
