//! Bad input gets its status and its field, and the server goes on.

use prost::Message;
use serde_json::{Value, json};
use tonic::Code;
use tonic_types::StatusExt;

use super::{
    pod, pod_with,
    wire::{Wire, field},
};
use crate::support::server::{
    RUNTIME, Server,
    proto::{self, TranslateObjectRequest},
    raw_object, request, to_object, to_struct_object,
};

fn nested(levels: usize) -> Value {
    (0..levels).fold(json!(1), |inner, _| json!({"a": inner}))
}

fn sending(object: proto::Object) -> TranslateObjectRequest {
    TranslateObjectRequest { object: Some(object), ..request(&pod("web")) }
}

#[test]
fn a_call_needs_a_tenant_of_two_dns_labels() {
    let server = Server::start();
    let client = server.client();
    for key in ["x-tenant-name", "x-tenant-namespace"] {
        let bad_values = ["", "Team", "a.b", "-a", "a/b", &"a".repeat(64)].map(|value| client.with(key, value));
        for client in bad_values.into_iter().chain([client.without(key)]) {
            let refused = client.get_tenant().unwrap_err();
            assert_eq!((refused.kind(), refused.field.as_str()), ((Code::InvalidArgument, "INVALID_TENANT"), key));
        }
    }
    client.get_tenant().unwrap();
}

