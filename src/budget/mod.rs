//! Disruption arithmetic.

use crate::{
    context::Related,
    error::{Error, Reason, Result},
    finding::Finding,
    object::{Object, ObjectRef},
};

/// What the disruption controller would report, and what the host's budget must be.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Budget {
    pub expected_pods: i32,
    pub desired_healthy: i32,
    pub current_healthy: i32,
    pub disruptions_allowed: i32,
    pub host_min_available: i32,
    pub needs: Vec<ObjectRef>,
    pub findings: Vec<Finding>,
}

/// Does the sums for a virtual PodDisruptionBudget.
pub fn compute(_pdb: &Object<'_>, _related: Related<'_>, _expected_pods: Option<i32>) -> Result<Budget> {
    Err(Error::new(Reason::UnknownKind, "pdb.kind", "no rule covers this kind"))
}
