//! A new authority, and the one certificate that it ever signs.

use std::time::{Duration, SystemTime};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose, date_time_ymd,
};
use tower::BoxError;

const LIFETIME: Duration = Duration::from_hours(3650 * 24);
/// For clients whose clocks are behind.
const BACKDATING: Duration = Duration::from_hours(1);

/// As PEM. The authority's key is gone.
pub struct Issued {
    pub authority: String,
    pub certificate: String,
    pub key: String,
}

pub fn issue(dns_names: &[String]) -> Result<Issued, BoxError> {
    let mut authority = parameters("vtranslate authority", &[])?;
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

    let (mut server, key) = (parameters("vtranslate", dns_names)?, KeyPair::generate()?);
    server.is_ca = IsCa::ExplicitNoCa;
    server.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    server.use_authority_key_identifier_extension = true;
    let certificate = server.signed_by(&key, &authority)?.pem();
    Ok(Issued { authority: authority.pem(), certificate, key: key.serialize_pem() })
}

fn parameters(common_name: &str, dns_names: &[String]) -> Result<CertificateParams, BoxError> {
    let now = date_time_ymd(1970, 1, 1) + SystemTime::UNIX_EPOCH.elapsed()?;
    let mut parameters = CertificateParams::new(dns_names)?;
    (parameters.not_before, parameters.not_after) = (now - BACKDATING, now + LIFETIME);
    parameters.distinguished_name = DistinguishedName::new();
    parameters.distinguished_name.push(DnType::CommonName, common_name);
    Ok(parameters)
}
