//! Real parts for the integration tests. Each test binary uses some of them.
#![allow(dead_code, clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

pub mod balancer;
pub mod cases;
pub mod cli;
pub mod control_plane;
pub mod credentials;
pub mod manual;
pub mod release;
pub mod server;
