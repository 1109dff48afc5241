//! `BatchTranslateObjects`.

use serde_json::json;
use tonic::Code;

use super::{pod, pod_with};
use crate::support::server::{
    Answer, Client, RUNTIME, Refused, Server, cluster,
    proto::{self, BatchTranslateObjectsRequest as Batch, ItemError, TranslateObjectRequest, batch_result::Outcome},
    raw_object, request, to_object, to_struct_object,
};

fn translate(client: &Client, batch: Batch) -> Result<Vec<Result<Answer, ItemError>>, Refused> {
    let response = client.call(async |mut stub| stub.batch_translate_objects(batch).await)?;
    let outcomes = response.results.into_iter().map(|result| match result.outcome.unwrap() {
        Outcome::Response(response) => Ok(response.into()),
        Outcome::Error(error) => Err(error),
    });
    Ok(outcomes.collect())
}

fn bare(object: proto::Object) -> TranslateObjectRequest {
    TranslateObjectRequest { object: Some(object), ..Default::default() }
}

#[test]
fn items_inherit_the_batchs_context_and_are_answered_as_single_calls_are() {
    let namespace =
        [json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": {"a": "b"}}})];
    let own_cluster = Some(proto::Cluster { dns_ip: "10.96.9.9".into(), ..cluster() });
    let batch = Batch {
        requests: vec![
            bare(to_object(&pod("a"))),
            TranslateObjectRequest { cluster: own_cluster.clone(), ..bare(to_struct_object(&pod("b"))) },
        ],
        related: vec![to_object(&namespace[0])],
        cluster: Some(cluster()),
        looked_up: vec![proto::ObjectRef::default()],
    };
    let singles = [
        request(&pod("a")).related(&namespace),
        TranslateObjectRequest { cluster: own_cluster, ..request(&pod("b")).related(&namespace) },
    ];

    let server = Server::start();
    let client = server.client();
    let singles = singles.map(|request| Ok(client.translate(request).unwrap()));
    assert_eq!(translate(&client, batch).unwrap(), singles);
    assert_ne!(singles[0], Ok(client.create(&pod("a")).unwrap()), "the context matters");
}

#[test]
fn a_bad_item_fails_alone_with_its_path_from_the_batchs_root() {
    let good = request(&pod("web"));
    let gadget = json!({"apiVersion": "example.com/v1", "kind": "Gadget", "metadata": {"name": "a"}});
    let requests = vec![
        bare(raw_object("{")),
        good.clone(),
        TranslateObjectRequest { direction: 9, ..good.clone() },
        TranslateObjectRequest { related: vec![raw_object("")], ..good.clone() },
        request(&gadget),
        TranslateObjectRequest::default(),
        good,
    ];
    let server = Server::start();
    let results = translate(&server.client(), Batch { requests, ..Batch::default() }).unwrap();
    let failures = results.iter().map(|result| result.as_ref().err().map(|error| (error.code.into(), &*error.field)));
    assert_eq!(
        failures.collect::<Vec<_>>(),
        [
            Some((Code::InvalidArgument, "requests[0].object")),
            None,
            Some((Code::InvalidArgument, "requests[2].direction")),
            Some((Code::InvalidArgument, "requests[3].related[0]")),
            Some((Code::FailedPrecondition, "requests[4].object.kind")),
            Some((Code::InvalidArgument, "requests[5].object")),
            None,
        ]
    );
    server.await_metric("vtranslate_batch_item_refusals_total", &[r#"reason="UNREADABLE_OBJECT""#], 3.0);
}

#[test]
fn bad_shared_context_or_too_many_items_fail_the_call() {
    let server = Server::start();
    let client = server.client();
    let of = |items| Batch { requests: vec![TranslateObjectRequest::default(); items], ..Batch::default() };
    assert_eq!(translate(&client, of(0)), Ok(Vec::new()));
    assert_eq!(translate(&client, of(1000)).unwrap().len(), 1000);
    assert_eq!(translate(&client, of(1001)).unwrap_err().kind(), (Code::ResourceExhausted, "TOO_LARGE"));
    assert_eq!(translate(&client, Batch { related: vec![raw_object("{")], ..of(1) }).unwrap_err().field, "related[0]");
}

#[test]
fn items_past_the_bound_on_answers_fail_and_those_before_are_kept() {
    let server = Server::with_flags(&["--max-request-size=64Mi", "--request-timeout=5m"]);
    let batch = Batch { requests: vec![request(&pod_with("x".repeat(2 << 20))); 18], ..Batch::default() };
    let results = translate(&server.client(), batch).unwrap();
    let reasons: Vec<_> =
        results.iter().map(|result| result.as_ref().map_or_else(|error| &*error.reason, |_| "")).collect();
    assert_eq!(reasons, [vec![""; 15], vec!["TOO_LARGE"; 3]].concat());
}

#[test]
fn a_batch_stops_when_its_caller_has_gone() {
    // Every Service adds variables to every pod, so this is a long job.
    let service = |index| {
        let metadata = json!({"name": format!("s{index}"), "namespace": "shop"});
        let spec = json!({"clusterIP": "10.96.0.9", "ports": [{"port": 80}]});
        to_object(&json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}))
    };
    let mut requests = vec![request(&pod("web")); 999];
    requests.push(TranslateObjectRequest::default());
    let batch = Batch { requests, related: (0..50).map(service).collect(), ..Batch::default() };

    let server = Server::start();
    let mut stub = server.client().stub();
    let call = RUNTIME.spawn(async move { stub.batch_translate_objects(batch).await });
    server.await_metric("vtranslate_calls_in_flight", &[], 1.0);
    call.abort();
    server.await_metric("vtranslate_refusals_total", &[r#"reason="ABANDONED""#], 1.0);
    server.await_metric("vtranslate_calls_in_flight", &[], 0.0);
    assert!(server.metric("vtranslate_batch_item_refusals_total", &[]) < 1.0, "it came as far as the last item");
}
