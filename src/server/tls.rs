//! The serving certificate, reloaded from disk.

use std::{path::PathBuf, sync::Arc};

use arc_swap::ArcSwap;
use rustls::{
    ServerConfig,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};
use tokio_rustls::TlsAcceptor;

use super::{
    config::TlsConfig,
    refresh::{FILE_POLL_INTERVAL, Refreshed, read_text},
};

/// `None` unless TLS is configured. New connections get the newest good certificate.
pub async fn acceptor(config: TlsConfig) -> Result<Option<TlsAcceptor>, String> {
    let (Some(cert), Some(key)) = (config.tls_cert, config.tls_key) else { return Ok(None) };
    let files = Files { cert, key };
    let current = Arc::new(Current(ArcSwap::from_pointee(files.load().await?)));
    tokio::spawn(files.keep_loading(Arc::clone(&current)));

    let mut tls = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .map_err(|error| format!("cannot set up TLS: {error}"))?
        .with_no_client_auth()
        .with_cert_resolver(current);
    tls.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Some(Arc::new(tls).into()))
}

#[derive(Debug)]
struct Current(ArcSwap<CertifiedKey>);

impl ResolvesServerCert for Current {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.0.load_full())
    }
}

struct Files {
    cert: PathBuf,
    key: PathBuf,
}

impl Files {
    /// Fails unless the key is the certificate's, so a pair that is half replaced is never served.
    async fn load(&self) -> Result<CertifiedKey, String> {
        let (cert, key) = (self.cert.display(), self.key.display());
        let chain = certificates(&read_text(&self.cert).await?).map_err(|problem| format!("{cert}: {problem}"))?;
        let private_key = PrivateKeyDer::from_pem_slice(read_text(&self.key).await?.as_bytes())
            .map_err(|_| format!("{key}: holds no PEM private key without a passphrase"))?;
        CertifiedKey::from_der(chain, private_key, &aws_lc_rs::default_provider())
            .map_err(|error| format!("{key} is no usable key for {cert}: {error}"))
    }

    async fn keep_loading(self, current: Arc<Current>) {
        let mut refreshed = Refreshed::new("tls_certificate");
        loop {
            tokio::time::sleep(FILE_POLL_INTERVAL).await;
            refreshed.record(self.load().await.map(|loaded| {
                let loaded = Arc::new(loaded);
                current.0.swap(Arc::clone(&loaded)).cert != loaded.cert
            }));
        }
    }
}

/// One or more PEM certificates.
pub fn certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>, &'static str> {
    let chain = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>();
    chain.ok().filter(|chain| !chain.is_empty()).ok_or("holds no readable PEM certificate")
}
