//! A throwaway certificate for loopback, and a token as a cluster would issue it.

use std::{ffi::OsString, fs, path::Path};

use anyhow::Result;
use jsonwebtoken::{Algorithm, EncodingKey, Header, jwk::Jwk};
use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256};
use serde_json::json;

const ISSUER: &str = "https://kubernetes.default.svc.cluster.local";

pub struct Credentials {
    pub certificate: String,
    /// Of an account in the namespace `loadtest`.
    pub token: String,
    private_key: String,
    token_keys: String,
}

impl Credentials {
    pub fn new() -> Result<Self> {
        let tls = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
        let signer = EncodingKey::from_ec_der(&KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?.serialize_der());
        let header = Header { kid: Some("loadtest".into()), ..Header::new(Algorithm::ES256) };
        let mut key = Jwk::from_encoding_key(&signer, header.alg)?;
        key.common.key_id.clone_from(&header.kid);
        let claims = json!({
            "iss": ISSUER,
            "aud": ["vtranslate"],
            "sub": "system:serviceaccount:loadtest:syncer",
            "exp": jsonwebtoken::get_current_timestamp() + 86_400,
        });
        Ok(Self {
            certificate: tls.cert.pem(),
            token: jsonwebtoken::encode(&header, &claims, &signer)?,
            private_key: tls.signing_key.serialize_pem(),
            token_keys: json!({"keys": [key]}).to_string(),
        })
    }

    /// Writes the server's files into `directory`, and returns the flags that name them.
    pub fn install(&self, directory: &Path) -> Result<Vec<OsString>> {
        let mut flags = vec!["--token-issuer".into(), ISSUER.into()];
        for (flag, file, text) in [
            ("--tls-cert", "tls.crt", &self.certificate),
            ("--tls-key", "tls.key", &self.private_key),
            ("--token-keys-file", "jwks.json", &self.token_keys),
        ] {
            fs::write(directory.join(file), text)?;
            flags.extend([flag.into(), directory.join(file).into()]);
        }
        Ok(flags)
    }
}
