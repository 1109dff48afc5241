//! Threads for the calls that would hold up an I/O thread.

use std::{
    num::NonZero,
    sync::{Arc, LazyLock},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::server::{method::Method, refusal::Refusal};

/// Half a millisecond of work, or thereabouts.
const MAX_INLINE_BYTES: usize = 64 << 10;
const MAX_MEDIUM_BYTES: usize = 1 << 20;

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));

/// Calls wait only behind those of their own order of size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Medium,
    Large,
}

impl Lane {
    /// `None` for a call that is done sooner than it could be handed to another thread.
    pub fn of(method: Method, request_bytes: usize) -> Option<Self> {
        // Their work is a product (items by context, replicas by nodes), which a small request can make large.
        let multiplies = matches!(method, Method::BatchTranslateObjects | Method::CheckScheduling);
        match request_bytes {
            ..=MAX_INLINE_BYTES if !multiplies => None,
            ..=MAX_MEDIUM_BYTES => Some(Self::Medium),
            _ => Some(Self::Large),
        }
    }
}

/// How many calls may run at once in each lane.
#[derive(Debug)]
pub struct Lanes {
    medium: Arc<Semaphore>,
    large: Arc<Semaphore>,
}

impl Default for Lanes {
    fn default() -> Self {
        Self { medium: Arc::new(Semaphore::new(*CORES)), large: Arc::new(Semaphore::new(CORES.div_ceil(2))) }
    }
}

impl Lanes {
    /// Runs `work` on a thread of its own, first come, first served.
    ///
    /// A call passes its namespace's `turns` first, so that one namespace cannot fill the shared queue.
    pub async fn run<T: Send + 'static>(
        &self,
        lane: Lane,
        turns: &Self,
        work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let permits = (turns.enter(lane).await?, self.enter(lane).await?);
        let worker = tokio::task::spawn_blocking(move || {
            let _until_done = permits;
            work()
        });
        worker.await.map_err(|_| Refusal::internal())?
    }

    async fn enter(&self, lane: Lane) -> Result<OwnedSemaphorePermit, Refusal> {
        let permits = match lane {
            Lane::Medium => &self.medium,
            Lane::Large => &self.large,
        };
        Arc::clone(permits).acquire_owned().await.map_err(|_| Refusal::internal())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    fn single_file() -> Lanes {
        Lanes { medium: Arc::new(Semaphore::new(1)), large: Arc::new(Semaphore::new(1)) }
    }

    #[tokio::test]
    async fn a_full_lane_does_not_hold_up_the_other() {
        let (shared, turns) = (single_file(), single_file());
        let _busy = (shared.enter(Lane::Large).await, turns.enter(Lane::Large).await);
        assert_eq!(shared.run(Lane::Medium, &turns, || Ok(7)).await, Ok(7));
    }

    #[tokio::test]
    async fn a_latecomer_overtakes_another_namespaces_backlog() {
        let (shared, a, b, order) = (single_file(), single_file(), single_file(), Arc::new(Mutex::new(String::new())));
        let run = |turns, name| {
            let order = Arc::clone(&order);
            shared.run(Lane::Large, turns, move || {
                order.lock().unwrap().push(name);
                Ok(())
            })
        };
        let busy = shared.enter(Lane::Large).await;
        _ = tokio::join!(biased; run(&a, 'a'), run(&a, 'a'), run(&a, 'a'), run(&b, 'b'), async { drop(busy) });
        assert_eq!(*order.lock().unwrap(), "abaa");
    }
}
