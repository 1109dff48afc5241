//! `vtranslate audit`.

mod html;
mod table;

use std::{cell::RefCell, path::PathBuf};

use clap::{Args, ValueEnum, ValueHint};
use foldhash::HashSet;

use super::{
    files,
    outcome::{Failure, Outcome},
    service, stream,
    terminal::{self, Level, say},
};
use crate::{
    allowance::Allowance,
    audit::{self, Entry, Map, Report, Severity},
    drain,
    error::Error,
    fleet::{Fleet, Reader},
    scheduling::{Caller, listed, wire::Str},
};

pub const EXAMPLES: &str = "\
Examples:
  kubectl get nodes,pods,pdb,namespaces -A -o json | vtranslate audit -
  vtranslate audit --rules rules.yaml -o html host.json > report.html
  vtranslate audit --drain node-1 --drain node-2 host.json";

/// Each object may cause as much matching of selectors as this many bytes of a request may.
const OBJECT_BYTES: usize = 1024;
/// Progress is noted after this many, which take about a second.
const OBJECTS_PER_NOTE: usize = 10_000;
const PLACEMENTS_PER_NOTE: usize = 1_000;

#[derive(Debug, Args)]
pub struct AuditArgs {
    /// The host's objects as kubectl prints them: files, folders of them, or - for standard input
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// A rules file or folder, which says whose nodes are whose [default: tell from taints and pods]
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// Also play a drain of this node through; can be repeated
    #[arg(long, value_name = "NODE", value_delimiter = ',', value_parser = node_name)]
    drain: Vec<String>,
    /// Print the results in this format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Json,
    Html,
}

/// All that a format shows.
struct Results<'r> {
    findings: &'r [Entry],
    map: &'r Map,
    drained: &'r [String],
    /// The drain's steps, in order.
    steps: &'r [Entry],
}

pub fn run(args: &AuditArgs) -> Result<Outcome, Failure> {
    files::check_one_stdin(args.paths.iter().chain(&args.rules))?;
    let rules = service::rules(&args.rules)?;
    let mut fleet = read(args)?;
    drain::check_nodes(&fleet, &args.drain).map_err(|error| Failure::Usage(format!("--drain: {}", error.message())))?;

    // Whoever waits here can see the progress, and stop it.
    let caller = Caller { is_abandoned: &|| false, allowance: &Allowance::for_request(usize::MAX) };
    let Report { entries: findings, map } =
        audit::run(&mut fleet, &rules, caller, &mut progress("pending pods tried")).map_err(|error| refused(&error))?;
    let evictions = drain::play(&mut fleet, &args.drain, caller, &mut progress("evictions played"));
    let steps: Vec<_> = evictions.map_err(|error| refused(&error))?.into_iter().map(Entry::from).collect();
    drop(fleet);

    let results = Results { findings: &findings, map: &map, drained: &args.drain, steps: &steps };
    let entries = findings.iter().chain(&steps);
    match args.output {
        Format::Table => terminal::print_painted(&table::render(&results))?,
        Format::Json => terminal::print_json(&entries.clone().collect::<Vec<_>>())?,
        Format::Html => terminal::print(&html::Page(&results).to_string())?,
    }
    Ok(if count(entries, Severity::Critical) > 0 { Outcome::Bad } else { Outcome::Fine })
}

