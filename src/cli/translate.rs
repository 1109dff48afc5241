//! `vtranslate translate`.

use std::{collections::BTreeSet, net::IpAddr, path::PathBuf};

use anstyle::Style;
use clap::Args;
use serde_json::{Value, json};

use super::{
    diff,
    manifests::{Manifest, Manifests, from_proto},
    options::{CommonArgs, Session},
    outcome::{Failure, Outcome},
    related::Related,
    service::{Answer, CallError, Service},
    terminal::{self, BOLD, CYAN, Format, GREEN, Level, RED, paint, say},
};
use crate::{
    api::proto::{self, Action, Change, Cluster, TranslateObjectRequest, TranslateObjectResponse},
    context,
    error::Reason,
    kinds::{self, Kind},
    object::{ObjectRef, group_of},
};

pub const EXAMPLES: &str = "\
Examples:
  vtranslate translate --tenant team-a/blue --diff app.yaml
  helm template shop ./chart | vtranslate translate --tenant team-a/blue -n shop -
  kubectl get pods,services -o yaml | vtranslate translate --tenant team-a/blue --explain -
  vtranslate translate --tenant team-a/blue --rules new.yaml --diff-rules old.yaml manifests/";

/// The input settles every other need, so here this finding is only ever about `cluster`. It is told once.
const MISSING_CONTEXT: &str = "missing-context";

#[derive(Debug, Args)]
pub struct TranslateArgs {
    /// Show a diff from each object to its host copy
    #[arg(long, conflicts_with_all = ["output", "diff_rules", "explain"])]
    diff: bool,
    /// Show a diff from the copies under these older rules to those under the present rules
    #[arg(long, value_name = "OLD", conflicts_with_all = ["output", "explain"])]
    diff_rules: Vec<PathBuf>,
    /// List each changed field with the rule behind it
    #[arg(long)]
    explain: bool,
    /// The host address of the tenant's DNS Service; without it, a pod's DNS is left alone
    #[arg(long, value_name = "IP", requires = "kubernetes_ip")]
    dns_ip: Option<IpAddr>,
    /// The host address of the tenant's API Service
    #[arg(long, value_name = "IP", requires = "dns_ip")]
    kubernetes_ip: Option<IpAddr>,
    /// The host's Kubernetes version [default: the newest]
    #[arg(long, value_name = "VERSION", requires = "dns_ip", value_parser = version)]
    host_version: Option<String>,
    /// Print the results in this format
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    common: CommonArgs,
}

fn version(text: &str) -> Result<String, &'static str> {
    context::Cluster::parse("", "", None, text).map(|_| text.into()).map_err(|_| "write it like v1.34.3")
}

pub fn run(args: &TranslateArgs) -> Result<Outcome, Failure> {
    let Session { service, input, mut outcome } = args.common.open(&args.diff_rules)?;
    let compares_rules = !args.diff_rules.is_empty();
    let old_rules = compares_rules.then(|| Service::in_process(&args.diff_rules, &args.common.tenant)).transpose()?;
    let (mut copies, mut virtual_kinds) = (Vec::new(), BTreeSet::new());
    for subject in input.iter() {
        let job = Job { args, input: &input, subject, related: Related::of(subject, &input) };
        match job.run(&service, old_rules.as_ref()) {
            Ok(copy) => copies.push(copy),
            Err(CallError::Refused { reason, .. })
                if reason == Reason::UnknownKind.code() && !is_misspelt(&subject.id) =>
            {
                virtual_kinds.insert(subject.id.kind.as_str());
            }
            Err(error) => outcome = error.report(subject)?,
        }
    }
    if !virtual_kinds.is_empty() {
        let (kinds, way_out) = (Vec::from_iter(virtual_kinds).join(", "), "to sync one, add it to `resources`");
        say(Level::Note, format_args!("no rule covers these kinds, so they stay virtual: {kinds}; {way_out}"));
    }
    if copies.iter().flat_map(|copy| &copy.answer.findings).any(|finding| finding.code == MISSING_CONTEXT) {
        let way_out = "give --dns-ip and --kubernetes-ip to see them";
        say(Level::Note, format_args!("pods' DNS and API addresses are left out; {way_out} [{MISSING_CONTEXT}]"));
    }
    if args.diff || compares_rules {
        print_diffs(&copies, compares_rules)?;
    } else if args.explain {
        print_changes(&copies, args.output)?;
    } else {
        print_objects(&copies, args.output, input.iter().len() == 1)?;
    }
    Ok(outcome)
}

/// Whether no cluster would take the object, as it has nearly the name of a built-in kind, or the wrong group.
fn is_misspelt(object: &ObjectRef) -> bool {
    let (group, name) = (group_of(&object.api_version), format!("{:.64}", object.kind).to_lowercase());
    let resembles = |kind: &&Kind| {
        let typos = if group_of(kind.api_version) == group { 2 } else { 0 };
        strsim::osa_distance(&kind.name.to_lowercase(), &name) <= typos
    };
    !kinds::has_definition(group) && kinds::built_in(group, &object.kind).is_none() && kinds::ALL.iter().any(resembles)
}

/// What became of one object.
struct HostCopy<'m> {
    subject: &'m Manifest,
    /// What a diff starts from.
    before: Option<proto::Object>,
    answer: TranslateObjectResponse,
}

struct Job<'m> {
    args: &'m TranslateArgs,
    input: &'m Manifests,
    subject: &'m Manifest,
    related: Related,
}

