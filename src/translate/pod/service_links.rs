//! The environment variables that a kubelet makes of Services, for the virtual cluster's instead of the host's.

use std::collections::HashSet;

use super::{Subject, each_container, env_from::Overrides};
use crate::{
    context::Address,
    error::{Error, Reason, Result},
    kinds::service::port_protocol,
    object::{Edit, MAX_OBJECT_BYTES, Map, Node, Object, ObjectRef, Text, node},
    tenant::Naming,
    translate::{Pass, limits},
};

/// The finding for a pod whose `envFrom` requires what does not exist yet.
pub const ENV_SOURCE_MISSING: &str = "env-source-missing";

/// Names and values. Of two with one name, the later stands.
type Variables = Vec<(Text<'static>, Node<'static>)>;

/// At the least.
const VARIABLES_PER_PORT: usize = 4;
const PRICE_OF_A_VARIABLE: usize = 256;

struct Port<'a> {
    name: &'a str,
    number: i64,
    protocol: &'a str,
}

pub fn rewrite<'a>(pass: &mut Pass<'a>, pod: &mut Edit<'_, 'a>, subject: &Subject<'a>) -> Result<()> {
    let wants_links = pod.view().flag("spec.enableServiceLinks")? != Some(false);
    pod.set("spec.enableServiceLinks", false)?;
    if !subject.starts && !has_new_ephemeral_container(pass, pod) {
        return Ok(());
    }

    let mut variables = Variables::new();
    // In a template that is synced, every new Service would restart the pods.
    if wants_links && !pass.syncs_template(subject) {
        let services = pass.look_up_all(ObjectRef::new("v1", "Service", pass.namespace(), ""))?;
        // Reversed, so that of a Service sent twice the first stands.
        for service in services.unwrap_or_default().into_iter().rev() {
            describe_service(pass, service, &mut variables)?;
            // Its address is the host's only once it is synced.
            if service.tree.text_at("spec.clusterIP") != "None"
                && !Naming::Service.is_api_service(&service.name, &service.namespace)
            {
                pass.notes.inputs.push(ObjectRef::new("v1", "Service", &service.namespace, &service.name));
            }
        }
    }
    let has_links = !variables.is_empty();
    if let Some(address) = pass.kubernetes_ip() {
        describe("kubernetes", address, &[Port { name: "https", number: 443, protocol: "TCP" }], &mut variables);
    }
    if variables.is_empty() {
        return Ok(());
    }
    let variables = Map::from_iter(variables);
    let mut overrides = Overrides::of(&variables);
    add_to_containers(pass, pod, subject, &variables, &mut overrides)?;
    if let Some(source) = overrides.missing.filter(|_| has_links) {
        let message = format!(
            "{source} does not exist yet, so a key of it that is named like a Service's variable will lose to that; \
             create it before the pod, or set enableServiceLinks: false"
        );
        pass.warn(ENV_SOURCE_MISSING, &pod.view().trail().along("spec"), message);
    }
    Ok(())
}

fn has_new_ephemeral_container(pass: &Pass<'_>, pod: &Edit<'_, '_>) -> bool {
    pass.current().is_some_and(|current| {
        let on_host: HashSet<_> = current.tree.names_at("spec.ephemeralContainers").collect();
        pod.node().names_at("spec.ephemeralContainers").any(|name| !on_host.contains(name))
    })
}

