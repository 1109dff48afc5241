//! A ServiceAccount token of a virtual cluster in a pod's annotation. The fleet knows only that it is there.

use super::{Entry, Subject};

const MESSAGE: &str = "an annotation holds a ServiceAccount token, which anyone who may view the host's pods can use; \
    keep tokens in Secrets (vcluster's sync.toHost.pods.useSecretsForSATokens, or for another syncer the rule pods.tokensInSecrets), \
    then replace the pod";

/// A token is bound to its pod, so that of a finished pod still works, and that of a terminating one is about to end.
pub fn find(Subject { fleet, .. }: Subject<'_>) -> Vec<Entry> {
    let exposed = fleet.pods.iter().filter(|pod| pod.has_token && !pod.tenant.is_empty() && !pod.is_terminating);
    exposed.map(|pod| Entry::of_pod(pod, MESSAGE.to_owned())).collect()
}
