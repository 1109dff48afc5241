//! The load test must notice what it is there to notice. These need the server, which `make test-load` builds.

use std::{path::PathBuf, time::Duration};

use super::*;
use crate::{
    client::Security,
    drive::{Load, drive},
    servers::{ANY_PORT, Credentials, Server, TRANSLATOR},
    workloads::{Tenant, Workload, pods},
};

/// Short samples, and a directory of the test's own.
fn options(test: &str, flags: &[&str]) -> Options {
    let out = directory(test);
    let short = ["loadtest", "--sample=0.02", "--rounds=1", "--tenants=10", "--out", out.to_str().unwrap()];
    Cli::parse_from(short.iter().chain(flags)).options
}

fn directory(test: &str) -> PathBuf {
    let directory = std::env::current_exe().unwrap().with_extension("out").join(test);
    fs::create_dir_all(&directory).unwrap();
    directory
}

async fn server_and_workload(test: &str, flags: &[&str]) -> (Server, Workload) {
    let lab = Lab::unpinned(options(test, &[]));
    let process = lab.start_translator(ANY_PORT, &flags.iter().map(Into::into).collect::<Vec<_>>()).await.unwrap();
    let server = Server::new(TRANSLATOR, process, Security::default()).await.unwrap();
    let workload = pods::typical_create(&Tenant::usual(&lab, &server)).await.unwrap();
    (server, workload)
}

#[tokio::test]
async fn a_server_that_does_not_translate_fails_the_run() {
    let listener = TcpListener::bind(ANY_PORT).await.unwrap();
    let target = listener.local_addr().unwrap().to_string();
    tokio::spawn(echo::serve(listener));
    let error = run(options("echo", &["--target", &target])).await.unwrap_err();
    assert_eq!(error.root_cause().to_string(), "a new pod got Unspecified");
}

#[tokio::test]
async fn an_answer_that_changes_under_load_fails_the_run() {
    let (server, workload) = server_and_workload("changes", &[]).await;
    let mut exchange = workload.next().clone();
    exchange.call.tenant_name = "another".parse().unwrap();
    let workload = Workload::of("another tenant's", None, exchange);
    let error = drive(&server, &workload, Load::Closed { callers: 1 }, Duration::ZERO).await.unwrap_err();
    assert_eq!(error.root_cause().to_string(), "the same request got two different answers");
}

#[tokio::test]
async fn a_call_that_starts_late_is_still_made_and_timed_from_its_planned_start() {
    let (server, workload) = server_and_workload("late", &[]).await;
    let load = drive(&server, &workload, Load::Open { per_second: 100.0 }, Duration::from_millis(100));
    let (sample, ()) = tokio::join!(biased; load, async { std::thread::sleep(Duration::from_millis(600)) });
    let answered = sample.unwrap().answered;
    assert_eq!(answered.calls, 10);
    assert!(answered.p50 >= 500.0, "{answered:?}");
}

#[tokio::test]
async fn refusals_are_counted_apart_from_answers() {
    let (server, workload) = server_and_workload("refusals", &["--namespace-rate=1"]).await;
    let sample =
        drive(&server, &workload, Load::Open { per_second: 1000.0 }, Duration::from_millis(100)).await.unwrap();
    assert_eq!(sample.answered.calls + sample.refused.calls, 100);
    assert!(sample.refused.calls > sample.answered.calls, "{sample:?}");
}

#[tokio::test]
async fn no_call_is_lost_when_connections_reach_their_age() {
    let (server, workload) = server_and_workload("age", &["--max-connection-age=200ms"]).await;
    let sample = drive(&server, &workload, Load::Gentle { per_second: 100.0 }, Duration::from_secs(1)).await.unwrap();
    assert_eq!(sample.answered.calls, 100);
}

#[tokio::test]
async fn the_jobs_arguments_load_a_server_that_wants_tls_and_a_token() {
    let (credentials, files) = (Credentials::new().unwrap(), directory("job"));
    fs::write(files.join("ca.crt"), &credentials.certificate).unwrap();
    fs::write(files.join("token"), format!("{}\n", credentials.token)).unwrap();
    let lab = Lab::unpinned(options("job", &[]));
    let server = lab.start_translator(ANY_PORT, &credentials.install(&files).unwrap()).await.unwrap();

    let job = include_str!("../job.yaml")
        .replace("vtranslate-headless.$(NAMESPACE).svc:50051", &server.address.to_string())
        .replace("$(NAMESPACE)", "loadtest")
        .replace("=/credentials", &format!("={}", files.display()))
        .replace("=/results", &format!("={}", files.display()));
    let arguments = job.lines().filter_map(|line| line.trim().strip_prefix("- ")).filter(|item| item.starts_with("--"));
    let arguments: Vec<_> = arguments.chain(["--only=latency"]).collect();
    run(options("job", &arguments)).await.unwrap();
    assert!(fs::read_to_string(files.join("report.html")).unwrap().contains("Latency against load"));

    let without_token: Vec<_> = arguments.into_iter().filter(|flag| !flag.starts_with("--token-file")).collect();
    let error = run(options("job", &without_token)).await.unwrap_err();
    assert_eq!(error.downcast_ref().map(tonic::Status::code), Some(tonic::Code::Unauthenticated));
}
