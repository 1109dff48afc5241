//! A route's copy has at most the 32 parents that the Gateway API allows, however many listeners admit it.

use serde_json::{Value, json};

use crate::support::server::{Answer, Refused, Server, request};

fn gateway_api(kind: &str, namespace: &str, spec: &Value) -> Value {
    let metadata = json!({"name": "edge", "namespace": namespace});
    json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": kind, "metadata": metadata, "spec": spec})
}

/// `open` listeners on port 443 admit every namespace, and one on `closed_port` only the Gateway's own.
fn attach(open: usize, closed_port: u16, hostnames: &[&str], current: Option<&Value>) -> Result<Answer, Refused> {
    let listener = |index| {
        json!({
            "name": format!("l{index}"), "hostname": format!("*.l{index}.example.com"), "port": 443, "protocol": "HTTPS",
            "allowedRoutes": {"namespaces": {"from": "All"}},
        })
    };
    let closed = json!({"name": "closed", "port": closed_port, "protocol": "HTTPS"});
    let gateway = gateway_api(
        "Gateway",
        "infra",
        &json!({"listeners": (0..open).map(listener).chain([closed]).collect::<Value>()}),
    );
    let spec = json!({"hostnames": hostnames, "parentRefs": [{"name": "edge", "namespace": "infra"}]});
    let call = request(&gateway_api("HTTPRoute", "shop", &spec)).related(&[gateway]);
    Server::start().client().translate(if let Some(current) = current { call.current(current) } else { call })
}

fn parents(answer: &Answer) -> Vec<(Value, Value)> {
    let all = answer.object["spec"]["parentRefs"].as_array().unwrap().iter();
    all.map(|parent| (parent["sectionName"].clone(), parent["port"].clone())).collect()
}

#[test]
fn a_port_stands_for_its_listeners() {
    assert_eq!(parents(&attach(33, 8443, &[], None).unwrap()), [(Value::Null, json!(443))]);
}

#[test]
fn listeners_for_other_hostnames_are_left_out() {
    let answer = attach(33, 443, &["a.l7.example.com", "*.b.l9.example.com"], None).unwrap();
    assert_eq!(parents(&answer), [(json!("l7"), Value::Null), (json!("l9"), Value::Null)]);
}

#[test]
fn past_that_a_new_route_is_refused_and_an_existing_one_is_warned() {
    let fitting = attach(32, 443, &[], None).unwrap();
    assert_eq!(parents(&fitting).len(), 32);

    let refused = attach(33, 443, &[], None).unwrap_err();
    assert_eq!((refused.reason.as_str(), refused.field.as_str()), ("TOO_LARGE", "object.spec.parentRefs[0]"));
    let existing = attach(33, 443, &[], Some(&fitting.object)).unwrap();
    assert_eq!((parents(&existing), existing.finding_codes()), (parents(&fitting), vec!["listeners-dropped"]));
}
