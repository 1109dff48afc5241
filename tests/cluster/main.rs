//! The service against real Kubernetes control planes.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

#[path = "../support/mod.rs"]
mod support;

mod audit;
mod chart;
mod generated;
mod kinds;
mod pair;
mod scheduling;
mod schema;
#[cfg(feature = "unstable-internals")]
mod tokens;
mod upgrade;

/// The seeds in `VTRANSLATE_SEEDS`, or else the `usual` ones.
fn seeds(usual: std::ops::Range<u64>) -> std::ops::Range<u64> {
    std::env::var("VTRANSLATE_SEEDS").map_or(usual, |range| {
        let (first, end) = range.split_once("..").expect("VTRANSLATE_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    })
}
