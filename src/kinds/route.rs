//! The routes of the Gateway API.

use super::reference_grant::{GROUP, deny, rename_all};
use crate::{
    allowance::Allowance,
    context::Lookup,
    error::{Error, Reason, Result},
    kinds::Kind,
    object::{Edit, Node, Object, ObjectRef, View},
    selector::Selector,
    translate::{
        Pass, limits,
        references::{self, Target},
    },
};

const ROUTE: Kind = Kind {
    api_version: "gateway.networking.k8s.io/v1",
    rewrite,
    mutable: &["spec.parentRefs", "spec.hostnames", "spec.rules"],
    way_back: |back| back.mirror(|back, status| back.restore_names(status, "parents[*].parentRef")),
    ..Kind::PLAIN
};

pub static HTTP_ROUTE: Kind = Kind { name: "HTTPRoute", ..ROUTE };
pub static GRPC_ROUTE: Kind = Kind { name: "GRPCRoute", ..ROUTE };
pub static TLS_ROUTE: Kind = Kind { name: "TLSRoute", ..ROUTE };
pub static TCP_ROUTE: Kind = Kind { api_version: "gateway.networking.k8s.io/v1alpha2", name: "TCPRoute", ..ROUTE };
pub static UDP_ROUTE: Kind = Kind { api_version: "gateway.networking.k8s.io/v1alpha2", name: "UDPRoute", ..ROUTE };

const FILTER_REFERENCES: &[&str] =
    &["filters[*].requestMirror.backendRef", "filters[*].externalAuth.backendRef", "filters[*].extensionRef"];

fn rewrite<'a>(pass: &mut Pass<'a>, route: &mut Edit<'_, 'a>) -> Result<()> {
    pass.rule("references", route, |pass, route| {
        route.each("spec.parentRefs", |parents| attach_all(pass, parents))?;
        route.each("spec.rules[*]", |rule| {
            rename_all(pass, rule, &["backendRefs[*]"], "Service")?;
            rename_all(pass, rule, FILTER_REFERENCES, "Service")?;
            rule.each("backendRefs[*]", |backend| rename_all(pass, backend, FILTER_REFERENCES, "Service"))
        })
    })
}

/// A listener that a parent reference addresses, and that could carry the route.
struct Listener<'a> {
    name: &'a str,
    port: Option<i64>,
    hostname: &'a str,
    /// By the virtual cluster's `allowedRoutes`.
    admits: bool,
}

/// Every listener on the host admits every route of the tenant's. So where only some do in the virtual cluster, the
/// route names those.
fn attach_all<'a>(pass: &mut Pass<'a>, parents: &mut Edit<'_, 'a>) -> Result<()> {
    let written = parents.list()?.len();
    limits::check(written, limits::PARENTS, "parents", parents.view().trail())?;
    let (mut attached, mut spare) = (Vec::new(), limits::PARENTS - written);
    parents.each("[*]", |parent| {
        let references = match attach(pass, parent)? {
            Some(listeners) => name_listeners(pass, parent, listeners, 1 + spare)?,
            None => vec![parent.node().clone()],
        };
        spare = (1 + spare).saturating_sub(references.len());
        attached.extend(references);
        Ok(())
    })?;
    parents.replace(attached);
    Ok(())
}

/// Renames one parent, and returns its listeners if only some of them admit the route.
fn attach<'a>(pass: &mut Pass<'a>, parent: &mut Edit<'_, 'a>) -> Result<Option<Vec<Listener<'a>>>> {
    let group = if parent.view().get("group")?.is_some() { parent.text("group")? } else { GROUP.into() };
    let kind = Some(parent.text("kind")?).filter(|kind| !kind.is_empty()).unwrap_or("Gateway".into());
    let view = parent.view();
    let namespace = view.optional_text("namespace")?.unwrap_or(pass.namespace());
    let gateway = if group == GROUP && kind == "Gateway" {
        pass.look_up(ObjectRef::new(ROUTE.api_version, "Gateway", namespace, view.required_text("name")?))?
    } else {
        Lookup::Absent
    };
    let listeners = gateway.found().map(|gateway| addressed(pass, gateway, &view)).transpose()?.unwrap_or_default();
    let any_refuses = listeners.iter().any(|listener| !listener.admits);
    // With no listener to judge by, a route of another namespace stays out: one could be added later.
    let is_guarded = any_refuses || (namespace != pass.namespace() && !matches!(gateway, Lookup::Unknown));
    if is_guarded && !listeners.iter().any(|listener| listener.admits) {
        let way_out = if gateway.found().is_none() && kind == "Gateway" {
            "this Gateway of another namespace does not exist; create it first".to_owned()
        } else {
            format!("no listener of this parent admits routes of {}; widen its allowedRoutes", pass.namespace())
        };
        return deny(pass, parent, way_out).map(|()| None);
    }
    references::rename(pass, parent, Target { group: &group, kind: &kind }, "name", Some("namespace"))?;
    Ok(any_refuses.then_some(listeners))
}

