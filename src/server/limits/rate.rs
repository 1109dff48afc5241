//! A rate of calls, as a generic cell rate algorithm: one instant is the whole state.

use std::{
    num::NonZeroU32,
    time::{Duration, Instant},
};

/// A namespace that has been quiet may make this much worth of calls at once.
const BURST: Duration = Duration::from_secs(1);

/// One namespace's use of its rate.
#[derive(Debug, Default)]
pub struct Rate {
    /// When the calls so far will have been paid for.
    settled_at: Option<Instant>,
}

impl Rate {
    /// Counts a call, or says how long until one is allowed.
    pub fn take(&mut self, per_second: NonZeroU32, now: Instant) -> Result<(), Duration> {
        let cost = Duration::from_secs(1) / per_second.get();
        let settled_at = self.settled_at.map_or(now, |at| at.max(now)) + cost;
        match (settled_at - now).saturating_sub(BURST) {
            Duration::ZERO => {
                self.settled_at = Some(settled_at);
                Ok(())
            }
            wait => Err(wait),
        }
    }

    /// Whether forgetting this would change nothing.
    pub fn is_settled(&self, now: Instant) -> bool {
        self.settled_at.is_none_or(|at| at <= now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_of_one_second_is_followed_by_the_steady_rate() {
        let (mut rate, four, start) = (Rate::default(), NonZeroU32::new(4).unwrap(), Instant::now());
        let at = |millis| start + Duration::from_millis(millis);
        for _ in 0..4 {
            rate.take(four, start).unwrap();
        }
        assert_eq!(rate.take(four, start), Err(Duration::from_millis(250)));
        assert_eq!(rate.take(four, at(200)), Err(Duration::from_millis(50)));
        assert_eq!(rate.take(four, at(250)), Ok(()));
        assert!(!rate.is_settled(at(1249)) && rate.is_settled(at(1250)));
    }
}