impl<'m> Job<'m> {
    fn run(self, service: &Service, old_rules: Option<&Service>) -> Answer<HostCopy<'m>> {
        let (sent, answer) = self.create(service)?;
        self.subject.report(answer.findings.iter().filter(|finding| finding.code != MISSING_CONTEXT));
        match answer.action() {
            Action::Skip => self.subject.say(Level::Note, "skipped: it has no copy on the host"),
            Action::Wait => self.subject.say(Level::Note, "skipped: it has no copy on the host yet"),
            _ => {}
        }
        let before = match old_rules.map(|old_rules| self.create(old_rules)) {
            None => answer.object.is_some().then_some(sent),
            Some(Ok((_, old))) => {
                self.warn_of_existing_copy(service, &sent, old.object.as_ref());
                old.object
            }
            Some(Err(CallError::Refused { message, .. })) => {
                self.subject.say(Level::Note, format_args!("the old rules refuse it: {message}"));
                None
            }
            Some(Err(fatal)) => return Err(fatal),
        };
        Ok(HostCopy { subject: self.subject, before, answer })
    }

    /// The object that was sent, and the answer.
    fn create(&self, service: &Service) -> Answer<(proto::Object, TranslateObjectResponse)> {
        let attempt = |keeps_node| {
            let object = self.subject.as_new(keeps_node);
            self.ask(service, &object, None).map(|answer| (object, answer))
        };
        // Under `virtualScheduler` a pod is created with its node.
        attempt(false).and_then(|first| if first.1.action() == Action::Wait { attempt(true) } else { Ok(first) })
    }

    /// A diff of two new copies cannot show that the new rules refuse to update the old one.
    fn warn_of_existing_copy(&self, service: &Service, object: &proto::Object, old_copy: Option<&proto::Object>) {
        if let Some(Err(CallError::Refused { reason, message })) =
            old_copy.map(|old| self.ask(service, object, Some(old)))
            && reason == Reason::IsolationChanged.code()
        {
            self.subject.say(Level::Warning, format_args!("an existing copy would be refused: {message} [{reason}]"));
        }
    }

    fn ask(
        &self,
        service: &Service,
        object: &proto::Object,
        current: Option<&proto::Object>,
    ) -> Answer<TranslateObjectResponse> {
        let cluster = self.args.dns_ip.zip(self.args.kubernetes_ip).map(|(dns_ip, kubernetes_ip)| Cluster {
            dns_ip: dns_ip.to_string(),
            kubernetes_ip: kubernetes_ip.to_string(),
            host_version: self.args.host_version.clone().unwrap_or_default(),
            owner: None,
        });
        let call = |related: Related| {
            service.call(TranslateObjectRequest {
                object: Some(object.clone()),
                current: current.cloned(),
                related: related.objects,
                looked_up: related.looked_up,
                cluster: cluster.clone(),
                explain: self.args.explain,
                ..TranslateObjectRequest::default()
            })
        };
        self.related.clone().settle(self.input, call, |answer| &answer.needs)
    }
}

/// As kubectl prints: YAML documents, or in JSON the one object that was given, or else a List.
fn print_objects(copies: &[HostCopy<'_>], format: Option<Format>, is_single: bool) -> Result<(), Failure> {
    let objects = copies.iter().map(|copy| from_proto(copy.answer.object.as_ref())).filter(|object| !object.is_null());
    let objects: Vec<Value> = objects.collect();
    terminal::print(&match (format, objects.as_slice()) {
        (Some(Format::Json), [object]) if is_single => Format::Json.render(object),
        (Some(Format::Json), _) => Format::Json.render(&json!({"apiVersion": "v1", "kind": "List", "items": objects})),
        _ => terminal::documents(&objects),
    })
}

fn print_diffs(copies: &[HostCopy<'_>], is_of_rules: bool) -> Result<(), Failure> {
    let (old, new) = if is_of_rules { ("old rules", "new rules") } else { ("virtual", "host") };
    let diff = |HostCopy { subject, before, answer }: &HostCopy<'_>| {
        let (before, after) = (from_proto(before.as_ref()), from_proto(answer.object.as_ref()));
        diff::render((&format!("{subject} ({old})"), &before), (&format!("{subject} ({new})"), &after))
    };
    let diffs: Vec<String> = copies.iter().map(diff).filter(|diff| !diff.is_empty()).collect();
    terminal::print_painted(&diffs.concat())?;
    if is_of_rules {
        say(Level::Note, format_args!("the new rules change {} of {} objects", diffs.len(), copies.len()));
    }
    Ok(())
}

fn print_changes(copies: &[HostCopy<'_>], format: Option<Format>) -> Result<(), Failure> {
    let copies = copies.iter().filter(|copy| copy.answer.object.is_some());
    let Some(format) = format else {
        return terminal::print_painted(&copies.map(list_changes).collect::<Vec<_>>().join("\n"));
    };
    let value = |json: &str| serde_json::from_str::<Value>(json).unwrap_or_default();
    let change =
        |c: &Change| json!({"path": c.path, "before": value(&c.before), "after": value(&c.after), "rule": c.rule});
    let entry = |copy: &HostCopy<'_>| json!({"object": copy.subject.identity(), "changes": copy.answer.changes.iter().map(change).collect::<Value>()});
    terminal::print(&format.render(&copies.map(entry).collect()))
}

fn list_changes(copy: &HostCopy<'_>) -> String {
    let mut lines = vec![paint(BOLD, copy.subject)];
    for Change { path, before, after, rule } in &copy.answer.changes {
        lines.push(format!("  {}  {}", paint(Style::new(), path), paint(CYAN, format_args!("({rule})"))));
        let sides = [(RED, '-', before), (GREEN, '+', after)].into_iter().filter(|(_, _, json)| !json.is_empty());
        lines.extend(sides.map(|(style, sign, json)| paint(style, format_args!("    {sign} {json}"))));
    }
    lines.join("\n") + "\n"
}
