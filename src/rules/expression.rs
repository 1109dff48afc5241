//! CEL expressions of patches.

use crate::{object::Node, tenant::TenantId};

/// A compiled expression.
#[derive(Debug, Clone)]
pub struct Expression;

impl Expression {
    /// Evaluates it once for each of `values`, with the same `object`. The error is for people, and quotes no value.
    pub fn evaluate(
        &self,
        _values: &[Node<'_>],
        _object: &Node<'_>,
        _tenant: &TenantId,
    ) -> Result<Vec<Node<'static>>, String> {
        Err("expressions are not supported yet".into())
    }
}
