//! The audit for a terminal: each tenant with its findings, then the drain.

use anstyle::Style;

use super::{Results, owner, runs};
use crate::{
    audit::{self, Entry, Severity},
    cli::terminal::{self, BOLD, DIM, GREEN, RED, YELLOW, inert, paint},
    scheduling::listed,
};

/// For each tenant and code. `-o json` has them all.
const MOST_SHOWN: usize = 5;
/// Under the code.
const MESSAGE_INDENT: &str = "            ";

pub fn render(results: &Results<'_>) -> String {
    let mut lines = Vec::new();
    for (tenant, entries) in audit::tenants_by_trouble(results.findings) {
        lines.push(paint(BOLD, tenant));
        for (shown, more) in runs(&entries, MOST_SHOWN) {
            for alike in shown.chunk_by(|a, b| a.message == b.message) {
                lines.extend(alike.iter().map(|entry| headline(entry)));
                lines.extend(alike.first().map(|entry| format!("{MESSAGE_INDENT}{}", inert(&entry.message))));
            }
            let rest = format!("and {more} more of this kind, which -o json lists");
            lines.extend((more > 0).then(|| format!("{MESSAGE_INDENT}{}", paint(DIM, rest))));
        }
        lines.push(String::new());
    }
    lines.push(results.summary());
    if !results.drained.is_empty() {
        lines.extend([String::new(), paint(BOLD, format_args!("Drain of {}", listed(results.drained.iter())))]);
        let rows: Vec<_> = results.steps.iter().map(step).collect();
        lines.extend([terminal::table("  ", &rows), inert(results.drain_summary())]);
    }
    lines.join("\n") + "\n"
}

fn headline(Entry { severity, code, object, .. }: &Entry) -> String {
    format!("  {}  {code}  {}", paint(style(*severity), format_args!("{:8}", severity.word())), inert(object))
}

fn step(Entry { severity, code, tenant, object, message, .. }: &Entry) -> [(Style, String); 4] {
    let plain = |text: &str| (Style::new(), text.to_owned());
    [(style(*severity), (*code).to_owned()), plain(owner(tenant)), plain(object), plain(message)]
}

fn style(severity: Severity) -> Style {
    match severity {
        Severity::Critical => RED,
        Severity::Warning => YELLOW,
        Severity::Info => GREEN,
    }
}