fn addressed<'a>(pass: &mut Pass<'a>, gateway: &'a Object<'a>, parent: &View<'_, '_>) -> Result<Vec<Listener<'a>>> {
    let (section, wanted_port) = (parent.optional_text("sectionName")?, parent.integer("port")?);
    let mut listeners = Vec::new();
    for listener in gateway.view().items("spec.listeners")? {
        let (name, port) = (listener.text("name")?, listener.integer("port")?);
        let is_addressed =
            section.is_none_or(|section| section == name) && (wanted_port.is_none() || wanted_port == port);
        if is_addressed && carries(listener.text("protocol")?, &pass.source.kind) {
            let (hostname, admits) = (listener.text("hostname")?, admits(pass, gateway, &listener)?);
            listeners.push(Listener { name, port, hostname, admits });
        }
    }
    Ok(listeners)
}

/// At most `room` references that reach the admitting listeners and no others.
fn name_listeners<'a>(
    pass: &mut Pass<'a>,
    parent: &mut Edit<'_, 'a>,
    mut listeners: Vec<Listener<'a>>,
    room: usize,
) -> Result<Vec<Node<'a>>> {
    let mut names: Vec<_> = listeners.iter().filter(|it| it.admits).map(|it| it.name).collect();
    if names.len() > room {
        let view = pass.source.view();
        let hostnames = view.texts("spec.hostnames")?;
        let price = hostnames.iter().map(|hostname| Allowance::STEP + hostname.len()).sum::<usize>();
        pass.spend(price.saturating_mul(listeners.len()), view.trail().along("spec.hostnames"))?;
        listeners.retain(|it| hostnames.is_empty() || hostnames.iter().any(|own| hostnames_meet(own, it.hostname)));
        let (admitting, refusing): (Vec<_>, Vec<_>) = listeners.iter().partition(|listener| listener.admits);
        let common_port = admitting.first().and_then(|first| first.port).filter(|&port| {
            admitting.iter().all(|it| it.port == Some(port)) && refusing.iter().all(|it| it.port != Some(port))
        });
        if refusing.is_empty() || common_port.is_some() {
            if !refusing.is_empty() {
                parent.set("port", common_port)?;
            }
            return Ok(vec![parent.node().clone()]);
        }
        // With none left, any one of them says why: its hostname does not match.
        names = if admitting.is_empty() {
            names.split_off(names.len() - 1)
        } else {
            admitting.iter().map(|it| it.name).collect()
        };
    }
    if names.len() > room {
        let (view, count) = (parent.view(), names.len());
        let way_out = format!(
            "only {count} of this parent's listeners admit the route, and the host's copy has room to name {room}; \
             give the route hostnames, a port or a sectionName, or split it"
        );
        if pass.current().is_none() {
            return Err(Error::new(Reason::TooLarge, view.trail(), way_out));
        }
        // An existing copy must still lose the listeners that no longer admit it.
        pass.warn("listeners-dropped", view.trail(), way_out);
        names.truncate(room);
    }
    names.into_iter().map(|name| parent.set("sectionName", name).map(|()| parent.node().clone())).collect()
}

/// Whether a request could have both hostnames. Either may start with `*.`, and a listener's may be empty.
fn hostnames_meet(route: &str, listener: &str) -> bool {
    let includes = |wide: &str, narrow: &str| wide.strip_prefix('*').is_some_and(|suffix| narrow.ends_with(suffix));
    listener.is_empty() || route == listener || includes(route, listener) || includes(listener, route)
}

/// Whether a listener of `protocol` could take a route of `kind`. An implementation's own protocol could take any.
fn carries(protocol: &str, kind: &str) -> bool {
    match protocol {
        "HTTP" | "HTTPS" => matches!(kind, "HTTPRoute" | "GRPCRoute"),
        "TLS" => matches!(kind, "TLSRoute" | "TCPRoute"),
        "TCP" => kind == "TCPRoute",
        "UDP" => kind == "UDPRoute",
        _ => true,
    }
}

fn admits(pass: &mut Pass<'_>, gateway: &Object<'_>, listener: &View<'_, '_>) -> Result<bool> {
    Ok(match listener.text("allowedRoutes.namespaces.from")? {
        "All" => true,
        "Same" | "" => gateway.namespace == pass.namespace(),
        "Selector" => {
            match (Selector::read(listener, "allowedRoutes.namespaces.selector")?, pass.look_up_namespace()?) {
                (Some(selector), Lookup::Found(namespace)) => selector.matches(|key| namespace.label(key)),
                (_, lookup) => matches!(lookup, Lookup::Unknown),
            }
        }
        _ => false,
    })
}
