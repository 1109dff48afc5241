//! What keeps one tenant from taking the server away from the others.

mod lanes;
mod ledger;
mod rate;
mod slices;

pub use lanes::{Lane, Lanes};
pub use ledger::{Ledger, Ticket};
pub use rate::Rate;
