//! The server's settings, which are the flags of `vtranslate serve`.

use std::{net::SocketAddr, num::NonZeroU32, path::PathBuf, time::Duration};

use clap::{ArgGroup, Args, ValueEnum, builder::BoolishValueParser, value_parser};
use http::Uri;
use tracing::Level;

use super::identity::Account;
use crate::api_server::https_url;

/// All but the rules.
#[derive(Debug, Args)]
pub struct Config {
    /// Where to serve gRPC
    #[arg(long, env = "VTRANSLATE_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:50051")]
    pub listen: SocketAddr,
    /// Where to serve /metrics, /readyz and /livez, as plain HTTP
    #[arg(long, env = "VTRANSLATE_METRICS_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:9464")]
    pub metrics_listen: SocketAddr,
    #[command(flatten, next_help_heading = "Identity")]
    pub tls: TlsConfig,
    #[command(flatten, next_help_heading = "Identity")]
    pub identity: IdentityConfig,
    #[command(flatten, next_help_heading = "Limits")]
    pub limits: LimitsConfig,
    #[command(flatten, next_help_heading = "Rollouts")]
    pub rollout: RolloutConfig,
    #[command(flatten, next_help_heading = "Logs")]
    pub logs: LogConfig,
}

#[derive(Debug, Args)]
pub struct TlsConfig {
    /// Serve TLS with this PEM certificate chain, reloaded when it changes
    #[arg(long, env = "VTRANSLATE_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// The PEM private key of --tls-cert
    #[arg(long, env = "VTRANSLATE_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
}

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("token_keys").args(["token_keys_file", "token_keys_api_server"]))]
pub struct IdentityConfig {
    /// Require ServiceAccount tokens, verified against this JSON Web Key Set
    #[arg(long, env = "VTRANSLATE_TOKEN_KEYS_FILE", value_name = "FILE")]
    pub token_keys_file: Option<PathBuf>,
    /// Require ServiceAccount tokens, verified against this API server's keys; in a pod, `https://kubernetes.default.svc`
    #[arg(long, env = "VTRANSLATE_TOKEN_KEYS_API_SERVER", value_name = "URL", value_parser = https_url)]
    pub token_keys_api_server: Option<Uri>,
    /// The issuers that a token may name [default: the issuer of this pod's own token]
    #[arg(long, env = "VTRANSLATE_TOKEN_ISSUER", value_name = "URL", value_delimiter = ',', requires = "token_keys")]
    pub token_issuer: Vec<String>,
    /// The audience that a token must name
    #[arg(long, env = "VTRANSLATE_TOKEN_AUDIENCE", value_name = "NAME", default_value = "vtranslate")]
    pub token_audience: String,
    /// ServiceAccounts that may act for any tenant
    #[arg(long, env = "VTRANSLATE_ADMIN_ACCOUNT", value_name = "NAMESPACE/NAME", value_delimiter = ',')]
    #[arg(requires = "token_keys")]
    pub admin_account: Vec<Account>,
    /// Where this pod's own token and ca.crt are mounted
    #[arg(long, env = "VTRANSLATE_SERVICE_ACCOUNT_DIR", value_name = "DIR")]
    #[arg(default_value = "/var/run/secrets/kubernetes.io/serviceaccount")]
    pub service_account_dir: PathBuf,
    /// Serve an address other than loopback without tokens, as behind a mesh that authorizes callers
    #[arg(long, env = "VTRANSLATE_ALLOW_UNAUTHENTICATED", value_parser = BoolishValueParser::new())]
    pub allow_unauthenticated: bool,
}

#[derive(Debug, Clone, Copy, Args)]
pub struct LimitsConfig {
    /// The largest request of any RPC but the next
    #[arg(long, env = "VTRANSLATE_MAX_REQUEST_SIZE", value_name = "SIZE", default_value = "32Mi", value_parser = size)]
    pub max_request_size: usize,
    /// The largest scheduling check, which carries the host's nodes and pods
    #[arg(long, env = "VTRANSLATE_MAX_SCHEDULING_REQUEST_SIZE", value_name = "SIZE", default_value = "128Mi")]
    #[arg(value_parser = size)]
    pub max_scheduling_request_size: usize,
    /// The memory that all calls together may hold
    #[arg(long, env = "VTRANSLATE_MAX_BYTES_IN_FLIGHT", value_name = "SIZE", default_value = "768Mi")]
    #[arg(value_parser = size)]
    pub max_bytes_in_flight: usize,
    /// The most calls at once
    #[arg(long, env = "VTRANSLATE_MAX_CALLS_IN_FLIGHT", value_name = "N", default_value = "1024")]
    pub max_calls_in_flight: NonZeroU32,
    /// How much one tenant namespace may hold of the calls and bytes that the others leave free
    #[arg(long, env = "VTRANSLATE_NAMESPACE_SHARE", value_name = "PERCENT", default_value = "50")]
    #[arg(value_parser = value_parser!(u8).range(1..=100))]
    pub namespace_share: u8,
    /// Calls per second for each tenant namespace [default: no limit]
    #[arg(long, env = "VTRANSLATE_NAMESPACE_RATE", value_name = "N")]
    pub namespace_rate: Option<NonZeroU32>,
    /// The most gRPC connections at once
    #[arg(long, env = "VTRANSLATE_MAX_CONNECTIONS", value_name = "N", default_value = "4096")]
    pub max_connections: NonZeroU32,
    /// How long a call may take to arrive and be answered
    #[arg(long, env = "VTRANSLATE_REQUEST_TIMEOUT", value_name = "DURATION", default_value = "30s")]
    #[arg(value_parser = positive_duration)]
    pub request_timeout: Duration,
}

