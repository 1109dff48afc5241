//! Names of the virtual cluster's DNS, in fields that the host's controllers resolve through the host's.
//!
//! They are resolved when they are used, so what they name is not among the references.

use crate::{
    rules::Tenant,
    tenant::{Naming, Origin, is_dns_label},
};

/// The host's name for `[prefix.]service.namespace.svc` or `address.namespace.pod`, with or without the cluster's
/// domain. `None` for any other name: `service.namespace` alone cannot be told from one on the internet.
pub fn on_host(tenant: &Tenant, name: &str) -> Option<String> {
    let (names, lower) = (tenant.id.names(Naming::Service), name.to_ascii_lowercase());
    let (relative, root) = lower.strip_suffix('.').map_or((&*lower, ""), |relative| (relative, "."));
    let (within, domain) = match relative.strip_suffix(&tenant.rules.cluster_domain).and_then(|it| it.strip_suffix('.'))
    {
        Some(within) => (within, [".", &tenant.rules.host_cluster_domain].concat()),
        None => (relative, String::new()),
    };
    let mut labels = within.rsplitn(4, '.');
    let (zone, namespace, name, prefix) = (labels.next()?, labels.next()?, labels.next()?, labels.next());
    if !is_dns_label(namespace) || !is_dns_label(name) {
        return None;
    }
    // What tenants wrote by hand to reach their own copies.
    let is_renamed = namespace == tenant.id.namespace() && names.to_virtual(name) != Origin::Foreign;
    let name = match zone {
        "svc" if !is_renamed => names.to_host(name, namespace),
        "pod" if prefix.is_none() => name.to_owned(),
        _ => return None,
    };
    let prefix = prefix.map(|prefix| [prefix, "."].concat()).unwrap_or_default();
    Some(format!("{prefix}{name}.{}.{zone}{domain}{root}", tenant.id.namespace()))
}

/// The same for the host of a URL, which may hold nginx's `$variables` and so is no URL to a parser.
pub fn url_on_host(tenant: &Tenant, url: &str) -> Option<String> {
    let (_, after_scheme) = url.split_once("://")?;
    let authority = after_scheme.split(['/', '?', '#']).next()?;
    let from_host = after_scheme.get(authority.rfind('@').map_or(0, |at| at + 1)..)?;
    let host = from_host.split([':', '/', '?', '#', '$', ' ', '\n']).next()?;
    Some([url.strip_suffix(from_host)?, &on_host(tenant, host)?, from_host.strip_prefix(host)?].concat())
}
