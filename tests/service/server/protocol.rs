//! What gRPC asks of any server: deadlines, compression and content types.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use prost::Message;
use tonic::{Code, codec::CompressionEncoding};

use super::{
    pod, pod_with,
    wire::{OpenCall, Wire, field, prefix},
};
use crate::support::server::{Answer, RUNTIME, Server, proto, request};

const TOO_LARGE: (Code, &str) = (Code::ResourceExhausted, "TOO_LARGE");

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

/// Sends `message` with the compressed flag.
fn send_flagged(wire: &mut Wire, headers: &[(&'static str, &str)], message: &[u8]) -> OpenCall {
    wire.open_with("GetTenant", "a", headers).send([&[1], &prefix(message.len())[1..], message].concat()).finish()
}

#[test]
fn the_earlier_of_the_callers_deadline_and_the_servers_holds() {
    for (flag, timeout, blamed) in [("1h", "50m", "own deadline"), ("500ms", "1H", "--request-timeout")] {
        let server = Server::with_flags(&["--request-timeout", flag]);
        let mut wire = Wire::connect(&server);
        let refused = wire.open_with("GetTenant", "a", &[("grpc-timeout", timeout)]).answer().unwrap_err();
        assert_eq!(refused.kind(), (Code::DeadlineExceeded, "TIMED_OUT"));
        assert!(refused.message.contains(blamed), "{refused:?}");
        server.await_metric("vtranslate_calls_in_flight", &[], 0.0);
    }
}

#[test]
fn a_call_whose_turn_comes_after_its_deadline_is_not_computed() {
    let server = Server::start();
    let mut wire = Wire::connect(&server);
    // Whenever it is computed, it counts a finding.
    let message = proto::TranslateObjectRequest { cluster: None, ..request(&pod("web")) }.encode_to_vec();
    let mut call = |timeout| wire.open_with("TranslateObject", "a", &[("grpc-timeout", timeout)]).finish_with(&message);
    for late in [(); 20].map(|()| call("1n")) {
        assert_eq!(late.answer().unwrap_err().kind(), (Code::DeadlineExceeded, "TIMED_OUT"));
    }
    for in_time in ["1H", "9M", "600S", "600000m", "99999999u", "unreadable"] {
        call(in_time).answer().unwrap();
    }
    server.await_metric("vtranslate_findings_total", &[], 6.0);
}

#[test]
fn gzip_is_accepted_and_the_answer_is_plain() {
    let server = Server::start();
    let stub = server.client().stub();
    let mut stub = stub.send_compressed(CompressionEncoding::Gzip).accept_compressed(CompressionEncoding::Gzip);
    for pod in [pod("web"), pod_with("x".repeat(2 << 20))] {
        let response = RUNTIME.block_on(stub.translate_object(request(&pod))).unwrap();
        assert!(!response.metadata().contains_key("grpc-encoding"));
        assert!(Answer::from(response.into_inner()) == server.client().create(&pod).unwrap());
    }
    RUNTIME.block_on(stub.get_tenant(proto::GetTenantRequest {})).expect("an empty message");
}

#[test]
fn inflated_bytes_count_against_the_limits() {
    let (gzipped, bomb) = ([("grpc-encoding", "gzip")], gzip(&field(99, &vec![0; 2 << 20])));
    for flag in ["--max-request-size", "--max-bytes-in-flight"] {
        let server = Server::with_flags(&[flag, "1Mi"]);
        let refused = send_flagged(&mut Wire::connect(&server), &gzipped, &bomb).answer().unwrap_err();
        assert!(refused.kind() == TOO_LARGE && refused.message.contains(flag), "{refused:?}");
    }

    let server = Server::with_flags(&["--max-bytes-in-flight=16Mi"]);
    let mut wire = Wire::connect(&server);
    send_flagged(&mut wire, &gzipped, &bomb).answer().unwrap();
    let understated = [&bomb[..bomb.len() - 4], &100_u32.to_le_bytes()].concat();
    assert_eq!(send_flagged(&mut wire, &gzipped, &understated).answer().unwrap_err().kind(), TOO_LARGE);

    let mut other = Wire::connect(&server);
    server.await_metric("vtranslate_bytes_in_flight", &[], 0.0);
    let _held = other.open("GetTenant", "a").send(prefix(3 << 20));
    server.await_metric("vtranslate_bytes_in_flight", &[], f64::from(6 << 20));
    assert_eq!(send_flagged(&mut wire, &gzipped, &bomb).answer().unwrap_err().reason, "TOO_MANY_BYTES");
}

#[test]
fn a_tiny_gzip_cannot_claim_all_that_the_limits_allow() {
    let (server, bomb) = (Server::start(), gzip(&field(99, &vec![0; 5 << 20])));
    let refused = send_flagged(&mut Wire::connect(&server), &[("grpc-encoding", "gzip")], &bomb).answer().unwrap_err();
    assert!(refused.kind() == TOO_LARGE && refused.message.contains("send it plain"), "{refused:?}");
}

#[test]
fn compression_that_cannot_be_read_gets_the_status_that_grpc_prescribes() {
    let server = Server::start();
    let mut wire = Wire::connect(&server);
    for (headers, message, code) in [
        (&[][..], gzip(b""), Code::Internal),
        (&[("grpc-encoding", "identity")], gzip(b""), Code::Internal),
        (&[("grpc-encoding", "gzip")], b"no gzip at all".to_vec(), Code::Internal),
        (&[("grpc-encoding", "gzip")], Vec::new(), Code::Internal),
        (&[("grpc-encoding", "zstd")], b"whatever".to_vec(), Code::Unimplemented),
    ] {
        let refused = send_flagged(&mut wire, headers, &message).answer().unwrap_err();
        assert_eq!(refused.kind(), (code, "COMPRESSED_REQUEST"), "{headers:?}");
    }
    let response = send_flagged(&mut wire, &[("grpc-encoding", "zstd")], b"").response();
    assert_eq!(response.headers()["grpc-accept-encoding"], "gzip,identity");
}

#[test]
fn a_foreign_content_type_gets_415() {
    let server = Server::start();
    let mut wire = Wire::connect(&server);
    let mut status =
        |kind| wire.open_with("GetTenant", "a", &[("content-type", kind)]).finish_with(b"").response().status();
    assert_eq!(["application/json", "application/grpc-web", "application/grpc+json", ""].map(&mut status), [415; 4]);
    assert_eq!(["application/grpc+proto", "application/grpc;charset=utf-8"].map(status), [200; 2]);
}

#[test]
fn a_request_is_exactly_one_message_however_it_is_cut() {
    let server = Server::start();
    let mut wire = Wire::connect(&server);
    for size in 1..=12 {
        let mut send =
            |body: &'static [u8]| body.chunks(size).fold(wire.open("GetTenant", "a"), OpenCall::send).finish();
        send(b"\0\0\0\0\x07\x7a\x05extra").answer().unwrap();
        for body in [&b""[..], b"\0\0\0", b"\0\0\0\0\x07mess", b"\0\0\0\0\x02hi\0\0\0\0\0"] {
            assert_eq!(send(body).answer().unwrap_err().kind(), (Code::InvalidArgument, "UNREADABLE_REQUEST"));
        }
    }
}
