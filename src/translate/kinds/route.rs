//! The routes of the Gateway API.

use super::reference_grant::{GROUP, deny, rename_all};
use crate::{
    context::Lookup,
    error::Result,
    object::{Edit, Node, Object, ObjectRef, View},
    selector::Selector,
    translate::{
        Kind, Pass, Status,
        references::{self, Target},
    },
};

const ROUTE: Kind = Kind {
    api_version: "gateway.networking.k8s.io/v1",
    rewrite,
    mutable: &["spec.parentRefs", "spec.hostnames", "spec.rules"],
    status: Status::Mirrored { except: &[], references: &["parents[*].parentRef"] },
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
        route.each("spec.parentRefs", |parents| {
            let mut attached = Vec::new();
            parents.each("[*]", |parent| attach(pass, parent).map(|more| attached.extend(more)))?;
            parents.replace(attached);
            Ok(())
        })?;
        route.each("spec.rules[*]", |rule| {
            rename_all(pass, rule, &["backendRefs[*]"], "Service")?;
            rename_all(pass, rule, FILTER_REFERENCES, "Service")?;
            rule.each("backendRefs[*]", |backend| rename_all(pass, backend, FILTER_REFERENCES, "Service"))
        })
    })
}

/// Which of a parent's listeners take the route, by the virtual cluster's `allowedRoutes`.
enum Admission<'a> {
    All,
    Only(Vec<&'a str>),
}

/// The host's references for one parent. Every listener there admits every route of the tenant's, so where only some do
/// in the virtual cluster, the route names those.
fn attach<'a>(pass: &mut Pass<'a>, parent: &mut Edit<'_, 'a>) -> Result<Vec<Node<'a>>> {
    let group = if parent.view().get("group")?.is_some() { parent.text("group")? } else { GROUP.into() };
    let kind = Some(parent.text("kind")?).filter(|kind| !kind.is_empty()).unwrap_or("Gateway".into());
    let view = parent.view();
    let namespace = view.optional_text("namespace")?.unwrap_or(pass.namespace());
    let gateway = if group == GROUP && kind == "Gateway" {
        pass.look_up(ObjectRef::new(ROUTE.api_version, "Gateway", namespace, view.required_text("name")?))?
    } else {
        Lookup::Absent
    };
    let admission = match gateway {
        Lookup::Found(gateway) => admission(pass, gateway, &view)?,
        Lookup::Absent if namespace != pass.namespace() => Admission::Only(Vec::new()),
        Lookup::Absent | Lookup::Unknown => Admission::All,
    };
    if matches!(&admission, Admission::Only(listeners) if listeners.is_empty()) {
        let way_out =
            format!("no listener of this parent admits routes of {}; widen its allowedRoutes", pass.namespace());
        return deny(pass, parent, way_out).map(|()| vec![parent.node().clone()]);
    }
    references::rename(pass, parent, Target { group: &group, kind: &kind }, "name", Some("namespace"))?;
    match admission {
        Admission::All => Ok(vec![parent.node().clone()]),
        Admission::Only(listeners) => {
            listeners.into_iter().map(|name| parent.set("sectionName", name).map(|()| parent.node().clone())).collect()
        }
    }
}

fn admission<'a>(pass: &mut Pass<'a>, gateway: &'a Object<'a>, parent: &View<'_, '_>) -> Result<Admission<'a>> {
    let (section, port) = (parent.optional_text("sectionName")?, parent.integer("port")?);
    let (mut admitting, mut any_refuses) = (Vec::new(), false);
    for listener in gateway.view().items("spec.listeners")? {
        let name = listener.text("name")?;
        let is_addressed =
            section.is_none_or(|section| section == name) && (port.is_none() || port == listener.integer("port")?);
        if is_addressed && carries(listener.text("protocol")?, &pass.source.kind) {
            if admits(pass, gateway, &listener)? {
                admitting.push(name);
            } else {
                any_refuses = true;
            }
        }
    }
    // With no listener to judge by, a route of another namespace stays out: one could be added later.
    let is_unjudged = admitting.is_empty() && gateway.namespace != pass.namespace();
    Ok(if any_refuses || is_unjudged { Admission::Only(admitting) } else { Admission::All })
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
