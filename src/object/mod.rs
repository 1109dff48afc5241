//! A lossless JSON tree that borrows from the request, with cursors that know where they are.
//!
//! [`Node`] is the data. [`View`] reads it and [`Edit`] changes it; both take paths such as
//! `spec.containers[*].image` and name the field in every error.
#![expect(clippy::inline_always, reason = "plain `inline` makes reading a fifth slower")]

mod edit;
mod list;
mod map;
mod node;
mod parse;
pub mod patch;
mod path;
mod raw;
mod reader;
mod resource;
mod scan;
mod skip;
#[cfg(test)]
mod tests;
mod view;
mod writer;

pub use edit::Edit;
pub use list::each_item;
pub use map::Map;
pub(crate) use node::node;
pub use node::{Node, Text};
pub use parse::{MAX_DEPTH, MAX_OBJECT_BYTES, check_depth, check_not_blank, check_size, too_deep, utf8};
pub use path::{Path, Step, Trail};
pub(crate) use reader::leading;
pub use resource::{Object, ObjectRef, group_of};
pub use view::View;
