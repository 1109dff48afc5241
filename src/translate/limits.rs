//! Bounds on what makes a copy, or the work on it, many times bigger than its object. No real object comes near them.

use std::fmt;

use crate::error::{Error, Reason, Result};

/// Kubernetes' own limits, for strings that the rewrites repeat.
pub const NAME_BYTES: usize = 253;
/// Likewise.
pub const LABEL_VALUE_BYTES: usize = 63;
/// Of each list in a pod whose items the rewrites multiply.
pub const POD_LIST_ITEMS: usize = 1024;
/// Parents of one route, as in the Gateway API.
pub const PARENTS: usize = 32;
/// Tokens of one pod. More would not fit into its annotations.
pub const TOKENS: usize = 256;
/// Variables for the Services of a namespace. More would not fit into one container.
pub const SERVICE_VARIABLES: usize = 100_000;

/// Refuses more than `most` of something at `field`.
pub fn check(count: usize, most: usize, what: &str, field: impl fmt::Display) -> Result<()> {
    if count <= most {
        return Ok(());
    }
    Err(Error::new(Reason::TooLarge, field, format!("is past the limit of {most} {what}; use fewer")))
}
