//! Checks tokens against one set of keys, and remembers those that passed.

use std::{
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use foldhash::fast::RandomState;
use jsonwebtoken::{
    Algorithm, DecodingKey, Validation,
    errors::ErrorKind,
    jwk::{AlgorithmParameters, EllipticCurve, Jwk},
};
use quick_cache::{
    UnitWeighter,
    sync::{Cache, DefaultLifecycle},
};
use serde::Deserialize;

use super::{Account, Identity};
use crate::server::refusal::Refusal;

/// The reason for a token that names a key which is not in the set.
pub const UNKNOWN_KEY: &str = "TOKEN_KEY_UNKNOWN";
/// As much as the API server allows for clocks that differ.
const LEEWAY_SECONDS: u64 = 60;
const REMEMBERED_TOKENS: usize = 8192;

/// What a token must say, besides being signed.
#[derive(Debug, Clone)]
pub struct Policy {
    /// One of these is its `iss`.
    pub issuers: Vec<String>,
    /// This is in its `aud`.
    pub audience: String,
    /// These may act for any tenant.
    pub admins: Vec<Account>,
}

/// New keys make a new verifier, so a token is forgotten along with the key that signed it.
pub struct Verifier {
    policy: Policy,
    keys: Vec<Key>,
    verified: Cache<Box<[u8]>, Arc<Identity>, UnitWeighter, RandomState>,
}

struct Key {
    id: String,
    algorithm: Algorithm,
    public: DecodingKey,
}

#[derive(Deserialize)]
struct Claims {
    sub: String,
    exp: u64,
    #[serde(default)]
    nbf: u64,
}

impl Verifier {
    /// `key_set` is a JSON Web Key Set. Keys that Kubernetes does not sign with, such as shared secrets, are left out.
    pub fn new(key_set: &str, policy: Policy) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct KeySet {
            keys: Vec<serde_json::Value>,
        }
        const WAY_OUT: &str = "`kubectl get --raw /openid/v1/jwks` prints one";
        let set: KeySet = serde_json::from_str(key_set).map_err(|_| format!("is no JSON Web Key Set; {WAY_OUT}"))?;
        let keys: Vec<_> =
            set.keys.into_iter().filter_map(|key| Key::new(&serde_json::from_value(key).ok()?)).collect();
        if keys.is_empty() {
            return Err(format!("is no key set with an RSA, P-256 or P-384 key that has a `kid`; {WAY_OUT}"));
        }
        let (capacity, hasher) = (REMEMBERED_TOKENS, RandomState::default());
        let verified = Cache::with(capacity, capacity as u64, UnitWeighter, hasher, DefaultLifecycle::default());
        Ok(Self { policy, keys, verified })
    }

    /// Who `token` stands for at the time `now`. Only its first use costs a signature check.
    pub fn identify(&self, token: &[u8], now: SystemTime) -> Result<Arc<Identity>, Refusal> {
        let identity = self.verified.get(token).map_or_else(|| self.verify_and_remember(token), Ok)?;
        let now = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        if now > identity.expires.saturating_add(LEEWAY_SECONDS) {
            let message = "the token has expired; read it again from its file, which the kubelet renews";
            Err(Refusal::unauthenticated("TOKEN_EXPIRED", message))
        } else if now + LEEWAY_SECONDS < identity.not_before {
            Err(invalid("the token is not valid yet; check the clocks of this node and of the API server"))
        } else {
            Ok(identity)
        }
    }

    fn verify_and_remember(&self, token: &[u8]) -> Result<Arc<Identity>, Refusal> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| invalid(NOT_A_TOKEN))?;
        let key = self.keys.iter().find(|key| header.kid.as_ref() == Some(&key.id)).ok_or_else(|| {
            let message = "the token is signed by a key that this server does not trust; use one of the host cluster";
            Refusal::unauthenticated(UNKNOWN_KEY, message)
        })?;
        // The key decides the algorithm, never the token. Times are checked on every use, in `identify`.
        let mut validation = Validation::new(key.algorithm);
        validation.validate_exp = false;
        validation.set_required_spec_claims(&["iss", "aud", "sub", "exp"]);
        validation.set_issuer(&self.policy.issuers);
        validation.set_audience(&[&self.policy.audience]);
        let claims = jsonwebtoken::decode::<Claims>(token, &key.public, &validation)
            .map_err(|error| self.explain(error.kind()))?
            .claims;

        let account = Account::of_subject(&claims.sub).ok_or_else(|| invalid(NOT_A_TOKEN))?;
        let is_admin = self.policy.admins.contains(&account);
        let identity = Arc::new(Identity { account, is_admin, not_before: claims.nbf, expires: claims.exp });
        self.verified.insert(token.into(), Arc::clone(&identity));
        Ok(identity)
    }

    /// Never quotes the token.
    fn explain(&self, error: &ErrorKind) -> Refusal {
        match error {
            ErrorKind::InvalidAudience => {
                invalid(format!("the token is for another audience; ask for one for `{}`", self.policy.audience))
            }
            ErrorKind::InvalidIssuer => invalid("the token's issuer is not this server's --token-issuer"),
            ErrorKind::InvalidSignature | ErrorKind::InvalidAlgorithm => {
                invalid("the token's signature is not its key's")
            }
            _ => invalid(NOT_A_TOKEN),
        }
    }
}

const NOT_A_TOKEN: &str = "this is no ServiceAccount token with an audience and an expiry; use a projected one";

fn invalid(message: impl Into<std::borrow::Cow<'static, str>>) -> Refusal {
    Refusal::unauthenticated("TOKEN_INVALID", message)
}

impl Key {
    fn new(jwk: &Jwk) -> Option<Self> {
        let algorithm = match &jwk.algorithm {
            AlgorithmParameters::RSA(_) => Algorithm::RS256,
            AlgorithmParameters::EllipticCurve(key) if key.curve == EllipticCurve::P256 => Algorithm::ES256,
            AlgorithmParameters::EllipticCurve(key) if key.curve == EllipticCurve::P384 => Algorithm::ES384,
            _ => return None,
        };
        Some(Self { id: jwk.common.key_id.clone()?, algorithm, public: DecodingKey::from_jwk(jwk).ok()? })
    }
}
