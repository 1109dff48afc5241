//! One tenant cannot take the server away from the others.

use std::{io::Read, net::TcpStream, process::Command, thread};

use bytes::Bytes;
use prost::Message;
use tonic::Code;

use super::{
    pod, pod_with,
    wire::{Wire, field, prefix},
};
use crate::support::server::{PATIENCE, RUNTIME, Server, eventually, request};

const TOO_LARGE: (Code, &str) = (Code::ResourceExhausted, "TOO_LARGE");

#[test]
fn a_request_past_its_methods_size_is_refused_from_its_first_five_bytes() {
    let server = Server::start();
    let mut wire = Wire::connect(&server);
    for (method, limit, flag) in [
        ("TranslateObject", 32 << 20, "--max-request-size"),
        ("CheckScheduling", 128 << 20, "--max-scheduling-request-size"),
    ] {
        let refused = wire.open(method, "a").send(prefix(limit + 1)).answer().unwrap_err();
        assert_eq!((refused.kind(), refused.retry_after), (TOO_LARGE, None));
        assert!(refused.message.contains(flag) && refused.message.contains(&limit.to_string()), "{}", refused.message);
    }
    let _at_the_limit = wire.open("CheckScheduling", "a").send(prefix(128 << 20));
    server.await_metric("vtranslate_bytes_in_flight", &[], f64::from(256 << 20));
}

#[test]
fn a_small_request_that_would_decode_to_a_huge_one_is_refused() {
    let server = Server::with_flags(&["--max-bytes-in-flight=32Mi"]);
    let empty_items = field(1, b"").repeat(100_000);
    let refused =
        Wire::connect(&server).open("BatchTranslateObjects", "a").finish_with(&empty_items).answer().unwrap_err();
    assert!(refused.kind() == TOO_LARGE && refused.message.contains("memory"), "{refused:?}");

    let tiny_references = field(6, &field(4, b"a")).repeat(100_000);
    let refused =
        Wire::connect(&server).open("TranslateObject", "a").finish_with(&tiny_references).answer().unwrap_err();
    assert!(refused.kind() == TOO_LARGE && refused.message.contains("memory"), "{refused:?}");

    let refused = server.client().create(&pod_with(vec![0; 400_000])).unwrap_err();
    assert!(refused.kind() == TOO_LARGE && refused.message.contains("memory"), "{refused:?}");
    server.client().create(&pod_with("x".repeat(800_000))).expect("as long, but one value");
}

#[test]
fn a_namespace_that_holds_its_share_of_calls_is_refused_and_others_are_not() {
    let server = Server::with_flags(&["--max-calls-in-flight=8", "--request-timeout=1h"]);
    let mut wire = Wire::connect(&server);
    let held: Vec<_> = (0..4).map(|_| wire.open("GetTenant", "greedy")).collect();
    server.await_metric("vtranslate_calls_in_flight", &[], 4.0);

    let refused = server.client_for("greedy", "under-another-name").get_tenant().unwrap_err();
    assert_eq!(refused.kind(), (Code::Unavailable, "TOO_MANY_CALLS"));
    assert!(refused.retry_after.is_some());
    server.client_for("modest", "test").get_tenant().unwrap();

    for call in held {
        call.finish_with(b"").answer().unwrap();
    }
    server.await_metric("vtranslate_calls_in_flight", &[], 0.0);
    server.client_for("greedy", "test").get_tenant().unwrap();
}

#[test]
fn thousands_of_refusals_do_not_cost_a_client_its_connection() {
    let server = Server::with_flags(&["--max-calls-in-flight=2", "--request-timeout=1h"]);
    let mut wire = Wire::connect(&server);
    let _held = wire.open("GetTenant", "vc-test");
    server.await_metric("vtranslate_calls_in_flight", &[], 1.0);

    let (client, request) = (server.client(), request(&pod_with("x".repeat(40_000))));
    let send = || {
        let (mut stub, request) = (client.stub(), request.clone());
        RUNTIME.spawn(async move { stub.translate_object(request).await })
    };
    for call in (0..3000).map(|_| send()).collect::<Vec<_>>() {
        let mut status = RUNTIME.block_on(call).unwrap().unwrap_err();
        // h2 counts an answered stream until its reset is written, and so may turn away a client that is at the limit
        // of streams. gRPC's own clients send such a call again, but tonic's does not.
        while format!("{status:?}").contains("REFUSED_STREAM") {
            status = RUNTIME.block_on(send()).unwrap().unwrap_err();
        }
        assert!(status.message().starts_with("too many calls"), "{status:?}");
    }
    assert!(server.logged("call failed").len() < 3000, "a flood's refusals are not all logged");
}

#[test]
fn a_rate_holds_for_each_namespace_and_says_when_to_return() {
    let server = Server::with_flags(&["--namespace-rate=2"]);
    let client = server.client();
    let refused = eventually("the rate to be passed", || client.get_tenant().err());
    assert_eq!(refused.kind(), (Code::ResourceExhausted, "RATE_LIMITED"));
    server.client_for("other", "test").get_tenant().unwrap();
    thread::sleep(refused.retry_after.unwrap());
    client.get_tenant().unwrap();
}

