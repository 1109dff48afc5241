//! Answers the service's `needs` from the input, as a syncer does from its caches.

use super::{
    manifests::{Manifest, Manifests, to_proto},
    service::{Answer, CallError},
    stand_ins,
};
use crate::{
    api::proto::{Object, ObjectRef},
    object::{Map, Node, node},
};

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

    /// Calls until the answer needs nothing more. What the input lacks does not exist, unless it [`is_elsewhere`].
    pub fn settle<T>(
        &mut self,
        input: &Manifests,
        call: impl Fn(Self) -> Answer<T>,
        needs: impl Fn(&T) -> &[ObjectRef],
    ) -> Answer<T> {
        for _ in 0..MAX_ROUNDS {
            let answer = call(self.clone())?;
            let open: Vec<_> = needs(&answer).iter().filter(|need| !is_elsewhere(need, input)).collect();
            if open.is_empty() {
                return Ok(answer);
            }
            for need in open {
                // A Scale stands for the custom controller of its name.
                let scales =
                    if need.name.is_empty() { vec![] } else { input.find("Scale", &need.namespace, &need.name) };
                let found = input.find(&need.kind, &need.namespace, &need.name).into_iter().chain(scales);
                self.objects.extend(found.map(as_context));
                self.looked_up.push(need.clone());
            }
        }
        Err(CallError::Fatal(format!("the service still needs more objects after {MAX_ROUNDS} calls")))
    }
}

/// Whether it is another namespace's consent to a reference, of which the input cannot tell. Charts attach their routes
/// to a Gateway that someone else installs.
fn is_elsewhere(need: &ObjectRef, input: &Manifests) -> bool {
    matches!(need.kind.as_str(), "Gateway" | "ReferenceGrant") && !input.has_any_in(&need.namespace)
}

/// Of a Secret only the name and the keys are ever read, and its annotations may repeat its values.
fn as_context(manifest: &Manifest) -> Object {
    let Some(secret) = (manifest.id.kind == "Secret").then(|| manifest.object()).flatten() else {
        return manifest.to_proto();
    };
    let keys = ["data", "stringData"].into_iter().filter_map(|map| secret.tree.get(map)?.as_map()).flat_map(Map::keys);
    let data: Map<'_> = keys.map(|key| (key.into(), Node::from(""))).collect();
    let id = &manifest.id;
    let metadata = node!({"name": id.name.as_str(), "namespace": id.namespace.as_str(), "uid": id.uid.as_str()});
    let blank = node!({"apiVersion": id.api_version.as_str(), "data": data, "kind": "Secret", "metadata": metadata});
    to_proto(blank.to_json().into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Manifest, as_context};
    use crate::{cli::manifests::from_proto, object::Object};

    #[test]
    fn a_secret_is_sent_as_context_without_its_values() {
        let metadata = json!({"name": "login", "annotations": {"applied": "hunter2"}});
        let secret = json!({
            "apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"A": "aHVudGVyMg=="}, "stringData": {"B": "hunter2"},
        })
        .to_string();
        let sent = as_context(&Manifest::new("-", &Object::parse(secret.as_bytes(), "").unwrap(), Some("shop")));
        let metadata = json!({"name": "login", "namespace": "shop", "uid": ""});
        let blank = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"A": "", "B": ""}});
        assert_eq!(from_proto(Some(&sent)), blank);
    }
}
