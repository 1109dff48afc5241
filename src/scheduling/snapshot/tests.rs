use serde_json::{Value, json};

use super::*;
use crate::{
    allowance::Allowance,
    error::{Error, Reason, Result},
    object::{self, MAX_OBJECT_BYTES},
    scheduling::Caller,
};

fn read(json: &[u8]) -> Result<Snapshot<'_>> {
    Snapshot::read(
        &[Source { json, origin: "host[0]" }],
        Caller { is_abandoned: &|| false, allowance: &Allowance::default() },
    )
}

fn refusal(json: impl AsRef<[u8]>) -> Error {
    read(json.as_ref()).unwrap_err()
}

fn list(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "items": items, "kind": "List"}).to_string()
}

fn node(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}})
}

fn pod(mut spec: Value) -> Value {
    spec["nodeName"] = json!("a");
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "shop"}, "spec": spec})
}

fn avoiding(selector: &Value) -> Value {
    let terms = json!([{"topologyKey": "zone", "labelSelector": selector}]);
    pod(json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}))
}

fn sizes(json: &str) -> [usize; 3] {
    let snapshot = read(json.as_bytes()).unwrap();
    [snapshot.nodes.len(), snapshot.residents().count(), snapshot.ignored]
}

#[test]
fn lists_are_read_in_every_shape_that_clients_give_them() {
    let both = [pod(json!({})), node("a")];
    assert_eq!(sizes(&list(&both)), [1, 1, 0]);
    assert_eq!(sizes(&format!("{:#}\r\n", list(&both).parse::<Value>().unwrap())), [1, 1, 0]);
    assert_eq!(sizes(r#"{"items": [{"metadata": {"name": "a"}}], "kind": "NodeList", "apiVersion": "v1"}"#), [1, 0, 0]);
    assert_eq!(sizes(r#"{"apiVersion": "v1", "kind": "List", "items": null}"#), [0, 0, 0]);
    assert_eq!(sizes(r#"{"apiVersion": "v1", "kind": "List", "items": [ ]}"#), [0, 0, 0]);
    assert_eq!(
        sizes(r#"{"apiVersion": "v1", "k\u0069nd": "Node", "metadata": {"name": "a"}, "spec": null}"#),
        [1, 0, 0]
    );
}

#[test]
fn what_is_kept_borrows_from_the_request_unless_it_has_escapes() {
    let json =
        r#"{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "\u0061"}, "status": {"capacity": {"cpu": 1}}}"#;
    let snapshot = read(json.as_bytes()).unwrap();
    assert_eq!(snapshot.nodes[0].name, "a");
    assert!(matches!(snapshot.nodes[0].allocatable.iter().next(), Some((object::Text::Borrowed("cpu"), _))));
}

#[test]
fn an_object_sent_twice_counts_once() {
    assert_eq!(sizes(&list(&[node("a"), pod(json!({})), node("a"), pod(json!({}))])), [1, 1, 0]);
}

#[test]
fn other_kinds_are_passed_over_whatever_their_fields_hold() {
    let widget = json!({"apiVersion": "example.com/v1", "kind": "Node", "spec": {"taints": 3}});
    assert_eq!(sizes(&list(&[widget.clone(), json!({"apiVersion": "v1", "kind": "Service"}), node("a")])), [1, 0, 2]);
    assert_eq!(sizes(&widget.to_string()), [0, 0, 1]);
    assert_eq!(sizes(&list(&[node("a")]).replace("List", "Basket")), [0, 0, 1]);
    assert_eq!(sizes(&json!({"apiVersion": "v1", "kind": "List", "x": {"items": [node("a")]}}).to_string()), [0, 0, 0]);
}

#[test]
fn a_malformed_field_is_named_with_its_object() {
    let term = "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].labelSelector";
    let requesting = |amount| pod(json!({"containers": [{"resources": {"requests": {"example.com/gpu": amount}}}]}));
    let gpu = r#"spec.containers[0].resources.requests["example.com/gpu"]"#;
    for (object, field, message) in [
        (requesting("lots"), gpu.to_owned(), "must be a quantity"),
        (requesting("-1"), gpu.to_owned(), "must be a quantity"),
        (pod(json!({"containers": {}})), "spec.containers".to_owned(), "must be a list"),
        (pod(json!({"affinity": []})), "spec.affinity".to_owned(), "must be an object"),
        (
            pod(json!({"containers": [{"ports": [{"hostPort": "80"}]}]})),
            "spec.containers[0].ports[0].hostPort".to_owned(),
            "must be a 32-bit integer",
        ),
        (
            avoiding(&json!({"matchExpressions": [{"key": "app", "operator": "Near"}]})),
            format!("{term}.matchExpressions[0].operator"),
            "must be In, NotIn",
        ),
        (avoiding(&json!({"matchLabels": {"app": "a b"}})), term.to_owned(), "no label can have"),
    ] {
        let error = refusal(list(&[node("a"), object.clone()]));
        assert_eq!((error.reason(), error.field()), (Reason::InvalidField, &*format!("host[0].items[1].{field}")));
        assert!(error.to_string().contains(message) && error.to_string().ends_with("(in Pod shop/web)"), "{error}");
        assert_eq!(refusal(object.to_string()).field(), format!("host[0].{field}"));
    }
}

#[test]
fn what_is_no_object_is_refused() {
    let node = r#""apiVersion": "v1", "kind": "Node""#;
    for (json, field) in [
        (String::new(), "host[0]"),
        ("[]".to_owned(), "host[0]"),
        ("{}".to_owned(), "host[0].kind"),
        (format!("{{{node}}}"), "host[0].metadata.name"),
        (format!("{{{node}}} x"), "host[0]"),
        (format!(r#"{{{node}, "metadata": {{"name": "a", "name": "b"}}}}"#), "host[0].metadata.name"),
        (format!(r#"{{{node}, "metadata": {{"labels": {{"k": "", "k": ""}}}}}}"#), "host[0].metadata.labels.k"),
        (
            format!(r#"{{{node}, "metadata": {{"name": "a", "labels": {{"k": "{}"}}}}}}"#, "x".repeat(254)),
            "host[0].metadata.labels.k",
        ),
        (format!(r#"{{"kind": "{}List", "items": [{{}}]}}"#, "x".repeat(400)), "host[0].kind"),
        (format!(r#"{{{node}, "metadata": {{"name": "a"}}, "status": []}}"#), "host[0].status"),
        (
            format!(r#"{{{node}, "metadata": {{"name": "a"}}, "spec": {{"unschedulable": "true"}}}}"#),
            "host[0].spec.unschedulable",
        ),
        (r#"{"kind": "List", "items": {}}"#.to_owned(), "host[0].items"),
        (format!(r#"{{{node}, "metadata": {{"name": "{}"}}}}"#, "x".repeat(254)), "host[0].metadata.name"),
        (format!(r#"{{"kind": "List", "items": [{0} {0}]}}"#, self::node("a")), "host[0].items"),
        (r#"{"kind": "List", "items": [], "items": []}"#.to_owned(), "host[0].items"),
        (list(&[json!(1)]), "host[0].items[0]"),
        (list(&[json!(null)]), "host[0].items[0]"),
    ] {
        assert_eq!(refusal(&json).field(), field, "{json}");
    }
    assert_eq!(refusal(b"{\"kind\": \"\xff\"}").reason(), Reason::UnreadableObject);
}

#[test]
fn the_limits_of_size_and_depth_hold_for_each_item_and_in_unread_fields() {
    let padded = |bytes: usize| {
        let mut node = node("a");
        node["unread"] = json!("");
        node["unread"] = json!("x".repeat(bytes - node.to_string().len()));
        node
    };
    assert_eq!(sizes(&list(&[padded(MAX_OBJECT_BYTES), padded(MAX_OBJECT_BYTES)])), [1, 0, 0]);
    let error = refusal(list(&[node("b"), padded(MAX_OBJECT_BYTES + 1)]));
    assert_eq!((error.reason(), error.field()), (Reason::TooLarge, "host[0].items[1]"));
    assert_eq!(refusal(padded(MAX_OBJECT_BYTES + 1).to_string()).reason(), Reason::TooLarge);

    let nested = |kind: &str, levels: usize| {
        let (open, close) = ("[".repeat(levels - 1), "]".repeat(levels - 1));
        format!(
            r#"{{"apiVersion": "v1", "kind": "{kind}", "metadata": {{"name": "a"}}, "items": [], "x": {open}{close}}}"#
        )
    };
    let within_list = |item: String| format!(r#"{{"kind": "List", "items": [{item}]}}"#);
    assert_eq!(sizes(&within_list(nested("Node", 100))), [1, 0, 0]);
    for json in [nested("Node", 101), nested("List", 101), within_list(nested("Node", 100_000))] {
        assert!(refusal(json).to_string().contains("more than 100 levels"));
    }
}

#[test]
fn reading_stops_when_the_caller_has_gone() {
    let (json, polls) = (list(&vec![node("a"); 100]), std::cell::Cell::new(0));
    let leaves = || polls.replace(polls.get() + 1) >= 5;
    assert!(
        Snapshot::read(
            &[Source { json: json.as_bytes(), origin: "" }],
            Caller { is_abandoned: &leaves, allowance: &Allowance::default() }
        )
        .is_err()
    );
    assert!(polls.get() < 10);
}

#[test]
fn trimming_keeps_all_that_is_read_and_nothing_else() {
    let cpu = |amount| json!({"requests": {"cpu": amount}});
    let container =
        |name| json!({"name": name, "image": "unread", "ports": [{"containerPort": 80}], "resources": cpu(1)});
    let status =
        |name| json!([{"name": name, "image": "unread", "resources": cpu(0), "allocatedResources": {"memory": 2}}]);
    let mut busy = avoiding(&json!({}));
    busy["metadata"] = json!({
        "name": "web", "namespace": "shop", "uid": "1", "labels": {"a": "b"}, "deletionTimestamp": "soon", "x": "unread",
    });
    let spec = busy["spec"].as_object_mut().unwrap();
    spec.extend(
        [("hostNetwork", json!(true)), ("overhead", json!({"cpu": 4}))].map(|(key, value)| (key.into(), value)),
    );
    busy["spec"]["resources"] = json!({"requests": {"hugepages-2Mi": "2Mi"}});
    busy["spec"]["containers"] = json!([container("app")]);
    busy["spec"]["initContainers"] = json!([container("proxy")]);
    busy["spec"]["initContainers"][0]["restartPolicy"] = json!("Always");
    busy["status"] = json!({
        "conditions": [{"type": "PodResizePending", "reason": "Infeasible", "message": "unread"}],
        "containerStatuses": status("app"), "initContainerStatuses": status("proxy"),
    });
    let (mut done, mut cordoned, mut bare) = (pod(json!({})), node("a"), node("b"));
    (done["metadata"]["name"], done["status"]) = (json!("done"), json!({"phase": "Failed"}));
    cordoned["metadata"]["labels"] = json!({"zone": "a"});
    cordoned["spec"] = json!({"unschedulable": true, "taints": [{"key": "k", "effect": "NoSchedule"}], "x": "unread"});
    (cordoned["status"], bare["status"]) = (json!({"allocatable": {"cpu": 1}}), json!({"capacity": {"cpu": 2}}));
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": {"a": "b"}}});

    let whole = [busy, done, cordoned, bare, namespace];
    let trimmed =
        list(&whole.each_ref().map(|each| trim(&object::Node::from(each)).unwrap().to_string().parse().unwrap()));
    assert!(!trimmed.contains("unread"), "{trimmed}");
    assert_eq!(format!("{:?}", read(trimmed.as_bytes())), format!("{:?}", read(list(&whole).as_bytes())));
    assert_eq!(trim(&object::Node::from(&json!({"apiVersion": "v1", "kind": "Secret"}))), None);
}
