//! Tells when a connection is idle, or has stopped taking its responses, without a timer per call.
//!
//! Time is cut into periods. Each call holds a reference to the period in which it began, until its response is
//! written, so a period that is still referenced long after its end has a call that is stuck.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A call may begin at the end of one period, take the next to be answered, and the third to be read.
const PERIODS: usize = 3;

/// Held by a call until its response is written.
#[derive(Debug, Clone, Default)]
pub struct Pending(Arc<()>);

#[derive(Debug, PartialEq, Eq)]
pub enum Health {
    Active,
    Idle,
    Stalled,
}

#[derive(Debug, Default)]
pub struct Watchdog(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    /// The newest first.
    periods: [Pending; PERIODS],
    periods_since_last_call: usize,
}

impl Watchdog {
    pub fn begin_call(&self) -> Pending {
        let mut state = self.state();
        state.periods_since_last_call = 0;
        state.periods[0].clone()
    }

    /// Ends a period, which is as long as the request timeout.
    pub fn tick(&self) -> Health {
        let mut state = self.state();
        state.periods.rotate_right(1);
        state.periods_since_last_call += 1;
        if Arc::strong_count(&state.periods[0].0) > 1 {
            Health::Stalled
        } else if state.periods_since_last_call >= PERIODS {
            Health::Idle
        } else {
            Health::Active
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::{Health::*, *};

    #[test]
    fn one_stuck_call_shows_among_many_that_finish() {
        let watchdog = Watchdog::default();
        let busy_period = || {
            drop(watchdog.begin_call());
            watchdog.tick()
        };
        assert!((0..10).all(|_| busy_period() == Active));
        let _stuck = watchdog.begin_call();
        assert_eq!([(); 3].map(|()| busy_period()), [Active, Active, Stalled]);
    }

    #[test]
    fn a_connection_without_calls_turns_idle() {
        let watchdog = Watchdog::default();
        assert_eq!([(); 3].map(|()| watchdog.tick()), [Active, Active, Idle]);
    }
}
