//! The one mapping between virtual names and host names, by vcluster's formulas.

use sha2::{Digest, Sha256};

use super::{
    TenantId,
    hashes::{LONGEST, base36, fit, head_of_fitted},
    is_dns_label,
};

const JOINT: &str = "-x-";
const CLUSTER_PREFIX: &str = "vcluster-";
/// What follows a pod's name in that of its tokens' Secret.
pub const TOKEN_SUFFIX: &str = "-sa-token";
const SHORT_DIGITS: usize = 13;

/// How a kind's copies are named.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// `name-x-namespace-x-tenant`, in the host namespace.
    Namespaced,
    /// Likewise, but `default/kubernetes` is the host Service that has the tenant's name.
    Service,
    /// Likewise, for the Secret that holds the tokens of the pod of that name.
    Tokens,
    /// A hash of 14 characters, in the host namespace, for names to which Kubernetes appends more.
    Short,
    /// `vcluster-name-x-hostnamespace-x-tenant`, cluster-scoped.
    Cluster,
    /// The host's own object, such as a Node.
    Unchanged,
}

impl Naming {
    /// Whether objects of the kind live in namespaces.
    pub fn is_namespaced(self) -> bool {
        !matches!(self, Self::Cluster | Self::Unchanged)
    }

    /// `namespace`, or nothing for a cluster-scoped kind.
    pub fn namespace(self, namespace: &str) -> &str {
        if self.is_namespaced() { namespace } else { "" }
    }

    /// Whether this is the tenant's API Service, whose counterpart owns all of the tenant's and must never be written.
    pub fn is_api_service(self, name: &str, namespace: &str) -> bool {
        self == Self::Service && (namespace, name) == ("default", "kubernetes")
    }
}

/// What a host name says of the virtual object behind it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin<'h> {
    /// Only this object can have the name.
    Certain {
        /// Its virtual name.
        name: &'h str,
        /// Its virtual namespace; empty for a cluster-scoped kind.
        namespace: &'h str,
    },
    /// The name is hashed, or can be read in more than one way.
    Uncertain {
        /// What the virtual name starts with.
        name_prefix: &'h str,
        /// The name and namespace, if the namespace has no `-x-` in it.
        likeliest: Option<(&'h str, &'h str)>,
    },
    /// No object of this tenant's has the name.
    Foreign,
}

impl<'h> Origin<'h> {
    /// The virtual name and namespace, if there is no doubt.
    pub fn certain(self) -> Option<(&'h str, &'h str)> {
        if let Self::Certain { name, namespace } = self { Some((name, namespace)) } else { None }
    }

    /// The best guess at them, for a text that people read.
    pub fn likeliest(self) -> Option<(&'h str, &'h str)> {
        if let Self::Uncertain { likeliest, .. } = self { likeliest } else { self.certain() }
    }
}

/// Whether `word` has the shape of a host name that is hashed, in whole or in part.
pub fn may_be_hashed(word: &str) -> bool {
    let is_digit = |byte: u8| byte.is_ascii_digit() || byte.is_ascii_lowercase();
    (word.len() >= LONGEST - 1 && head_of_fitted(word).is_some())
        || word.strip_prefix('v').is_some_and(|hash| hash.len() == SHORT_DIGITS && hash.bytes().all(is_digit))
}

/// The other names and namespaces that share their host name with these: `a-x-b` in `c` does with `a` in `b-x-c`.
pub fn namesakes(name: &str, namespace: &str) -> Vec<(String, String)> {
    if !name.contains("-x") && !namespace.contains("x-") {
        return Vec::new();
    }
    let joined = [name, JOINT, namespace].concat();
    let others = cuts(&joined).filter(|(other, within)| *other != name && !other.is_empty() && is_dns_label(within));
    others.map(|(name, namespace)| (name.to_owned(), namespace.to_owned())).collect()
}

/// The names of one tenant's objects of one kind.
#[derive(Debug, Clone, Copy)]
pub struct Names<'t> {
    tenant: &'t TenantId,
    naming: Naming,
}

impl TenantId {
    /// How this tenant's objects are named under `naming`.
    pub fn names(&self, naming: Naming) -> Names<'_> {
        Names { tenant: self, naming }
    }

    /// Whether `word` ends as this tenant's host names do that are not hashed. A quick test, before one is read.
    pub fn ends_host_name(&self, word: &str) -> bool {
        word.strip_suffix(&self.name).is_some_and(|start| start.ends_with(JOINT))
    }

    /// The value of the `managed-by` marker on a cluster-scoped object.
    pub fn cluster_marker(&self) -> String {
        fit([&self.namespace, JOINT, &self.name].concat())
    }
}