#[test]
fn a_request_that_never_arrives_times_out_and_frees_its_room() {
    let server = Server::with_flags(&["--request-timeout=1s"]);
    let mut wire = Wire::connect(&server);
    let refused = wire.open("TranslateObject", "a").send(prefix(1 << 20)).answer().unwrap_err();
    assert_eq!(refused.kind(), (Code::DeadlineExceeded, "TIMED_OUT"));
    server.await_metric("vtranslate_bytes_in_flight", &[], 0.0);
}

#[test]
fn an_unread_response_counts_until_its_connection_is_cut() {
    let server = Server::with_flags(&["--request-timeout=2s"]);
    let mut wire = Wire::connect(&server);
    let request = request(&pod_with("x".repeat(50_000))).encode_to_vec();
    let _unread = wire.open("TranslateObject", "a").finish_with(&request).answer().unwrap();
    assert!(server.metric("vtranslate_bytes_in_flight", &[]) > 50_000.0);

    server.await_metric("vtranslate_connections_dropped_total", &[r#"reason="stalled""#], 1.0);
    server.await_metric("vtranslate_bytes_in_flight", &[], 0.0);
}

#[test]
fn idle_and_silent_connections_are_closed() {
    let server = Server::with_flags(&["--request-timeout=200ms"]);
    let (idle, mut silent) = (Wire::connect(&server), TcpStream::connect(&server.address).unwrap());
    silent.set_read_timeout(Some(PATIENCE)).unwrap();
    silent.read_to_end(&mut Vec::new()).unwrap();
    eventually("the idle connection to close", || idle.is_closed().then_some(()));
}

#[test]
fn connections_past_the_limit_are_closed_at_once() {
    let server = Server::with_flags(&["--max-connections=1"]);
    let first = TcpStream::connect(&server.address).unwrap();
    server.await_metric("vtranslate_connections", &[], 1.0);
    server.client().get_tenant().unwrap_err();
    assert!(server.metric("vtranslate_connections_dropped_total", &[r#"reason="too_many""#]) >= 1.0);

    drop(first);
    server.await_metric("vtranslate_connections", &[], 0.0);
    server.client().get_tenant().unwrap();
}

#[test]
fn the_limit_of_open_files_is_raised_or_else_that_of_connections_is_lowered() {
    let start = |ulimit: &str| {
        let (mut shell, serve) = (Command::new("sh"), Server::command());
        shell.args(["-c", r#"ulimit $0 && exec "$@""#, ulimit]).arg(serve.get_program()).args(serve.get_args());
        let variables = serve.get_envs().map(|(name, value)| (name, value.unwrap()));
        let server = Server::spawn(shell.envs(variables).arg("--max-connections=100"));
        let connections: Vec<_> = (0..100).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
        (server, connections)
    };
    let (server, _open) = start("-Sn 64");
    server.await_metric("vtranslate_connections", &[], 100.0);

    let (server, _open) = start("-n 64");
    assert_eq!(server.logged("lowering --max-connections")[0]["connections"], 32);
    server.await_metric("vtranslate_connections_dropped_total", &[r#"reason="too_many""#], 68.0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_flood_of_large_requests_stays_under_a_memory_cap_while_another_tenant_is_served() {
    const FLOODERS: usize = 48;
    let mebibytes = |server: &Server, key: &str| -> usize {
        let status = std::fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(key)).unwrap();
        line.trim().trim_end_matches(" kB").parse::<usize>().unwrap() >> 10
    };
    let server = Server::with_flags(&["--max-bytes-in-flight=96Mi", "--request-timeout=5m"]);
    let modest = server.client_for("modest", "test");
    modest.create(&pod("web")).unwrap();
    let cap = mebibytes(&server, "VmRSS:") + 96 * 4 / 3;

    // Together they offer 384 MiB at a time, mostly in a field that a newer client might send, which is quick to skip.
    let big = [request(&pod_with("x".repeat(100_000))).encode_to_vec(), field(99, &vec![0; 8 << 20])].concat();
    let big = Bytes::from([prefix(big.len()), big].concat());
    let mut flooders: Vec<_> = (0..FLOODERS).map(|_| Wire::connect(&server)).collect();
    let (mut answered, mut refused) = (0, 0);
    for _wave in 0..3 {
        let open = |(index, wire): (usize, &mut Wire)| wire.open("TranslateObject", &format!("flood-{}", index % 2));
        let calls: Vec<_> = flooders.iter_mut().enumerate().map(open).collect();
        let calls: Vec<_> = calls.into_iter().map(|call| call.send(big.clone()).finish()).collect();
        for call in calls {
            modest.create(&pod("web")).unwrap();
            match call.answer() {
                Ok(_) => answered += 1,
                Err(refusal) => {
                    assert_eq!(refusal.kind(), (Code::Unavailable, "TOO_MANY_BYTES"), "{}", refusal.message);
                    refused += 1;
                }
            }
        }
    }
    assert!(answered >= 3 && refused >= 3, "{answered} answered, {refused} refused");
    let peak = mebibytes(&server, "VmHWM:");
    assert!(peak < cap, "{peak} MiB at the peak, and the cap is {cap}");
}
