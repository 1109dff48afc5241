//! The pod's host name. With a `subdomain` the kubelet would write the host's namespace into `/etc/hosts`,
//! so an init container writes the virtual name there instead.

use std::collections::HashSet;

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
const AS_FULL_NAME: &str = "spec.setHostnameAsFQDN";
const OVERRIDE: &str = "spec.hostnameOverride";
const OVERRIDE_IS_ON_FROM: u32 = 35;
/// A kubelet cuts a longer one.
const HOST_NAME_BYTES: usize = 63;

/// Without one of its own, a pod's host name would be its copy's name.
pub fn hostname<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    if pass.host_is_before(OVERRIDE_IS_ON_FROM) && !pod.view().text(OVERRIDE)?.is_empty() {
        let message = "a host before Kubernetes 1.35 ignores this by default; set hostname instead";
        pass.warn_unsupported(pod, subject, OVERRIDE, message);
    }
    let Some(name) = subject.name.filter(|name| !name.is_empty()) else { return Ok(()) };
    if pod.view().text("spec.hostname")?.is_empty() {
        let start = name.get(..name.floor_char_boundary(HOST_NAME_BYTES)).unwrap_or(name);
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
    let is_wanted = rules.pods.rewrite_hosts.enabled && pass.source.annotation(OPT_OUT) != Some("true");
    // On the host's network a pod has the node's name, whatever it asks for.
    let as_full_name =
        pod.view().flag(AS_FULL_NAME)? == Some(true) && pod.view().flag("spec.hostNetwork")? != Some(true);
    if subdomain.is_empty() || !(is_wanted || as_full_name) {
        return Ok(());
    }

    let hostname = pod.text("spec.hostname")?;
    // These two go into a script. The namespace and the cluster domain were checked earlier.
    for (path, value) in [("spec.hostname", &hostname), ("spec.subdomain", &subdomain)] {
        if !is_dns_label(value) {
            return Err(pod.view().invalid(path, "must be a DNS label: a-z, 0-9 and '-', 63 at most"));
        }
    }
    let domain = format!(".{subdomain}.{}.svc.{}", pass.namespace(), rules.cluster_domain);
    let full_name = format!("{hostname}{domain}");
    let is_overridden = as_full_name && override_host_name(pass, pod, subject, &full_name)?;
    if !is_wanted {
        return Ok(());
    }
    if is_for_windows(pass, pod)? {
        let message = "a Windows pod's hosts file gets only its short name; the full name still resolves through DNS";
        pass.warn_unsupported(pod, subject, "spec.subdomain", message);
        return Ok(());
    }
    // A host that has switched the override off writes the short name.
    let written =
        if is_overridden { format!("{hostname}({})?", domain.replace('.', r"\.")) } else { hostname.to_string() };
    let script = format!(
        r"sed -E 's/^([^#[:space:]]+[[:space:]]+){written}$/\1{full_name} {hostname}/' /etc/hosts >/hosts/hosts"
    );
    add_init_container(pass, pod, script)
}

/// Does the work of `setHostnameAsFQDN`, which means nothing without the subdomain. Tells whether the host can.
fn override_host_name(
    pass: &mut Pass<'_>,
    pod: &mut Edit<'_, '_>,
    subject: &Subject<'_>,
    full_name: &str,
) -> Result<bool> {
    let message = if pass.host_is_before(OVERRIDE_IS_ON_FROM) {
        "a host before Kubernetes 1.35 cannot do this, so the pod gets its short name; ask for the full one with `hostname -f`"
    } else if full_name.len() > HOST_NAME_BYTES {
        "the full name has more than 63 bytes, so the pod gets its short name; shorten hostname or subdomain"
    } else {
        pod.remove(AS_FULL_NAME)?;
        return pod.set(OVERRIDE, full_name.to_owned()).map(|()| true);
    };
    pass.warn_unsupported(pod, subject, AS_FULL_NAME, message);
    Ok(false)
}

/// The init container is a Linux one.
fn is_for_windows(pass: &Pass<'_>, pod: &Edit<'_, '_>) -> Result<bool> {
    const OS: &str = "kubernetes.io/os";
    let view = pod.view();
    let enforced = pass.tenant.rules.pods.node_selector.get(OS).map(String::as_str);
    let selected = enforced.or(view.map("spec.nodeSelector")?.and_then(|selector| selector.text(OS)));
    Ok(view.optional_text("spec.os.name")?.or(selected) == Some("windows"))
}

fn add_init_container<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, script: String) -> Result<()> {
    let name = free_name(pod.node());
    for containers in ["spec.containers[*]", "spec.initContainers[*]"] {
        let mount = node!({"mountPath": "/etc/hosts", "name": name.clone(), "subPath": "hosts"});
        pod.each(containers, |container| {
            let takes_it =
                |list, path| container.node().items_at(list).iter().any(|it| it.text_at(path) == "/etc/hosts");
            let has_own = takes_it("volumeMounts", "mountPath") || takes_it("volumeDevices", "devicePath");
            if has_own { Ok(()) } else { container.push("volumeMounts", mount.clone()) }
        })?;
    }
    pod.push("spec.volumes", node!({"emptyDir": Map::default(), "name": name.clone()}))?;
    // Such a pod's containers share its resources, and none may ask for more.
    let is_shared = ["spec.resources.requests", "spec.resources.limits"]
        .iter()
        .any(|path| pod.node().find(path).is_some_and(|it| !it.is_empty()));
    let mut container = Some(init_container(pass, name, script, is_shared));
    pod.ensure("spec.initContainers", |list| list.list().map(|list| drop(list.splice(..0, container.take()))))?;
    pass.notes.initial_annotations.push(REWRITTEN);
    pod.insert("metadata.annotations", REWRITTEN, "true")
}

/// For the container and its volume.
fn free_name(pod: &Node<'_>) -> String {
    let lists = ["spec.containers", "spec.initContainers", "spec.ephemeralContainers", "spec.volumes"];
    let taken: HashSet<_> = lists.into_iter().flat_map(|list| pod.names_at(list)).collect();
    let numbered = (1..=taken.len()).map(|number| format!("{NAME}-{number}"));
    std::iter::once(NAME.to_owned()).chain(numbered).find(|name| !taken.contains(name.as_str())).unwrap_or_default()
}

fn init_container<'a>(pass: &Pass<'a>, name: String, script: String, shares_resources: bool) -> Node<'a> {
    let rules = &pass.tenant.rules.pods.rewrite_hosts;
    node!({
        "args": [Node::from("-c"), script.into()],
        "command": ["sh"],
        "image": rules.image.as_str(),
        "name": name.clone(),
        "resources": (!shares_resources).then_some(&rules.resources),
        "securityContext": node!({
            "allowPrivilegeEscalation": false,
            "capabilities": node!({"drop": ["ALL"]}),
            "runAsGroup": UNPRIVILEGED_ID,
            "runAsNonRoot": true,
            "runAsUser": UNPRIVILEGED_ID,
            "seccompProfile": node!({"type": "RuntimeDefault"}),
        }),
        "volumeMounts": [node!({"mountPath": "/hosts", "name": name})],
    })
}