fn read(args: &AuditArgs) -> Result<Fleet<'static>, Failure> {
    // A host's pods repeat most of their strings. One of each is kept, until the process ends.
    let strings = RefCell::new(HashSet::<&'static str>::default());
    let keep = |text: &str| {
        let mut strings = strings.borrow_mut();
        Str::Borrowed(strings.get(text).copied().unwrap_or_else(|| {
            let kept = &*String::from(text).leak();
            strings.insert(kept);
            kept
        }))
    };
    let (mut reader, mut objects) = (Reader::new(&args.drain), 0_usize);
    for path in &args.paths {
        stream::each_object(path, &mut |object| {
            objects += 1;
            if objects.is_multiple_of(OBJECTS_PER_NOTE) {
                say(Level::Note, format_args!("{objects} objects read"));
            }
            reader.add(object, &keep)
        })?;
    }
    drop(strings);
    let allowance = Allowance::for_request(objects.saturating_mul(OBJECT_BYTES));
    let fleet = reader.finish(Caller { is_abandoned: &|| false, allowance: &allowance }).map_err(|_| {
        Failure::Refused(
            "the budgets and anti-affinity terms each select too many pods; audit some namespaces at a time".into(),
        )
    })?;

    let (nodes, pods, tenants) = (fleet.snapshot.nodes.len(), fleet.pods.len(), fleet.tenants().len());
    if !fleet.passed_over.is_empty() {
        let kinds = listed(fleet.passed_over.iter().map(|(api_version, kind)| format!("{kind:?} of {api_version}")));
        say(Level::Warning, format_args!("these kinds are not read: {kinds}"));
    }
    // kubectl prints an empty List when it may not list, and that must not pass for a healthy fleet.
    if nodes + pods + fleet.budgets.len() == 0 {
        let message = "the input has no Node, Pod or budget; use `kubectl get nodes,pods,pdb,namespaces -A -o json`";
        return Err(Failure::Refused(message.into()));
    }
    let sizes = [(nodes, "node"), (pods, "pod"), (fleet.budgets.len(), "budget"), (tenants, "tenant")];
    say(Level::Note, format_args!("auditing {}", sizes.map(|(number, noun)| counted(number, noun)).join(", ")));
    if nodes == 0 {
        say(Level::Warning, "the input has no Nodes, so placement, spread and dedicated nodes are not checked");
    }
    if tenants == 0 {
        say(Level::Warning, "no object has the label vcluster.loft.sh/managed-by; list the host's pods, with -A");
    }
    Ok(fleet)
}

fn progress(what: &str) -> impl FnMut(usize, usize) {
    move |done, all| {
        if done.is_multiple_of(PLACEMENTS_PER_NOTE) {
            say(Level::Note, format_args!("{done} of {all} {what}"));
        }
    }
}

fn refused(error: &Error) -> Failure {
    Failure::Refused(error.to_string())
}

/// As `kubectl get nodes -o name` prints it, too.
fn node_name(text: &str) -> Result<String, &'static str> {
    Some(text.strip_prefix("node/").unwrap_or(text).to_owned()).filter(|name| !name.is_empty()).ok_or("name a node")
}

fn count<'e>(entries: impl IntoIterator<Item = &'e Entry>, severity: Severity) -> usize {
    entries.into_iter().filter(|entry| entry.severity == severity).count()
}

fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Whose an entry is, for people.
fn owner(tenant: &str) -> &str {
    if tenant.is_empty() { "the host" } else { tenant }
}

impl Results<'_> {
    /// One sentence on the findings.
    fn summary(&self) -> String {
        let (troubled, all) =
            (audit::tenants_by_trouble(self.findings).len(), counted(self.map.tenants.len(), "tenant"));
        if troubled == 0 {
            return format!("No findings in {all}.");
        }
        let [critical, warnings] =
            [Severity::Critical, Severity::Warning].map(|severity| count(self.findings, severity));
        format!(
            "{} and {} in {troubled} of {all}.",
            counted(critical, "critical finding"),
            counted(warnings, "warning")
        )
    }

    /// How the drain ends, and who is in its way.
    fn drain_summary(&self) -> String {
        let blocked: Vec<_> = self.steps.iter().filter(|step| step.round.is_none()).collect();
        let rounds = self.steps.iter().filter_map(|step| step.round).max().unwrap_or(0);
        let evicted = counted(self.steps.len() - blocked.len(), "pod");
        let evicted = format!("{evicted} evicted in {}", counted(rounds as usize, "round"));
        let stranded =
            self.steps.iter().filter(|step| step.round.is_some() && step.severity == Severity::Critical).count();
        let stranded = if stranded == 0 {
            String::new()
        } else {
            format!(", {} without a node", counted(stranded, "replacement"))
        };
        if blocked.is_empty() {
            return format!("The drain completes: {evicted}{stranded}.");
        }
        let owners: std::collections::BTreeSet<_> = blocked.iter().map(|step| owner(&step.tenant)).collect();
        let (stay, owners) = (counted(blocked.len(), "pod"), listed(owners.into_iter()));
        format!("The drain is blocked by {stay} of {owners}: {evicted}{stranded}.")
    }
}

/// A tenant's entries in runs of one severity and code, each as the first `most` and the number of the rest.
fn runs<'e>(entries: &'e [&'e Entry], most: usize) -> impl Iterator<Item = (&'e [&'e Entry], usize)> {
    let runs = entries.chunk_by(|a, b| (a.severity, a.code) == (b.severity, b.code));
    runs.map(move |run| (run.get(..most).unwrap_or(run), run.len().saturating_sub(most)))
}
