//! One workload's part of the report for people.

use anstyle::Style;

use super::Checked;
use crate::{
    api::proto::{Check, Grade, Rejection},
    cli::{
        manifests::in_users_words,
        terminal::{self, BOLD, DIM, GREEN, RED, YELLOW, paint},
    },
};

/// A line names this many nodes or pods; `-o json` has them all.
const MOST_NAMES: usize = 8;

pub(super) fn of(checked: &Checked<'_>) -> String {
    let answer = &checked.answer;
    let mut rows: Vec<_> = checked.grades().into_iter().filter_map(row).collect();
    let detail = |label: &str, text: String| [(DIM, String::new()), (DIM, format!("  {label}")), (Style::new(), text)];
    rows.extend(some_of(&answer.feasible_nodes).map(|nodes| detail("room on", nodes)));
    for Rejection { filter, message, nodes, blocking_pods } in &answer.rejections {
        rows.push(detail(filter, format!("{}: {}", some_of(nodes).unwrap_or_default(), in_users_words(message))));
        let pods: Vec<_> = blocking_pods.iter().map(|pod| format!("{}/{}", pod.namespace, pod.name)).collect();
        rows.extend(some_of(&pods).map(|pods| detail("  because of", pods)));
    }
    if answer.replicas_that_fit.is_some() {
        rows.extend(some_of(&answer.not_evaluated).map(|filters| detail("not evaluated", filters)));
    }
    let body = if rows.is_empty() { paint(DIM, "  no check applies") + "\n" } else { terminal::table("  ", &rows) };
    format!("{}\n{body}", paint(BOLD, checked.subject))
}

/// A check that does not apply has no line.
fn row(check: Check) -> Option<[(Style, String); 3]> {
    let (style, grade) = match check.grade() {
        Grade::Ok => (GREEN, "ok"),
        Grade::Warning => (YELLOW, "warning"),
        Grade::Critical => (RED, "critical"),
        Grade::Skipped | Grade::Unspecified => return None,
    };
    Some([(style, grade.into()), (Style::new(), check.id), (Style::new(), check.message)])
}

fn some_of(names: &[String]) -> Option<String> {
    match names.split_at_checked(MOST_NAMES) {
        Some((first, rest @ [_, ..])) => Some(format!("{} and {} more", first.join(", "), rest.len())),
        _ => (!names.is_empty()).then(|| names.join(", ")),
    }
}
