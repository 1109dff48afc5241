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
    api::proto::{
        self, Action, Change, Cluster, GetTenantRequest, Side, TranslateObjectRequest, TranslateObjectResponse,
    },
    context,
    error::Reason,
    kinds,
    object::group_of,
};

pub const EXAMPLES: &str = "\
Examples:
  vtranslate translate --tenant team-a/blue --diff app.yaml
  helm template shop ./chart | vtranslate translate --tenant team-a/blue -n shop -
  kubectl get pods,services -o yaml | vtranslate translate --tenant team-a/blue --explain -
  vtranslate translate --tenant team-a/blue --rules new.yaml --diff-rules old.yaml manifests/";

/// In an answer without needs, this finding is about `cluster`. It is told once.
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
    let (mut copies, mut uncovered) = (Vec::new(), Vec::new());
    for subject in input.iter() {
        let job = Job { args, input: &input, subject, related: Related::of(subject, &input) };
        match job.run(&service, old_rules.as_ref()) {
            Ok(copy) => copies.push(copy),
            Err(CallError::Refused { reason, .. }) if reason == Reason::UnknownKind.code() => uncovered.push(subject),
            Err(error) => outcome = error.report(subject)?,
        }
    }
    note_uncovered(&uncovered);
    note_unsynced(&service, &copies).map_err(CallError::into_failure)?;
    let settled = copies.iter().filter(|copy| copy.answer.needs.is_empty());
    if settled.flat_map(|copy| &copy.answer.findings).any(|finding| finding.code == MISSING_CONTEXT) {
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

/// Kubernetes' own kinds, such as roles and webhooks, are meant to stay, so only for others is there advice.
fn note_uncovered(subjects: &[&Manifest]) {
    if subjects.is_empty() {
        return;
    }
    let is_custom = |subject: &&Manifest| kinds::has_definition(group_of(&subject.id.api_version));
    let way_out = "; to sync a custom kind, use `presets` or `resources` in the rules";
    let (kinds, way_out) = (kinds_of(subjects), if subjects.iter().any(is_custom) { way_out } else { "" });
    say(Level::Note, format_args!("no rule covers these kinds, so they stay virtual: {kinds}{way_out}"));
}

/// The service translates a kind such as a ServiceAccount whether or not the rules have a syncer ask for that.
fn note_unsynced(service: &Service, copies: &[HostCopy<'_>]) -> Answer<()> {
    let synced = service.call(GetTenantRequest {})?.kinds;
    let is_synced = |subject: &Manifest| {
        let to_host = synced.iter().filter(|kind| kind.origin() == Side::Virtual);
        to_host.filter_map(|kind| kind.objects.as_ref()).any(|it| subject.is(group_of(&it.api_version), &it.kind))
    };
    let made = copies.iter().filter(|copy| copy.answer.action() == Action::Create).map(|copy| copy.subject);
    let unsynced: Vec<_> = made.filter(|subject| !is_synced(subject)).collect();
    if !unsynced.is_empty() {
        let kinds = kinds_of(&unsynced);
        say(Level::Note, format_args!("these kinds are shown, but `sync` in the rules leaves them virtual: {kinds}"));
    }
    Ok(())
}

fn kinds_of(subjects: &[&Manifest]) -> String {
    let kinds: BTreeSet<_> = subjects.iter().map(|subject| subject.id.kind.as_str()).collect();
    Vec::from_iter(kinds).join(", ")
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
        for proto::ObjectRef { kind, namespace, .. } in &answer.needs {
            let assumption = format!("the input has nothing of the namespace {namespace}, so its {kind}");
            self.subject.say(Level::Note, format_args!("{assumption} is taken to permit the reference"));
        }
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
