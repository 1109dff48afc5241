//! The audit as one page, which has no script and loads nothing. All of the fleet's text goes through [`Text`].

use std::fmt::{Display, Formatter, Result, Write};

use foldhash::HashMap;

use super::{Results, count, counted, owner, runs};
use crate::{
    audit::{self, Entry, Severity, Tile},
    cli::terminal::inert,
    scheduling::listed,
};

const HEAD: &str = concat!(
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n",
    "<meta name=\"viewport\" content=\"width=device-width\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
    "<title>Fleet audit</title>\n<style>\n",
    include_str!("report.css"),
    "</style>\n<h1>Fleet audit</h1>\n",
);
/// For each tenant and code. `-o json` has them all.
const MOST_SHOWN: usize = 10;
/// On a node, the tenants after these share one pale part.
const MOST_PARTS: usize = 6;
/// A larger map has small tiles, which tell their names when pointed at.
const MOST_LABELLED: usize = 120;
/// With more troubled tenants, their sections start closed.
const MOST_OPEN: usize = 10;

pub struct Page<'r>(pub &'r Results<'r>);

/// Each tenant's number, which gives it a colour and an anchor.
struct Numbers<'r>(HashMap<&'r str, usize>);

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Self(results) = *self;
        let numbers = Numbers(results.map.tenants.keys().map(String::as_str).zip(0..).collect());
        let troubled = audit::tenants_by_trouble(results.findings);
        let (severity, summary) = (worst(results.findings).word(), results.summary());
        writeln!(f, "{HEAD}<p class=\"verdict {severity}\">{summary} <a href=\"#tenants\">See each tenant.</a></p>")?;
        if !results.drained.is_empty() {
            let (severity, summary) = (worst(results.steps).word(), Text(results.drain_summary()));
            writeln!(f, "<p class=\"verdict {severity}\">{summary} <a href=\"#drain\">See its steps.</a></p>")?;
        }
        map(f, results, &numbers)?;
        f.write_str("<h2 id=\"tenants\">Tenants</h2>\n")?;
        for (tenant, entries) in &troubled {
            section(f, tenant, entries, troubled.len() <= MOST_OPEN, &numbers)?;
        }
        let troubled: HashMap<_, _> = troubled.into_iter().collect();
        let mut healthy =
            results.map.tenants.iter().filter(|(name, _)| !troubled.contains_key(name.as_str())).peekable();
        if healthy.peek().is_some() {
            f.write_str("<h3>Without findings</h3>\n<ul class=\"healthy\">\n")?;
            for (tenant, &pods) in healthy {
                let (id, name) = (numbers.anchor(tenant), numbers.badge(tenant));
                writeln!(f, "<li id=\"{id}\">{name} <small>{}</small></li>", counted(pods, "pod"))?;
            }
            f.write_str("</ul>\n")?;
        }
        if !results.drained.is_empty() {
            drain(f, results, &numbers)?;
        }
        f.write_str("</html>\n")
    }
}

fn worst(entries: &[Entry]) -> Severity {
    entries.iter().map(|entry| entry.severity).min().unwrap_or(Severity::Info)
}

fn map(f: &mut Formatter<'_>, results: &Results<'_>, numbers: &Numbers<'_>) -> Result {
    let entries = results.findings.iter().chain(results.steps);
    let mut marks = HashMap::<&str, Vec<_>>::default();
    for entry in entries.filter(|entry| entry.severity != Severity::Info) {
        let known = entry.node.as_deref().map(|node| marks.entry(node).or_default());
        if let Some(known) = known.filter(|known| !known.contains(&(entry.severity, entry.code))) {
            known.push((entry.severity, entry.code));
        }
    }
    let drained: foldhash::HashSet<_> = results.drained.iter().collect();
    let is_labelled = results.map.tiles.len() <= MOST_LABELLED;
    let size = if is_labelled { "large" } else { "small" };
    f.write_str(
        "<h2>Nodes</h2>\n<p class=\"key\">Each bar shows whose pods a node runs, in the colours of the tenants below. \
         Grey is the host's, and the pale end stands for further tenants. \
         A red or amber frame marks a finding there, and a dashed one a cordon.</p>\n",
    )?;
    for zone in results.map.tiles.chunk_by(|a, b| a.zone == b.zone) {
        let name = zone.first().map(|tile| &*tile.zone).filter(|name| !name.is_empty()).unwrap_or("No zone");
        writeln!(
            f,
            "<h3>{} <small>{}</small></h3>\n<div class=\"map {size}\">",
            Text(name),
            counted(zone.len(), "node")
        )?;
        for node in zone {
            let marks = marks.get(&*node.node).map_or(&[][..], Vec::as_slice);
            tile(f, node, marks, drained.contains(&node.node), is_labelled, numbers)?;
        }
        f.write_str("</div>\n")?;
    }
    Ok(())
}

