//! `vtranslate check`.

use std::path::PathBuf;

use anstyle::Style;
use clap::{Args, ValueHint};
use serde_json::{Value, json};

use super::{
    documents,
    manifests::{Manifest, Manifests, findings_json, to_proto},
    options::{CommonArgs, Session},
    outcome::{Failure, Outcome},
    stand_ins,
    terminal::{self, BOLD, DIM, GREEN, Level, RED, YELLOW, paint, say},
};
use crate::{
    api::proto::{
        self, AdmissionRefusal, Check, CheckSchedulingRequest, CheckSchedulingResponse, Grade, Rejection, Verdict,
    },
    scheduling,
};

pub const EXAMPLES: &str = "\
Examples:
  helm template shop ./chart | vtranslate check --tenant team-a/blue -
  kubectl get nodes,pods,namespaces -A -o json > host.json
  kubectl get quota,limits,runtimeclass,pc,pv,pvc,sc,csinode -A -o json > more.json
  vtranslate check --tenant team-a/blue --rules rules.yaml --host host.json --host more.json app.yaml";

/// The kinds that are or make pods.
const SUBJECTS: [(&str, &str); 7] = [
    ("", "Pod"),
    ("apps", "Deployment"),
    ("apps", "StatefulSet"),
    ("apps", "ReplicaSet"),
    ("apps", "DaemonSet"),
    ("batch", "Job"),
    ("batch", "CronJob"),
];

/// The report names this many nodes or pods in a line; `-o json` has them all.
const MOST_NAMES: usize = 8;

#[derive(Debug, Args)]
pub struct CheckArgs {
    /// The host's Nodes, Pods and Namespaces, with its quotas, classes and volumes; can be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    host: Vec<PathBuf>,
    /// Place the objects as they stand, to see what translation prevents
    #[arg(long)]
    untranslated: bool,
    #[command(flatten)]
    common: CommonArgs,
}

type Checked<'m> = (&'m Manifest, CheckSchedulingResponse);

pub fn run(args: &CheckArgs) -> Result<Outcome, Failure> {
    let Session { service, input, mut outcome } = args.common.open(&args.host)?;
    let host = snapshot(&args.host)?;
    let mut results: Vec<Checked<'_>> = Vec::new();
    // A Deployment speaks for its ReplicaSets and their pods.
    let speaks_for_itself = |subject: &&Manifest| !input.controller_of(subject).is_some_and(is_subject);
    for subject in input.iter().filter(|manifest| is_subject(manifest)).filter(speaks_for_itself) {
        let request = CheckSchedulingRequest {
            object: Some(subject.as_new(false)),
            related: related(subject, &input),
            host: host.clone(),
            untranslated: args.untranslated,
        };
        match service.call(request) {
            Ok(answer) => {
                subject.report(&answer.findings);
                results.push((subject, answer));
            }
            Err(error) => outcome = error.report(subject)?,
        }
    }
    match args.common.output {
        _ if results.is_empty() && outcome == Outcome::Fine => {
            return Err(Failure::Refused("the input has no Pod and no workload".into()));
        }
        Some(format) => terminal::print(&format.render(&results.iter().map(entry).collect()))?,
        None => terminal::print_painted(&results.iter().map(report).collect::<Vec<_>>().join("\n"))?,
    }
    Ok(if results.iter().any(|(_, answer)| is_critical(answer)) { Outcome::Bad } else { outcome })
}

fn is_subject(manifest: &Manifest) -> bool {
    SUBJECTS.iter().any(|(group, kind)| manifest.is(group, kind))
}

fn is_critical(answer: &CheckSchedulingResponse) -> bool {
    matches!(answer.verdict(), Verdict::SomeFit | Verdict::NoneFit)
        || answer.refusal.is_some()
        || answer.checks.iter().any(|check| check.grade() == Grade::Critical)
}

fn related(subject: &Manifest, input: &Manifests) -> Vec<proto::Object> {
    let budgets = input.find("PodDisruptionBudget", &subject.id.namespace, "");
    let claims = input.find("PersistentVolumeClaim", &subject.id.namespace, "");
    let written = budgets.into_iter().chain(claims).chain(input.find("Namespace", "", "")).map(Manifest::to_proto);
    written.chain(stand_ins::for_namespace(&subject.id.namespace, input)).collect()
}

