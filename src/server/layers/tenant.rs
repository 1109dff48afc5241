//! Reads the tenant that a call claims, and checks that its caller may act for it.

use http::HeaderMap;

use super::{Stage, authenticate::Authenticated, guard};
use crate::{
    error::{Error, Reason},
    tenant::TenantId,
};

pub fn layer(next: impl Stage) -> impl Stage<Authenticated> {
    guard(next, |(call, identity): Authenticated| {
        let tenant = claimed(call.request.headers())?;
        if let Some(identity) = identity {
            identity.check_may_act_for(&tenant)?;
        }
        call.exchange.tenant.get_or_init(|| tenant);
        Ok(call)
    })
}

fn claimed(headers: &HeaderMap) -> Result<TenantId, Error> {
    TenantId::new(only_value(headers, TenantId::NAME_KEY)?, only_value(headers, TenantId::NAMESPACE_KEY)?)
}

/// With two values, a mesh could authorize one while we serve the other.
fn only_value<'h>(headers: &'h HeaderMap, key: &'static str) -> Result<&'h str, Error> {
    let mut values = headers.get_all(key).into_iter();
    match (values.next(), values.next()) {
        (Some(value), None) => Ok(value.to_str().unwrap_or_default()),
        (Some(_), Some(_)) => Err(Error::new(Reason::InvalidTenant, key, "is sent more than once; send one value")),
        (None, _) => {
            let message = "is missing; send the metadata x-tenant-name (the virtual cluster's name) and \
                           x-tenant-namespace (its host namespace) with every call";
            Err(Error::new(Reason::InvalidTenant, key, message))
        }
    }
}

#[cfg(test)]
mod tests {
    use http::HeaderValue;

    use super::*;

    fn claim(names: &[&[u8]]) -> Result<TenantId, Error> {
        let mut headers = HeaderMap::new();
        headers.insert(TenantId::NAMESPACE_KEY, HeaderValue::from_static("team-a"));
        for name in names {
            headers.append(TenantId::NAME_KEY, HeaderValue::from_bytes(name).unwrap());
        }
        claimed(&headers)
    }

    #[test]
    fn a_claim_is_exactly_one_dns_label_per_key() {
        assert_eq!(claim(&[b"dev"]).unwrap().to_string(), "team-a/dev");
        let bad: [&[&[u8]]; 5] = [&[], &[b""], &[b"Dev"], &[b"d\xffv"], &[b"dev", b"dev"]];
        for names in bad {
            let error = claim(names).unwrap_err();
            assert_eq!((error.reason(), error.field()), (Reason::InvalidTenant, TenantId::NAME_KEY));
        }
    }
}
