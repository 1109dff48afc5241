//! What keeps one tenant from taking the server away from the others.

mod lanes;
mod open_files;
mod rate;
mod shares;
mod slices;

pub use lanes::{Lane, Lanes};
pub use open_files::connections_that_fit;
pub use rate::Rate;
pub use shares::{Shares, Ticket};
