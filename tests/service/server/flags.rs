//! Starting, and refusing to.

use std::{collections::BTreeSet, net::TcpListener};

use serde_json::json;
use tempfile::TempDir;

use crate::support::{
    credentials::Certificate,
    manual,
    server::{Server, from_struct},
};

#[test]
fn a_bad_setting_stops_the_start_and_says_what_to_do() {
    let dir = TempDir::new().unwrap();
    for (name, text) in [
        ("tls.crt", Certificate::generate().cert),
        ("other.key", Certificate::generate().key),
        ("rules.yaml", "version: 1\ndefaults:\n  labelz: {}\n".into()),
    ] {
        std::fs::write(dir.path().join(name), text).unwrap();
    }
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let listen_on_taken = format!("--listen={}", taken.local_addr().unwrap());
    let cases: [(&[&str], &str); 13] = [
        // An address for documentation, which no machine can listen on.
        (&["--listen=192.0.2.1:50051"], "--allow-unauthenticated"),
        (&[&listen_on_taken], "change --listen"),
        (&["--rules=rules.yaml"], "rules.yaml:3"),
        (&["--rules=missing.yaml"], "missing.yaml"),
        (&["--enforce-toleration=a=b:Sometimes"], "--enforce-toleration"),
        (&["--tls-cert=tls.crt"], "--tls-key"),
        (&["--tls-cert=tls.crt", "--tls-key=other.key"], "other.key is no usable key for tls.crt"),
        (&["--tls-cert=other.key", "--tls-key=other.key"], "holds no readable PEM certificate"),
        (&["--token-keys-file=tls.crt", "--token-issuer=a"], "tls.crt: is no JSON Web Key Set"),
        (&["--token-keys-file=tls.crt", "--service-account-dir=."], "set --token-issuer"),
        (&["--admin-account=ops/syncer"], "--token-keys-file"),
        (&["--max-request-size=1.5G"], "such as 64Mi"),
        (&["--request-timeout=30"], "such as 30s"),
    ];
    for (flags, advice) in cases {
        let output = Server::command().args(flags).current_dir(dir.path()).output().unwrap();
        let complaint = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && complaint.contains(advice), "{flags:?}: {complaint}");
    }
}

#[test]
fn variables_stand_for_flags_and_flags_win() {
    let variables =
        [("VTRANSLATE_NODE_SELECTOR", "pool=${tenant.namespace},disk=ssd"), ("VTRANSLATE_MAX_CALLS_IN_FLIGHT", "5")];
    let server = Server::spawn(Server::command().envs(variables).arg("--max-calls-in-flight=7"));
    let rules = from_struct(&server.client().get_tenant().unwrap().rules.unwrap());
    assert_eq!(rules["pods"]["nodeSelector"], json!({"pool": "vc-test", "disk": "ssd"}));
    server.await_metric("vtranslate_calls_in_flight_limit", &[], 7.0);
}

#[test]
fn the_manual_lists_every_flag_with_its_default_and_each_has_its_variable() {
    let help = String::from_utf8(Server::command().arg("-h").env("COLUMNS", "999").output().unwrap().stdout).unwrap();
    let in_help: BTreeSet<_> = (help.split("\n      --").skip(1))
        .map(|entry| {
            let entry = entry.split_whitespace().collect::<Vec<_>>().join(" ");
            let flag = entry.split(' ').next().unwrap();
            let (_, after_variable) = (entry
                .split_once(&format!("[env: VTRANSLATE_{}=", flag.to_uppercase().replace('-', "_"))))
            .unwrap_or_else(|| panic!("--{flag} has no variable of its name"));
            let default =
                after_variable.split_once("[default: ").map_or("", |(_, rest)| rest.split(']').next().unwrap());
            (format!("--{flag}"), default.to_owned())
        })
        .collect();
    let manual = ["operations", "security", "rules"].map(|page| manual::read(&format!("docs/{page}.md"))).concat();
    let manual = manual.split_whitespace().collect::<Vec<_>>().join(" ");
    let in_manual: BTreeSet<_> = (manual.split("`--").skip(1))
        .filter_map(|rest| rest.split_once('`'))
        .map(|(flag, rest)| {
            let default = rest.strip_prefix(" (`").and_then(|it| it.split('`').next());
            (format!("--{flag}"), default.unwrap_or_default().to_owned())
        })
        .collect();
    assert_eq!(in_help.difference(&in_manual).next(), None, "the manual lacks it");
    let is_named = |flag: &str| in_help.iter().any(|(name, _)| name == flag);
    let stale = in_manual.difference(&in_help).find(|(flag, default)| !is_named(flag) || !default.is_empty());
    assert_eq!(stale, None, "the server lacks it");
}
