//! A pod that is on another tenant's nodes, or that nothing keeps off them.

use foldhash::HashMap;

use super::{Entry, Subject};
use crate::{
    audit::pools::{Basis, Pool, Pools, split},
    fleet::{Fleet, Pod, Steering},
    object::ObjectRef,
    scheduling::{snapshot::Node, taints::Taint},
};

type Breach<'s> = (&'s Pool<'s>, &'s Node<'s>);

pub fn find(Subject { fleet, pools, .. }: Subject<'_>) -> Vec<Entry> {
    let fences = Fences::new(pools);
    let (mut present, mut able, mut known) = (Vec::new(), Vec::new(), HashMap::default());
    for pod in fleet.pods.iter().filter(|pod| pod.is_live() && !pod.is_node_agent) {
        let Some(steering) = fleet.steering_of(pod) else { continue };
        let on = fleet
            .node_of(pod)
            .and_then(|node| Some((pools.with(node).find(|pool| is_foreign(pod, steering, pool))?, node)));
        if let Some(breach) = on {
            present.push(entry(pod, steering, breach, "it runs on"));
        } else if pod.is_copy {
            let reached = known.entry((&pod.tenant, pod.steering)).or_insert_with(|| fences.passed_by(pod, steering));
            able.extend(reached.map(|breach| entry(pod, steering, breach, "it can be scheduled on")));
        }
    }
    let samples: HashMap<_, _> = (fleet.pods.iter().filter(|pod| pod.is_copy && pod.is_live()).rev())
        .map(|pod| ((&pod.tenant, pod.steering), pod))
        .collect();
    let mut samples: Vec<_> = samples.into_values().collect();
    samples.sort_unstable_by_key(|pod| (&pod.namespace, &pod.name));
    let unfenced =
        pools.all.iter().filter(|pool| pool.taint.is_none()).flat_map(|pool| open_nodes(pool, fleet, &samples));
    present.into_iter().chain(unfenced).chain(able).collect()
}

fn is_foreign(pod: &Pod<'_>, steering: &Steering<'_>, pool: &Pool<'_>) -> bool {
    let has_asked = || pool.taint.is_some_and(|taint| steering.names(taint));
    if pod.tenant.is_empty() {
        // The operator has put there what the host needs, what names the taint, and what lives beside the tenant.
        let is_beside = pool.owners.iter().any(|owner| split(owner).0 == pod.namespace);
        return pool.taint.is_some() && !pool.owners.is_empty() && !pod.is_system && !is_beside && !has_asked();
    }
    // The operator also places the control planes.
    let may_ask = !pod.is_copy || pool.basis == Basis::Residence;
    let is_welcome = pool.owners.contains(&*pod.tenant) || (may_ask && has_asked());
    !is_welcome
}

/// The pools that have a taint, by what a toleration must say to cover it.
struct Fences<'s>(HashMap<(Option<&'s str>, Option<&'s str>), Vec<&'s Pool<'s>>>);

impl<'s> Fences<'s> {
    fn new(pools: &'s Pools<'s>) -> Self {
        let mut fences = HashMap::<_, Vec<_>>::default();
        for pool in &pools.all {
            let Some(Taint { key, value, .. }) = pool.taint else { continue };
            for covering in [(Some(&**key), Some(&**value)), (Some(&**key), None), (None, None)] {
                fences.entry(covering).or_default().push(pool);
            }
        }
        Self(fences)
    }

    /// The first node of another's that the pod is open to.
    fn passed_by(&self, pod: &Pod<'_>, steering: &'s Steering<'s>) -> Option<Breach<'s>> {
        let tolerated = steering.tolerations.iter().filter_map(|toleration| {
            let key = Some(&*toleration.key).filter(|key| !key.is_empty());
            self.0.get(&(key, matches!(&*toleration.operator, "" | "Equal").then_some(&*toleration.value)))
        });
        (tolerated.flatten().filter(|pool| is_foreign(pod, steering, pool)))
            .find_map(|&pool| Some((pool, *pool.nodes.iter().find(|node| steering.reaches(node))?)))
    }
}

fn entry(pod: &Pod<'_>, steering: &Steering<'_>, (pool, node): Breach<'_>, what: &str) -> Entry {
    let (node, whose) = (&node.name, pool.whose());
    let of_pod = |message| Entry::of_pod(pod, message).on(node);
    let Some(taint @ Taint { key, value, effect }) = pool.taint else {
        let message = format!("{what} {node}, which the rules give to {whose}; taint that node, and evict this pod");
        return of_pod(message);
    };
    let (is_tolerated, is_guess) =
        (steering.tolerates(taint), pool.basis == Basis::Confinement && steering.names(taint));
    let remedy = match (pod.is_copy, is_tolerated) {
        (_, false) => "it came before the taint or by nodeName, so evict it".to_owned(),
        (false, true) => "narrow its tolerations".to_owned(),
        (true, true) if is_guess => {
            "if those nodes are shared, pass --rules that reserve the taint and grant it to both".to_owned()
        }
        (true, true) => {
            format!(
                "have vtranslate drop its toleration by listing the key {key:?} in reservedTaints, and replace the pod"
            )
        }
    };
    let (equals, verb) =
        (if value.is_empty() { "" } else { "=" }, if is_guess { "seems to dedicate" } else { "dedicates" });
    let entry =
        of_pod(format!("{what} {node}, which the taint {key}{equals}{value}:{effect} {verb} to {whose}; {remedy}"));
    match pool.owners.first() {
        Some(owner) if pod.tenant.is_empty() => Entry { tenant: (*owner).to_owned(), ..entry }.warning(),
        _ if is_guess => entry.warning(),
        _ => entry,
    }
}

/// Nearly every pod can reach a node without a taint, so the node is reported, and to its owner.
fn open_nodes(pool: &Pool<'_>, fleet: &Fleet<'_>, samples: &[&Pod<'_>]) -> Vec<Entry> {
    let judge = |node: &&Node<'_>| {
        let mut others = samples.iter().filter(|pod| !pool.owners.contains(&*pod.tenant));
        let pod = others.find(|pod| fleet.steering_of(pod).is_some_and(|steering| steering.reaches(node)))?;
        let message = format!(
            "the rules give it to this tenant, but no taint keeps off others' pods, such as {}; \
             give it a NoSchedule taint that the rule pods.tolerations covers",
            pod.described()
        );
        let entry = Entry::new(pool.owners.first()?, &ObjectRef::new("v1", "Node", "", &node.name), None, message);
        Some(entry.on(&node.name))
    };
    pool.nodes.iter().filter_map(judge).collect()
}
