//! TLS, with certificates reloaded from disk.

use tempfile::TempDir;

use crate::support::{
    credentials::{Certificate, replace},
    server::{Client, Server, eventually},
};

#[test]
fn a_renewed_certificate_is_served_and_a_broken_one_leaves_the_last_good_one() {
    let (dir, old, new) = (TempDir::new().unwrap(), Certificate::generate(), Certificate::generate());
    let (cert, key) = (dir.path().join("tls.crt"), dir.path().join("tls.key"));
    // As Notepad saves it.
    replace(&cert, &format!("\u{feff}{}", old.cert.replace('\n', "\r\n")));
    replace(&key, &old.key);
    let server = Server::spawn(Server::command().arg("--tls-cert").arg(&cert).arg("--tls-key").arg(&key));
    let trusting = |certificate: &Certificate| Client::new(&certificate.endpoint(&server.address), "vc-test", "test");
    let established = trusting(&old);
    established.get_tenant().unwrap();
    server.client().get_tenant().expect_err("plaintext is not served");
    trusting(&new).get_tenant().unwrap_err();
    server.await_metric("vtranslate_connections_dropped_total", &[r#"reason="tls_handshake""#], 2.0);

    replace(&cert, &new.cert);
    server.await_metric("vtranslate_refresh_failing", &[r#"source="tls_certificate""#], 1.0);
    trusting(&old).get_tenant().expect("the new certificate's key has not come yet");

    replace(&key, &new.key);
    eventually("the new certificate", || trusting(&new).get_tenant().ok());
    server.await_metric("vtranslate_refresh_failing", &[], 0.0);
    trusting(&old).get_tenant().unwrap_err();
    established.get_tenant().expect("open connections are left alone");
}
