//! `vtranslate budget`.

use anstyle::Style;
use clap::Args;
use serde_json::{Value, json};

use super::{
    manifests::{Manifest, findings_json, from_proto},
    options::{CommonArgs, Session},
    outcome::{Failure, Outcome},
    related::Related,
    terminal::{self, BOLD, Format, Level, YELLOW, say},
};
use crate::{
    api::proto::{ComputePdbBudgetRequest, ComputePdbBudgetResponse},
    budget::BLOCKING,
};

pub const EXAMPLES: &str = "\
Examples:
  kubectl get pdb,pods,rs,deploy,sts -o yaml | vtranslate budget --tenant team-a/blue -
  helm template shop ./chart | vtranslate budget --tenant team-a/blue -o json -";

#[derive(Debug, Args)]
pub struct BudgetArgs {
    /// The scale of the pods' controllers, if the input lacks them
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(i32).range(0..))]
    expected_pods: Option<i32>,
    /// Print the results in this format
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    common: CommonArgs,
}

type Sums<'m> = (&'m Manifest, ComputePdbBudgetResponse);

pub fn run(args: &BudgetArgs) -> Result<Outcome, Failure> {
    let Session { service, input, mut outcome } = args.common.open(&[])?;
    let mut budgets: Vec<Sums<'_>> = Vec::new();
    for subject in input.find("PodDisruptionBudget", "", "") {
        let call = |related: Related| {
            service.call(ComputePdbBudgetRequest {
                pdb: Some(subject.as_new(false)),
                related: related.objects,
                looked_up: related.looked_up,
                expected_pods: args.expected_pods,
                cluster: None,
            })
        };
        match Related::of(subject, &input).settle(&input, call, |answer| &answer.needs) {
            Ok(answer) => {
                subject.report(&answer.findings);
                if answer.host_min_available == BLOCKING && answer.expected_pods == 0 && answer.findings.is_empty() {
                    let way_out = "add its pods, or their Deployment or StatefulSet, to see its sums";
                    subject.say(Level::Note, format_args!("it selects no pod of the input; {way_out}"));
                }
                budgets.push((subject, answer));
            }
            Err(error) => outcome = error.report(subject)?,
        }
    }
    if budgets.is_empty() && outcome == Outcome::Fine {
        say(Level::Note, "the input has no PodDisruptionBudget");
    }
    match args.output {
        Some(format) => terminal::print(&format.render(&budgets.iter().map(entry).collect()))?,
        None if budgets.is_empty() => {}
        None => {
            let heading = ["NAMESPACE", "NAME", "EXPECTED", "DESIRED", "HEALTHY", "ALLOWED", "HOST MIN AVAILABLE"];
            let rows = [heading.map(|title| (BOLD, title.into()))].into_iter().chain(budgets.iter().map(row));
            terminal::print_painted(&terminal::table("", &rows.collect::<Vec<_>>()))?;
        }
    }
    Ok(outcome)
}

fn row((subject, sums): &Sums<'_>) -> [(Style, String); 7] {
    let plain = |cell: &dyn ToString| (Style::new(), cell.to_string());
    [
        plain(&subject.id.namespace),
        plain(&subject.id.name),
        plain(&sums.expected_pods),
        plain(&sums.desired_healthy),
        plain(&sums.current_healthy),
        if sums.disruptions_allowed == 0 { (YELLOW, "0".into()) } else { plain(&sums.disruptions_allowed) },
        match sums.host_min_available {
            BLOCKING => (YELLOW, format!("{BLOCKING} (blocks)")),
            count => plain(&count),
        },
    ]
}

fn entry((subject, sums): &Sums<'_>) -> Value {
    json!({
        "object": subject.identity(),
        "expectedPods": sums.expected_pods,
        "desiredHealthy": sums.desired_healthy,
        "currentHealthy": sums.current_healthy,
        "disruptionsAllowed": sums.disruptions_allowed,
        "hostMinAvailable": sums.host_min_available,
        "hostPdb": from_proto(sums.host_pdb.as_ref()),
        "findings": findings_json(&sums.findings),
    })
}
