//! A Service's cluster IPs and IP families: the tenant's where it chose them, and otherwise the host's.

use super::ports::chosen_fields;
use crate::{
    error::Result,
    object::{Edit, Node, Object, View},
    reconcile::{
        Update,
        ledger::{Ledger, Place},
    },
};

const ADDRESS: &str = "clusterIP";
const ADDRESSES: &str = "clusterIPs";
const FAMILIES: &str = "ipFamilies";
const POLICY: &str = "ipFamilyPolicy";
const HEADLESS: &str = "None";

/// The fields of a Service's spec that go with its cluster IP.
pub const ADDRESS_FIELDS: [&str; 4] = [ADDRESS, ADDRESSES, FAMILIES, POLICY];

/// The fields that the tenant chose, and those without which the host would refuse them.
pub fn sent_fields(service: &Object<'_>) -> Result<Vec<&'static str>> {
    let (view, mut fields) = (service.view(), chosen_fields(service, ADDRESS_FIELDS)?);
    let spec = view.at("spec")?;
    if fields.contains(&ADDRESSES) || spec.text(ADDRESS)? == HEADLESS {
        fields.push(ADDRESS);
    }
    for list in [ADDRESSES, FAMILIES] {
        if fields.contains(&list) && spec.list(list)?.len() > 1 {
            fields.push(POLICY);
        }
    }
    Ok(fields)
}

fn is_headless(spec: &Node<'_>) -> bool {
    spec.text_at(ADDRESS) == HEADLESS
}

/// Splits the wanted copy into what merges as any field does, and the choices, which [`merge`] sees to.
pub fn split<'a>(source: &Object<'_>, wanted: &Node<'a>) -> Result<(Node<'a>, Vec<(&'static str, Node<'a>)>)> {
    let (mut rest, mut choices) = (wanted.clone(), Vec::new());
    source.edit(&mut rest).each("spec", |spec| {
        for field in ADDRESS_FIELDS {
            if field != ADDRESS || !is_headless(spec.node()) {
                choices.extend(spec.remove(field)?.filter(|it| it.as_text() != Some("")).map(|it| (field, it)));
            }
        }
        Ok(())
    })?;
    Ok((rest, choices))
}

/// Notes a choice, and tells whether it is news.
pub fn record(update: &mut Update<'_>, field: &str, choice: &Node<'_>) -> bool {
    update.ledger.record_choice(Place::CHOICES.child(field), choice)
}

/// Writes the choices that are news. One that is withdrawn changes nothing, as in Kubernetes.
///
/// A Service can gain or lose a second family. What it has for a family is fixed, unless it is headless.
pub fn merge<'a>(update: &mut Update<'a>, choices: &[(&str, Node<'a>)], spec: &mut Edit<'_, 'a>) -> Result<()> {
    let mut news: Vec<_> = choices.iter().filter(|(field, choice)| record(update, field, choice)).collect();
    // A Service that has two families needs the policy that says so.
    let policy = news.iter().find(|(field, _)| *field == POLICY).map(|(_, policy)| policy.clone());
    news.retain(|(field, _)| *field != POLICY);
    let mut has_conflict = false;
    for (field, choice) in news {
        let held = spec.node().get(field).filter(|_| *field != FAMILIES || !is_headless(spec.node()));
        let (wanted, held) = (as_list(choice), held.map(as_list).unwrap_or_default());
        if wanted.iter().zip(held).any(|(wanted, held)| wanted != held) {
            update.refuse_change(Place::CHOICES.child(field), &["spec.", field].concat());
            has_conflict = true;
        } else if wanted.len() > held.len() && !has_conflict {
            spec.set(field, choice.clone())?;
        }
    }
    if let Some(policy) = policy {
        spec.set(POLICY, policy)?;
    }
    if spec.view().text(POLICY)? == "SingleStack" {
        for field in [ADDRESSES, FAMILIES] {
            spec.each(field, |list| list.list().map(|list| list.truncate(1)))?;
        }
    }
    Ok(())
}

fn as_list<'n, 'a>(value: &'n Node<'a>) -> &'n [Node<'a>] {
    value.as_list().unwrap_or(std::slice::from_ref(value))
}

/// Whether the tenant chose a policy that the host has yet to hear of.
pub fn is_policy_pending(host: &Object<'_>, service: &Object<'_>) -> Result<bool> {
    let [on_host, own] = [host, service].map(|side| side.tree.get("spec").and_then(|spec| spec.get(POLICY)));
    let Some(own) = own.filter(|_| own != on_host) else { return Ok(false) };
    Ok(sent_fields(service)?.contains(&POLICY)
        && !Ledger::on(host, service).had_value(Place::CHOICES.child(POLICY), own))
}

/// Gives a virtual Service's spec the host's addresses, and tells whether that changes one that it had.
pub fn take<'a>(host: &View<'_, 'a>, spec: &mut Edit<'_, 'a>) -> Result<bool> {
    let own = spec.view();
    let (addresses, own_addresses) = (host.list(ADDRESSES)?, own.list(ADDRESSES)?);
    // Under this policy each cluster gives as many addresses as it has families, whatever it is told.
    let kept = (own.text(POLICY)? == "PreferDualStack" && !own_addresses.is_empty()).then_some(own_addresses.len());
    let is_new = own.text(ADDRESS)?.is_empty();
    let changes = (!is_new && host.text(ADDRESS)? != own.text(ADDRESS)?)
        || addresses.iter().zip(own_addresses).any(|(address, own)| address != own)
        || (kept.is_none() && !addresses.is_empty() && !own_addresses.is_empty() && addresses != own_addresses);
    if changes || is_new {
        for field in ADDRESS_FIELDS.into_iter().filter(|field| *field != POLICY || kept.is_none()) {
            spec.set(field, host.get(field)?.cloned())?;
        }
        for field in [ADDRESSES, FAMILIES] {
            spec.each(field, |list| list.list().map(|list| list.truncate(kept.unwrap_or(usize::MAX))))?;
        }
    }
    Ok(changes)
}
