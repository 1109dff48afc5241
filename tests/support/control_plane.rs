//! A real etcd and kube-apiserver on loopback, reached through `kubectl proxy`.

use std::{
    io::{BufRead, BufReader},
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

pub struct ControlPlane {
    script: Child,
    proxy: Child,
    url: String,
    dir: TempDir,
}

impl ControlPlane {
    /// `parts` are those of `scripts/control-plane`: `scheduler`, `controllers=LIST`.
    pub fn start(parts: &[&str]) -> Self {
        Self::start_with(parts, "")
    }

    pub fn start_with(parts: &[&str], apiserver_flags: &str) -> Self {
        let dir = TempDir::new().unwrap();
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/control-plane"))
            .arg(dir.path())
            .args(listeners.map(|listener| listener.local_addr().unwrap().port().to_string()))
            .args(parts)
            .env("APISERVER_FLAGS", apiserver_flags)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        assert_eq!(first_line(&mut script), "ready", "no control plane; `make test-cluster` installs its programs");
        let mut proxy = Command::new("kubectl")
            .args(["proxy", "--port=0", "--address=127.0.0.1"])
            .env("KUBECONFIG", dir.path().join("kubeconfig"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let url = format!("http://{}", first_line(&mut proxy).rsplit(' ').next().unwrap());
        Self { script, proxy, url, dir }
    }

    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.dir().join("kubeconfig")
    }

    /// One API call. A PATCH is a merge patch; a refusal is its `Status` object.
    pub fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value, Value> {
        let content_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("content-type", content_type)
            .body(body.map(Value::to_string).unwrap_or_default())
            .unwrap();
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
        let mut response = agent.run(request).unwrap();
        let answer = serde_json::from_reader(response.body_mut().as_reader()).unwrap();
        if response.status().is_success() { Ok(answer) } else { Err(answer) }
    }
}

fn first_line(child: &mut Child) -> String {
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    line.trim().to_owned()
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        let _ = self.proxy.kill();
        let _ = self.proxy.wait();
        // Waiting closes the script's standard input, which ends it.
        let _ = self.script.wait();
    }
}
