//! Certificates and ServiceAccount tokens, made on the spot.

use std::{
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use jsonwebtoken::{Algorithm, EncodingKey, Header, jwk::Jwk};
use serde_json::{Value, json};
use tonic::transport::{self, ClientTlsConfig, Endpoint};

/// Replaces a file in one step, as the kubelet does.
pub fn replace(path: &Path, text: &str) {
    let staged = path.with_extension("staged");
    std::fs::write(&staged, text).unwrap();
    std::fs::rename(staged, path).unwrap();
}

/// Self-signed, for `localhost`.
pub struct Certificate {
    pub cert: String,
    pub key: String,
}

impl Certificate {
    pub fn generate() -> Self {
        let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        Self { cert: made.cert.pem(), key: made.signing_key.serialize_pem() }
    }

    /// An endpoint at `address` that trusts this certificate alone.
    pub fn endpoint(&self, address: &str) -> Endpoint {
        let tls = ClientTlsConfig::new().ca_certificate(transport::Certificate::from_pem(&self.cert));
        Endpoint::from_shared(format!("https://{address}")).unwrap().tls_config(tls.domain_name("localhost")).unwrap()
    }
}

/// Signs tokens in an API server's format.
pub struct Issuer {
    pub key_id: String,
    key: EncodingKey,
}

impl Issuer {
    pub const URL: &str = "https://issuer.example";

    pub fn new(key_id: &str) -> Self {
        Self {
            key_id: key_id.into(),
            key: EncodingKey::from_ec_der(
                &rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap().serialize_der(),
            ),
        }
    }

    /// The public key, as a member of a JSON Web Key Set.
    pub fn public_key(&self) -> Value {
        let mut key = Jwk::from_encoding_key(&self.key, Algorithm::ES256).unwrap();
        key.common.key_id = Some(self.key_id.clone());
        json!(key)
    }

    /// Of a token that is valid for an hour.
    pub fn claims(namespace: &str, account: &str) -> Value {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
        let subject = format!("system:serviceaccount:{namespace}:{account}");
        json!({"iss": Self::URL, "aud": ["vtranslate"], "sub": subject, "nbf": now, "exp": now + 3600})
    }

    pub fn sign(&self, claims: &Value) -> String {
        let mut header = Header::new(Algorithm::ES256);
        header.kid = Some(self.key_id.clone());
        jsonwebtoken::encode(&header, claims, &self.key).unwrap()
    }

    pub fn token(&self, namespace: &str, account: &str) -> String {
        self.sign(&Self::claims(namespace, account))
    }
}
