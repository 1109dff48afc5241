//! `vtranslate certificate`, which the chart's Job runs.
//!
//! Every write is a server-side apply, so a Role can hold it to two names.

mod issue;

use std::path::PathBuf;

use base64::{Engine, engine::general_purpose::STANDARD};
use clap::Args;
use http::{Request, StatusCode, Uri, header::CONTENT_TYPE};
use serde_json::Value;
use tower::BoxError;

use super::{
    outcome::{Failure, Outcome},
    terminal::{Level, say},
};
use crate::{
    api_server::{ApiServer, https_url},
    object::{Edit, Node, Trail, node},
};

pub const EXAMPLES: &str = "\
Examples:
  vtranslate certificate --namespace vtranslate --secret vtranslate-tls --config-map vtranslate-ca \\
    --dns-name vtranslate.vtranslate.svc";

const MANAGER: &str = "vtranslate-certificate";

/// The flags of `vtranslate certificate`.
#[derive(Debug, Args)]
pub struct CertificateArgs {
    /// The namespace of the Secret and the ConfigMap
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    namespace: String,
    /// The Secret for the certificate and its key; one that exists is kept
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    secret: String,
    /// The ConfigMap for the authority's certificate, which clients trust
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    config_map: String,
    /// A name that clients dial; repeat it for more
    #[arg(long, value_name = "NAME", required = true)]
    dns_name: Vec<String>,
    /// The cluster's API server
    #[arg(long, value_name = "URL", value_parser = https_url, default_value = "https://kubernetes.default.svc")]
    api_server: Uri,
    /// Where this pod's own token and ca.crt are mounted
    #[arg(long, env = "VTRANSLATE_SERVICE_ACCOUNT_DIR", value_name = "DIR")]
    #[arg(default_value = "/var/run/secrets/kubernetes.io/serviceaccount")]
    service_account_dir: PathBuf,
}

fn object_name(text: &str) -> Result<String, &'static str> {
    let is_allowed = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.');
    let is_name = text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(is_allowed);
    is_name.then(|| text.to_owned()).ok_or("expected a name of lower-case letters, digits, '-' and '.'")
}

/// Makes the Secret unless it exists, and copies its authority to the ConfigMap.
pub fn run(args: &CertificateArgs) -> Result<Outcome, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(BoxError::from).and_then(|runtime| runtime.block_on(ensure(args)));
    outcome.map(|()| Outcome::Fine).map_err(|error| Failure::Refused(error.to_string()))
}

async fn ensure(args: &CertificateArgs) -> Result<(), BoxError> {
    let server = ApiServer { url: args.api_server.clone(), credentials: args.service_account_dir.clone() };
    let secret = Stored { server: &server, kind: "Secret", namespace: &args.namespace, name: &args.secret };
    let config_map = Stored { kind: "ConfigMap", name: &args.config_map, ..secret };

    if secret.get().await?.is_none() {
        let issued = issue::issue(&args.dns_name)?;
        let [authority, certificate, key] =
            [issued.authority, issued.certificate, issued.key].map(|pem| STANDARD.encode(pem));
        let data = node!({"ca.crt": authority, "tls.crt": certificate, "tls.key": key});
        // Each run is a manager of its own, so the later of two that race gets a conflict and changes nothing.
        let as_stranger = format!("fieldManager={MANAGER}-{:016x}", fastrand::u64(..));
        if secret.apply(&as_stranger, node!({"type": "kubernetes.io/tls", "data": data})).await?.is_some() {
            say(Level::Note, format_args!("made a certificate in the Secret {}", args.secret));
        }
    }

    let as_owner = format!("fieldManager={MANAGER}&force=true");
    // With its uid, a Secret that is deleted or replaced meanwhile fails this run, and the Job tries again.
    let gone = || format!("the Secret {} changed meanwhile; run this again", args.secret);
    let stored = secret.get().await?.ok_or_else(gone)?;
    let authority = stored.pointer("/data/ca.crt").and_then(Value::as_str).filter(|text| !text.is_empty());
    let authority =
        authority.ok_or_else(|| format!("the Secret {} has no ca.crt; delete it to have one made", args.secret))?;
    let authority = String::from_utf8(STANDARD.decode(authority)?)?;
    let identity = node!({"uid": stored.pointer("/metadata/uid")});
    secret.apply(&as_owner, node!({"metadata": identity})).await?.ok_or_else(gone)?;
    config_map.apply(&as_owner, node!({"data": node!({"ca.crt": authority})})).await?.ok_or_else(gone)?;
    say(Level::Note, format_args!("clients trust ca.crt of the ConfigMap {}", args.config_map));
    Ok(())
}

/// An object of the core group, which may not exist yet.
#[derive(Clone, Copy)]
struct Stored<'s> {
    server: &'s ApiServer,
    kind: &'s str,
    namespace: &'s str,
    name: &'s str,
}

impl Stored<'_> {
    async fn get(self) -> Result<Option<Value>, BoxError> {
        self.call(Request::get(self.path()).body(String::new())?, StatusCode::NOT_FOUND).await
    }

    /// Applies `fields`, and marks the object as one that no deployment tool may prune. `None` for a conflict.
    async fn apply(self, query: &str, mut fields: Node<'_>) -> Result<Option<Value>, BoxError> {
        let marks = node!({
            "helm.sh/resource-policy": "keep",
            "argocd.argoproj.io/sync-options": "Prune=false",
            "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
            "kustomize.toolkit.fluxcd.io/prune": "disabled",
        });
        let mut object = Edit::new(&mut fields, Trail::root(self.kind));
        object.set("apiVersion", "v1")?;
        object.set("kind", self.kind.to_owned())?;
        object.set("metadata.name", self.name.to_owned())?;
        object.set("metadata.annotations", marks)?;
        let request =
            Request::patch(format!("{}?{query}", self.path())).header(CONTENT_TYPE, "application/apply-patch+yaml");
        self.call(request.body(fields.to_string())?, StatusCode::CONFLICT).await
    }

    fn path(self) -> String {
        format!("/api/v1/namespaces/{}/{}s/{}", self.namespace, self.kind.to_lowercase(), self.name)
    }

    /// `None` if the answer has the status `expected`.
    async fn call(self, request: Request<String>, expected: StatusCode) -> Result<Option<Value>, BoxError> {
        let Self { server, kind, namespace, name } = self;
        let response = server.call(request).await.map_err(|error| format!("{}: {error}", server.url))?;
        let body: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        match response.status() {
            status if status.is_success() => Ok(Some(body)),
            status if status == expected => Ok(None),
            status => {
                let message = body.get("message").and_then(Value::as_str).unwrap_or_default();
                Err(format!("{kind} {namespace}/{name}: the API server answered {status}: {message}").into())
            }
        }
    }
}
