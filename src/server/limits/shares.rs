//! Who holds how many calls and bytes.
//!
//! A namespace may hold a share of what the *others* leave free. At 50%, one busy namespace gets a half, two get a
//! third each, and so on, which leaves room for a newcomer that a fixed share would not.

use std::{
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Instant,
};

use foldhash::HashMap;

use super::{Lanes, rate::Rate};
use crate::server::{config::LimitsConfig, refusal::Refusal};

/// Accounts that hold nothing are dropped when there are this many, or twice as many as were kept last time.
const MIN_ACCOUNTS_TO_SWEEP: usize = 2048;

#[derive(Debug)]
pub struct Shares {
    limits: LimitsConfig,
    books: Mutex<Books>,
}

#[derive(Debug, Default)]
struct Books {
    total: Held,
    accounts: HashMap<Arc<str>, Account>,
    kept_by_last_sweep: usize,
}

#[derive(Debug, Default)]
struct Account {
    held: Held,
    rate: Rate,
    turns: Option<Arc<Lanes>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Held {
    pub calls: usize,
    pub bytes: usize,
}

impl Shares {
    pub fn new(limits: LimitsConfig) -> Self {
        Self { limits, books: Mutex::default() }
    }

    /// What all calls hold.
    pub fn total(&self) -> Held {
        self.books().total
    }

    /// Counts a call of `namespace` until the ticket is dropped.
    pub fn admit(self: &Arc<Self>, namespace: &str, now: impl Fn() -> Instant) -> Result<Ticket, Refusal> {
        let mut books = self.books();
        let namespace = books.open_account(namespace, &now);
        let (total, account) = books.account(&namespace);
        let capacity = self.limits.max_calls_in_flight.get() as usize;
        if account.held.calls >= self.allowance(capacity, total.calls - account.held.calls) {
            return Err(Refusal::unavailable("TOO_MANY_CALLS", "too many calls are in flight; retry after the delay"));
        }
        if let Some(per_second) = self.limits.namespace_rate {
            account.rate.take(per_second, now()).map_err(Refusal::rate_limited)?;
        }
        account.held.calls += 1;
        total.calls += 1;
        Ok(Ticket { shares: Arc::clone(self), namespace, bytes: AtomicUsize::new(0) })
    }

