//! `--server`.

use std::{fs, net::TcpListener};

use tempfile::TempDir;

use super::{SHOP, config_map, for_tenant};
use crate::support::{
    cli::{command, run},
    server::Server,
};

#[test]
fn a_server_gives_what_the_process_gives() {
    let server = Server::with_flags(&["--rules", "examples/rules/fleet.yaml"]);
    let unknown = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}";
    for arguments in
        ["translate", "translate --explain", "budget -o yaml", "check --host examples/rules/samples/host.yaml"]
    {
        let here = for_tenant(&format!("{arguments} --rules examples/rules/fleet.yaml {SHOP} -"), unknown);
        assert!(here.stdout.contains("web"), "{here:?}");
        assert_eq!(for_tenant(&format!("{arguments} --server {} {SHOP} -", server.address), unknown), here);
    }
}

#[test]
fn a_rate_limit_slows_the_command_and_loses_nothing() {
    let server = Server::with_flags(&["--namespace-rate", "20"]);
    let input: Vec<_> = (0..60).map(|index| config_map(&format!("map-{index}"))).collect();
    let ran = for_tenant(&format!("translate --server {} -", server.address), input.join("---\n"));
    assert_eq!(ran.output().matches("kind: ConfigMap\n").count(), 60);
}

#[test]
fn a_server_that_is_not_there_ends_the_command() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let ran = for_tenant(&format!("translate --server {address} {SHOP}"), "");
    assert!(ran.status == 1 && ran.stdout.is_empty() && ran.stderr.matches(&address).count() == 1, "{ran:?}");
}

#[test]
fn tls_trusts_only_the_given_authority_and_name() {
    let dir = TempDir::new().unwrap();
    for name in ["right", "wrong"] {
        let pair = rcgen::generate_simple_self_signed(["vtranslate.test".to_owned()]).unwrap();
        fs::write(dir.path().join(format!("{name}.crt")), pair.cert.pem()).unwrap();
        fs::write(dir.path().join(format!("{name}.key")), pair.signing_key.serialize_pem()).unwrap();
    }
    let server =
        Server::spawn(Server::command().args(["--tls-cert", "right.crt", "--tls-key", "right.key"]).current_dir(&dir));
    let ask = |options: &str| {
        let arguments = format!("translate --tenant team-a/blue --server {} {options} -", server.address);
        run(command(&arguments).current_dir(&dir), config_map("a"))
    };
    assert!(ask("--tls-ca right.crt --tls-server-name vtranslate.test").output().contains("a-x-default-x-blue"));
    for (options, reason) in [
        ("--tls-ca wrong.crt --tls-server-name vtranslate.test", "invalid peer certificate"),
        ("--tls-ca right.crt", "not valid for name"),
        ("", &server.address),
    ] {
        let ran = ask(options);
        assert!(ran.status == 1 && ran.stdout.is_empty() && ran.stderr.contains(reason), "{options}: {ran:?}");
    }
}
