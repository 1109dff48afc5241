//! What a kind's objects may not ask for, and the exceptions.

use serde::{Deserialize, Serialize};

use super::{Expression, KeySet};
use crate::object::Path;

/// Fields that would reach past the tenant.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Refusal {
    /// What an [`Exception`] calls it.
    pub name: String,
    /// The fields, in the object as the tenant wrote it.
    pub paths: Vec<Path>,
    /// Makes it about these keys of the maps at `paths`.
    #[serde(default, skip_serializing_if = "KeySet::is_empty")]
    pub keys: KeySet,
    /// Which values are refused. Without it, any that says something.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<Expression>,
    /// For the tenant: why, and the way out.
    pub reason: String,
}

/// Lifts the refusals of one name.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    /// Their name.
    pub name: String,
    /// For which values. Without it, for all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<Expression>,
}
