//! Which nodes are dedicated, and to whom. The rules say so where they can; elsewhere the taints and the pods tell.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use foldhash::{HashMap, HashSet};

use crate::{
    error::Result,
    fleet::{Fleet, LabelIndex, Pod, Steering},
    rules::{Rules, Tenant},
    scheduling::{
        listed,
        snapshot::{Node, PerNode},
        taints::Taint,
    },
    selector::{Requirement, Selector},
    tenant::TenantId,
    toleration::Toleration,
};

/// A taint with one of these in its key tells of a node's state or hardware, and not of an owner.
const NO_FENCES: [&str; 10] = [
    "node.kubernetes.io/",
    "node-role.kubernetes.io/",
    "cloudprovider.kubernetes.io/",
    "kubernetes.io/arch",
    "kubernetes.io/os",
    "ClusterAutoscaler",
    "CriticalAddonsOnly",
    "karpenter.sh/",
    "cilium.io/",
    "scalesetpriority",
];
/// So does one with such a word in its key or value, unless it says whose it is.
const HARDWARE: [&str; 3] = ["gpu", "gpus", "spot"];
/// A key with such a word takes an owner for its value.
const OWNERSHIP: [&str; 4] = ["dedicated", "tenant", "team", "vcluster"];

/// Nodes that only some tenants should use.
pub struct Pool<'f> {
    pub nodes: Vec<&'f Node<'f>>,
    /// Empty where a reserved taint is granted to none of the fleet's tenants.
    pub owners: BTreeSet<&'f str>,
    /// What should keep the others off.
    pub taint: Option<&'f Taint<'f>>,
    pub basis: Basis,
}

/// How a pool's owners are known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Rules,
    /// The taint's value names them.
    Name,
    /// All of their pods are there, tolerate the taint by name, and have a node selector in common.
    Confinement,
    /// The same without the selector.
    Residence,
}

impl Pool<'_> {
    pub fn whose(&self) -> String {
        if self.owners.is_empty() { "no tenant of this fleet".to_owned() } else { listed(self.owners.iter()) }
    }
}

pub struct Pools<'f> {
    pub all: Vec<Pool<'f>>,
    by_node: PerNode<Vec<usize>>,
}

type Tenants<'f> = Vec<(&'f str, Arc<Tenant>)>;
/// A taint's key and value.
type Fence<'f> = (&'f str, &'f str);

