//! The plugin `ResourceQuota`: how many replicas the namespace's quotas have room for.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Admission, Refusal,
    charges::{Charge, Charges},
};
use crate::{
    allowance::Allowance,
    error::Result,
    finding::Finding,
    object::ObjectRef,
    scheduling::{
        Caller, MOST_NAMED, listed,
        quantity::Quantity,
        resources::{Container, Demand},
        snapshot::{ResourceQuota, within},
        wire::shortened,
    },
};

/// The first replica that a quota refuses.
pub(super) fn check(
    admission: Admission<'_>,
    namespace: &str,
    demand: &Demand<'_>,
    charges: &Charges<'_>,
    findings: &mut Vec<Finding>,
) -> Result<Option<Refusal>> {
    let (mut refusals, mut without_usage) = (Vec::new(), Vec::new());
    for quota in within(&admission.snapshot.quotas, namespace) {
        admission.caller.is_waiting()?;
        let mut account = Account { quota, used: BTreeMap::new(), is_guessed: false, caller: admission.caller };
        if account.selects(&charges.pod)? {
            let refusal = unspecified(quota, demand, admission.caller)?;
            refusals.extend(refusal.map(|refusal| (false, Refusal { admitted: admission.pending, ..refusal })));
        }
        refusals.extend(account.fill(charges, admission.pending)?.map(|refusal| (true, refusal)));
        without_usage.extend(account.is_guessed.then_some(&quota.name));
    }
    if !without_usage.is_empty() {
        let message = format!(
            "the quota {} has no status.used, so nothing was taken to be in use; send it as the host stores it",
            listed(without_usage.into_iter())
        );
        findings.push(Finding::warning("quota-usage-unknown", "", message));
    }
    // The API server asks every quota what must be specified before it adds anything up.
    Ok(refusals.into_iter().min_by_key(|(is_sum, refusal)| (refusal.admitted, *is_sum)).map(|(_, refusal)| refusal))
}

fn refusal(quota: &ResourceQuota<'_>, resources: Vec<String>, message: String) -> Refusal {
    let cause = ObjectRef::new("v1", "ResourceQuota", &quota.namespace, &quota.name);
    Refusal { resources, ..Refusal::new("ResourceQuota", cause, message) }
}

/// A quota on CPU or memory needs each container to state its own, unless the pod does.
fn unspecified(quota: &ResourceQuota<'_>, demand: &Demand<'_>, caller: Caller<'_>) -> Result<Option<Refusal>> {
    if demand.has_pod_level_resources() {
        return Ok(None);
    }
    let (mut resources, mut faults) = (Vec::new(), Vec::new());
    for name in ["cpu", "limits.cpu", "limits.memory", "memory", "requests.cpu", "requests.memory"] {
        let lacks = |container: &&Container<'_>| match name.strip_prefix("limits.") {
            Some(resource) => container.resources.limits.get(resource).is_none(),
            None => container.resources.requests.get(name.trim_start_matches("requests.")).is_none(),
        };
        if quota.hard.get(name).is_some() {
            caller.pay(demand.all_containers().count() * 4 * Allowance::STEP)?;
            let lacking: BTreeSet<_> =
                demand.all_containers().filter(lacks).map(|each| shortened(&each.name)).collect();
            if !lacking.is_empty() {
                faults.push(format!(
                    "{name} for: {}",
                    lacking.into_iter().take(MOST_NAMED).collect::<Vec<_>>().join(",")
                ));
                resources.push(name.to_owned());
            }
        }
    }
    let (name, faults) = (&quota.name, faults.join("; "));
    let message = format!("failed quota: {name}: must specify {faults}; set them, or give the host a LimitRange");
    caller.pay(message.len())?;
    Ok((!resources.is_empty()).then(|| refusal(quota, resources, message)))
}

/// One quota, while objects are charged to it.
struct Account<'q> {
    quota: &'q ResourceQuota<'q>,
    /// For the resources that were charged so far.
    used: BTreeMap<&'q str, Quantity>,
    /// Whether one of those had no usage in the quota's status.
    is_guessed: bool,
    caller: Caller<'q>,
}

/// What one object takes of one of a quota's resources.
struct Line<'q> {
    resource: &'q str,
    amount: Quantity,
    used: Quantity,
    hard: Quantity,
}

