//! Metrics, logs and traces.

use std::{
    collections::BTreeSet,
    convert::Infallible,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::{server::conn::http2, service::service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::json;
use tokio::net::TcpListener;
use tonic::Status;

use super::{pod, pod_with};
use crate::support::server::{RUNTIME, Server, eventually, proto::TranslateObjectRequest, request};

const TRACE_ID: &str = "4142434445464748494a4b4c4d4e4f50";
const TRACEPARENT: &str = "00-4142434445464748494a4b4c4d4e4f50-706172656e746964-01";

#[test]
fn calls_are_counted_by_method_kind_code_and_namespace() {
    let server = Server::start();
    let client = server.client();
    client.create(&pod("web")).unwrap();
    client.translate(TranslateObjectRequest { cluster: None, ..request(&pod("web")) }).unwrap();
    client.create(&json!({"apiVersion": "v1", "kind": "MadeUp", "metadata": {"name": "a"}})).unwrap_err();
    client.without("x-tenant-name").get_tenant().unwrap_err();

    let pods = [r#"grpc_method="TranslateObject""#, r#"kind="Pod""#, r#"grpc_code="OK""#];
    for (name, labels, value) in [
        ("vtranslate_calls_total", &pods[..], 2.0),
        ("vtranslate_call_duration_seconds_count", &pods, 2.0),
        ("vtranslate_request_bytes_bucket", &[pods[1], r#"le="1024""#], 2.0),
        ("vtranslate_response_bytes_count", &pods, 2.0),
        ("vtranslate_calls_total", &[r#"kind="_other""#, r#"grpc_code="FailedPrecondition""#], 1.0),
        ("vtranslate_calls_total", &[r#"grpc_method="GetTenant""#, r#"grpc_code="InvalidArgument""#], 1.0),
        ("vtranslate_refusals_total", &[r#"reason="INVALID_TENANT""#], 1.0),
        ("vtranslate_findings_total", &[r#"code="missing-context""#], 1.0),
        ("vtranslate_tenant_calls_total", &[r#"tenant_namespace="vc-test""#], 3.0),
        ("vtranslate_tenant_refusals_total", &[r#"tenant_namespace="vc-test""#], 1.0),
    ] {
        server.await_metric(name, labels, value);
    }

    let (_, page) = server.get("/metrics");
    let names: BTreeSet<_> = page.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()).collect();
    for name in names {
        assert!(page.contains(&format!("# HELP {name} ")), "{name} has no help");
        assert!(
            include_str!("../../../docs/operations.md").contains(&format!("`{name}`")),
            "{name} is not in the manual"
        );
    }
    assert_eq!(server.get("/").0, 404);
}

#[test]
fn only_a_failure_is_logged_with_its_tenant_object_and_trace() {
    let server = Server::start();
    let client = server.client().with("traceparent", TRACEPARENT);
    client.create(&pod("fine")).unwrap();
    let mut bad = pod("web\n{\"level\":\"ERROR\"}");
    bad["spec"]["containers"] = json!(7);
    let refused = client.create(&bad).unwrap_err();

    let entry = eventually("the failure in the log", || server.logged("call failed").pop());
    let expected = json!({
        "level": "WARN", "method": "TranslateObject", "code": "InvalidArgument", "reason": "INVALID_FIELD",
        "tenant": "vc-test/test", "kind": "Pod", "object": "shop/web\n{\"level\":\"ERROR\"}", "field": refused.field,
        "trace_id": TRACE_ID,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&entry[key], value, "{entry}");
    }
    assert_eq!(server.logged("call ").len(), 1);
}

#[test]
fn even_the_debug_log_holds_no_body() {
    let server = Server::with_flags(&["--log-level=debug"]);
    let mut pod = pod_with("hunter2");
    server.client().create(&pod).unwrap();
    pod["spec"]["containers"] = json!("hunter2");
    server.client().create(&pod).unwrap_err();
    eventually("both calls in the log", || (server.logged("call ").len() == 2).then_some(()));
    assert_eq!(server.logged("call answered")[0]["object"], "shop/web");
    assert!(!server.log().contains("hunter2"));
}

#[test]
fn a_span_is_exported_as_a_child_of_the_callers_and_flushed_at_exit() {
    let (collector, received) = start_collector();
    let variables = [("OTEL_EXPORTER_OTLP_ENDPOINT", &*collector), ("OTEL_BSP_SCHEDULE_DELAY", "3600000")];
    let mut server = Server::spawn(Server::command().envs(variables));
    server.client().with("traceparent", TRACEPARENT).create(&pod_with("hunter2")).unwrap();
    server
        .client_for("unsampled", "test")
        .with("traceparent", &TRACEPARENT.replace("-01", "-00"))
        .get_tenant()
        .unwrap();
    server.signal("INT");
    assert!(server.wait_for_exit().success());

    // The ids were chosen to be readable as text, as the rest of an export is.
    let export =
        eventually("an export", || Some(String::from_utf8_lossy(received.lock().unwrap().first()?).into_owned()));
    for part in ["ABCDEFGHIJKLMNOP", "parentid", "TranslatorService/TranslateObject", "vc-test/test", "Pod shop/web"] {
        assert!(export.contains(part), "{part} is not in {export:?}");
    }
    assert!(!export.contains("hunter2") && !export.contains("unsampled"));
}

#[test]
fn an_exporter_that_cannot_be_made_is_a_warning_only() {
    let variables =
        [("OTEL_EXPORTER_OTLP_ENDPOINT", &*start_collector().0), ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")];
    let server = Server::spawn(Server::command().envs(variables));
    server.client().get_tenant().unwrap();
    assert_eq!(server.logged("not exporting traces").len(), 1);
}

/// Its URL, and the requests that it gets.
fn start_collector() -> (String, Arc<Mutex<Vec<Bytes>>>) {
    let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let (url, received) = (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<Vec<Bytes>>>::default());
    let kept = Arc::clone(&received);
    let collect = service_fn(move |request: http::Request<hyper::body::Incoming>| {
        let kept = Arc::clone(&kept);
        async move {
            let export = request.collect().await.unwrap().to_bytes();
            kept.lock().unwrap().push(export);
            Ok::<_, Infallible>(Status::ok("").into_http::<String>())
        }
    });
    RUNTIME.spawn(async move {
        let socket = TokioIo::new(listener.accept().await.unwrap().0);
        http2::Builder::new(TokioExecutor::new()).serve_connection(socket, collect).await
    });
    (url, received)
}
