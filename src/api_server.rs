//! Calls to the API server of the cluster that this process runs in.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use http::{
    Request, Response, Uri,
    header::{AUTHORIZATION, CONNECTION, HOST},
};
use http_body_util::{BodyExt, Limited};
use hyper_util::rt::TokioIo;
use rustls::{
    ClientConfig, RootCertStore,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, ServerName, pem::PemObject},
};
use tokio::{net::TcpStream, time::timeout};
use tokio_rustls::TlsConnector;
use tower::BoxError;

use crate::yaml::decode;

const KEY_SET_PATH: &str = "/openid/v1/jwks";
const MAX_ANSWER_BYTES: usize = 1 << 20;
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct ApiServer {
    pub url: Uri,
    /// Holds `token` and `ca.crt`, which are read anew each time because the kubelet replaces them.
    pub credentials: PathBuf,
}

impl ApiServer {
    /// The keys that sign ServiceAccount tokens.
    pub async fn key_set(&self) -> Result<String, BoxError> {
        let response = self.call(Request::get(KEY_SET_PATH).body(String::new())?).await?;
        if !response.status().is_success() {
            let hint = "this pod's ServiceAccount needs the ClusterRole system:service-account-issuer-discovery";
            return Err(format!("{KEY_SET_PATH} answered {}; {hint}", response.status()).into());
        }
        Ok(String::from_utf8(response.into_body().into())?)
    }

    /// Sends a request, whose URI is a path, as this pod's ServiceAccount. An answer of any status is `Ok`.
    pub async fn call(&self, request: Request<String>) -> Result<Response<Bytes>, BoxError> {
        timeout(TIMEOUT, self.exchange(request)).await.map_err(|_| format!("no answer in {TIMEOUT:?}"))?
    }

    async fn exchange(&self, mut request: Request<String>) -> Result<Response<Bytes>, BoxError> {
        let authority = self.url.authority().ok_or("the URL has no host")?;
        let token = read_text(&self.credentials.join("token")).await?;
        request.headers_mut().extend([
            (HOST, authority.as_str().try_into()?),
            (CONNECTION, "close".try_into()?),
            (AUTHORIZATION, format!("Bearer {}", token.trim()).try_into()?),
        ]);

        let (connector, host) = (self.connector().await?, authority.host().trim_matches(['[', ']']));
        let socket = TcpStream::connect((host, authority.port_u16().unwrap_or(443))).await?;
        let stream = connector.connect(ServerName::try_from(host.to_owned())?, socket).await?;
        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
        let exchange = async move {
            let (head, body) = sender.send_request(request).await?.into_parts();
            Ok(Response::from_parts(head, Limited::new(body, MAX_ANSWER_BYTES).collect().await?.to_bytes()))
        };
        // The connection's own errors reach the exchange too.
        tokio::join!(exchange, connection).0
    }

    async fn connector(&self) -> Result<TlsConnector, BoxError> {
        let path = self.credentials.join("ca.crt");
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(read_text(&path).await?.as_bytes()).flatten());
        if roots.is_empty() {
            return Err(format!("{}: holds no readable PEM certificate", path.display()).into());
        }
        let config = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        Ok(Arc::new(config).into())
    }
}

async fn read_text(path: &Path) -> Result<String, String> {
    let bytes = tokio::fs::read(path).await.map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(decode(&bytes).text.into_owned())
}

/// Parses a flag that names an API server.
pub fn https_url(text: &str) -> Result<Uri, &'static str> {
    let url = text.parse::<Uri>().ok().filter(|url| url.scheme_str() == Some("https") && url.path() == "/");
    url.ok_or("expected an https URL without a path, such as https://kubernetes.default.svc")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_api_server_is_reached_over_tls_only() {
        assert!(https_url("https://kubernetes.default.svc").is_ok() && https_url("https://[::1]:6443/").is_ok());
        for bad in ["http://kubernetes.default.svc", "kubernetes.default.svc", "https://a/openid/v1/jwks"] {
            assert!(https_url(bad).is_err(), "{bad}");
        }
    }
}
