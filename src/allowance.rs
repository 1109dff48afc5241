//! What one call may cost.
//!
//! Reading a request takes time in step with its size. Wherever one list meets another, a small request can ask for
//! far more, so that work is paid for here before it is done. The count is exact, so a refusal is repeatable.

use std::{cell::Cell, fmt};

use crate::error::{Error, Reason, Result};

const FOR_EVERY_CALL: usize = 24 << 20;
const FOR_EACH_REQUEST_BYTE: usize = 32;

/// The work and output that a call has left. A unit is about one byte of memory, or one nanosecond.
#[derive(Debug)]
pub struct Allowance {
    /// `None` once something was refused.
    left: Cell<Option<usize>>,
}

impl Allowance {
    /// The price of one comparison or look-up.
    pub const STEP: usize = 32;

    /// For a request of this size.
    pub fn for_request(bytes: usize) -> Self {
        Self { left: Cell::new(Some(FOR_EVERY_CALL.saturating_add(bytes.saturating_mul(FOR_EACH_REQUEST_BYTE)))) }
    }

    /// Pays for work on behalf of `field`, or refuses the call.
    pub fn spend(&self, units: usize, field: impl fmt::Display) -> Result<()> {
        self.left.set(self.left.get().and_then(|left| left.checked_sub(units)));
        if self.is_spent() {
            let message = "multiplies into more work or output than a request of this size may cause; \
                           shorten its lists, or send less with it";
            return Err(Error::new(Reason::TooLarge, field, message));
        }
        Ok(())
    }

    /// Whether the call has asked for more than it may have.
    pub fn is_spent(&self) -> bool {
        self.left.get().is_none()
    }
}

impl Default for Allowance {
    /// What even an empty request gets.
    fn default() -> Self {
        Self::for_request(0)
    }
}