#[derive(Debug, Clone, Copy, Args)]
pub struct RolloutConfig {
    /// Ask clients to reconnect after this long, give or take a tenth, so that they find new replicas
    #[arg(long, env = "VTRANSLATE_MAX_CONNECTION_AGE", value_name = "DURATION", default_value = "5m")]
    #[arg(value_parser = positive_duration)]
    pub max_connection_age: Duration,
    /// After SIGTERM, keep serving this long while endpoints update
    #[arg(long, env = "VTRANSLATE_SHUTDOWN_DELAY", value_name = "DURATION", default_value = "5s")]
    #[arg(value_parser = duration)]
    pub shutdown_delay: Duration,
    /// After that, wait this long for calls in flight
    #[arg(long, env = "VTRANSLATE_SHUTDOWN_TIMEOUT", value_name = "DURATION", default_value = "20s")]
    #[arg(value_parser = duration)]
    pub shutdown_timeout: Duration,
}

#[derive(Debug, Clone, Copy, Args)]
pub struct LogConfig {
    /// One of error, warn, info and debug, which logs every call
    #[arg(long, env = "VTRANSLATE_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    pub log_level: Level,
    /// The form of the log, which goes to standard error
    #[arg(long, env = "VTRANSLATE_LOG_FORMAT", value_name = "FORMAT", default_value = "json")]
    pub log_format: LogFormat,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Json,
    Text,
}

/// A whole number of one of `units`.
fn scaled(text: &str, units: &[(&str, u64)]) -> Option<u64> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let (_, scale) = units.iter().find(|(name, _)| *name == unit)?;
    digits.parse::<u64>().ok()?.checked_mul(*scale)
}

fn size(text: &str) -> Result<usize, &'static str> {
    const MAX: u64 = 1 << 40;
    scaled(text, &[("", 1), ("Ki", 1 << 10), ("Mi", 1 << 20), ("Gi", 1 << 30)])
        .filter(|bytes| (1..=MAX).contains(bytes))
        .and_then(|bytes| bytes.try_into().ok())
        .ok_or("expected a whole number of bytes, Ki, Mi or Gi, such as 64Mi, from 1 to 1024Gi")
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    const MAX: Duration = Duration::from_hours(8760);
    let millis =
        if text == "0" { Some(0) } else { scaled(text, &[("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000)]) };
    millis
        .map(Duration::from_millis)
        .filter(|duration| *duration <= MAX)
        .ok_or("expected a whole number of ms, s, m or h, such as 30s, up to 8760h")
}

fn positive_duration(text: &str) -> Result<Duration, &'static str> {
    Some(duration(text)?).filter(|duration| !duration.is_zero()).ok_or("must be more than zero")
}

/// The pod's own token is sent there, so never in the clear.
#[cfg(test)]
impl LimitsConfig {
    /// The defaults, changed by `flags`.
    pub fn parse(flags: &[&str]) -> Self {
        let matches = Self::augment_args(clap::Command::new("serve").no_binary_name(true)).get_matches_from(flags);
        clap::FromArgMatches::from_arg_matches(&matches).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_whole_numbers_of_binary_units() {
        assert_eq!(["512", "4Ki", "32Mi", "2Gi"].map(size), [512, 4096, 32 << 20, 2 << 30].map(Ok));
        for bad in ["", "0", "-1", "1.5Gi", "1M", "Mi", "1 Mi", "1025Gi", "99999999999999999999", "1é"] {
            assert!(size(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn durations_need_a_unit_unless_they_are_zero() {
        let millis = [0, 0, 250, 30_000, 300_000, 3_600_000].map(|millis| Ok(Duration::from_millis(millis)));
        assert_eq!(["0", "0s", "250ms", "30s", "5m", "1h"].map(duration), millis);
        for bad in ["", "30", "1.5s", "-1s", "1d", "8761h"] {
            assert!(duration(bad).is_err(), "{bad}");
        }
        assert!(positive_duration("0s").is_err());
    }
}
