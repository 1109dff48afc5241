//! The service against real Kubernetes control planes.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

#[path = "../support/mod.rs"]
mod support;

mod chart;
mod generated;
mod kinds;
mod pair;
mod scheduling;
mod schema;
#[cfg(feature = "unstable-internals")]
mod tokens;
mod upgrade;