fn tile(
    f: &mut Formatter<'_>,
    tile: &Tile,
    marks: &[(Severity, &str)],
    is_drained: bool,
    is_labelled: bool,
    numbers: &Numbers<'_>,
) -> Result {
    let pods = counted(tile.pods.iter().map(|(_, pods)| pods).sum(), "pod");
    let state = if is_drained { Some("drained") } else { tile.is_cordoned.then_some("cordoned") };
    let facts =
        [Some(pods), tile.owners.as_ref().map(|owners| format!("dedicated to {owners}")), state.map(Into::into)];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let codes = marks.iter().map(|(_, code)| *code).collect::<Vec<_>>().join(" ");
    let severity = marks.iter().map(|(severity, _)| *severity).min().map_or("", Severity::word);
    let (name, facts, cordon) = (Text(&tile.node), Text(facts), if state.is_some() { " cordoned" } else { "" });
    write!(
        f,
        "<div class=\"node {severity}{cordon}\" title=\"{name}: {facts} {codes}\"><b>{name}</b><div class=\"bar\">"
    )?;
    let (named, others) = tile.pods.split_at_checked(MOST_PARTS).unwrap_or((&tile.pods, &[]));
    for (tenant, pods) in named {
        let (anchor, colour, whose) = (numbers.anchor(tenant), numbers.colour(tenant), Text(owner(tenant)));
        write!(f, "<a href=\"#{anchor}\" style=\"flex:{pods};{colour}\" title=\"{name}: {pods} of {whose}\"></a>")?;
    }
    if !others.is_empty() {
        write!(f, "<i style=\"flex:{}\"></i>", others.iter().map(|(_, pods)| pods).sum::<usize>())?;
    }
    f.write_str("</div>")?;
    if is_labelled {
        for (tenant, pods) in named {
            write!(f, "<small>{} × {pods}</small>", numbers.badge(tenant))?;
        }
        write!(f, "<small>{facts}</small><small class=\"codes\">{codes}</small>")?;
    }
    f.write_str("</div>\n")
}

fn section(f: &mut Formatter<'_>, tenant: &str, entries: &[&Entry], is_open: bool, numbers: &Numbers<'_>) -> Result {
    let (anchor, open) = (numbers.anchor(tenant), if is_open { " open" } else { "" });
    write!(f, "<details id=\"{anchor}\"{open}><summary>{}", numbers.badge(tenant))?;
    for (shown, more) in runs(entries, 1) {
        for Entry { severity, code, .. } in shown {
            write!(f, " <span class=\"tag {}\">{code} × {}</span>", severity.word(), 1 + more)?;
        }
    }
    f.write_str("</summary>\n<table>\n")?;
    for (shown, more) in runs(entries, MOST_SHOWN) {
        for alike in shown.chunk_by(|a, b| a.message == b.message) {
            let Some(Entry { severity, code, message, .. }) = alike.first() else { continue };
            write!(f, "<tr><td><span class=\"tag {0}\">{0}</span> {code}</td><td>", severity.word())?;
            alike.iter().try_for_each(|entry| object(f, entry))?;
            writeln!(f, "</td><td>{}</td></tr>", Text(message))?;
        }
        if more > 0 {
            writeln!(
                f,
                "<tr><td></td><td colspan=\"2\"><small>and {more} more, which -o json lists</small></td></tr>"
            )?;
        }
    }
    f.write_str("</table></details>\n")
}

fn drain(f: &mut Formatter<'_>, results: &Results<'_>, numbers: &Numbers<'_>) -> Result {
    let (nodes, critical) = (Text(listed(results.drained.iter())), count(results.steps, Severity::Critical));
    let steps = counted(results.steps.len(), "step");
    writeln!(f, "<h2 id=\"drain\">Drain of {nodes} <small>{steps}, {critical} critical</small></h2>\n<table>")?;
    for step in results.steps {
        let (severity, whose) = (step.severity.word(), numbers.badge(&step.tenant));
        write!(f, "<tr><td><span class=\"tag {severity}\">{}</span> {whose}</td><td>", step.code)?;
        object(f, step)?;
        writeln!(f, "</td><td>{}</td></tr>", Text(&step.message))?;
    }
    f.write_str("</table>\n")
}

fn object(f: &mut Formatter<'_>, entry: &Entry) -> Result {
    write!(f, "<p>{}", Text(&entry.object))?;
    entry
        .virtual_object
        .iter()
        .try_for_each(|original| write!(f, "<small>{} in the tenant</small>", Text(original)))?;
    f.write_str("</p>")
}

impl Numbers<'_> {
    fn anchor(&self, tenant: &str) -> String {
        self.0.get(tenant).map_or_else(|| "host".to_owned(), |number| format!("tenant-{number}"))
    }

    /// Steps of the golden angle keep neighbours apart. The host has the style sheet's grey.
    fn colour(&self, tenant: &str) -> String {
        let colour =
            |number: &usize| format!("background:hsl({} 55% {}%)", (210 + number * 137) % 360, 45 + number % 3 * 10);
        self.0.get(tenant).map(colour).unwrap_or_default()
    }

    fn badge(&self, tenant: &str) -> String {
        format!("<span class=\"tenant\"><i style=\"{}\"></i>{}</span>", self.colour(tenant), Text(owner(tenant)))
    }
}

/// Stays text, in an element and in a quoted attribute.
struct Text<T>(T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        inert(&self.0).chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            _ => f.write_char(c),
        })
    }
}
