//! Remarks on an answer that do not refuse it.

/// Something that the tenant or the operator should know.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// Stable, for programs: `reserved-taint`.
    pub code: &'static str,
    /// Whether someone should act.
    pub severity: Severity,
    /// The field of the object that it is about, or empty.
    pub path: String,
    /// For people: what happened, and the way out.
    pub message: String,
}

/// Whether someone should act on a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    /// All is as it should be.
    Info,
    /// The tenant gets something other than what it asked for.
    Warning,
}

impl Finding {
    /// A finding that asks for nothing.
    pub fn info(code: &'static str, path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code, severity: Severity::Info, path: path.into(), message: message.into() }
    }

    /// A finding that someone should act on.
    pub fn warning(code: &'static str, path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::info(code, path, message) }
    }
}
