//! Quotas that were lowered below what is in use. A replacement costs what its pod gave back, so no other refuses it.

use std::collections::BTreeMap;

use super::{Spec, charges};
use crate::{
    allowance::Allowance,
    error::Result,
    object::View,
    scheduling::{
        Caller,
        quantity::Quantity,
        snapshot::{Snapshot, within},
        wire::{Read, Str, shortened},
    },
};

/// What the pods that were not replaced have given back, by namespace, quota and resource.
#[derive(Debug, Default)]
pub struct Overdrafts(BTreeMap<[String; 3], Quantity>);

impl Overdrafts {
    /// Why the host refuses the replacement of `pod`, if it does. That leaves room for later ones.
    pub fn refuse(
        &mut self,
        pod: &View<'_, '_>,
        namespace: &str,
        snapshot: &Snapshot<'_>,
        caller: Caller<'_>,
    ) -> Result<Option<String>> {
        let spec = Spec::read(&pod.at("spec")?, &Str::Borrowed)?;
        let charge = charges::of_pod(&spec, pod)?;
        let (mut refusal, mut given_back) = (None, Vec::new());
        for quota in within(&snapshot.quotas, namespace) {
            caller.pay((1 + quota.scopes.len() + charge.usage.len()) * 8 * Allowance::STEP)?;
            if !quota.scopes.iter().all(|scope| charge.meets(scope)) {
                continue;
            }
            for (resource, &amount) in charge.usage.iter().filter(|(_, amount)| !amount.is_zero()) {
                let Some((&used, &hard)) = quota.used.get(resource).zip(quota.hard.get(resource)) else { continue };
                let key = [namespace, &quota.name, resource].map(|part| shortened(part).to_owned());
                let freed = self.0.get(&key).copied().unwrap_or_default();
                if used > hard + freed {
                    let ([_, name, resource], used, hard) = (&key, used.shown(resource), hard.shown(resource));
                    refusal.get_or_insert_with(|| {
                        format!("the quota {name} allows {resource}={hard}, and {used} is in use; have it raised")
                    });
                }
                given_back.push((key, freed + amount));
            }
        }
        if refusal.is_some() {
            self.0.extend(given_back);
        }
        Ok(refusal)
    }
}
