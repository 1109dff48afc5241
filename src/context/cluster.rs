//! What only the syncer knows of its two clusters.

use std::{
    net::{AddrParseError, IpAddr},
    str::FromStr,
};

use crate::{
    error::{Error, Result},
    object::ObjectRef,
};

/// An IP address, kept as text because it is only ever written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address(String);

impl Address {
    /// Its canonical spelling.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it needs brackets in a URL.
    pub fn is_ipv6(&self) -> bool {
        self.0.contains(':')
    }
}

impl FromStr for Address {
    type Err = AddrParseError;

    fn from_str(text: &str) -> Result<Self, AddrParseError> {
        // An IPv4 address parses in one spelling only.
        text.parse().map(|address: IpAddr| Self(if address.is_ipv4() { text.to_owned() } else { address.to_string() }))
    }
}

/// What only the syncer knows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cluster {
    /// The address of the tenant's DNS Service.
    pub dns_ip: Option<Address>,
    /// The address of the tenant's API Service.
    pub kubernetes_ip: Option<Address>,
    /// The owner of all of the tenant's namespaced host objects.
    pub owner: Option<ObjectRef>,
    /// The `x` of the host's version `1.x`; `None` is the newest.
    pub host_minor: Option<u32>,
}

impl Cluster {
    /// Parses the fields of the API's `Cluster`, where empty means unknown.
    pub fn parse(dns_ip: &str, kubernetes_ip: &str, owner: Option<ObjectRef>, host_version: &str) -> Result<Self> {
        let address = |text: &str, field: &str| match text {
            "" => Ok(None),
            _ => text.parse().map(Some).map_err(|_| Error::invalid(field, "must be an IPv4 or IPv6 address")),
        };
        let owner = owner.filter(|owner| *owner != ObjectRef::default());
        if owner.as_ref().is_some_and(|o| [&o.api_version, &o.kind, &o.name, &o.uid].iter().any(|f| f.is_empty())) {
            return Err(Error::invalid("cluster.owner", "needs api_version, kind, name and uid; set all, or none"));
        }
        Ok(Self {
            dns_ip: address(dns_ip, "cluster.dns_ip")?,
            kubernetes_ip: address(kubernetes_ip, "cluster.kubernetes_ip")?,
            owner,
            host_minor: (!host_version.is_empty()).then(|| minor_version(host_version)).transpose()?,
        })
    }

    /// Whether the host runs Kubernetes `1.minor` or later.
    pub fn host_is_at_least(&self, minor: u32) -> bool {
        self.host_minor.is_none_or(|host| host >= minor)
    }
}

/// Takes `1.34`, `v1.34.3` and what providers make of it, such as `v1.34.3-eks-1` or `1.34+`.
fn minor_version(version: &str) -> Result<u32> {
    let after_major = version.strip_prefix('v').unwrap_or(version).strip_prefix("1.");
    after_major
        .and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
        .ok_or_else(|| Error::invalid("cluster.host_version", "must be a Kubernetes version such as v1.34.3, or empty"))
}
