//! Tokens and keys of a real API server.

use std::{
    fs,
    path::Path,
    process::Command,
    time::{Duration, SystemTime},
};

use serde_json::json;
use tempfile::TempDir;
use tonic::Code;
use vtranslate::internals::{Policy, Verifier};

use crate::support::{
    balancer::Balancer,
    control_plane::ControlPlane,
    credentials::replace,
    server::{Server, eventually},
};

const ISSUER: &str = "https://kubernetes.default.svc.cluster.local";
const LIFETIME: Duration = Duration::from_mins(10);

/// Mints a token for the account `syncer`, creating it if need be. No audience means the API server's.
fn mint(cluster: &ControlPlane, namespace: &str, audiences: &[&str]) -> String {
    let accounts = format!("/api/v1/namespaces/{namespace}/serviceaccounts");
    _ = cluster.call("POST", "/api/v1/namespaces", Some(&json!({"metadata": {"name": namespace}})));
    _ = cluster.call("POST", &accounts, Some(&json!({"metadata": {"name": "syncer"}})));
    let request = json!({"spec": {"audiences": audiences, "expirationSeconds": LIFETIME.as_secs()}});
    let minted = cluster.call("POST", &format!("{accounts}/syncer/token"), Some(&request)).unwrap();
    minted["status"]["token"].as_str().unwrap().to_owned()
}

/// Gives the server what the kubelet mounts into its pod.
fn mount_credentials(cluster: &ControlPlane, dir: &Path) {
    replace(&dir.join("token"), &mint(cluster, "vtranslate", &[]));
    replace(&dir.join("ca.crt"), &fs::read_to_string(cluster.dir().join("pki/apiserver.crt")).unwrap());
}

fn address_of(cluster: &ControlPlane) -> String {
    let kubeconfig = fs::read_to_string(cluster.kubeconfig()).unwrap();
    kubeconfig.lines().find_map(|line| line.trim().strip_prefix("server: https://")).unwrap().to_owned()
}

#[test]
fn tokens_are_verified_with_the_api_servers_keys_through_an_outage_and_a_rotation() {
    let (cluster, mounted, kubernetes) = (ControlPlane::start(&[]), TempDir::new().unwrap(), Balancer::start());
    mount_credentials(&cluster, mounted.path());
    let server = Server::spawn(
        Server::command()
            .arg(format!("--token-keys-api-server=https://{}", kubernetes.address))
            .args(["--admin-account=platform/syncer", "--service-account-dir"])
            .arg(mounted.path()),
    );
    let call = |token: &str| {
        let answer = server.client_for("team-a", "dev").with_token(token).get_tenant();
        answer.map(drop).map_err(|refused| (refused.code, refused.reason))
    };
    let refused = |code, reason: &str| Err((code, reason.to_owned()));
    let own = mint(&cluster, "team-a", &["vtranslate"]);

    // The API server cannot be reached yet.
    assert_eq!((server.get("/readyz").0, server.get("/livez").0), (503, 200));
    assert_eq!(call(&own), refused(Code::Unavailable, "TOKEN_KEYS_PENDING"));
    kubernetes.add(&address_of(&cluster));
    eventually("the server to turn ready", || (server.get("/readyz").0 == 200).then_some(()));

    assert_eq!(call(&own), Ok(()));
    assert_eq!(call(&mint(&cluster, "platform", &["vtranslate"])), Ok(()));
    assert_eq!(
        call(&mint(&cluster, "team-b", &["vtranslate"])),
        refused(Code::PermissionDenied, "TENANT_NOT_PERMITTED")
    );
    assert_eq!(call(&mint(&cluster, "team-a", &[])), refused(Code::Unauthenticated, "TOKEN_INVALID"));
    assert_eq!(call(&mint(&cluster, "team-a", &["vault"])), refused(Code::Unauthenticated, "TOKEN_INVALID"));
    expires_by_the_clock(&cluster, &own);

    // Its successor signs with a new key, of another algorithm.
    kubernetes.remove(&address_of(&cluster));
    drop(cluster);
    let key = mounted.path().join("next.key");
    let generate = ["ecparam", "-genkey", "-noout", "-name", "prime256v1", "-out"];
    assert!(Command::new("openssl").args(generate).arg(&key).status().unwrap().success());
    let flags = format!("--service-account-signing-key-file={0} --service-account-key-file={0}", key.display());
    let cluster = ControlPlane::start_with(&[], &flags);
    let rotated = mint(&cluster, "team-a", &["vtranslate"]);

    // The unknown key makes the server ask. It gets no answer, and keeps the keys that it has.
    call(&rotated).unwrap_err();
    server.await_metric("vtranslate_refresh_failing", &[r#"source="token_keys""#], 1.0);
    assert_eq!((call(&own), server.get("/readyz").0), (Ok(()), 200));

    mount_credentials(&cluster, mounted.path());
    kubernetes.add(&address_of(&cluster));
    eventually("the new key", || call(&rotated).ok());
    let retired = eventually("a final answer", || {
        Some(call(&own)).filter(|answer| !matches!(answer, Err((Code::Unavailable, _))))
    });
    assert_eq!(retired, refused(Code::Unauthenticated, "TOKEN_KEY_UNKNOWN"));
}

/// No token lasts under ten minutes, so this gives the server's verifier a later time.
fn expires_by_the_clock(cluster: &ControlPlane, token: &str) {
    let keys = cluster.call("GET", "/openid/v1/jwks", None).unwrap().to_string();
    let policy = Policy { issuers: vec![ISSUER.into()], audience: "vtranslate".into(), admins: Vec::new() };
    let (verifier, now) = (Verifier::new(&keys, policy).unwrap(), SystemTime::now());
    let first = verifier.identify(token.as_bytes(), now).unwrap();
    let again = verifier.identify(token.as_bytes(), now).unwrap();
    assert!(std::sync::Arc::ptr_eq(&first, &again), "a verified token is remembered");
    let late = verifier.identify(token.as_bytes(), now + LIFETIME + Duration::from_secs(62));
    assert_eq!(late.unwrap_err().reason, "TOKEN_EXPIRED");
}
