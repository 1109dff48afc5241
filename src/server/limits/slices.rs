//! How an I/O thread divides its time between small calls and its connections.
//!
//! Under load it does each in turn. Without a limit on answering, an overload would queue in the sockets, where no
//! limit sees it and no refusal can overtake it. And the code for the two does not fit into a core's caches together,
//! so switching after every call would cost a tenth more.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use tokio::task::yield_now;

/// How long a thread answers calls before it sees to its connections.
const SLICE: Duration = Duration::from_millis(3);

thread_local!(static WORKED: Cell<Duration> = const { Cell::new(Duration::ZERO) });

/// Runs `work` on this thread. `pass_turn` lets the next call go, and tells whether one was waiting.
pub async fn run<T>(work: impl FnOnce() -> T, pass_turn: impl FnOnce() -> bool) -> T {
    if WORKED.get() >= SLICE {
        WORKED.set(Duration::ZERO);
        // With the turn held, so that new calls are read, and then queue or are refused.
        yield_now().await;
    }
    let start = Instant::now();
    let done = work();
    WORKED.set(WORKED.get() + start.elapsed());
    if pass_turn() {
        // The answer goes out with the others at the end of the slice.
        yield_now().await;
    }
    done
}
