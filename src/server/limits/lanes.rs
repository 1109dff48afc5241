//! The queues in which calls wait for a core.

use std::{
    num::NonZero,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, LazyLock},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::slices;
use crate::{api::Work, server::refusal::Refusal};

/// Half a millisecond of work, or thereabouts.
const MAX_SMALL_BYTES: usize = 64 << 10;
const MAX_MEDIUM_BYTES: usize = 1 << 20;

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));

/// Calls wait only behind those of their own order of size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// Done sooner than it could be handed to another thread, so it runs on an I/O thread.
    Small,
    Medium,
    Large,
}

impl Lane {
    pub fn of(work: Work, request_bytes: usize) -> Self {
        match request_bytes {
            ..=MAX_SMALL_BYTES if work == Work::Linear => Self::Small,
            ..=MAX_MEDIUM_BYTES => Self::Medium,
            _ => Self::Large,
        }
    }
}

/// How many calls may run at once in each lane.
#[derive(Debug)]
pub struct Lanes {
    small: Arc<Semaphore>,
    medium: Arc<Semaphore>,
    large: Arc<Semaphore>,
}

impl Default for Lanes {
    fn default() -> Self {
        Self::for_cores(*CORES)
    }
}

impl Lanes {
    fn for_cores(cores: usize) -> Self {
        let [small, medium, large] = [cores, cores, cores.div_ceil(2)].map(|calls| Arc::new(Semaphore::new(calls)));
        Self { small, medium, large }
    }

    /// Runs `work`, first come, first served. A panic costs this call alone.
    ///
    /// A call passes its namespace's `turns` first, so that one namespace cannot fill the shared queue.
    pub async fn run<T: Send + 'static>(
        &self,
        lane: Lane,
        turns: &Self,
        work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let permits = (turns.enter(lane).await?, self.enter(lane).await?);
        if lane == Lane::Small {
            let pass_turn = || {
                drop(permits);
                // A permit goes straight to the call that has waited longest.
                turns.small.available_permits() == 0 || self.small.available_permits() == 0
            };
            return slices::run(|| catch_unwind(AssertUnwindSafe(work)), pass_turn)
                .await
                .map_err(|_| Refusal::internal())?;
        }
        let worker = tokio::task::spawn_blocking(move || {
            let _until_done = permits;
            work()
        });
        worker.await.map_err(|_| Refusal::internal())?
    }

    async fn enter(&self, lane: Lane) -> Result<OwnedSemaphorePermit, Refusal> {
        let permits = match lane {
            Lane::Small => &self.small,
            Lane::Medium => &self.medium,
            Lane::Large => &self.large,
        };
        Arc::clone(permits).acquire_owned().await.map_err(|_| Refusal::internal())
    }
}

#[cfg(test)]
mod tests {
    use std::{
        os::unix::net::UnixDatagram,
        sync::{
            Mutex,
            atomic::{AtomicUsize, Ordering},
        },
        time::Duration,
    };

    use super::*;

    fn single_file() -> Lanes {
        Lanes::for_cores(1)
    }

    #[tokio::test]
    async fn a_full_lane_does_not_hold_up_the_other() {
        let (shared, turns) = (single_file(), single_file());
        let _busy = (shared.enter(Lane::Large).await, turns.enter(Lane::Large).await);
        assert_eq!(shared.run(Lane::Medium, &turns, || Ok(7)).await, Ok(7));
    }

    #[tokio::test]
    async fn a_panic_costs_one_call() {
        let (shared, turns) = (single_file(), single_file());
        for lane in [Lane::Small, Lane::Large] {
            assert_eq!(shared.run::<()>(lane, &turns, || panic!()).await, Err(Refusal::internal()));
            assert_eq!(shared.run(lane, &turns, || Ok(7)).await, Ok(7));
        }
    }

    #[tokio::test]
    async fn sockets_are_read_while_small_calls_have_a_backlog() {
        let (lanes, done) = (Arc::new([single_file(), single_file()]), Arc::new(AtomicUsize::new(0)));
        let (socket, peer) = UnixDatagram::pair().unwrap();
        socket.set_nonblocking(true).unwrap();
        let (socket, peer) = (tokio::net::UnixDatagram::from_std(socket).unwrap(), Arc::new(peer));
        for _ in 0..50 {
            let (lanes, done, peer) = (Arc::clone(&lanes), Arc::clone(&done), Arc::clone(&peer));
            let work = move || {
                if done.fetch_add(1, Ordering::Relaxed) == 0 {
                    peer.send(b"another call").unwrap();
                }
                std::thread::sleep(Duration::from_millis(1));
                Ok(())
            };
            tokio::spawn(async move { lanes[0].run(Lane::Small, &lanes[1], work).await });
        }
        socket.readable().await.unwrap();
        // A slice holds three of these at most, and a slow machine makes them fewer.
        assert!(done.load(Ordering::Relaxed) <= 10, "{done:?}");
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
