//! A Service's update keeps the addresses and ports that the host allocated, where they still apply.

use std::collections::HashSet;

use super::{
    addresses::{self, ADDRESS_FIELDS},
    ports::{NodePorts, has_node_ports, port_protocol},
};
use crate::{
    error::Result,
    object::{Edit, Object},
    reconcile::Merge,
};

pub const MERGE: Merge = Merge {
    record: |update, wanted| {
        let (rest, choices) = addresses::split(update.source, wanted)?;
        for (field, choice) in &choices {
            addresses::record(update, field, choice);
        }
        (Merge::BY_FIELD.record)(update, &rest)
    },
    update: |update, wanted, plan| {
        let (current, (rest, choices)) = (plan.object(), addresses::split(update.source, wanted)?);
        update.patch(wanted, plan, |update, copy| {
            update.merge_fields(&rest, copy)?;
            copy.each("spec", |spec| addresses::merge(update, &choices, spec))?;
            keep_allocations(current, copy)
        })
    },
    ..Merge::BY_FIELD
};

fn keep_allocations<'a>(current: &'a Object<'a>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    if current.tree.get("spec") == copy.node().get("spec") {
        return Ok(());
    }
    let allocated = NodePorts::of(&current.view().at("spec")?)?;
    copy.each("spec", |spec| {
        let kind = spec.text("type")?;
        if kind == "ExternalName" {
            for field in ADDRESS_FIELDS {
                spec.remove(field)?;
            }
        }
        if kind != "LoadBalancer" || spec.view().text("externalTrafficPolicy")? != "Local" {
            spec.remove("healthCheckNodePort")?;
        }
        if !has_node_ports(&kind) {
            return spec.remove("ports[*].nodePort").map(drop);
        }
        let mut taken = HashSet::new();
        for port in spec.view().items("ports")? {
            taken.insert((port.integer("nodePort")?, port_protocol(&port)?.to_owned()));
        }
        spec.each("ports[*]", |port| {
            let view = port.view();
            let kept = if view.get("nodePort")?.is_none() { allocated.for_port(&view)? } else { None };
            let is_free = kept.is_some() && taken.insert((kept, port_protocol(&view)?.to_owned()));
            if is_free { port.set("nodePort", kept) } else { Ok(()) }
        })
    })
}
