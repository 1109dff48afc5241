//! YAML as kubectl means it. Nothing else in the crate knows which parser is used.

mod encoding;
mod read;
mod scalar;
#[cfg(test)]
mod tests;
mod tree;
mod write;

pub use encoding::decode;
pub use read::read;
pub use tree::{Entry, Position, Problem, Value, Yaml};
pub use write::write;
