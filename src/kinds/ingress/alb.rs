//! Annotations of the AWS Load Balancer Controller. It reads their JSON in Go, so a key may be in any case.

use crate::{
    error::{Error, Result},
    object::{Edit, Map, Node, Step, Text},
    tenant::{Naming, TenantId},
    translate::{
        Pass,
        references::{self, Target},
    },
};

const ACTIONS: &str = "alb.ingress.kubernetes.io/actions.";
const CONDITIONS: &str = "alb.ingress.kubernetes.io/conditions.";
const TRANSFORMS: &str = "alb.ingress.kubernetes.io/transforms.";
const CONTROL_PORT: &str = "alb.ingress.kubernetes.io/target-control-port.";
const OIDC: &str = "alb.ingress.kubernetes.io/auth-idp-oidc";
const LONGEST_KEY_NAME: usize = 63;
/// vcluster writes these in this case, whatever the tenant wrote.
const ACTION_FIELDS: [&str; 5] = ["targetGroupARN", "fixedResponseConfig", "redirectConfig", "type", "forwardConfig"];

/// These keys hold the name of a backend, which is renamed as a Service is, unless it looks renamed already.
pub fn host_key(tenant: &TenantId, namespace: &str, key: &str) -> Option<String> {
    [ACTIONS, CONDITIONS, TRANSFORMS, CONTROL_PORT].into_iter().find_map(|prefix| {
        let rest = key.strip_prefix(prefix).filter(|name| !name.contains(&["x-", namespace, "-x"].concat()))?;
        // That one ends in `.PORT`.
        let (backend, port) =
            rest.split_at_checked(if prefix == CONTROL_PORT { rest.rfind('.')? } else { rest.len() })?;
        Some([prefix, &tenant.names(Naming::Service).to_host(backend, namespace), port].concat())
    })
}

pub fn rewrite<'a>(pass: &mut Pass<'a>, annotations: &mut Edit<'_, 'a>) -> Result<()> {
    let written = std::mem::take(annotations.map()?);
    let (tenant, namespace) = (&pass.tenant.id, pass.namespace());
    let mut rewritten: Vec<(Text<'a>, Node<'a>)> = Vec::new();
    for (key, mut value) in written {
        if key.starts_with(ACTIONS) || key == OIDC {
            let origin = annotations.view().trail().step(Step::Key(&key)).to_string();
            let json = Node::parse(value.as_text().unwrap_or_default().as_bytes(), &origin);
            let Some(fields) = json.as_ref().ok().and_then(Node::as_map) else {
                return Err(Error::invalid(origin, "must hold one JSON object, without duplicate keys"));
            };
            let json = if key == OIDC { rename(pass, fields, &["secretName"], "Secret") } else { action(pass, fields) };
            value = json.to_string().into();
        }
        let on_host = host_key(tenant, namespace, &key);
        if on_host.as_ref().and_then(|key| key.split_once('/')).is_some_and(|(_, name)| name.len() > LONGEST_KEY_NAME) {
            let message = "would have more than 63 bytes after the slash on the host; give the backend a shorter name";
            return Err(Error::invalid(annotations.view().trail().step(Step::Key(&key)), message));
        }
        rewritten.push((on_host.map_or(key, Text::Owned), value));
    }
    annotations.replace(Map::from_iter(rewritten));
    Ok(())
}

fn action<'j>(pass: &mut Pass<'_>, fields: &Map<'j>) -> Node<'j> {
    let spelled =
        |key: Text<'j>| ACTION_FIELDS.into_iter().find(|f| f.eq_ignore_ascii_case(&key)).map_or(key, Text::from);
    let fields: Map<'j> = fields.clone().into_iter().map(|(key, value)| (spelled(key), value)).collect();
    rename(pass, &fields, &["forwardConfig", "targetGroups", "serviceName"], "Service")
}

/// Renames the strings that `path` leads to, through any lists on the way.
fn rename<'j>(pass: &mut Pass<'_>, fields: &Map<'j>, path: &[&str], kind: &str) -> Node<'j> {
    let rewritten = fields.iter().map(|(key, value)| match path.split_first() {
        Some((step, rest)) if is_same_key_to_go(key, step) => (key.clone(), rename_value(pass, value, rest, kind)),
        _ => (key.clone(), value.clone()),
    });
    Node::Map(rewritten.collect())
}

fn rename_value<'j>(pass: &mut Pass<'_>, value: &Node<'j>, path: &[&str], kind: &str) -> Node<'j> {
    match value.plain() {
        Node::Map(fields) => rename(pass, fields, path, kind),
        Node::List(items) => items.iter().map(|item| rename_value(pass, item, path, kind)).collect(),
        // Tenants wrote host names here by hand before vcluster renamed them. Another tenant's must not pass.
        Node::Text(name)
            if path.is_empty() && !pass.tenant.id.names(Naming::Namespaced).is_spelt_for(name, pass.namespace()) =>
        {
            references::host_name(pass, Target::core(kind), name, pass.namespace()).into()
        }
        other => other.clone(),
    }
}

/// Go folds case by Unicode, in which the long s is an `s`.
fn is_same_key_to_go(key: &str, field: &str) -> bool {
    key.to_uppercase() == field.to_uppercase()
}