impl<'f> Pools<'f> {
    pub fn of(fleet: &'f Fleet<'f>, rules: &Rules) -> Result<Self> {
        let (mut tenants, mut by_word) = (Tenants::new(), HashMap::<String, BTreeSet<_>>::default());
        for tenant in fleet.tenants() {
            let (namespace, name) = split(tenant);
            if let Ok(id) = TenantId::new(name, namespace) {
                tenants.push((tenant, rules.tenant(&id)?));
            }
            for word in
                [namespace.to_owned(), name.to_owned(), format!("{namespace}-{name}"), format!("{namespace}.{name}")]
            {
                by_word.entry(word).or_default().insert(tenant);
            }
        }
        let mut tainted = BTreeMap::<Fence<'f>, (&Taint<'_>, Vec<_>)>::new();
        for node in &fleet.snapshot.nodes {
            for taint in &node.taints {
                tainted.entry((&taint.key, &taint.value)).or_insert((taint, Vec::new())).1.push(node);
            }
        }
        let (grants, mut claims, tolerated) = (Grants::new(&tenants), claims(fleet), tolerated(fleet));
        let mut pools = Self { all: Vec::new(), by_node: fleet.snapshot.per_node(|_| Vec::new()) };
        for (fence, (taint, mut nodes)) in tainted {
            nodes.dedup_by_key(|node| node.index);
            let owned = grants.owners(taint, &nodes).map(|owners| (owners, Basis::Rules)).or_else(|| {
                let named = by_word.get(fence.1).filter(|owners| is_named_by(taint, owners, &tolerated));
                let is_hardware = has_word(fence.0, &HARDWARE) || has_word(fence.1, &HARDWARE);
                named
                    .map(|owners| (owners.clone(), Basis::Name))
                    .or_else(|| claimant(&claims.remove(&fence).filter(|_| !is_hardware)?))
                    .filter(|_| !NO_FENCES.iter().any(|it| fence.0.contains(it)))
            });
            if let Some((owners, basis)) = owned {
                pools.add(Pool { nodes, owners, taint: Some(taint), basis });
            }
        }
        pools.add_unfenced(fleet, &tenants);
        Ok(pools)
    }

    /// The pools that a node is in.
    pub fn with(&self, node: &Node<'_>) -> impl Iterator<Item = &Pool<'f>> {
        self.by_node[node].iter().filter_map(|&position| self.all.get(position))
    }

    fn add(&mut self, pool: Pool<'f>) {
        for node in &pool.nodes {
            self.by_node[node].push(self.all.len());
        }
        self.all.push(pool);
    }

    /// The nodes that the rules give to one team, and that lack its taint.
    fn add_unfenced(&mut self, fleet: &'f Fleet<'f>, tenants: &Tenants<'f>) {
        let mut by_selector = BTreeMap::<_, BTreeSet<_>>::new();
        for (name, tenant) in tenants.iter().filter(|(_, tenant)| has_own_nodes(tenant)) {
            by_selector.entry(&tenant.rules.pods.node_selector).or_default().insert(*name);
        }
        let nodes = &fleet.snapshot.nodes;
        let index = LabelIndex::new(nodes.iter().map(|node| &node.labels));
        for (labels, owners) in by_selector.into_iter().filter(|(_, owners)| is_one_team(owners)) {
            let selector: Selector<'_> =
                labels.iter().map(|(key, value)| Requirement::equal(key.into(), value.into())).collect();
            let open = (index.candidates(&selector, 0..nodes.len()).into_iter().filter_map(|at| nodes.get(at)))
                .filter(|node| selector.matches(|key| node.labels.text(key)))
                .filter(|node| self.with(node).all(|pool| pool.owners.is_disjoint(&owners)));
            let nodes: Vec<_> = open.collect();
            if !nodes.is_empty() {
                self.add(Pool { nodes, owners, taint: None, basis: Basis::Rules });
            }
        }
    }
}

/// A tenant's host namespace and its name.
pub fn split(tenant: &str) -> (&str, &str) {
    tenant.split_once('/').unwrap_or_default()
}

/// What tenants of several host namespaces use is shared, and no one's own.
fn is_one_team(tenants: &BTreeSet<&str>) -> bool {
    tenants.first().map(|first| split(first).0) == tenants.last().map(|last| split(last).0)
}

fn has_word(text: &str, words: &[&str]) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|each| words.iter().any(|it| each.eq_ignore_ascii_case(it)))
}

/// Whether a taint whose value spells these tenants means them. A bare name such as `prod` may be chance.
fn is_named_by(taint: &Taint<'_>, tenants: &BTreeSet<&str>, tolerated: &HashSet<(&str, Fence<'_>)>) -> bool {
    let is_meant = |tenant: &&str| {
        let (namespace, name) = split(tenant);
        let uses_it = tolerated.contains(&(*tenant, (&*taint.key, &*taint.value))) && !has_word(&taint.key, &HARDWARE);
        taint.value != name || taint.value == namespace || uses_it || has_word(&taint.key, &OWNERSHIP)
    };
    is_one_team(tenants) && tenants.iter().any(is_meant)
}

/// The taints that each tenant's pods tolerate by key and value.
fn tolerated<'f>(fleet: &'f Fleet<'f>) -> HashSet<(&'f str, Fence<'f>)> {
    let of_pod = |pod: &'f Pod<'f>| {
        let tolerations = fleet.steering_of(pod).into_iter().flat_map(|steering| &steering.tolerations);
        tolerations.map(|each| (&*pod.tenant, (&*each.key, &*each.value)))
    };
    fleet.pods.iter().filter(|pod| pod.is_copy).flat_map(of_pod).collect()
}

fn has_own_nodes(tenant: &Tenant) -> bool {
    !tenant.rules.pods.node_selector.is_empty() && !tenant.rules.pods.tolerations.is_empty()
}

/// The tolerations that the rules give.
struct Grants<'r, 'f> {
    tenants: &'r Tenants<'f>,
    /// Under a toleration's value, or under `None` if it covers any.
    by_value: HashMap<Option<&'r str>, Vec<(&'f str, &'r Tenant, Toleration<'r>)>>,
}

