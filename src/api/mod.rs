//! The RPCs as synchronous functions from a request to its response, with no transport.
//!
//! Each has a file, in which its request implements [`Rpc`]. The server, the command line and the benchmarks need no more.

mod amend_copy;
mod batch_translate_objects;
mod check_scheduling;
mod compute_pdb_budget;
mod get_tenant;
mod plan_drain;
mod sync_object;
mod translate_name;
mod translate_object;

mod call;
mod convert;
mod input;
pub mod proto;
pub mod refusal;
mod structs;

pub use call::{Call, Rpc, Work};
pub use structs::TOO_DEEP;
