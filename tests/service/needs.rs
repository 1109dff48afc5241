//! A need asks for as little as will do, and a caller that sends only that gets the same answer.

use serde_json::{Map, Value, json};

use crate::{
    cases::{FILES, Servers, request_of},
    support::{
        cases::load,
        server::{
            Answer, Client, Server, from_object,
            proto::{Action, ObjectRef, TranslateObjectRequest},
            request, to_object,
        },
    },
};

/// Only the need's `fields`.
pub fn trimmed(object: &Value, need: &ObjectRef) -> Value {
    let paths: Vec<Vec<_>> = need.fields.iter().map(|path| path.split('.').collect()).collect();
    if paths.is_empty() { object.clone() } else { kept(object, &paths) }
}

fn kept(value: &Value, paths: &[Vec<&str>]) -> Value {
    match value {
        _ if paths.iter().any(Vec::is_empty) => value.clone(),
        _ if paths.contains(&vec!["@exists"]) => json!("yes"),
        Value::Array(items) => items.iter().map(|item| kept(item, paths)).collect(),
        Value::Object(entries) if paths.contains(&vec!["@keys"]) => {
            entries.keys().map(|key| (key.clone(), json!(""))).collect::<Map<_, _>>().into()
        }
        Value::Object(entries) => {
            let below = |key: &str| {
                paths.iter().filter(|path| path[0] == key).map(|path| path[1..].to_vec()).collect::<Vec<_>>()
            };
            let wanted = entries.iter().filter(|(key, _)| !below(key).is_empty());
            wanted.map(|(key, value)| (key.clone(), kept(value, &below(key)))).collect::<Map<_, _>>().into()
        }
        other => other.clone(),
    }
}

pub fn is_wanted(object: &Value, need: &ObjectRef) -> bool {
    let text = |key: &str| object["metadata"][key].as_str().unwrap_or_default();
    object["kind"] == need.kind.as_str()
        && (need.namespace.is_empty() || text("namespace") == need.namespace)
        && (need.name.is_empty() || text("name") == need.name)
        && text("name").starts_with(&need.name_prefix)
}

/// Calls as a syncer would, which sends of `world` only what it is asked for.
fn settle(client: &Client, mut call: TranslateObjectRequest, world: &[Value]) -> Option<Answer> {
    (call.related, call.looked_up) = (Vec::new(), Vec::new());
    loop {
        let answer = client.translate(call.clone()).ok()?;
        if answer.needs.is_empty() {
            return Some(answer);
        }
        for need in answer.needs {
            assert!(!call.looked_up.contains(&need), "{need:?} is asked for again");
            call.related
                .extend(world.iter().filter(|it| is_wanted(it, &need)).map(|it| to_object(&trimmed(it, &need))));
            call.looked_up.push(need);
        }
    }
}

#[test]
fn every_case_has_the_same_answer_from_trimmed_look_ups() {
    let mut servers = Servers::default();
    for case in FILES.iter().flat_map(|file| load(file)).filter(|case| !case.without_context) {
        let (call, client) = (request_of(&case, &mut servers), servers.client(case.rules.as_ref()));
        let world: Vec<_> = call.related.iter().map(|object| from_object(Some(object))).collect();
        assert_eq!(settle(&client, call.clone(), &world), client.translate(call).ok(), "{}", case.name);
    }
}

fn budget(selector: &Value) -> TranslateObjectRequest {
    let metadata = json!({"name": "web", "namespace": "shop"});
    let spec = json!({"selector": selector, "maxUnavailable": 1});
    let call =
        request(&json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec}));
    TranslateObjectRequest { looked_up: Vec::new(), ..call }
}

#[test]
fn a_budget_asks_for_the_pods_that_it_selects_and_no_other_selector_will_do() {
    let server = Server::start();
    let expression = json!({"key": "tier", "operator": "NotIn", "values": ["b", "a"]});
    let call = budget(&json!({"matchLabels": {"app": "web"}, "matchExpressions": [expression]}));
    let [need] = server.client().translate(call.clone()).unwrap().needs.try_into().unwrap();
    assert_eq!((&*need.kind, &*need.namespace, &*need.label_selector), ("Pod", "shop", "app=web,tier notin (a,b)"));

    for (selector, action) in
        [(&*need.label_selector, Action::Create), ("", Action::Create), ("app=db", Action::Preview)]
    {
        let looked_up = vec![ObjectRef { label_selector: selector.into(), ..need.clone() }];
        let answer = server.client().translate(TranslateObjectRequest { looked_up, ..call.clone() }).unwrap();
        assert_eq!(answer.action, action, "{selector}");
    }
}

#[test]
fn a_budget_whose_pods_cannot_be_sent_blocks_and_says_why() {
    let call = TranslateObjectRequest { look_up_failure: "pods is forbidden".into(), ..budget(&json!({})) };
    let answer = Server::start().client().translate(call).unwrap();
    assert_eq!((answer.action, &answer.object["spec"]["minAvailable"]), (Action::Create, &json!(i32::MAX)));
    assert_eq!(answer.finding_codes(), ["budget-uncomputable"]);
    assert!(answer.findings[0].message.contains("pods is forbidden"));
}

#[test]
fn an_event_about_a_hashed_name_asks_for_what_the_name_still_tells() {
    let server = Server::start();
    for (name, namespace, prefix) in
        [("web".to_owned(), "n".repeat(60), "web".to_owned()), ("w".repeat(60), "shop".into(), "w".repeat(52))]
    {
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace}});
        let copy = &server.client().create(&pod).unwrap().object["metadata"];
        let subject = json!({"kind": "Pod", "namespace": copy["namespace"], "name": copy["name"]});
        let event = json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "e"}, "involvedObject": subject});
        let call = TranslateObjectRequest { looked_up: Vec::new(), ..request(&event).toward_virtual() };
        assert_eq!(server.client().translate(call.clone()).unwrap().needs[0].name_prefix, prefix);
        assert_eq!(settle(&server.client(), call, &[pod]).unwrap().object["involvedObject"]["name"], name);
    }
}