impl<'t> Names<'t> {
    /// The copies' namespace; empty for a cluster-scoped kind.
    pub fn host_namespace(self) -> &'t str {
        self.naming.namespace(&self.tenant.namespace)
    }

    /// The copy's name. An empty name stays empty.
    pub fn to_host(self, name: &str, namespace: &str) -> String {
        let TenantId { name: tenant, namespace: host_namespace } = self.tenant;
        match self.naming {
            _ if name.is_empty() => String::new(),
            naming if naming.is_api_service(name, namespace) => tenant.clone(),
            Naming::Namespaced | Naming::Service => fit([name, JOINT, namespace, JOINT, tenant].concat()),
            Naming::Tokens => fit([name, TOKEN_SUFFIX, JOINT, namespace, JOINT, tenant].concat()),
            Naming::Short => {
                let digest = Sha256::digest([name, JOINT, namespace, JOINT, tenant].concat());
                std::iter::once('v').chain(base36(&digest).take(SHORT_DIGITS)).collect()
            }
            Naming::Cluster => fit([CLUSTER_PREFIX, name, JOINT, host_namespace, JOINT, tenant].concat()),
            Naming::Unchanged => name.to_owned(),
        }
    }

    /// Reads a host name backwards. That proves nothing of whose an object is.
    pub fn to_virtual(self, host_name: &str) -> Origin<'_> {
        match self.naming {
            Naming::Unchanged => Origin::Certain { name: host_name, namespace: "" },
            Naming::Service if host_name == self.tenant.name => {
                Origin::Certain { name: "kubernetes", namespace: "default" }
            }
            _ if host_name.len() > LONGEST => Origin::Foreign,
            Naming::Short | Naming::Tokens => Origin::Uncertain { name_prefix: "", likeliest: None },
            Naming::Namespaced | Naming::Service => self.read(host_name, host_name),
            Naming::Cluster => {
                host_name.strip_prefix(CLUSTER_PREFIX).map_or(Origin::Foreign, |rest| self.read(host_name, rest))
            }
        }
    }

    /// Whether `text` is spelt as the host name of an object in `namespace`.
    pub fn is_spelt_for(self, text: &str, namespace: &str) -> bool {
        text.ends_with(&[JOINT, namespace, JOINT, &self.tenant.name].concat())
    }

    /// `body` starts with the virtual name. Each way to cut it is tried by mapping it forwards again.
    fn read<'h>(self, host_name: &str, body: &'h str) -> Origin<'h> {
        let ends = cuts(body).filter(|(_, rest)| self.tenant.name.starts_with(head_of_fitted(rest).unwrap_or(rest)));
        let mut readings = ends
            .flat_map(|(start, _)| cuts(start))
            .filter(|(name, namespace)| self.to_host(name, namespace) == host_name)
            .filter(|(_, namespace)| self.naming.is_namespaced() || *namespace == self.tenant.namespace);
        let head = head_of_fitted(body).filter(|_| host_name.len() >= LONGEST - 1);
        match (readings.next(), readings.last(), head) {
            (Some((name, namespace)), None, _) => Origin::Certain { name, namespace: self.naming.namespace(namespace) },
            (Some((name_prefix, _)), likeliest, _) => Origin::Uncertain { name_prefix, likeliest },
            (None, _, Some(head)) => {
                let before_joint = cuts(head).next().map(|(name, _)| name).or_else(|| head.strip_suffix("-x"));
                Origin::Uncertain {
                    name_prefix: before_joint.or(head.strip_suffix('-')).unwrap_or(head),
                    likeliest: None,
                }
            }
            (None, _, None) => Origin::Foreign,
        }
    }
}

/// What stands before and after each `-x-`, also where two overlap.
fn cuts(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices('-').filter_map(|(at, _)| Some((text.get(..at)?, text.get(at..)?.strip_prefix(JOINT)?)))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_plain_name_is_certain_and_another_tenants_is_foreign() {
        let tenant = TenantId::new("dev", "team-a").unwrap();
        let read = |naming, host_name| tenant.names(naming).to_virtual(host_name);
        assert_eq!(read(Naming::Namespaced, "web-x-shop-x-dev"), Origin::Certain { name: "web", namespace: "shop" });
        assert_eq!(
            read(Naming::Cluster, "vcluster-a-x-b-x-team-a-x-dev"),
            Origin::Certain { name: "a-x-b", namespace: "" }
        );
        let likeliest = Some(("a-x-b", "c"));
        assert_eq!(read(Naming::Namespaced, "a-x-b-x-c-x-dev"), Origin::Uncertain { name_prefix: "a", likeliest });
        for foreign in ["web-x-shop-x-prod", "web-x-dev", "dev", &"a".repeat(63)] {
            assert_eq!(read(Naming::Namespaced, foreign), Origin::Foreign, "{foreign}");
        }
    }

    #[test]
    fn reading_a_host_name_backwards_never_rules_out_its_object() {
        let config = ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() };
        let (name, label) = ("[ax]([-.]?[ax]){0,45}", "[ax](-?[ax]){0,20}");
        proptest!(config, |(name in name, namespace in label, tenant in label, is_cluster: bool)| {
            let (tenant, naming) = (TenantId::new(&tenant, &namespace).unwrap(), if is_cluster { Naming::Cluster } else { Naming::Namespaced });
            match tenant.names(naming).to_virtual(&tenant.names(naming).to_host(&name, &namespace)) {
                Origin::Certain { name: read, namespace: within } => prop_assert_eq!((read, within), (&*name, naming.namespace(&namespace))),
                Origin::Uncertain { name_prefix, .. } => prop_assert!(name.starts_with(name_prefix) && !name_prefix.is_empty()),
                Origin::Foreign => prop_assert!(false, "foreign"),
            }
        });
    }
}
