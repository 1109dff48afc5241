//! The two ways to apply load.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use tokio::{task::JoinSet, time::timeout};
use tonic::{Code, Status};

use crate::{
    client::Client,
    sample::{Sample, Tally},
    servers::Server,
    workloads::Workload,
};

/// Longer than the server's own timeout.
const PATIENCE: Duration = Duration::from_mins(2);
/// An open loop that is this far behind leaves calls out, rather than run out of memory.
const MAX_OUTSTANDING: usize = 20_000;

#[derive(Debug, Clone, Copy)]
pub enum Load {
    /// So many callers, each of which sends again when it has its answer. This finds the peak.
    Closed { callers: usize },
    /// Calls start on a schedule, however slow the server is, and their latency counts from the planned start.
    Open { per_second: f64 },
    /// The same without a busy core, at the price of a millisecond's error in each latency.
    Gentle { per_second: f64 },
}

/// Applies `load` for `duration`, and waits for the last answers.
pub async fn drive(server: &Server, workload: &Workload, load: Load, duration: Duration) -> Result<Sample> {
    let run =
        Arc::new(Run { client: Arc::clone(&server.client), workload: workload.clone(), tally: Tally::new()?.into() });
    let (cpu_before, start) = (server.cpu_time(), Instant::now());
    let end = start + duration;
    let finish = async {
        match load {
            Load::Closed { callers } => run.closed_loop(callers, end).await,
            Load::Open { per_second } => run.open_loop(per_second, start, end, spin_until).await,
            Load::Gentle { per_second } => run.open_loop(per_second, start, end, sleep_until).await,
        }
    };
    let context = || format!("{} on {}", workload.name, server.name);
    timeout(duration + PATIENCE, finish).await.context("a call was never answered").flatten().with_context(context)?;
    let cpu = server.cpu_time().zip(cpu_before).map(|(after, before)| after.saturating_sub(before));
    Ok(run.tally().sample(start.elapsed().max(duration), cpu))
}

struct Run {
    client: Arc<Client>,
    workload: Workload,
    tally: Mutex<Tally>,
}

impl Run {
    async fn closed_loop(self: &Arc<Self>, callers: usize, end: Instant) -> Result<()> {
        finish((0..callers).map(|_| Arc::clone(self).call_until(end)).collect()).await
    }

    async fn call_until(self: Arc<Self>, end: Instant) -> Result<()> {
        loop {
            self.call(Instant::now()).await?;
            if Instant::now() >= end {
                return Ok(());
            }
        }
    }

    async fn open_loop(
        self: &Arc<Self>,
        per_second: f64,
        start: Instant,
        end: Instant,
        wait_until: impl AsyncFn(Instant),
    ) -> Result<()> {
        let gap = Duration::try_from_secs_f64(per_second.recip())?.max(Duration::from_nanos(1));
        let mut calls = JoinSet::new();
        for planned in std::iter::successors(Some(start), |last| Some(*last + gap)).take_while(|next| *next < end) {
            wait_until(planned).await;
            while let Some(ended) = calls.try_join_next() {
                ended??;
            }
            if calls.len() < MAX_OUTSTANDING {
                let run = Arc::clone(self);
                calls.spawn(async move { run.call(planned).await });
            } else {
                self.tally().unsent += 1;
            }
        }
        finish(calls).await
    }

    /// Answers are pure, so a right one has the very bytes of the one that was examined when the workload was made.
    async fn call(&self, planned: Instant) -> Result<()> {
        let exchange = self.workload.next();
        match self.client.send(&exchange.call).await? {
            Ok(answer) if answer == exchange.answer => self.tally().answered(planned.elapsed()),
            Ok(_) => bail!("the same request got two different answers"),
            Err(status) if is_refusal(&status) => self.tally().refused(planned.elapsed()),
            Err(status) => return Err(status.into()),
        }
        Ok(())
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What a server may answer when it has too much to do.
fn is_refusal(status: &Status) -> bool {
    matches!(status.code(), Code::Unavailable | Code::ResourceExhausted)
}

async fn finish(mut calls: JoinSet<Result<()>>) -> Result<()> {
    while let Some(ended) = calls.join_next().await {
        ended??;
    }
    Ok(())
}

/// A timer fires up to a millisecond late, which is several times the latency that is measured.
async fn spin_until(instant: Instant) {
    while Instant::now() < instant {
        tokio::task::yield_now().await;
    }
}

async fn sleep_until(instant: Instant) {
    tokio::time::sleep_until(instant.into()).await;
}
