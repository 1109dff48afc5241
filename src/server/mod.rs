//! The gRPC server.

pub mod proto;
mod refusal;
pub mod rpc;
