//! Names resolve as in the virtual cluster: through its DNS Service, with its search path.

use std::collections::HashSet;

use super::Subject;
use crate::{
    error::Result,
    object::{Edit, Node, Text, node},
    translate::Pass,
};

/// An API server refuses more, and a kubelet would drop them.
const MOST_NAMESERVERS: usize = 3;
const MOST_SEARCHES: usize = 32;

pub fn rewrite<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    if !subject.starts {
        return Ok(());
    }
    let domain = pass.tenant.rules.cluster_domain.as_str();
    pod.each("spec", |spec| {
        if let Some(address) = pass.kubernetes_ip() {
            let full_name = Node::from(["kubernetes.default.svc.", domain].concat());
            let names = [full_name, "kubernetes".into(), "kubernetes.default".into(), "kubernetes.default.svc".into()];
            spec.push("hostAliases", node!({"hostnames": names, "ip": address.as_str()}))?;
        }
        if !uses_cluster_dns(spec)? {
            return Ok(());
        }
        let Some(address) = pass.dns_ip() else { return Ok(()) };
        spec.set("dnsPolicy", "None")?;
        spec.ensure("dnsConfig", |config| {
            let [in_namespace, in_cluster] = [[pass.namespace(), ".svc.", domain].concat(), ["svc.", domain].concat()];
            let searches = vec![in_namespace.into(), in_cluster.into(), domain.into()];
            put_first(pass, config, "nameservers", vec![address.as_str().into()], MOST_NAMESERVERS)?;
            put_first(pass, config, "searches", searches, MOST_SEARCHES)?;
            default_ndots(config)
        })
    })
}

fn uses_cluster_dns(spec: &Edit<'_, '_>) -> Result<bool> {
    let spec = spec.view();
    match spec.text("dnsPolicy")? {
        "ClusterFirstWithHostNet" => Ok(true),
        "ClusterFirst" | "" => Ok(spec.flag("hostNetwork")? != Some(true)),
        "Default" | "None" => Ok(false),
        _ => Err(spec.invalid("dnsPolicy", "must be ClusterFirst, ClusterFirstWithHostNet, Default or None")),
    }
}

fn put_first<'a>(
    pass: &mut Pass<'a>,
    config: &mut Edit<'_, 'a>,
    field: &str,
    mut all: Vec<Text<'a>>,
    most: usize,
) -> Result<()> {
    let view = config.view();
    let own = view.texts(field)?;
    if !own.is_empty() {
        let mut seen: HashSet<_> = all.iter().cloned().collect();
        all.extend(
            own.into_iter().map(|entry| Text::Owned(entry.to_owned())).filter(|entry| seen.insert(entry.clone())),
        );
    }
    if all.len() > most {
        all.truncate(most);
        let message = format!("the virtual cluster's come first and only {most} are allowed, so the last are dropped");
        pass.warn("dns-truncated", &view.trail().along(field), message);
    }
    config.set(field, Node::from_iter(all))
}

/// Gives a `dnsConfig` the option that a kubelet would, unless it has its own.
pub fn default_ndots(config: &mut Edit<'_, '_>) -> Result<()> {
    for option in config.view().items("options")? {
        if option.text("name")? == "ndots" {
            return Ok(());
        }
    }
    config
        .ensure("options", |options| options.list().map(|list| list.insert(0, node!({"name": "ndots", "value": "5"}))))
}
