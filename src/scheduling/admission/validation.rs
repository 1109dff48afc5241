//! The rules for a pod's resources that a LimitRange's defaults can make it break.

use super::{
    Refusal,
    limit_ranger::{Fault, refusal},
};
use crate::scheduling::{
    resources::{Container, Demand, is_extended, is_huge_pages},
    snapshot::LimitRange,
    wire::shortened,
};

pub(super) fn after_defaults(range: &LimitRange<'_>, demand: &Demand<'_>) -> Option<Refusal> {
    let (resource, fault) = demand.all_containers().find_map(of_container).or_else(|| of_pod(demand))?;
    let message = format!("with the defaults of the LimitRange {}, {fault}; set requests and limits", range.name);
    Some(refusal(range, (resource, message)))
}

fn of_container<'c>(container: &'c Container<'_>) -> Option<Fault<'c>> {
    container.resources.requests.iter().find_map(|(name, request)| {
        let is_exact = is_extended(name) || is_huge_pages(name);
        let fault = match container.resources.limits.get(name) {
            None if is_exact => "needs a limit".to_owned(),
            Some(limit) if is_exact && request != limit => {
                format!("must be equal to its limit of {}", limit.shown(name))
            }
            Some(limit) if request > limit => {
                format!("must be less than or equal to its limit of {}", limit.shown(name))
            }
            _ => return None,
        };
        let (container, resource, request) = (shortened(&container.name), shortened(name), request.shown(name));
        Some((&**name, format!("the {resource} request of {request} in the container {container} {fault}")))
    })
}

fn of_pod<'d>(demand: &'d Demand<'_>) -> Option<Fault<'d>> {
    let (pod, together) = (demand.pod_level.as_ref()?, demand.of_containers_alone());
    let requests =
        pod.requests.iter().filter_map(|(name, most)| Some(("request", name, most, together.requests.get(name)?)));
    let pages = pod.limits.iter().filter(|(name, _)| is_huge_pages(name));
    let pages = pages.filter_map(|(name, most)| Some(("limit", name, most, together.limits.get(name)?)));
    let limits = demand.containers.iter().flat_map(|container| container.resources.limits.iter());
    let limits = limits.filter_map(|(name, own)| Some(("limit", name, pod.limits.get(name)?, own)));
    let (list, name, most, amount) = requests.chain(pages).chain(limits).find(|(.., most, amount)| amount > most)?;
    let (resource, most, amount) = (shortened(name), most.shown(name), amount.shown(name));
    Some((name, format!("the containers' {resource} {list} of {amount} is above the pod's own of {most}")))
}
