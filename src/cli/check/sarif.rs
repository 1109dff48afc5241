//! The warnings and critical results as SARIF 2.1.0, which CI systems show beside the manifests.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Checked;
use crate::{
    api::proto::{Grade, Severity},
    cli::manifests::{Manifest, in_users_words},
};

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn log(checked: &[Checked<'_>]) -> Value {
    let (mut results, mut rules) = (Vec::new(), BTreeSet::new());
    for checked in checked {
        let grades = checked.grades().into_iter().filter_map(|check| match check.grade() {
            Grade::Critical => Some((check.id, "error", check.message)),
            Grade::Warning => Some((check.id, "warning", check.message)),
            _ => None,
        });
        let findings = checked.answer.findings.iter().filter(|finding| finding.severity() == Severity::Warning);
        let findings = findings.map(|finding| (finding.code.clone(), "warning", in_users_words(&finding.message)));
        for (rule, level, message) in grades.chain(findings) {
            // In a message, brackets would start a link.
            let text = format!("{}: {message}", checked.subject).replace('[', "\\[").replace(']', "\\]");
            let locations = [location(checked.subject)];
            results.push(json!({"ruleId": rule, "level": level, "message": {"text": text}, "locations": locations}));
            rules.insert(rule);
        }
    }
    let rules: Value = rules.into_iter().map(|id| json!({"id": id})).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "vtranslate", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "results": results,
        }],
    })
}

fn location(subject: &Manifest) -> Value {
    let (file, line) = subject.source.rsplit_once(':').unwrap_or((&subject.source, "1"));
    json!({
        "physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(file.trim_matches(['<', '>']), NOT_IN_A_PATH).to_string()},
            "region": {"startLine": line.parse::<u64>().unwrap_or(1)},
        },
        "logicalLocations": [{"name": subject.id.name, "fullyQualifiedName": subject.id.to_string()}],
    })
}
