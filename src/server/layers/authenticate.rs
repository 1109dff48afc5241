//! Finds out who is calling.

use std::{sync::Arc, time::SystemTime};

use http::{HeaderMap, header::AUTHORIZATION};

use super::{Stage, guard};
use crate::server::{
    exchange::Inbound,
    identity::{Authenticator, Identity},
    refusal::Refusal,
};

/// A call and who made it; `None` on a server that requires no tokens.
pub type Authenticated = (Inbound, Option<Arc<Identity>>);

pub fn layer(authenticator: Option<Arc<Authenticator>>, next: impl Stage<Authenticated>) -> impl Stage {
    guard(next, move |call: Inbound| {
        let Some(authenticator) = &authenticator else { return Ok((call, None)) };
        let identity = authenticator.identify(bearer(call.request.headers())?, SystemTime::now())?;
        Ok((call, Some(identity)))
    })
}

fn bearer(headers: &HeaderMap) -> Result<&[u8], Refusal> {
    const SCHEME: &[u8] = b"bearer ";
    match headers.get(AUTHORIZATION).and_then(|value| value.as_bytes().split_at_checked(SCHEME.len())) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case(SCHEME) => Ok(token.trim_ascii()),
        _ => Err(Refusal::unauthenticated(
            "TOKEN_MISSING",
            "send a ServiceAccount token as the metadata `authorization: Bearer TOKEN`",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn token_in(value: &str) -> Option<Vec<u8>> {
        bearer(&HeaderMap::from_iter([(AUTHORIZATION, value.parse().unwrap())])).ok().map(<[u8]>::to_vec)
    }

    #[test]
    fn only_the_bearer_scheme_counts_in_any_case() {
        for value in ["Bearer a.b.c", "bearer  a.b.c "] {
            assert_eq!(token_in(value).unwrap(), b"a.b.c");
        }
        for value in ["", "Bearer", "Basic a.b.c", "a.b.c"] {
            assert_eq!(token_in(value), None, "{value}");
        }
    }
}
