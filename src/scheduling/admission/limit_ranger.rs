//! The plugin `LimitRanger`: defaults for containers, and bounds for them, for pods and for claims.

use super::{Admission, Refusal};
use crate::{
    allowance::Allowance,
    error::Result,
    object::ObjectRef,
    scheduling::{
        quantity::Quantity,
        resources::{Demand, Requirements, Resources},
        snapshot::{Limit, LimitRange, within},
        volumes::{Claim, Plan},
        wire::shortened,
    },
};

/// A resource, and what is wrong with it.
pub(super) type Fault<'f> = (&'f str, String);

pub(super) fn refusal(range: &LimitRange<'_>, (resource, message): Fault<'_>) -> Refusal {
    let cause = ObjectRef::new("v1", "LimitRange", &range.namespace, &range.name);
    Refusal { resources: vec![shortened(resource).to_owned()], ..Refusal::new("LimitRanger", cause, message) }
}

/// The entries about `subject` in the namespace's ranges.
fn limits<'a>(
    admission: Admission<'a>,
    namespace: &str,
    subject: &'static str,
) -> Vec<(&'a LimitRange<'a>, &'a Limit<'a>)> {
    let ranges = within(&admission.snapshot.limit_ranges, namespace).iter();
    let all = ranges.flat_map(|range| range.limits.iter().map(move |limit| (range, limit)));
    all.filter(|(_, limit)| limit.subject == subject).collect()
}

fn price(lists: &[&Resources<'_>]) -> usize {
    let names = lists.iter().flat_map(|list| list.iter());
    Allowance::STEP + names.map(|(name, _)| 4 * Allowance::STEP + name.len()).sum::<usize>()
}

/// Fills in what containers leave out. Returns the first range that did.
pub(super) fn add_defaults<'a>(
    admission: Admission<'a>,
    namespace: &str,
    demand: &mut Demand<'a>,
) -> Result<Option<&'a LimitRange<'a>>> {
    let mut defaulter = None;
    for (range, Limit { default_limits, default_requests, .. }) in limits(admission, namespace, "Container") {
        for container in demand.containers.iter_mut().chain(&mut demand.init_containers) {
            let Requirements { requests, limits } = &mut container.resources;
            admission.caller.pay(price(&[default_limits, default_requests, requests, limits]))?;
            if limits.fill(default_limits.iter()) | requests.fill(default_requests.iter()) {
                defaulter.get_or_insert(range);
            }
        }
    }
    Ok(defaulter)
}

pub(super) fn check_pod(admission: Admission<'_>, namespace: &str, demand: &Demand<'_>) -> Result<Option<Refusal>> {
    let check = |(range, limit): &(&LimitRange<'_>, &Limit<'_>),
                 amounts: &Requirements<'_>,
                 container: Option<&str>| {
        admission.caller.pay(price(&[&limit.min, &limit.max, &limit.max_ratio]))?;
        Ok(out_of_bounds(limit, amounts).map(|(resource, fault)| {
            let subject = container.map_or("the pod".to_owned(), |name| format!("the container {}", shortened(name)));
            let message = format!("{fault}; change {subject}, or the LimitRange {}", range.name);
            refusal(range, (resource, message))
        }))
    };
    let (of_containers, of_pods) = (limits(admission, namespace, "Container"), limits(admission, namespace, "Pod"));
    let totals = demand.totals();
    let containers = of_containers.iter().flat_map(|limit| {
        demand.all_containers().map(move |container| check(limit, &container.resources, Some(&container.name)))
    });
    containers.chain(of_pods.iter().map(|limit| check(limit, &totals, None))).find_map(Result::transpose).transpose()
}

/// The first replica with a new claim that is too small or too big.
pub(super) fn check_claims(admission: Admission<'_>, namespace: &str, plan: &Plan<'_>) -> Result<Option<Refusal>> {
    let limits = limits(admission, namespace, "PersistentVolumeClaim");
    let own = (0..).zip(plan.own.iter()).flat_map(|(replica, claims)| claims.iter().map(move |claim| (replica, claim)));
    for (admitted, claim) in plan.shared.iter().map(|claim| (0, claim)).chain(own) {
        let Claim { is_new: true, spec: Some(spec), .. } = claim else { continue };
        for (range, limit) in &limits {
            admission.caller.pay(price(&[&limit.min, &limit.max]))?;
            let requests = [("request", &spec.requests, true)];
            let fault = Bound::Min.broken(limit, &requests).or_else(|| Bound::Max.broken(limit, &requests));
            if let Some((resource, fault)) = fault {
                let message = format!("{fault}; change {}, or the LimitRange {}", claim.title(), range.name);
                return Ok(Some(Refusal { admitted, ..refusal(range, (resource, message)) }));
            }
        }
    }
    Ok(None)
}

fn out_of_bounds<'l>(limit: &'l Limit<'_>, Requirements { requests, limits }: &Requirements<'_>) -> Option<Fault<'l>> {
    Bound::Min
        .broken(limit, &[("request", requests, true), ("limit", limits, false)])
        .or_else(|| Bound::Max.broken(limit, &[("limit", limits, true), ("request", requests, false)]))
        .or_else(|| {
            limit.max_ratio.iter().find_map(|(name, most)| {
                let fault = ratio_fault(*most, requests.get(name).copied(), limits.get(name).copied())?;
                let (resource, subject, most) = (shortened(name), &limit.subject, most.shown(""));
                Some((&**name, format!("{resource} max limit to request ratio per {subject} is {most}, but {fault}")))
            })
        })
}

#[derive(Clone, Copy)]
enum Bound {
    Min,
    Max,
}

impl Bound {
    /// Each of `lists` has its word, its amounts, and whether it must have one.
    fn broken<'l>(self, limit: &'l Limit<'_>, lists: &[(&str, &Resources<'_>, bool)]) -> Option<Fault<'l>> {
        let (word, bounds, beyond) = match self {
            Self::Min => ("minimum", &limit.min, std::cmp::Ordering::Less),
            Self::Max => ("maximum", &limit.max, std::cmp::Ordering::Greater),
        };
        bounds.iter().find_map(|(name, bound)| {
            let fault = lists.iter().find_map(|&(list, amounts, is_required)| match amounts.get(name) {
                None => is_required.then(|| format!(".  No {list} is specified")),
                Some(amount) => {
                    (amount.cmp(bound) == beyond).then(|| format!(", but {list} is {}", amount.shown(name)))
                }
            })?;
            let (resource, subject, bound) = (shortened(name), &limit.subject, bound.shown(name));
            Some((&**name, format!("{word} {resource} usage per {subject} is {bound}{fault}")))
        })
    }
}

/// In floats, as the API server does it: for it, 1100m over 1 is more than 1.1.
#[expect(clippy::cast_precision_loss, reason = "the API server loses the same")]
fn ratio_fault(most: Quantity, request: Option<Quantity>, limit: Option<Quantity>) -> Option<String> {
    let [request, limit] = [request, limit].map(|amount| amount.unwrap_or_default().millis());
    if request == 0 || limit == 0 {
        let list = if request == 0 { "request" } else { "limit" };
        return Some(format!("no {list} is specified or {list} is 0"));
    }
    let ratio = limit as f64 / request as f64;
    (ratio * 1000.0 > most.millis() as f64).then(|| format!("provided ratio is {ratio:.6}"))
}
