//! Runs `tests/cases/` through a server, and holds every answer to what is promised of all.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::support::{
    cases::{Case, load, merged, mismatches, rules_file},
    server::{
        Answer, Client, Refused, Server, from_object,
        proto::{Action, TranslateObjectRequest, Verb, pod_token::Destination},
        request, to_struct_object,
    },
};

macro_rules! case_files {
    ($($file:ident),*) => {
        pub const FILES: &[&str] = &[$(stringify!($file)),*];
        $(
            #[test]
            fn $file() {
                run(stringify!($file));
            }
        )*
    };
}

case_files!(
    kinds,
    pods,
    pod_updates,
    metadata,
    secrets,
    services,
    volumes,
    references,
    deletion,
    to_virtual,
    resources,
    cert_manager,
    external_secrets,
    prometheus_operator,
    cloudnative_pg
);

/// One server for each rules file.
#[derive(Default)]
pub struct Servers(HashMap<String, Server>);

impl Servers {
    pub fn client(&mut self, rules: Option<&Value>) -> Client {
        self.0.entry(rules_file(rules)).or_insert_with_key(|rules| Server::with_rules(rules)).client_for("team-a", "a")
    }
}

fn run(file: &str) {
    let (mut servers, mut failures) = (Servers::default(), Vec::new());
    for case in load(file) {
        let (request, client) = (request_of(&case, &mut servers), servers.client(case.rules.as_ref()));
        let answer = client.translate(request.clone());
        let mut problems = mismatches(&summary(&answer), &case.expect, "");
        if client.translate(in_value_form(&request)) != answer {
            problems.push("the value form gives another answer".into());
        }
        problems.extend(answer.ok().and_then(|answer| broken_promise(&client, request, &answer)));
        failures.extend(problems.into_iter().map(|problem| format!("{}: {problem}", case.name)));
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

pub fn request_of(case: &Case, servers: &mut Servers) -> TranslateObjectRequest {
    let mut first = request(&case.object).related(&case.related);
    first.cluster.as_mut().unwrap().host_version.clone_from(&case.host_version);
    let mut call = first.clone();
    if case.edit.is_some() || case.host_edit.is_some() || case.gone {
        let maker = servers.client(case.earlier_rules.as_ref().or(case.rules.as_ref()));
        let created = maker.translate(first).unwrap_or_else(|refused| panic!("{}: {refused:?}", case.name)).object;
        let stored = merged(&created, &json!({"metadata": {"uid": "host-uid", "resourceVersion": "5"}}));
        let [edit, host_edit] = [&case.edit, &case.host_edit].map(|patch| patch.clone().unwrap_or(json!({})));
        let (object, copy) = (merged(&case.object, &edit), merged(&stored, &host_edit));
        let (source, current) = if case.to_virtual { (copy, object) } else { (object, copy) };
        call = TranslateObjectRequest { object: request(&source).object, ..call }.current(&current);
    }
    if let Some(related) = &case.related_later {
        call = call.related(related);
    }
    if case.without_context {
        (call.cluster, call.looked_up) = (None, Vec::new());
    }
    call = if case.gone { call.source_gone() } else { call };
    if case.to_virtual { call.toward_virtual() } else { call }
}

fn in_value_form(request: &TranslateObjectRequest) -> TranslateObjectRequest {
    let mut request = request.clone();
    for object in request.object.iter_mut().chain(&mut request.current).chain(&mut request.related) {
        *object = to_struct_object(&from_object(Some(object)));
    }
    request
}

/// An answer in the words of a case's `expect`.
fn summary(answer: &Result<Answer, Refused>) -> Value {
    let answer = match answer {
        Ok(answer) => answer,
        Err(refused) => return json!({"error": refused.reason, "field": refused.field}),
    };
    let words = |words: &[&str]| words.iter().filter(|word| !word.is_empty()).copied().collect::<Vec<_>>().join(" ");
    let writes = answer.writes.iter().map(|write| {
        words(&[&format!("{:?}", write.side), &format!("{:?}", write.verb), &write.target.kind, &write.subresource])
    });
    let references = answer.references.iter().filter_map(|reference| reference.virtual_object.as_ref());
    let tokens = answer.tokens.iter().map(|token| {
        let (Destination::Annotation(place) | Destination::SecretKey(place)) = token.destination.as_ref().unwrap();
        json!({"place": place, "audiences": token.audiences, "serviceAccount": token.service_account})
    });
    json!({
        "action": format!("{:?}", answer.action),
        "object": answer.object,
        "writes": writes.collect::<Value>(),
        "bodies": answer.writes.iter().map(|write| write.body.clone()).collect::<Value>(),
        "needs": answer.needs.iter().map(|it| words(&[&it.kind, &it.namespace, &it.name])).collect::<Value>(),
        "references": references.map(|it| words(&[&it.kind, &it.namespace, &it.name])).collect::<Value>(),
        "tokens": tokens.collect::<Value>(),
        "findings": answer.finding_codes(),
    })
}

fn broken_promise(client: &Client, request: TranslateObjectRequest, answer: &Answer) -> Option<String> {
    if answer.writes.is_empty() == matches!(answer.action, Action::Create | Action::Update | Action::Delete) {
        return Some(format!("{:?} with {} writes", answer.action, answer.writes.len()));
    }
    if !matches!(answer.action, Action::Create | Action::Update) {
        return None;
    }
    if request.current.is_some() {
        let written =
            answer.writes.iter().fold(from_object(request.current.as_ref()), |object, write| match write.verb {
                Verb::Create => merged(&object, &json!({"spec": {"nodeName": write.body["target"]["name"]}})),
                _ => merged(&object, &write.body),
            });
        if written != answer.object {
            return Some(format!("the writes lead to {written}, not to {}", answer.object));
        }
    }
    let again = client.translate(request.current(&answer.object)).map(|again| (again.action, again.writes));
    (again != Ok((Action::None, Vec::new()))).then(|| format!("sent back, the answer gives {again:?}"))
}