#[test]
fn a_bad_object_is_refused_with_its_path_wherever_it_is_sent() {
    let with = |members: &str| format!(r#"{{"apiVersion":"v1","kind":"Pod",{members}}}"#).into_bytes();
    let unreadable = (Code::InvalidArgument, "UNREADABLE_OBJECT");
    let invalid = (Code::InvalidArgument, "INVALID_FIELD");
    let brackets = |levels| "[".repeat(levels) + &"]".repeat(levels);
    let cases = [
        (Vec::new(), unreadable, String::new()),
        (b"apiVersion: v1".to_vec(), unreadable, String::new()),
        (b"{\"kind\":\"P\xffd\"}".to_vec(), unreadable, String::new()),
        (with(r#""metadata":{"name":tru}"#), unreadable, ".metadata.name".into()),
        (with(r#""metadata":{"name":"a","n\u0061me":"b"}"#), unreadable, ".metadata.name".into()),
        (with(&format!(r#""spec":{}"#, brackets(100))), unreadable, format!(".spec{}", "[0]".repeat(99))),
        (with(&format!(r#""status":{}"#, brackets(100_000))), unreadable, ".status".into()),
        (b"{}".to_vec(), invalid, ".kind".into()),
        (with(r#""metadata":{"labels":{"tier":1}}"#), invalid, ".metadata.labels.tier".into()),
        (with(&format!(r#""x":"{}""#, "x".repeat(3 << 20))), (Code::ResourceExhausted, "TOO_LARGE"), String::new()),
    ];

    let server = Server::start();
    let (client, good) = (server.client(), request(&pod("web")));
    for (json, kind, path) in cases {
        let bad = raw_object(json);
        let related = vec![to_object(&pod("other")), bad.clone()];
        for (origin, request) in [
            ("object", sending(bad.clone())),
            ("current", TranslateObjectRequest { current: Some(bad), ..good.clone() }),
            ("related[1]", TranslateObjectRequest { related, ..good.clone() }),
        ] {
            let refused = client.translate(request).unwrap_err();
            assert_eq!((refused.kind(), &refused.field), (kind, &format!("{origin}{path}")), "{}", refused.message);
        }
    }
    client.translate(good).unwrap();
}

#[test]
fn a_bad_request_is_refused_with_its_field() {
    let good = request(&pod("web"));
    let mut wrong_type = pod("web");
    wrong_type["spec"]["containers"][0]["env"] = json!("A=b");
    let cluster = Some(proto::Cluster { dns_ip: "kube-dns".into(), ..Default::default() });

    let server = Server::start();
    for (request, field) in [
        (TranslateObjectRequest::default(), "object"),
        (sending(proto::Object::default()), "object"),
        (TranslateObjectRequest { direction: 7, ..good.clone() }, "direction"),
        (TranslateObjectRequest { cluster, ..good }, "cluster.dns_ip"),
        (request(&wrong_type), "object.spec.containers[0].env"),
        (sending(to_struct_object(&wrong_type)), "object.spec.containers[0].env"),
        (sending(to_struct_object(&pod_with(u64::MAX))), "object.spec.extra"),
    ] {
        let status = RUNTIME.block_on(server.client().stub().translate_object(request)).unwrap_err();
        assert_eq!(status.code(), Code::InvalidArgument, "{status}");
        assert_eq!(status.get_details_bad_request().unwrap().field_violations[0].field, field);
        assert_eq!(status.get_details_error_info().unwrap().domain, "vtranslate");
        assert!(status.message().starts_with(field), "{status}");
    }
}

#[test]
fn a_struct_holds_32_levels_and_json_100() {
    let server = Server::start();
    let client = server.client();
    // The object and its spec are two of the levels.
    let answer = client.translate(sending(to_struct_object(&pod_with(nested(30))))).unwrap();
    assert_eq!(answer.object["spec"]["extra"], nested(30));
    for levels in [31, 32, 60] {
        let refused = client.translate(sending(to_struct_object(&pod_with(nested(levels))))).unwrap_err();
        assert_eq!(refused.kind(), (Code::InvalidArgument, "UNREADABLE_OBJECT"));
        assert!(
            refused.field.starts_with("object.spec.extra.a.a") && refused.message.contains("`json`"),
            "{refused:?}"
        );
    }
    assert_eq!(client.create(&pod_with(nested(98))).unwrap().object["spec"]["extra"], nested(98));
    assert_eq!(client.create(&pod_with(nested(99))).unwrap_err().code, Code::InvalidArgument);
}

#[test]
fn what_is_no_valid_protobuf_is_the_callers_mistake() {
    let entry = [field(1, b"kind"), field(2, &field(3, b"P\xffd"))].concat();
    let server = Server::start();
    let mut wire = Wire::connect(&server);
    for (message, path) in [
        (field(1, &field(2, &field(1, &entry))), "object.kind"),
        ([field(6, b""), field(6, &field(4, b"\xff"))].concat(), "looked_up[1].name"),
        (field(2, b"text, not an enum"), "direction"),
        (b"\x0a\x7fcut short".to_vec(), ""),
    ] {
        let refused = wire.open("TranslateObject", "vc-test").finish_with(&message).answer().unwrap_err();
        assert_eq!((refused.code, refused.field.as_str()), (Code::InvalidArgument, path), "{}", refused.message);
    }
    assert_eq!(wire.open("NoSuchMethod", "vc-test").finish_with(b"").answer().unwrap_err().code, Code::Unimplemented);
    wire.open("GetTenant", "vc-test").finish_with(&field(99, b"from a newer client")).answer().unwrap();
}

#[test]
fn no_damage_to_a_request_passes_for_a_bug() {
    let item = sending(to_struct_object(&pod_with(json!([1.5, true, null, "text"])))).related(&[json!({})]);
    let intact = proto::BatchTranslateObjectsRequest { requests: vec![item], ..Default::default() }.encode_to_vec();
    let (server, mut random) = (Server::start(), fastrand::Rng::with_seed(1));
    let mut wire = Wire::connect(&server);
    for _ in 0..1000 {
        let mut damaged = intact.clone();
        for _ in 0..random.u8(1..4) {
            damaged[random.usize(..intact.len())] = random.u8(..);
        }
        if let Err(refused) = wire.open("BatchTranslateObjects", "a").finish_with(&damaged).answer() {
            assert_eq!(refused.code, Code::InvalidArgument, "{refused:?} for {damaged:?}");
        }
    }
}

#[test]
fn a_huge_key_does_not_burst_the_headers_of_its_error() {
    let mut pod = pod("web");
    pod["metadata"]["labels"] = json!({"é\n".repeat(100_000): 1});
    let server = Server::start();
    let refused = server.client().create(&pod).unwrap_err();
    assert_eq!(refused.kind(), (Code::InvalidArgument, "INVALID_FIELD"));
    assert!(refused.message.starts_with("object.metadata.labels") && refused.message.contains("must be a string"));
}