impl<'r, 'f> Grants<'r, 'f> {
    fn new(tenants: &'r Tenants<'f>) -> Self {
        let mut by_value = HashMap::<_, Vec<_>>::default();
        for (name, tenant) in tenants {
            for toleration in tenant.rules.pods.tolerations.iter().map(Toleration::from) {
                let value = (toleration.operator != "Exists").then_some(toleration.value);
                by_value.entry(value).or_default().push((*name, &**tenant, toleration));
            }
        }
        Self { tenants, by_value }
    }

    /// Whose the nodes with this taint are, if the rules say: by reserving it, or by confining one team to them.
    fn owners(&self, taint: &Taint<'_>, nodes: &[&Node<'_>]) -> Option<BTreeSet<&'f str>> {
        let Taint { key, value, effect } = taint;
        let granted = [Some(&**value), None].into_iter().filter_map(|value| self.by_value.get(&value)).flatten();
        let granted: Vec<_> = granted.filter(|(.., toleration)| toleration.covers(key, value, effect)).collect();
        let owners: BTreeSet<_> = granted.iter().map(|(name, ..)| *name).collect();
        let is_reserved = self.tenants.first().is_some_and(|(_, tenant)| tenant.rules.reserved_taints.contains(key));
        let is_confined = |tenant: &Tenant| {
            let selector = &tenant.rules.pods.node_selector;
            let selects = |node: &&Node<'_>| selector.iter().all(|(key, value)| node.labels.text(key) == Some(value));
            !selector.is_empty() && nodes.iter().any(selects)
        };
        let is_dedicated = is_one_team(&owners) && granted.iter().any(|(_, tenant, _)| is_confined(tenant));
        (is_reserved || is_dedicated).then_some(owners)
    }
}

/// By taint, the tenants whose every pod tolerates it by name and is behind it, as under vcluster's
/// `enforceTolerations`. With each, whether its pods also have a node selector in common.
fn claims<'f>(fleet: &'f Fleet<'f>) -> HashMap<Fence<'f>, Vec<(&'f str, bool)>> {
    let mut by_tenant = BTreeMap::<&str, Vec<&Pod<'_>>>::new();
    for pod in fleet.pods.iter().filter(|pod| pod.is_copy && pod.is_live()) {
        by_tenant.entry(&pod.tenant).or_default().push(pod);
    }
    let mut claims = HashMap::<_, Vec<_>>::default();
    for (tenant, pods) in by_tenant {
        let (nodes, steerings) =
            (pods.iter().filter_map(|pod| fleet.node_of(pod)), pods.iter().filter_map(|pod| fleet.steering_of(pod)));
        let Some((node, steering)) = nodes.clone().next().zip(steerings.clone().next()) else { continue };
        let is_confined = (steering
            .node_selector
            .iter()
            .filter(|(key, _)| !matches!(&**key, "kubernetes.io/os" | "kubernetes.io/arch")))
        .any(|(key, value)| steerings.clone().all(|other| other.node_selector.get(key) == Some(value)));
        for taint in &node.taints {
            let has_it =
                |node: &Node<'_>| node.taints.iter().any(|other| other.key == taint.key && other.value == taint.value);
            // vcluster's `KEY:EFFECT` has no value, so it tells of a home only beside a selector.
            let asks = |it: &Steering<'_>| it.names(taint) || (is_confined && it.names_key_of(taint));
            if steerings.clone().all(asks) && nodes.clone().all(has_it) {
                claims.entry((&*taint.key, &*taint.value)).or_default().push((tenant, is_confined));
            }
        }
    }
    claims
}

fn claimant<'f>(claims: &[(&'f str, bool)]) -> Option<(BTreeSet<&'f str>, Basis)> {
    let any_confined = claims.iter().any(|&(_, is_confined)| is_confined);
    let owners =
        claims.iter().filter(|&&(_, is_confined)| is_confined == any_confined).map(|&(tenant, _)| tenant).collect();
    is_one_team(&owners).then_some((owners, if any_confined { Basis::Confinement } else { Basis::Residence }))
}
