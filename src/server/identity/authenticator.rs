//! Keeps the issuer's keys fresh, and verifies tokens with the last good ones.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, SystemTime},
};

use arc_swap::ArcSwapOption;
use serde::Deserialize;
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{Identity, Policy, Verifier, verifier::UNKNOWN_KEY};
use crate::api_server::ApiServer;
use crate::server::{
    config::IdentityConfig,
    refresh::{FILE_POLL_INTERVAL, Refreshed, read_text},
    refusal::Refusal,
};

const API_SERVER_POLL_INTERVAL: Duration = Duration::from_mins(1);

#[derive(Default)]
pub struct Authenticator {
    verifier: ArcSwapOption<Verifier>,
    /// Whether the keys were asked for so recently that a token of an unknown key is simply bad.
    just_asked: AtomicBool,
    ask_again: Notify,
    has_keys: CancellationToken,
}

impl Authenticator {
    /// `None` unless tokens are required. A bad file stops the start, but an API server that is down is waited for.
    pub async fn start(config: IdentityConfig) -> Result<Option<Arc<Self>>, String> {
        let source = match (config.token_keys_file, config.token_keys_api_server) {
            (Some(path), _) => Source::File(path),
            (None, Some(url)) => Source::ApiServer(ApiServer { url, credentials: config.service_account_dir.clone() }),
            (None, None) => return Ok(None),
        };
        let mut issuers = config.token_issuer;
        if issuers.is_empty() {
            let own = own_issuer(&config.service_account_dir).await;
            issuers.push(own.map_err(|problem| format!("cannot learn the issuer: {problem}; set --token-issuer"))?);
        }
        tracing::info!(?issuers, audience = config.token_audience, keys = %source, "requiring tokens");
        let policy = Policy { issuers, audience: config.token_audience, admins: config.admin_account };
        let mut loader = Loader { source, policy, loaded: None };
        let this = Arc::new(Self::default());
        if matches!(loader.source, Source::File(_)) {
            loader.load_into(&this).await?;
        }
        tokio::spawn(Arc::clone(&this).keep_loading(loader));
        Ok(Some(this))
    }

    /// Whether tokens can be verified yet.
    pub fn has_keys(&self) -> bool {
        self.has_keys.is_cancelled()
    }

    pub async fn wait_for_keys(&self) {
        self.has_keys.cancelled().await;
    }

    pub fn identify(&self, token: &[u8], now: SystemTime) -> Result<Arc<Identity>, Refusal> {
        match self.verifier.load().as_ref().map(|verifier| verifier.identify(token, now)) {
            // The issuer may have rotated its key. Clients retry this status, by when we know.
            Some(Err(refusal)) if refusal.reason == UNKNOWN_KEY && !self.just_asked.load(Ordering::Relaxed) => {
                self.ask_again.notify_one();
                Err(keys_pending())
            }
            Some(outcome) => outcome,
            None => Err(keys_pending()),
        }
    }

    async fn keep_loading(self: Arc<Self>, mut loader: Loader) {
        let mut refreshed = Refreshed::new("token_keys");
        loop {
            let outcome = loader.load_into(&self).await;
            let is_settled = outcome.is_ok() && matches!(loader.source, Source::ApiServer(_));
            refreshed.record(outcome);
            self.just_asked.store(true, Ordering::Relaxed);
            // Also the soonest that a failure or a token of an unknown key makes us ask an API server again.
            sleep(FILE_POLL_INTERVAL).await;
            if is_settled {
                self.just_asked.store(false, Ordering::Relaxed);
                _ = timeout(API_SERVER_POLL_INTERVAL, self.ask_again.notified()).await;
            }
        }
    }
}

fn keys_pending() -> Refusal {
    Refusal::unavailable("TOKEN_KEYS_PENDING", "the issuer's keys are being fetched; retry after the delay")
}

enum Source {
    File(PathBuf),
    ApiServer(ApiServer),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::ApiServer(api_server) => api_server.url.fmt(f),
        }
    }
}

struct Loader {
    source: Source,
    policy: Policy,
    /// The text of the key set in use.
    loaded: Option<String>,
}

impl Loader {
    /// Gives whether the keys changed. If not, the verified tokens stay remembered.
    async fn load_into(&mut self, authenticator: &Authenticator) -> Result<bool, String> {
        let in_source = |problem| format!("{}: {problem}", self.source);
        let key_set = match &self.source {
            Source::File(path) => read_text(path).await?,
            Source::ApiServer(api_server) => {
                api_server.key_set().await.map_err(|error| in_source(error.to_string()))?
            }
        };
        if self.loaded.as_ref() == Some(&key_set) {
            return Ok(false);
        }
        let verifier = Verifier::new(&key_set, self.policy.clone()).map_err(in_source)?;
        authenticator.verifier.store(Some(Arc::new(verifier)));
        authenticator.has_keys.cancel();
        self.loaded = Some(key_set);
        Ok(true)
    }
}

/// Issuers differ from one provider and cluster to the next, but the kubelet has mounted a sample.
async fn own_issuer(credentials: &Path) -> Result<String, String> {
    #[derive(Deserialize)]
    struct Claims {
        iss: String,
    }
    let path = credentials.join("token");
    let claims = jsonwebtoken::dangerous::insecure_decode_claims::<Claims>(read_text(&path).await?.trim());
    claims.map(|claims| claims.iss).map_err(|_| format!("{}: is no token with an issuer", path.display()))
}
