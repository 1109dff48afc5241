//! The manual's commands that read a live host.

use std::{env, fs, path::Path, process::Command};

use serde_json::json;

use super::Host;
use crate::support::manual;

pub fn check(host: &Host) {
    host.add_node("node-1", json!({}), &json!([]));
    host.patch("/api/v1/nodes/node-1", &json!({"spec": {"taints": null}}));
    fs::write(host.plane.dir().join("app.yaml"), manual::read("examples/rules/samples/shop.yaml")).unwrap();

    for (page, heading, expected) in [
        ("README.md", "# vtranslate", "auditing 1 node"),
        ("docs/audit.md", "# Audit a fleet", "auditing 1 node"),
        ("docs/audit.md", "### As an RPC", r#""completes": true"#),
        ("docs/scheduling.md", "# Scheduling", "node-1"),
    ] {
        let printed = run(host, &manual::script(page, heading));
        assert!(printed.contains(expected), "{page}, {heading}:\n{printed}");
    }
    host.plane.call("DELETE", "/api/v1/nodes/node-1", None).unwrap();
}

fn run(host: &Host, script: &str) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_vtranslate")).parent().unwrap();
    let script = format!("exec 2>&1\n{script}").replace("localhost:50051", &host.server.address);
    let output = Command::new("bash")
        .args(["-euo", "pipefail", "-c", &script])
        .current_dir(host.plane.dir())
        .env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()))
        .env("KUBECONFIG", host.plane.kubeconfig())
        .env("KUBECACHEDIR", host.plane.dir().join("cache"))
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{script}\n{printed}");
    printed
}
