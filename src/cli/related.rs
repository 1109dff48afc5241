//! Answers the service's `needs` from the input, as a syncer does from its caches.

use super::{
    manifests::{Manifest, Manifests},
    service::{Answer, CallError},
    stand_ins,
};
use crate::api::proto::{Object, ObjectRef};

/// Each round follows owners one level up, so this is far more than any answer takes.
const MAX_ROUNDS: usize = 8;

/// The `related` and `looked_up` of a request. Sending only what is asked for keeps a large input quick.
#[derive(Debug, Clone, Default)]
pub struct Related {
    pub objects: Vec<Object>,
    pub looked_up: Vec<ObjectRef>,
}

impl Related {
    /// What `subject` starts with. A budget never asks for its neighbours, but tells of those that it overlaps.
    pub fn of(subject: &Manifest, input: &Manifests) -> Self {
        if !subject.is("policy", "PodDisruptionBudget") {
            return Self::default();
        }
        let budgets = input.find(&subject.id.kind, &subject.id.namespace, "").into_iter().map(Manifest::to_proto);
        Self { objects: budgets.chain(stand_ins::for_budget(subject, input)).collect(), looked_up: Vec::new() }
    }

    /// Calls until the answer needs nothing more. What the input lacks does not exist.
    pub fn settle<T>(
        &mut self,
        input: &Manifests,
        call: impl Fn(Self) -> Answer<T>,
        needs: impl Fn(&T) -> &[ObjectRef],
    ) -> Answer<T> {
        for _ in 0..MAX_ROUNDS {
            let answer = call(self.clone())?;
            if needs(&answer).is_empty() {
                return Ok(answer);
            }
            for need in needs(&answer) {
                // A Scale stands for the custom controller of its name.
                let scales =
                    if need.name.is_empty() { vec![] } else { input.find("Scale", &need.namespace, &need.name) };
                let found = input.find(&need.kind, &need.namespace, &need.name).into_iter().chain(scales);
                self.objects.extend(found.map(Manifest::to_proto));
                self.looked_up.push(need.clone());
            }
        }
        Err(CallError::Fatal(format!("the service still needs more objects after {MAX_ROUNDS} calls")))
    }
}
