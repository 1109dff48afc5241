//! The built binary as users meet it: a server on a socket, and the command line.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

#[path = "../support/mod.rs"]
mod support;

mod amplification;
mod audit;
mod cases;
mod cli;
mod docs;
mod exchange;
mod needs;
mod presets;
mod promises;
mod reload;
mod routes;
mod scheduling;
mod server;
