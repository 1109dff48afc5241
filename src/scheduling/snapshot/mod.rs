//! The host as a request shows it.

mod trim;

pub use trim::trim;
