//! The order of budgets and pods.
//!
//! The host's budget is a number, which must never be too low for the pods that run there, or a drain could take every
//! replica. So it rises before pods are created, and falls only once the surplus ones are terminating.

use super::{host_min_available, is_healthy, policy::Policy};
use crate::{
    context::{LookUp, Need, Related, Row, Topic},
    error::Result,
    exchange::{Exchange, Prerequisite, Role},
    object::{Node, Object, ObjectRef, Trail, View},
    reconcile::{Action, Side, ownership::is_tenants_owner},
    selector::Selector,
};

/// Puts the budgets over a new pod before it.
pub fn raise_first(exchange: &mut Exchange<'_>) -> Result<()> {
    let (request, is_new) = (exchange.request, matches!(exchange.to_host.action, Action::Create | Action::Preview));
    let Some(pod) = request.virtual_object().filter(|_| is_new && request.host_object().is_none()) else {
        return Ok(());
    };
    let (budgets, is_complete) = budgets_over(pod, request.related())?;
    if !is_complete {
        exchange.to_host.action = Action::Preview;
    }
    let guard = |object| Prerequisite { object, side: Side::Host, role: Role::Guard };
    exchange.first.extend(budgets.into_iter().map(guard));
    Ok(())
}

/// The budgets that select a virtual pod, and whether the caller has sent all that could.
pub fn budgets_over(pod: &Object<'_>, related: Related<'_>) -> Result<(Vec<ObjectRef>, bool)> {
    let budgets = Need::from(ObjectRef::new("policy/v1", "PodDisruptionBudget", &pod.namespace, ""));
    let (mut over, is_complete) = (Vec::new(), related.covers(&budgets)?);
    for budget in related.matching(&budgets.objects)? {
        // As in an eviction, an invalid selector selects nothing.
        if let Ok(Some(selector)) = Selector::read(&budget.view(), "spec.selector")
            && selector.matches(|key| pod.label(key))
        {
            over.push(ObjectRef { name: budget.name.to_string(), ..budgets.objects.clone() });
        }
    }
    Ok((over, is_complete))
}

/// The number to write in place of `minimum`, or `None` until the caller has counted the pods.
///
/// A scale can rise and fall again before the syncer sees it. The pods of that moment are still on their way to the host.
pub fn cover_surplus(
    pdb: &Object<'_>,
    copy: Option<&Object<'_>>,
    related: Related<'_>,
    minimum: i32,
) -> Result<Option<i32>> {
    let (held, policy) = (copy.and_then(|copy| minimum_of(&copy.tree)), Policy::read(&pdb.view())?);
    let is_fixed = matches!(policy, Policy::MinCount(_) | Policy::Unset);
    let is_exact = Selector::read(&pdb.view(), "spec.selector")?.is_some_and(|selector| selector.has_exact_query());
    if is_fixed || !is_exact || !related.takes_surveys() || related.failure().is_some() {
        return Ok(Some(minimum));
    }
    Ok(tally(related, &pdb.view(), &pdb.namespace, Topic::Count)?.map(|pods| {
        let (staying, is_rollout) = staying(pods);
        let for_all = policy.desired_healthy(super::count(staying));
        // A number that is high enough already falls by `lower_last`.
        if is_rollout || Some(for_all.into()) <= held { minimum } else { minimum.max(for_all) }
    }))
}

/// Holds back an update that lowers a budget while the host still runs the pods that a scale-down removes.
pub fn lower_last(exchange: &mut Exchange<'_>) -> Result<()> {
    let (request, answer) = (exchange.request, &exchange.to_host);
    let (Some(pdb), Some(copy), Some(wanted)) = (request.virtual_object(), request.host_object(), &answer.object)
    else {
        return Ok(());
    };
    if answer.action != Action::Update
        || minimum_of(wanted) >= minimum_of(&copy.tree)
        || request.related().failure().is_some()
    {
        return Ok(());
    }
    let own = tally(request.related(), &pdb.view(), &pdb.namespace, Topic::Count)?;
    let wanted = View::new(wanted, Trail::root(&pdb.origin));
    match (own, tally(request.related(), &wanted, &copy.namespace, Topic::HostCount)?) {
        (Some(own), Some(on_host)) if !has_surplus(exchange, pdb, own, on_host)? => {}
        (Some(_), Some(_)) => {
            exchange.to_host.writes.clear();
            (exchange.to_host.action, exchange.to_host.object) = (Action::Wait, None);
        }
        _ => exchange.to_host.action = Action::Preview,
    }
    Ok(())
}

fn has_surplus(exchange: &Exchange<'_>, pdb: &Object<'_>, own: &[Row<'_>], on_host: &[Row<'_>]) -> Result<bool> {
    let request = exchange.request;
    let (staying, is_rollout) = staying(own);
    let (mut copies, mut ready) = (0, 0);
    for Row { object: pod, count } in on_host {
        // A host's controller makes pods with the tenant's markers too, from a template in a custom kind.
        let mut owners = pod.tree.names_at("metadata.ownerReferences");
        if stays(pod) && owners.all(|name| is_tenants_owner(&exchange.tenant.id, request.cluster(), name)) {
            copies += count;
            ready += if is_healthy(pod)? { *count } else { 0 };
        }
    }
    if copies > staying || matches!(Policy::read(&pdb.view())?, Policy::MinCount(_)) {
        return Ok(copies > staying);
    }
    // The scale falls before the controller deletes a pod, and until then any of its pods may still start. In a rollout,
    // where pods have several owners, one that runs and is not ready does not count: it could be stuck for ever.
    let may_serve = if is_rollout { ready + (staying - copies) } else { staying };
    Ok(super::count(may_serve) > host_min_available(pdb, request.related())?.expected_pods)
}

fn minimum_of(budget: &Node<'_>) -> Option<i64> {
    View::new(budget, Trail::root("")).integer("spec.minAvailable").ok().flatten()
}

/// The pods that a budget selects, by their state.
fn tally<'r>(
    related: Related<'r>,
    budget: &View<'_, '_>,
    namespace: &str,
    topic: Topic,
) -> Result<Option<&'r [Row<'r>]>> {
    let Some(selector) = Selector::read(budget, "spec.selector")? else { return Ok(Some(&[])) };
    let need = Need { label_selector: selector.to_query(), ..ObjectRef::new("v1", "Pod", namespace, "").into() };
    Ok(related.survey(LookUp { need, topic }))
}

fn stays(pod: &Object<'_>) -> bool {
    !pod.is_terminating() && !matches!(pod.tree.text_at("status.phase"), "Succeeded" | "Failed")
}

/// How many virtual pods stay, and whether they have several owners.
fn staying(pods: &[Row<'_>]) -> (usize, bool) {
    let pods: Vec<_> = pods.iter().filter(|row| stays(&row.object)).collect();
    let is_rollout = pods.array_windows().any(|[a, b]| a.object.tree.get("metadata") != b.object.tree.get("metadata"));
    (pods.iter().map(|row| row.count).sum(), is_rollout)
}
