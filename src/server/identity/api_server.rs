//! Asks an API server for the keys that sign its ServiceAccount tokens.

use std::{path::PathBuf, sync::Arc, time::Duration};

use http::{
    Request, Uri,
    header::{AUTHORIZATION, CONNECTION, HOST},
};
use http_body_util::{BodyExt, Limited};
use hyper_util::rt::TokioIo;
use rustls::{ClientConfig, RootCertStore, crypto::aws_lc_rs, pki_types::ServerName};
use tokio::{net::TcpStream, time::timeout};
use tokio_rustls::TlsConnector;
use tower::BoxError;

use crate::server::{refresh::read_text, tls::certificates};

const KEY_SET_PATH: &str = "/openid/v1/jwks";
const MAX_KEY_SET_BYTES: usize = 1 << 20;
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct ApiServer {
    pub url: Uri,
    /// Holds `token` and `ca.crt`, which are read anew each time because the kubelet replaces them.
    pub credentials: PathBuf,
}

impl ApiServer {
    pub async fn key_set(&self) -> Result<String, BoxError> {
        timeout(TIMEOUT, self.fetch()).await.map_err(|_| format!("no answer in {TIMEOUT:?}"))?
    }

    async fn fetch(&self) -> Result<String, BoxError> {
        let authority = self.url.authority().ok_or("the URL has no host")?;
        let token = read_text(&self.credentials.join("token")).await?;
        let request = Request::get(KEY_SET_PATH)
            .header(HOST, authority.as_str())
            .header(CONNECTION, "close")
            .header(AUTHORIZATION, format!("Bearer {}", token.trim()))
            .body(String::new())?;

        let (connector, host) = (self.connector().await?, authority.host().trim_matches(['[', ']']));
        let socket = TcpStream::connect((host, authority.port_u16().unwrap_or(443))).await?;
        let stream = connector.connect(ServerName::try_from(host.to_owned())?, socket).await?;
        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
        let exchange = async move {
            let response = sender.send_request(request).await?;
            if !response.status().is_success() {
                let hint = "this pod's ServiceAccount needs the ClusterRole system:service-account-issuer-discovery";
                return Err(format!("{KEY_SET_PATH} answered {}; {hint}", response.status()).into());
            }
            let body = Limited::new(response.into_body(), MAX_KEY_SET_BYTES).collect().await?;
            Ok(String::from_utf8(body.to_bytes().into())?)
        };
        // The connection's own errors reach the exchange too.
        tokio::join!(exchange, connection).0
    }

    async fn connector(&self) -> Result<TlsConnector, BoxError> {
        let path = self.credentials.join("ca.crt");
        let authorities =
            certificates(&read_text(&path).await?).map_err(|problem| format!("{}: {problem}", path.display()))?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(authorities);
        let config = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        Ok(Arc::new(config).into())
    }
}
