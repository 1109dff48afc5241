//! Tokens, against a key file. `tests/cluster` has those of a real API server.

use std::path::PathBuf;

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};
use tempfile::TempDir;
use tonic::Code;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::support::{
    cli,
    credentials::{Issuer, replace},
    server::{RUNTIME, Server, eventually},
};

struct Guarded {
    server: Server,
    issuer: Issuer,
    keys: PathBuf,
    _dir: TempDir,
}

fn start(flags: &[&str]) -> Guarded {
    let (dir, issuer) = (TempDir::new().unwrap(), Issuer::new("first"));
    let keys = dir.path().join("keys.json");
    let shared_secret = json!({"kty": "oct", "kid": "shared", "k": "c2VjcmV0"});
    replace(&keys, &json!({"keys": [shared_secret, {"kty": "future"}, issuer.public_key()]}).to_string());
    let mut command = Server::command();
    command.args(["--token-issuer", Issuer::URL, "--token-keys-file"]).arg(&keys).args(flags);
    Guarded { server: Server::spawn(&mut command), issuer, keys, _dir: dir }
}

#[test]
fn an_account_acts_for_its_own_namespace_and_an_admin_for_any() {
    let Guarded { server, issuer, .. } = &start(&["--admin-account=ops/syncer"]);
    let call = |account: (&str, &str), namespace| {
        let client = server.client_for(namespace, "any-name").with_token(&issuer.token(account.0, account.1));
        client.get_tenant().map(drop).map_err(|refused| (refused.code, refused.reason))
    };
    assert_eq!(call(("team-a", "syncer"), "team-a"), Ok(()));
    assert_eq!(call(("ops", "syncer"), "team-b"), Ok(()));
    for account in [("team-a", "syncer"), ("ops", "default")] {
        assert_eq!(call(account, "team-c"), Err((Code::PermissionDenied, "TENANT_NOT_PERMITTED".into())));
    }
    assert!(!server.get("/metrics").1.contains("team-c"), "a claim that was refused is nobody's call");
}

#[test]
fn any_other_token_is_unauthenticated_and_is_never_logged() {
    let Guarded { server, issuer, .. } = &start(&["--log-level=debug", "--allow-unauthenticated"]);
    let claims = Issuer::claims("vc-test", "syncer");
    let with = |key: &str, value: Value| {
        let mut claims = claims.clone();
        claims[key] = value;
        claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        issuer.sign(&claims)
    };
    let hmac = |key_id: &str, secret: &[u8]| {
        let mut header = Header::new(Algorithm::HS256);
        header.kid = Some(key_id.into());
        jsonwebtoken::encode(&header, &claims, &EncodingKey::from_secret(secret).unwrap()).unwrap()
    };
    let (good, now) = (issuer.sign(&claims), claims["nbf"].as_u64().unwrap());
    // The header is {"alg":"none","kid":"first"}.
    let unsigned = format!("eyJhbGciOiJub25lIiwia2lkIjoiZmlyc3QifQ.{}.", good.split('.').nth(1).unwrap());
    let cases = [
        (with("exp", json!(now - 120)), "TOKEN_EXPIRED"),
        (with("exp", Value::Null), "TOKEN_INVALID"),
        (with("nbf", json!(now + 1800)), "TOKEN_INVALID"),
        (with("aud", json!(["https://kubernetes.default.svc"])), "TOKEN_INVALID"),
        (with("aud", Value::Null), "TOKEN_INVALID"),
        (with("iss", json!("https://elsewhere.example")), "TOKEN_INVALID"),
        (with("iss", Value::Null), "TOKEN_INVALID"),
        (with("sub", json!("system:node:vc-test:a")), "TOKEN_INVALID"),
        (Issuer::new("first").sign(&claims), "TOKEN_INVALID"),
        (Issuer::new("other").sign(&claims), "TOKEN_KEY_UNKNOWN"),
        (hmac("first", issuer.public_key().to_string().as_bytes()), "TOKEN_INVALID"),
        (hmac("shared", b"secret"), "TOKEN_KEY_UNKNOWN"),
        (unsigned, "TOKEN_INVALID"),
        ("no-token-at-all".into(), "TOKEN_INVALID"),
    ];
    let client = server.client();
    client.with_token(&good).get_tenant().unwrap();
    assert_eq!(client.get_tenant().unwrap_err().kind(), (Code::Unauthenticated, "TOKEN_MISSING"));
    for (index, (token, reason)) in cases.iter().enumerate() {
        let refused = client.with_token(token).get_tenant().unwrap_err();
        assert_eq!(refused.kind(), (Code::Unauthenticated, *reason), "case {index}: {}", refused.message);
    }
    RUNTIME
        .block_on(HealthClient::new(client.channel).check(HealthCheckRequest::default()))
        .expect("health needs none");

    eventually("every failure in the log", || (server.logged("call failed").len() == cases.len() + 1).then_some(()));
    assert!(!server.log().contains("eyJ") && !server.log().contains("no-token-at-all"));
}

#[test]
fn keys_rotate_and_a_broken_file_leaves_the_last_good_ones() {
    let Guarded { server, issuer, keys, .. } = &start(&[]);
    let next = Issuer::new("second");
    let [old, new] = [issuer, &next].map(|issuer| server.client().with_token(&issuer.token("vc-test", "syncer")));
    old.get_tenant().unwrap();

    replace(keys, r#"{"keys": []}"#);
    server.await_metric("vtranslate_refresh_failing", &[r#"source="token_keys""#], 1.0);
    old.get_tenant().unwrap();

    replace(keys, &format!("\u{feff}{}\r\n", json!({"keys": [next.public_key()]})));
    eventually("the new key", || new.get_tenant().ok());
    assert_eq!(old.get_tenant().unwrap_err().reason, "TOKEN_KEY_UNKNOWN", "a remembered token ends with its key");
    server.await_metric("vtranslate_refresh_failing", &[], 0.0);
}

#[test]
fn the_command_line_sends_the_token_in_its_file() {
    let Guarded { server, issuer, keys, .. } = &start(&[]);
    let token_file = keys.with_file_name("token");
    let translate = |token: String| {
        replace(&token_file, &token);
        let mut command = cli::command(&format!("translate --tenant team-a/blue --server {} -", server.address));
        cli::run(command.arg("--token-file").arg(&token_file), "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
    };
    assert!(translate(issuer.token("team-a", "ci") + "\r\n").output().contains("a-x-default-x-blue"));
    assert!(translate(issuer.token("team-b", "ci")).stderr.contains("TENANT_NOT_PERMITTED"));
}
