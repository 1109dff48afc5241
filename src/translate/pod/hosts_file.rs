//! The pod's host name. With a `subdomain` the kubelet would write the host's namespace into `/etc/hosts`,
//! so an init container writes the virtual name there instead.

use super::Subject;
use crate::{
    error::Result,
    object::{Edit, Map, Node, node},
    tenant::is_dns_label,
    translate::Pass,
};

const NAME: &str = "vcluster-rewrite-hosts";
const REWRITTEN: &str = "vcluster.loft.sh/hosts-rewritten";
const OPT_OUT: &str = "vcluster.loft.sh/disable-subdomain-rewrite";
const UNPRIVILEGED_ID: i64 = 1001;

/// Without one of its own, a pod's host name would be its copy's name.
pub fn hostname<'a>(_: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    let Some(name) = subject.name.filter(|name| !name.is_empty()) else { return Ok(()) };
    if pod.view().text("spec.hostname")?.is_empty() {
        let start = name.get(..name.floor_char_boundary(63)).unwrap_or(name);
        pod.set("spec.hostname", start.replace('.', "-").trim_end_matches('-').to_owned())?;
    }
    Ok(())
}

pub fn rewrite<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    if subject.name.is_none_or(str::is_empty) {
        return Ok(());
    }
    let subdomain = pod.text("spec.subdomain")?;
    pod.remove("spec.subdomain")?;
    let rules = &pass.tenant.rules;
    if subdomain.is_empty() || !rules.pods.rewrite_hosts.enabled || pass.source.annotation(OPT_OUT) == Some("true") {
        return Ok(());
    }

    let hostname = pod.text("spec.hostname")?;
    // These two go into a script. The namespace and the cluster domain were checked earlier.
    for (path, value) in [("spec.hostname", &hostname), ("spec.subdomain", &subdomain)] {
        if !is_dns_label(value) {
            return Err(pod.view().invalid(path, "must be a DNS label: a-z, 0-9 and '-', 63 at most"));
        }
    }
    let full_name = format!("{hostname}.{subdomain}.{}.svc.{}", pass.namespace(), rules.cluster_domain);
    let script = format!(
        r"sed -E 's/^([^#[:space:]]+[[:space:]]+){hostname}$/\1{full_name} {hostname}/' /etc/hosts >/hosts/hosts"
    );

    for containers in ["spec.containers[*]", "spec.initContainers[*]"] {
        let mount = node!({"mountPath": "/etc/hosts", "name": NAME, "subPath": "hosts"});
        pod.each(containers, |container| {
            let has_own =
                container.node().items_at("volumeMounts").iter().any(|it| it.text_at("mountPath") == "/etc/hosts");
            if has_own { Ok(()) } else { container.push("volumeMounts", mount.clone()) }
        })?;
    }
    pod.push("spec.volumes", node!({"emptyDir": Map::default(), "name": NAME}))?;
    let mut container = Some(init_container(pass, script));
    pod.ensure("spec.initContainers", |list| list.list().map(|list| drop(list.splice(..0, container.take()))))?;
    pass.notes.initial_annotations.push(REWRITTEN);
    pod.insert("metadata.annotations", REWRITTEN, "true")
}

fn init_container<'a>(pass: &Pass<'a>, script: String) -> Node<'a> {
    let rules = &pass.tenant.rules.pods.rewrite_hosts;
    node!({
        "args": [Node::from("-c"), script.into()],
        "command": ["sh"],
        "image": rules.image.as_str(),
        "name": NAME,
        "resources": &rules.resources,
        "securityContext": node!({
            "allowPrivilegeEscalation": false,
            "capabilities": node!({"drop": ["ALL"]}),
            "runAsGroup": UNPRIVILEGED_ID,
            "runAsNonRoot": true,
            "runAsUser": UNPRIVILEGED_ID,
            "seccompProfile": node!({"type": "RuntimeDefault"}),
        }),
        "volumeMounts": [node!({"mountPath": "/hosts", "name": NAME})],
    })
}
