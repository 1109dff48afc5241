//! `CheckScheduling` and `ComputePdbBudget` over the wire. Their rules are tested beside the code.

use serde_json::{Value, json};
use tonic::Code;

use crate::support::server::{
    Refused, Server, from_object,
    proto::{self, Grade, Verdict},
    to_object, to_struct_object,
};

fn node(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": {"allocatable": {"pods": 1}}})
}

fn list(items: impl IntoIterator<Item = Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": Value::from_iter(items)})
}

fn check(server: &Server, replicas: i32, host: Vec<proto::Object>) -> Result<proto::CheckSchedulingResponse, Refused> {
    let spec = json!({"replicas": replicas, "template": {"spec": {"containers": [{"name": "app", "image": "app"}]}}});
    let object = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec});
    let request = proto::CheckSchedulingRequest { object: Some(to_object(&object)), host, ..Default::default() };
    server.client().call(async |mut stub| stub.check_scheduling(request).await)
}

#[test]
fn the_verdict_follows_the_count_in_either_form() {
    let server = Server::start();
    let squatter =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "uid": "1"}, "spec": {"nodeName": "a"}});
    for form in [to_object, to_struct_object] {
        for (replicas, host, verdict, fit) in [
            (2, vec![], Verdict::NotEvaluated, None),
            (2, vec![node("a"), node("b")], Verdict::AllFit, Some(2)),
            (i32::MAX, vec![node("a"), node("b")], Verdict::SomeFit, Some(2)),
            (0, vec![node("a"), squatter.clone()], Verdict::AllFit, Some(0)),
            (2, vec![node("a"), squatter.clone()], Verdict::NoneFit, Some(0)),
        ] {
            let answer = check(&server, replicas, vec![form(&list(host))]).unwrap();
            assert_eq!((answer.verdict(), answer.replicas, answer.replicas_that_fit), (verdict, replicas, fit));
            assert_eq!(answer.checks[0].grade(), if replicas < 2 { Grade::Skipped } else { Grade::Warning });
            if verdict == Verdict::NoneFit {
                assert_eq!(
                    (&*answer.rejections[0].filter, &*answer.rejections[0].blocking_pods[0].uid),
                    ("NodeResourcesFit", "1")
                );
            }
        }
    }
}

#[test]
fn a_snapshot_may_be_far_bigger_than_other_requests_but_no_item_may() {
    let server = Server::start();
    let padded = |name: &str, bytes| {
        let mut node = node(name);
        node["metadata"]["annotations"] = json!({"note": "x".repeat(bytes)});
        node
    };
    let host = list(["a", "b", "c", "d"].map(|name| padded(name, 2 << 20)));
    assert_eq!(check(&server, 1, vec![to_object(&host)]).unwrap().feasible_nodes, ["a", "b", "c", "d"]);
    let refused = check(&server, 1, vec![to_object(&list([node("a"), padded("b", 3 << 20)]))]).unwrap_err();
    assert_eq!((refused.code, &*refused.field), (Code::ResourceExhausted, "host[0].items[1]"));
}

#[test]
fn a_malformed_quantity_names_the_object_and_the_field() {
    let mut odd = node("b");
    odd["status"]["allocatable"]["memory"] = json!("8 GB");
    let refused = check(&Server::start(), 1, vec![to_object(&node("a")), to_object(&odd)]).unwrap_err();
    assert_eq!((refused.code, &*refused.field), (Code::InvalidArgument, "host[1].status.allocatable.memory"));
    assert!(refused.message.contains("Node b"), "{refused:?}");
}

#[test]
fn a_budget_comes_with_its_host_copy() {
    let spec = json!({"selector": {"matchLabels": {"app": "web"}}, "maxUnavailable": "25%"});
    let metadata = json!({"name": "web", "namespace": "shop"});
    let pdb = json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec});
    let request = proto::ComputePdbBudgetRequest {
        pdb: Some(to_struct_object(&pdb)),
        expected_pods: Some(10),
        ..Default::default()
    };
    let answer = Server::start().client().call(async |mut stub| stub.compute_pdb_budget(request).await).unwrap();
    assert_eq!((answer.expected_pods, answer.desired_healthy, answer.host_min_available), (10, 7, 7));
    assert_eq!(answer.needs.iter().map(|need| (&*need.kind, &*need.namespace)).collect::<Vec<_>>(), [("Pod", "shop")]);
    let labels = json!({"app": "web", "vcluster.loft.sh/managed-by": "test", "vcluster.loft.sh/namespace": "shop"});
    assert_eq!(
        from_object(answer.host_pdb.as_ref())["spec"],
        json!({"minAvailable": 7, "selector": {"matchLabels": labels}})
    );
}