    /// Rounded up, so that the last free call can be had.
    fn allowance(&self, capacity: usize, held_by_others: usize) -> usize {
        capacity.saturating_sub(held_by_others).saturating_mul(self.limits.namespace_share.into()).div_ceil(100)
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Books {
    fn open_account(&mut self, namespace: &str, now: impl Fn() -> Instant) -> Arc<str> {
        if let Some((known, _)) = self.accounts.get_key_value(namespace) {
            return Arc::clone(known);
        }
        if self.accounts.len() >= MIN_ACCOUNTS_TO_SWEEP.max(2 * self.kept_by_last_sweep) {
            let now = now();
            self.accounts.retain(|_, account| account.held.calls > 0 || !account.rate.is_settled(now));
            self.kept_by_last_sweep = self.accounts.len();
        }
        namespace.into()
    }

    fn account(&mut self, namespace: &Arc<str>) -> (&mut Held, &mut Account) {
        (&mut self.total, self.accounts.entry(Arc::clone(namespace)).or_default())
    }
}

/// A call's place in its namespace's share.
#[derive(Debug)]
pub struct Ticket {
    shares: Arc<Shares>,
    namespace: Arc<str>,
    /// Changed only under the lock of the books.
    bytes: AtomicUsize,
}

impl Ticket {
    /// Changes the bytes that this call holds. Less is never refused.
    pub fn hold(&self, bytes: usize) -> Result<(), Refusal> {
        let capacity = self.shares.limits.max_bytes_in_flight;
        let most = self.shares.allowance(capacity, 0);
        if bytes > most {
            let message = format!(
                "the call needs about {bytes} bytes of memory, past the {most} that one namespace may hold; \
                 send less, send objects as `json`, or raise --max-bytes-in-flight"
            );
            return Err(Refusal::too_large(message));
        }
        let mut books = self.shares.books();
        let (total, account) = books.account(&self.namespace);
        let before = self.bytes.load(Relaxed);
        let (own, others) = (account.held.bytes - before + bytes, total.bytes - account.held.bytes);
        if bytes > before && own > self.shares.allowance(capacity, others) {
            return Err(Refusal::unavailable("TOO_MANY_BYTES", "too many bytes are in flight; retry after the delay"));
        }
        (account.held.bytes, total.bytes) = (own, own + others);
        self.bytes.store(bytes, Relaxed);
        Ok(())
    }

    /// The namespace's own lanes, which it passes before the shared ones.
    pub fn turns(&self) -> Arc<Lanes> {
        Arc::clone(self.shares.books().account(&self.namespace).1.turns.get_or_insert_default())
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut books = self.shares.books();
        let (total, account) = books.account(&self.namespace);
        for held in [total, &mut account.held] {
            held.calls -= 1;
            held.bytes -= *self.bytes.get_mut();
        }
    }
}

#[cfg(test)]
mod tests {
    use tonic::Code;

    use super::*;

    fn shares(flags: &[&str]) -> Arc<Shares> {
        Arc::new(Shares::new(LimitsConfig::parse(flags)))
    }

    fn take_all(shares: &Arc<Shares>, namespace: &str) -> Vec<Ticket> {
        std::iter::from_fn(|| shares.admit(namespace, Instant::now).ok()).collect()
    }

    #[test]
    fn each_busy_namespace_leaves_room_for_the_next_until_all_is_taken() {
        let shares = shares(&["--max-calls-in-flight=8"]);
        let tickets = ["a", "b", "c", "d", "e"].map(|namespace| take_all(&shares, namespace));
        assert_eq!(tickets.each_ref().map(Vec::len), [4, 2, 1, 1, 0]);

        let refusal = shares.admit("a", Instant::now).unwrap_err();
        assert_eq!((refusal.code, refusal.reason), (Code::Unavailable, "TOO_MANY_CALLS"));
        assert!(refusal.retry_after.is_some());
        drop(tickets);
        assert_eq!(shares.total(), Held::default());
    }

    #[test]
    fn a_share_of_100_lets_one_namespace_take_all() {
        assert_eq!(take_all(&shares(&["--max-calls-in-flight=8", "--namespace-share=100"]), "a").len(), 8);
    }

    #[test]
    fn bytes_are_shared_likewise_and_a_call_that_can_never_fit_is_told_so() {
        let shares = shares(&["--max-bytes-in-flight=1000"]);
        let [a1, a2, b] = ["a", "a", "b"].map(|namespace| shares.admit(namespace, Instant::now).unwrap());
        assert_eq!(a1.hold(501).unwrap_err().code, Code::ResourceExhausted);
        a1.hold(500).unwrap();
        assert_eq!(a2.hold(1).unwrap_err().reason, "TOO_MANY_BYTES");
        assert_eq!(b.hold(251).unwrap_err().reason, "TOO_MANY_BYTES");
        b.hold(250).unwrap();
        a1.hold(499).expect("past its share now, but shrinking");
        assert_eq!(shares.total(), Held { calls: 3, bytes: 749 });
        drop((a1, a2, b));
        assert_eq!(shares.total(), Held::default());
    }

    #[test]
    fn made_up_namespaces_are_forgotten_but_not_those_that_hold_or_owe() {
        let (shares, start) = (shares(&["--namespace-rate=1"]), Instant::now());
        let at = |seconds: usize| move || start + std::time::Duration::from_secs(seconds as u64);
        let (holder, last) = (shares.admit("holder", at(0)).unwrap(), 10 * MIN_ACCOUNTS_TO_SWEEP);
        shares.admit("debtor", at(last)).unwrap();
        for second in 0..last {
            shares.admit(&second.to_string(), at(second)).unwrap();
        }
        assert!(shares.books().accounts.len() <= MIN_ACCOUNTS_TO_SWEEP);
        assert_eq!(shares.admit("debtor", at(last)).unwrap_err().reason, "RATE_LIMITED");
        drop(holder);
        assert_eq!(shares.total(), Held::default());
    }
}
