//! ServiceAccount tokens. A kubelet would mint the host's, so the caller mints the virtual cluster's and the pod reads
//! them from an annotation or a Secret. This service never sees one.

use sha2::{Digest, Sha256};

use super::{Subject, containers::annotation_path, identity};
use crate::{
    error::{Error, Reason, Result},
    object::{Edit, Map, Node, Object, ObjectRef, Text, View, node},
    tenant::{Naming, TenantId, keys},
    translate::{Pass, PodToken, TokenDestination, limits, metadata::owner_references, selectors::add_scope},
};

/// Annotation of a token Secret: the name of its virtual pod.
const TOKENS_OF: &str = "vtranslate/tokens-of";
/// A token that nobody renews lasts ten years; it ends with the pod that it is bound to.
const LIFETIME_SECONDS: i64 = 315_360_000;
/// For a pod that does not say, as in Kubernetes.
const DEFAULT_ASKED_SECONDS: i64 = 3600;
const FILE_MODE: i64 = 0o644;

pub fn rewrite<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    if pass.syncs_template(subject) {
        return refuse_host_credentials(pod, &["serviceAccountToken", "podCertificate"]);
    }
    let (Some(name), true) = (subject.name, subject.starts) else { return Ok(()) };
    refuse_host_credentials(pod, &["podCertificate"])?;

    let secret = pass
        .tenant
        .rules
        .pods
        .tokens_in_secrets
        .then(|| pass.tenant.id.names(Naming::Tokens).to_host(name, pass.namespace()));
    redirect_all(pass, pod, name, secret)
}

/// The Secret called `name` and its tokens, for a pod that is already running; `None` if it has none.
pub fn afresh<'a>(mut pass: Pass<'a>, name: &str) -> Result<Option<(Node<'a>, Vec<PodToken>)>> {
    let pod = pass.source;
    redirect_all(&mut pass, &mut pod.edit(&mut pod.tree.lend()), &pod.name, Some(name.to_owned()))?;
    Ok(pass.notes.token_secret.map(|secret| (secret, pass.notes.tokens)))
}

/// The namespace and name of the virtual pod whose tokens `secret` holds, if it is such a Secret of this tenant's.
pub fn pod_of<'s>(tenant: &TenantId, secret: &'s Object<'_>) -> Option<(&'s str, &'s str)> {
    let (pod, namespace) = (secret.annotation(TOKENS_OF)?, secret.label(keys::NAMESPACE)?);
    let is_ours = !pod.is_empty()
        && secret.label(keys::MANAGED_BY) == Some(tenant.name())
        && secret.namespace == tenant.namespace()
        && secret.name == tenant.names(Naming::Tokens).to_host(pod, namespace);
    is_ours.then_some((namespace, pod))
}

fn redirect_all<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, name: &'a str, secret: Option<String>) -> Result<()> {
    let mut places = Vec::new();
    pod.each("spec.volumes[*]", |volume| {
        let (volume_name, mut count) = (volume.text("name")?, 0);
        volume.each("projected.sources[*]", |source| {
            if source.view().map("serviceAccountToken")?.is_some() {
                count += 1;
                limits::check(places.len() + 1, limits::TOKENS, "tokens", source.view().trail())?;
                // A volume's name has no dot, so no other volume's key can be this one.
                let key = if count == 1 { volume_name.to_string() } else { format!("{volume_name}.{count}") };
                places.push((redirect(pass, source, key, secret.as_deref())?.into(), Node::from("")));
            }
            Ok(())
        })
    })?;
    match secret {
        _ if places.is_empty() => {}
        Some(secret) => pass.notes.token_secret = Some(token_secret(pass, secret, name, places)),
        None => {
            pod.ensure("metadata.annotations", |at| at.map().map(|annotations| annotations.extend(places.drain(..))))?;
        }
    }
    Ok(())
}

/// Makes `source` read a token from where the caller will put it, and returns that annotation or key.
fn redirect<'a>(pass: &mut Pass<'a>, source: &mut Edit<'_, 'a>, key: String, secret: Option<&str>) -> Result<String> {
    let path = source.text("serviceAccountToken.path")?;
    let (place, destination) = if secret.is_some() {
        (key.clone(), TokenDestination::SecretKey(key))
    } else {
        let letters = Sha256::digest(key).into_iter().take(8).map(|byte| char::from(b'a' + byte % 26));
        let annotation: String = keys::TOKEN_PREFIX.chars().chain(letters).collect();
        (annotation.clone(), TokenDestination::Annotation(annotation))
    };
    let token = describe(pass, &source.view(), destination)?;
    // Each token repeats these, several times over.
    pass.spend(16 * (place.len() + token.service_account.len() + token.bound_object.uid.len()), source.view().trail())?;
    pass.notes.tokens.push(token);
    source.remove("serviceAccountToken")?;
    if let Some(secret) = secret {
        let item = node!({"key": place.clone(), "mode": FILE_MODE, "path": path});
        source.set("secret", node!({"items": [item], "name": secret.to_owned()}))?;
    } else {
        let field = node!({"apiVersion": "v1", "fieldPath": annotation_path(&place)});
        source.set("downwardAPI", node!({"items": [node!({"fieldRef": field, "mode": FILE_MODE, "path": path})]}))?;
    }
    Ok(place)
}

fn describe(pass: &Pass<'_>, source: &View<'_, '_>, destination: TokenDestination) -> Result<PodToken> {
    let audiences = match source.optional_text("serviceAccountToken.audience")? {
        Some(audience) => vec![audience.to_owned()],
        None => vec![
            ["https://kubernetes.default.svc.", &pass.tenant.rules.cluster_domain].concat(),
            "https://kubernetes.default.svc".to_owned(),
            "https://kubernetes.default".to_owned(),
        ],
    };
    let pod = pass.source;
    Ok(PodToken {
        service_account: identity::service_account(&pod.view())?.to_owned(),
        audiences,
        expiration_seconds: LIFETIME_SECONDS,
        asked_seconds: source.integer("serviceAccountToken.expirationSeconds")?.unwrap_or(DEFAULT_ASKED_SECONDS),
        bound_object: ObjectRef { uid: pod.uid.to_string(), ..ObjectRef::new("v1", "Pod", &pod.namespace, &pod.name) },
        destination,
        write: 0,
        expiry_annotation: String::new(),
    })
}

fn token_secret<'a>(pass: &Pass<'a>, name: String, pod: &'a str, places: Vec<(Text<'a>, Node<'a>)>) -> Node<'a> {
    let mut labels = Map::default();
    add_scope(pass, &mut labels);
    node!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": node!({
            "annotations": node!({"vcluster.loft.sh/skip-backsync": "true", TOKENS_OF: pod}),
            "labels": labels,
            "name": name,
            "namespace": pass.tenant.id.namespace(),
            "ownerReferences": owner_references(pass, false),
        }),
        "stringData": Map::from_iter(places),
        "type": "Opaque",
    })
}

/// The host's kubelet would fill these sources with credentials of the host.
fn refuse_host_credentials(pod: &mut Edit<'_, '_>, sources: &[&str]) -> Result<()> {
    pod.each("spec.volumes[*].projected.sources[*]", |source| {
        let view = source.view();
        for name in sources {
            if view.get(name)?.is_some() {
                let message =
                    "would give the pod a credential of the host cluster; remove it, and mount a Secret instead";
                return Err(Error::new(Reason::ReferenceNotPermitted, view.trail().along(name), message));
            }
        }
        Ok(())
    })
}
