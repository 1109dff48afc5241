//! The chart, installed by helm into a real API server, with this module in the kubelet's place.

use std::{
    env, fs,
    path::Path,
    process::{Command, Stdio},
};

use serde_json::{Value, json};
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};

use super::{
    control_plane::ControlPlane,
    server::{Client, Server, eventually},
};

pub const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/helm");

/// The release `vtranslate` in the namespace `vtranslate`, which enforces restricted Pod Security.
pub struct Release {
    pub plane: ControlPlane,
}

impl Release {
    /// Nothing is installed yet.
    pub fn prepare(parts: &[&str]) -> Self {
        let release = Self { plane: ControlPlane::start(parts) };
        let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        release.create("/api/v1/namespaces", &json!({"metadata": {"name": "vtranslate", "labels": labels}}));
        release
    }

    pub fn create(&self, path: &str, object: &Value) {
        self.plane.call("POST", path, Some(object)).unwrap();
    }

    /// Runs a script in a scratch directory, with `$CHART` set, and gives its output.
    pub fn shell(&self, script: &str) -> String {
        let binaries = Path::new(env!("CARGO_BIN_EXE_vtranslate")).parent().unwrap();
        let output = Command::new("bash")
            .args(["-euo", "pipefail", "-c", script])
            .current_dir(self.plane.dir())
            .env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()))
            .env("KUBECONFIG", self.plane.kubeconfig())
            .env("KUBECACHEDIR", self.plane.dir().join("cache"))
            .envs([("CHART", CHART), ("HELM_NAMESPACE", "vtranslate")])
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Installs or upgrades.
    pub fn deploy(&self, flags: &str) {
        self.shell(&format!(r#"helm upgrade --install vtranslate "$CHART" {flags}"#));
    }

    /// `what` is as for `kubectl get`.
    pub fn get(&self, what: &str) -> Value {
        serde_json::from_str(&self.shell(&format!("kubectl -n vtranslate get {what} -o json"))).unwrap()
    }

    /// A token for the service, of an account that is made on first use.
    pub fn token(&self, namespace: &str, account: &str) -> String {
        _ = self.plane.call("POST", "/api/v1/namespaces", Some(&json!({"metadata": {"name": namespace}})));
        let accounts = format!("/api/v1/namespaces/{namespace}/serviceaccounts");
        _ = self.plane.call("POST", &accounts, Some(&json!({"metadata": {"name": account}})));
        self.shell(&format!("kubectl -n {namespace} create token {account} --audience vtranslate")).trim().to_owned()
    }

    /// Writes the pod's volumes below `root/`, as they now stand in the cluster.
    pub fn mount_volumes(&self) {
        let pod = &self.get("deployment vtranslate")["spec"]["template"]["spec"];
        for mount in pod["containers"][0]["volumeMounts"].as_array().unwrap() {
            let volume =
                pod["volumes"].as_array().unwrap().iter().find(|volume| volume["name"] == mount["name"]).unwrap();
            let (source, decode) = match volume["secret"]["secretName"].as_str() {
                Some(secret) => (format!("secret {secret}"), "| base64decode"),
                None => (format!("configmap {}", volume["configMap"]["name"].as_str().unwrap()), ""),
            };
            let directory = format!("root{}", mount["mountPath"].as_str().unwrap());
            for key in self.get(&source)["data"].as_object().unwrap().keys() {
                let template = format!(r#"'{{{{index .data "{key}" {decode}}}}}'"#);
                self.shell(&format!(
                    "kubectl -n vtranslate get {source} -o go-template={template} >next
                     mkdir -p {directory} && mv next {directory}/{key}"
                ));
            }
        }
    }

    /// The binary with a pod's arguments and account, moved to loopback.
    fn command_of(&self, pod: &Value) -> Command {
        let (container, dir) = (&pod["containers"][0], self.plane.dir());
        if pod["automountServiceAccountToken"] == true {
            self.shell(&format!(
                "mkdir -p account && cp pki/apiserver.crt account/ca.crt
                 kubectl -n vtranslate create token {} >account/token",
                pod["serviceAccountName"]
            ));
        }
        let api_server = self.shell("kubectl config view -o jsonpath='{.clusters[0].cluster.server}'");
        let mut moves = vec![
            ("=/".to_owned(), format!("={}/root/", dir.display())),
            ("https://kubernetes.default.svc".to_owned(), api_server),
        ];
        for port in container["ports"].as_array().into_iter().flatten() {
            moves.push((format!("0.0.0.0:{}", port["containerPort"]), "127.0.0.1:0".to_owned()));
        }
        let args = container["args"].as_array().unwrap().iter().map(|arg| {
            let local = moves.iter().fold(arg.as_str().unwrap().to_owned(), |arg, (from, to)| arg.replace(from, to));
            assert!(!local.contains("0.0.0.0"), "{local} names a port that the container does not declare");
            local
        });

        let mut command = Command::new(env!("CARGO_BIN_EXE_vtranslate"));
        command.args(args).env("VTRANSLATE_SERVICE_ACCOUNT_DIR", dir.join("account"));
        command
    }

    /// Runs each Job's pod `copies` times at once, and gives what they said.
    pub fn run_jobs(&self, copies: usize) -> String {
        let mut said = String::new();
        for job in self.get("jobs")["items"].as_array().unwrap() {
            let mut command = self.command_of(&job["spec"]["template"]["spec"]);
            let children: Vec<_> = (0..copies).map(|_| command.stderr(Stdio::piped()).spawn().unwrap()).collect();
            for output in children.into_iter().map(|child| child.wait_with_output().unwrap()) {
                said += &String::from_utf8(output.stderr).unwrap();
                assert!(output.status.success(), "{said}");
            }
        }
        said
    }

    /// Runs the Jobs, starts the Deployment's pod with its files, and waits for its probes.
    pub fn run_pod(&self) -> Server {
        self.run_jobs(1);
        self.mount_volumes();
        let pod = &self.get("deployment vtranslate")["spec"]["template"]["spec"];
        let (container, server) = (&pod["containers"][0], Server::spawn(&mut self.command_of(pod)));
        for probe in ["livenessProbe", "readinessProbe"] {
            let path = container[probe]["httpGet"]["path"].as_str().unwrap();
            eventually(probe, || (server.get(path).0 == 200).then_some(()));
        }
        server
    }

    /// A client without a token that dials the headless Service's name, and trusts the mounted authority.
    pub fn tls_client(&self, server: &Server, namespace: &str) -> Client {
        let authority = fs::read(self.plane.dir().join("root/etc/vtranslate/tls/ca.crt")).unwrap();
        let tls = ClientTlsConfig::new()
            .ca_certificate(Certificate::from_pem(authority))
            .domain_name("vtranslate-headless.vtranslate.svc");
        let endpoint = Endpoint::from_shared(format!("https://{}", server.address)).unwrap();
        Client::new(&endpoint.tls_config(tls).unwrap(), namespace, "dev")
    }
}