/// Only the fields that a prediction reads, which also keeps the host pods' environment from leaving this machine.
fn snapshot(paths: &[PathBuf]) -> Result<Vec<proto::Object>, Failure> {
    let (mut objects, mut has_nodes) = (Vec::new(), false);
    let outcome = documents::each_object(paths, |_, object| {
        has_nodes |= object.is("", "Node");
        objects.extend(scheduling::trim(&object.tree).map(|trimmed| to_proto(trimmed.to_json().into())));
    })?;
    if outcome == Outcome::Bad {
        return Err(Failure::Refused("a part of the host's snapshot would give a wrong verdict; take it again".into()));
    }
    if !paths.is_empty() && !has_nodes {
        say(Level::Warning, "--host has no Nodes, so nothing is placed; use `kubectl get nodes,pods,namespaces -A`");
    }
    Ok(objects)
}

fn report((subject, answer): &Checked<'_>) -> String {
    let mut rows: Vec<_> = answer.checks.iter().map(check_row).collect();
    let style = match answer.verdict() {
        Verdict::AllFit => Some((GREEN, "ok")),
        Verdict::SomeFit | Verdict::NoneFit => Some((RED, "critical")),
        Verdict::NotEvaluated | Verdict::Unspecified => None,
    };
    let detail = |label: &str, text: String| [(DIM, String::new()), (DIM, format!("  {label}")), (Style::new(), text)];
    if let Some((style, grade)) = style {
        rows.push([(style, grade.into()), (Style::new(), "placement".into()), (Style::new(), answer.summary.clone())]);
        rows.extend(some_of(&answer.feasible_nodes).map(|nodes| detail("room on", nodes)));
        for Rejection { filter, message, nodes, blocking_pods } in &answer.rejections {
            rows.push(detail(filter, format!("{}: {message}", some_of(nodes).unwrap_or_default())));
            rows.extend(some_of(&pod_names(blocking_pods)).map(|pods| detail("  because of", pods)));
        }
        rows.extend(some_of(&answer.not_evaluated).map(|filters| detail("not evaluated", filters)));
    } else if let Some(AdmissionRefusal { replica, message, .. }) = &answer.refusal {
        let text = format!("The host refuses replica {replica}: {message}.");
        rows.push([(RED, "critical".into()), (Style::new(), "admission".into()), (Style::new(), text)]);
    }
    format!("{}\n{}", paint(BOLD, subject), terminal::table("  ", &rows))
}

fn check_row(check: &Check) -> [(Style, String); 3] {
    let (style, grade) = match check.grade() {
        Grade::Ok => (GREEN, "ok"),
        Grade::Warning => (YELLOW, "warning"),
        Grade::Critical => (RED, "critical"),
        Grade::Skipped | Grade::Unspecified => (DIM, "skipped"),
    };
    [(style, grade.into()), (Style::new(), check.id.clone()), (Style::new(), check.message.clone())]
}

fn pod_names(pods: &[proto::ObjectRef]) -> Vec<String> {
    pods.iter().map(|pod| format!("{}/{}", pod.namespace, pod.name)).collect()
}

fn some_of(names: &[String]) -> Option<String> {
    match names.split_at_checked(MOST_NAMES) {
        Some((first, rest @ [_, ..])) => Some(format!("{} and {} more", first.join(", "), rest.len())),
        _ => (!names.is_empty()).then(|| names.join(", ")),
    }
}

fn entry((subject, answer): &Checked<'_>) -> Value {
    let check = |check: &Check| json!({"id": check.id, "grade": check.grade().as_str_name(), "message": check.message});
    let rejection = |Rejection { filter, message, nodes, blocking_pods }: &Rejection| {
        let pods: Value =
            blocking_pods.iter().map(|pod| json!({"namespace": pod.namespace, "name": pod.name})).collect();
        json!({"filter": filter, "message": message, "nodes": nodes, "blockingPods": pods})
    };
    let refusal = |AdmissionRefusal { plugin, replica, cause, resources, message }: &AdmissionRefusal| {
        let cause = cause.as_ref().map(|it| json!({"kind": it.kind, "namespace": it.namespace, "name": it.name}));
        json!({"plugin": plugin, "replica": replica, "cause": cause, "resources": resources, "message": message})
    };
    json!({
        "object": subject.identity(),
        "verdict": answer.verdict().as_str_name(),
        "summary": answer.summary,
        "replicas": answer.replicas,
        "replicasThatFit": answer.replicas_that_fit,
        "feasibleNodes": answer.feasible_nodes,
        "rejections": answer.rejections.iter().map(rejection).collect::<Value>(),
        "refusal": answer.refusal.as_ref().map(refusal),
        "notEvaluated": answer.not_evaluated,
        "checks": answer.checks.iter().map(check).collect::<Value>(),
        "findings": findings_json(&answer.findings),
    })
}