fn add_to_containers<'a>(
    pass: &mut Pass<'a>,
    pod: &mut Edit<'_, 'a>,
    subject: &Subject<'a>,
    variables: &Map<'static>,
    overrides: &mut Overrides<'_, 'a>,
) -> Result<()> {
    const JSON_AROUND_ONE: usize = r#"{"name":"","value":""},"#.len();
    let bytes_each = variables.text_bytes() + variables.len() * JSON_AROUND_ONE;
    let mut bytes = 0;
    let running = pass.current().filter(|_| !subject.starts).into_iter().flat_map(|copy| {
        ["spec.containers", "spec.initContainers", "spec.ephemeralContainers"].map(|list| copy.tree.names_at(list))
    });
    let running: HashSet<_> = running.flatten().collect();
    each_container(pod, |container| {
        let view = container.view();
        if running.contains(view.text("name")?) {
            return Ok(());
        }
        bytes += bytes_each;
        if bytes > MAX_OBJECT_BYTES {
            let message =
                "the variables for the namespace's Services make the pod too big; set enableServiceLinks: false";
            return Err(Error::new(Reason::TooLarge, view.trail().along("env"), message));
        }
        pass.spend(bytes_each + variables.len() * PRICE_OF_A_VARIABLE, view.trail().along("env"))?;
        let mut own = view.items("env")?.map(|variable| variable.text("name")).collect::<Result<Vec<_>>>()?;
        own.extend(overrides.in_container(pass, &view)?);
        own.sort_unstable();
        let mut added: Vec<Node<'_>> = variables
            .iter()
            .filter(|(name, _)| own.binary_search(&name.as_ref()).is_err())
            .map(|(name, value)| node!({"name": name.clone(), "value": value.clone()}))
            .collect();
        container.ensure("env", |env| env.list().map(|env| drop(env.splice(..0, added.drain(..)))))
    })
}

fn describe_service(pass: &Pass<'_>, service: &Object<'_>, variables: &mut Variables) -> Result<()> {
    let view = service.view();
    let address = match view.text("spec.clusterIP")? {
        "" | "None" => return Ok(()),
        text => text.parse().map_err(|_| view.invalid("spec.clusterIP", "must be an IP address, None or empty"))?,
    };
    let mut ports = Vec::new();
    for port in view.items("spec.ports")? {
        let number = port.integer("port")?.ok_or_else(|| port.invalid("port", "is required; set it"))?;
        ports.push(Port { name: port.text("name")?, number, protocol: port_protocol(&port)? });
    }
    // Every variable repeats the name, so both are bounded before any is made.
    if service.name.len() > limits::NAME_BYTES {
        return Err(view.invalid("metadata.name", "must have at most 253 bytes"));
    }
    let count = variables.len() + VARIABLES_PER_PORT * ports.len();
    let what = "Service variables for a pod without enableServiceLinks: false";
    limits::check(count, limits::SERVICE_VARIABLES, what, view.trail().along("spec.ports"))?;
    pass.spend(VARIABLES_PER_PORT * ports.len() * PRICE_OF_A_VARIABLE, view.trail().along("spec.ports"))?;
    describe(&service.name, &address, &ports, variables);
    Ok(())
}

fn describe(service: &str, address: &Address, ports: &[Port<'_>], variables: &mut Variables) {
    let shout = |name: &str| name.to_ascii_uppercase().replace('-', "_");
    let (service, host) = (shout(service), address.as_str());
    let [open, close] = if address.is_ipv6() { ["[", "]"] } else { ["", ""] };
    let mut set = |name: &[&str], value: &str| variables.push((name.concat().into(), value.to_owned().into()));

    set(&[&service, "_SERVICE_HOST"], host);
    for (index, port) in ports.iter().enumerate() {
        let (number, protocol) = (port.number.to_string(), port.protocol.to_ascii_lowercase());
        let url = [&protocol, "://", open, host, close, ":", &number].concat();
        if index == 0 {
            set(&[&service, "_SERVICE_PORT"], &number);
            set(&[&service, "_PORT"], &url);
        }
        if !port.name.is_empty() {
            set(&[&service, "_SERVICE_PORT_", &shout(port.name)], &number);
        }
        let prefix = [&service, "_PORT_", &number, "_", &shout(port.protocol)].concat();
        set(&[&prefix], &url);
        set(&[&prefix, "_PROTO"], &protocol);
        set(&[&prefix, "_PORT"], &number);
        set(&[&prefix, "_ADDR"], host);
    }
}
