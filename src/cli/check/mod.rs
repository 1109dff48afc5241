//! `vtranslate check`.

mod data;
mod host;
mod report;
mod sarif;

use std::path::PathBuf;

use clap::{Args, ValueEnum, ValueHint};

use super::{
    autoscaler::{self, Autoscaler},
    manifests::{Manifest, Manifests, in_users_words},
    options::{CommonArgs, Session},
    outcome::{Failure, Outcome},
    stand_ins,
    terminal::{self, Format, Level, say},
};
use crate::api::proto::{self, Check, CheckSchedulingRequest, CheckSchedulingResponse, Grade, Verdict};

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

#[derive(Debug, Args)]
pub struct CheckArgs {
    /// The host's Nodes, Pods and Namespaces, with its quotas, classes and volumes; can be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    host: Vec<PathBuf>,
    /// Place the objects as they stand, to see what translation prevents
    #[arg(long)]
    untranslated: bool,
    /// Print the results in this format
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Output>,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Output {
    Yaml,
    Json,
    Sarif,
}

struct Checked<'m> {
    subject: &'m Manifest,
    /// For as many replicas as it has at least.
    answer: CheckSchedulingResponse,
    /// Its autoscaler, and the answer for as many as that may ask for.
    peak: Option<(Autoscaler<'m>, CheckSchedulingResponse)>,
}

pub fn run(args: &CheckArgs) -> Result<Outcome, Failure> {
    let Session { service, input, mut outcome } = args.common.open(&args.host)?;
    let host = host::read(&args.host)?;
    let mut results = Vec::new();
    // A Deployment speaks for its ReplicaSets and their pods.
    let speaks_for_itself = |subject: &&Manifest| !input.controller_of(subject).is_some_and(is_subject);
    for subject in input.iter().filter(|manifest| is_subject(manifest)).filter(speaks_for_itself) {
        let ask = |scaled: Manifest| {
            service.call(CheckSchedulingRequest {
                object: Some(scaled.as_new(false)),
                related: related(subject, &input),
                host: host.clone(),
                untranslated: args.untranslated,
            })
        };
        let checked = ask(autoscaler::at_rest(subject, &input)).and_then(|answer| {
            let peak = Autoscaler::of(subject, &input).map(|it| ask(subject.with_replicas(it.max)).map(|at| (it, at)));
            Ok(Checked { subject, answer, peak: peak.transpose()? })
        });
        match checked {
            Ok(checked) => {
                subject.report(&checked.answer.findings);
                results.push(checked);
            }
            Err(error) => outcome = error.report(subject)?,
        }
    }
    if results.is_empty() && outcome == Outcome::Fine {
        say(Level::Note, "the input has no Pod and no workload");
    }
    if results.len() > 1 && !host.is_empty() {
        say(Level::Note, "each workload is placed alone, so together they may need more than the host has");
    }
    match args.output {
        Some(Output::Yaml) => terminal::print(&Format::Yaml.render(&results.iter().map(data::entry).collect()))?,
        Some(Output::Json) => terminal::print(&Format::Json.render(&results.iter().map(data::entry).collect()))?,
        Some(Output::Sarif) => terminal::print(&Format::Json.render(&sarif::log(&results)))?,
        None => terminal::print_painted(&results.iter().map(report::of).collect::<Vec<_>>().join("\n"))?,
    }
    let is_critical = results.iter().flat_map(Checked::grades).any(|check| check.grade() == Grade::Critical);
    Ok(if is_critical { Outcome::Bad } else { outcome })
}

impl Checked<'_> {
    /// The service's checks, the autoscaler's and last the placement's.
    fn grades(&self) -> Vec<Check> {
        let peak = self.peak.as_ref().map(|(Autoscaler { name, min, max }, answer)| {
            let range = format!("{name} scales it from {min} to {max}");
            let (grade, message) = match fit(answer) {
                None => (Grade::Ok, format!("{range}; give --host to see whether {max} fit")),
                Some(fit) if fit.grade() == Grade::Ok => (Grade::Ok, format!("{range}, and {max} fit")),
                Some(fit) => (Grade::Warning, format!("{range}, and {max} do not fit: {}", fit.message)),
            };
            Check { id: "autoscaler".into(), grade: grade.into(), message }
        });
        let checks = self.answer.checks.iter().map(|it| Check { message: in_users_words(&it.message), ..it.clone() });
        checks.chain(peak).chain(fit(&self.answer)).collect()
    }
}

/// Whether the host admits and places all replicas, if that was evaluated.
fn fit(answer: &CheckSchedulingResponse) -> Option<Check> {
    let (id, grade, message) = match (answer.verdict(), &answer.refusal) {
        (Verdict::AllFit, None) => ("placement", Grade::Ok, answer.summary.clone()),
        (Verdict::AllFit | Verdict::SomeFit | Verdict::NoneFit, _) => {
            ("placement", Grade::Critical, answer.summary.clone())
        }
        (_, Some(it)) => {
            ("admission", Grade::Critical, format!("The host refuses replica {}: {}.", it.replica, it.message))
        }
        (_, None) => return None,
    };
    Some(Check { id: id.into(), grade: grade.into(), message: in_users_words(&message) })
}

fn is_subject(manifest: &Manifest) -> bool {
    SUBJECTS.iter().any(|(group, kind)| manifest.is(group, kind))
}

fn related(subject: &Manifest, input: &Manifests) -> Vec<proto::Object> {
    let budgets = input.find("PodDisruptionBudget", &subject.id.namespace, "");
    let claims = input.find("PersistentVolumeClaim", &subject.id.namespace, "");
    let written = budgets.into_iter().chain(claims).chain(input.find("Namespace", "", "")).map(Manifest::to_proto);
    written.chain(stand_ins::for_namespace(&subject.id.namespace, input)).collect()
}