impl<'q> Account<'q> {
    /// Charges replicas until one is refused. The first `pending` have their pods counted already.
    fn fill(&mut self, charges: &'q Charges<'q>, pending: u32) -> Result<Option<Refusal>> {
        if let Some(refusal) = self.charge(&charges.once)? {
            return Ok(Some(refusal));
        }
        let mut claims = charges.claims.map(|claims| claims);
        let mut admitted = 0;
        while admitted < u32::MAX {
            let pod = [&charges.pod].into_iter().chain(&charges.token_secret).filter(|_| admitted >= pending);
            let objects: Vec<_> = claims.current().iter().chain(pod).collect();
            // Where all later replicas are alike, those that fit are charged in one step.
            if claims.is_steady() && admitted >= pending {
                let Some(more) = self.charge_all_that_fit(&objects)?.checked_add(admitted) else { return Ok(None) };
                return Ok(self.charge(objects)?.map(|refusal| Refusal { admitted: more, ..refusal }));
            }
            if let Some(refusal) = self.charge(objects)? {
                return Ok(Some(Refusal { admitted, ..refusal }));
            }
            self.caller.pay(Allowance::STEP)?;
            claims.advance(1);
            admitted += 1;
        }
        Ok(None)
    }

    fn selects(&self, object: &Charge<'_>) -> Result<bool> {
        self.caller.pay((1 + self.quota.scopes.len()) * 2 * Allowance::STEP)?;
        Ok(self.quota.scopes.iter().all(|scope| object.meets(scope)))
    }

    /// An amount of zero is no line: it fits even a quota that is overdrawn.
    fn lines(&mut self, object: &'q Charge<'q>) -> Result<Vec<Line<'q>>> {
        let mut lines = Vec::new();
        if self.selects(object)? {
            self.caller.pay(object.usage.keys().map(|name| 2 * Allowance::STEP + name.len()).sum())?;
            for (resource, &amount) in object.usage.iter().filter(|(_, amount)| !amount.is_zero()) {
                let Some(&hard) = self.quota.hard.get(resource) else { continue };
                let used = self.used.get(&**resource).or_else(|| self.quota.used.get(resource));
                self.is_guessed |= used.is_none();
                lines.push(Line { resource, amount, used: used.copied().unwrap_or_default(), hard });
            }
        }
        Ok(lines)
    }

    /// Charges the objects one by one, up to the first that does not fit.
    fn charge(&mut self, objects: impl IntoIterator<Item = &'q Charge<'q>>) -> Result<Option<Refusal>> {
        for object in objects {
            let lines = self.lines(object)?;
            let exceeded: Vec<_> = lines.iter().filter(|line| line.times() == 0).take(MOST_NAMED).collect();
            if !exceeded.is_empty() {
                let refusal = self.exceeded(object, &exceeded);
                return self.caller.pay(2 * refusal.message.len()).map(|()| Some(refusal));
            }
            self.used.extend(lines.iter().map(|line| (line.resource, line.used + line.amount)));
        }
        Ok(None)
    }

    /// Charges the objects together as often as they fit, and returns how often that is.
    fn charge_all_that_fit(&mut self, objects: &[&'q Charge<'q>]) -> Result<u32> {
        let mut sums = BTreeMap::<_, Line<'q>>::new();
        for object in objects {
            for line in self.lines(object)? {
                let amount = line.amount;
                sums.entry(line.resource).and_modify(|sum| sum.amount = sum.amount + amount).or_insert(line);
            }
        }
        let times = sums.values().map(Line::times).min().unwrap_or(u32::MAX);
        self.used.extend(sums.values().map(|sum| (sum.resource, sum.used + sum.amount * times)));
        Ok(times)
    }

    fn exceeded(&self, object: &Charge<'_>, lines: &[&Line<'_>]) -> Refusal {
        let column = |amount: fn(&Line<'_>) -> Quantity| {
            let entry =
                |line: &&Line<'_>| format!("{}={}", shortened(line.resource), amount(line).shown(line.resource));
            lines.iter().map(entry).collect::<Vec<_>>().join(",")
        };
        let subject = if object.title.is_empty() { String::new() } else { format!("for {}, ", object.title) };
        let message = format!(
            "{subject}exceeded quota: {}, requested: {}, used: {}, limited: {}; ask for less, or have the quota raised",
            self.quota.name,
            column(|line| line.amount),
            column(|line| line.used),
            column(|line| line.hard),
        );
        refusal(self.quota, lines.iter().map(|line| shortened(line.resource).to_owned()).collect(), message)
    }
}

impl Line<'_> {
    /// How often its amount fits into what is left.
    fn times(&self) -> u32 {
        self.amount.fits_between(self.used, self.hard)
    }
}
