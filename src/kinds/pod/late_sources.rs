//! A new pod waits a little for the ConfigMaps and Secrets that its `envFrom` requires.
//!
//! Their keys win over the variables for Services only if they are known when the copy is made. A chart often has an
//! operator write such a Secret a moment after the pod. The wait must end, since a CSI driver writes it only for a pod
//! that has a node.

use k8s_openapi::jiff::Timestamp;

use crate::{
    exchange::Exchange,
    finding::Finding,
    reconcile::{Action, Answer},
    translate::pod::ENV_SOURCE_MISSING,
};

const LONGEST_WAIT_SECONDS: i64 = 30;

pub fn await_them(exchange: &mut Exchange<'_>) {
    let Answer { action, findings, .. } = &exchange.to_host;
    if *action != Action::Create || !findings.iter().any(|finding| finding.code == ENV_SOURCE_MISSING) {
        return;
    }
    let Some(seconds) = seconds_left(exchange) else { return };
    let message = format!(
        "the pod waits up to {LONGEST_WAIT_SECONDS} seconds for what its envFrom requires; create that before the pod"
    );
    let findings = vec![Finding::info("env-source-awaited", "spec", message)];
    exchange.to_host = Answer { findings, ..Answer::only(Action::Wait) };
    exchange.again_after_seconds = Some(seconds);
}

/// `None` once the wait is over, and for a caller that would not come back.
fn seconds_left(Exchange { request, .. }: &Exchange<'_>) -> Option<i64> {
    let created: Timestamp = request.virtual_object()?.tree.text_at("metadata.creationTimestamp").parse().ok()?;
    // Clocks may disagree either way.
    let age = request.now?.saturating_sub(created.as_second());
    (age.saturating_abs() < LONGEST_WAIT_SECONDS).then(|| LONGEST_WAIT_SECONDS - age)
}
