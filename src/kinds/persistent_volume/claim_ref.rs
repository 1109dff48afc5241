//! A volume's `claimRef`, which either side may set: the tenant to reserve the volume, the host to bind it.
//!
//! A uid never goes to the host. There it would be that of a claim that is gone, and the volume would be reclaimed.

use crate::{
    error::Result,
    object::{Edit, Node, Object, node},
    reconcile::{
        Merge, Update, WayBack,
        ledger::{Ledger, Place},
        originals::{Original, original_of},
    },
    tenant::{Naming, Origin},
    translate::Pass,
};

const CLAIM_REF: &str = "spec.claimRef";
const CLAIM: &str = "PersistentVolumeClaim";

pub fn rewrite<'a>(pass: &mut Pass<'a>, volume: &mut Edit<'_, 'a>) -> Result<()> {
    volume.each(CLAIM_REF, |claim| {
        claim.remove("uid")?;
        claim.remove("resourceVersion")?;
        // Not among the references: a claim waits for its volume, so the volume cannot wait for the claim.
        let (names, namespace) = (pass.tenant.id.names(Naming::Namespaced), claim.text("namespace")?);
        claim.rewrite_text("name", |name| Some(names.to_host(name, &namespace)))?;
        claim.set("namespace", names.host_namespace())
    })
}

pub const MERGE: Merge = Merge {
    record: |update, wanted| {
        record(update);
        (Merge::BY_FIELD.record)(update, &without_claim(update, wanted)?)
    },
    update: |update, wanted, plan| {
        update.patch(wanted, plan, |update, copy| {
            update.merge_fields(&without_claim(update, wanted)?, copy)?;
            merge(update, wanted.find(CLAIM_REF), copy)
        })
    },
    ..Merge::BY_FIELD
};

fn without_claim<'a>(update: &Update<'_>, wanted: &Node<'a>) -> Result<Node<'a>> {
    let mut rest = wanted.clone();
    update.source.edit(&mut rest).remove(CLAIM_REF)?;
    Ok(rest)
}

fn place() -> Place {
    Place::CHOICES.child("claimRef")
}

fn name_of<'n>(claim: &'n Node<'_>) -> [&'n str; 2] {
    [claim.text_at("namespace"), claim.text_at("name")]
}

/// What the ledger keeps of the virtual volume's claim.
fn entry<'n>(claim: &'n Node<'_>, uid: &'n str) -> Node<'n> {
    name_of(claim).into_iter().chain([uid]).collect()
}

/// Whether the tenant's side has changed since the ledger was written.
fn is_news(ledger: &Ledger, volume: &Object<'_>) -> bool {
    match volume.tree.find(CLAIM_REF) {
        Some(claim) => !ledger.had_value(place(), &entry(claim, claim.text_at("uid"))),
        None => ledger.had(place()),
    }
}

fn record(update: &mut Update<'_>) {
    if let Some(claim) = update.source.tree.find(CLAIM_REF) {
        update.ledger.record_choice(place(), &entry(claim, claim.text_at("uid")));
    }
}

fn merge<'a>(update: &mut Update<'a>, wanted: Option<&Node<'a>>, copy: &mut Edit<'_, 'a>) -> Result<()> {
    record(update);
    if !is_news(&update.ledger, update.source) {
        return Ok(());
    }
    let (held, own) = (copy.node().find(CLAIM_REF), update.source.tree.find(CLAIM_REF));
    let (is_first, is_bound) = (!update.ledger.had(place()), copy.node().text_at("status.phase") == "Bound");
    if let (Some(wanted), Some(held), Some(own)) = (wanted, held, own) {
        if name_of(wanted) == name_of(held) {
            // Only dropping or changing a uid offers a released volume to a new claim of the same name.
            if is_first || is_bound || update.ledger.had_value(place(), &entry(own, "")) {
                return Ok(());
            }
        } else if is_first && is_bound {
            // The host's binder was quicker, and its claim may be in use.
            update.refuse_change(place(), CLAIM_REF);
            return Ok(());
        }
    }
    copy.set(CLAIM_REF, wanted.cloned())
}

pub fn way_back(back: &mut WayBack<'_>) -> Result<()> {
    let own = back.current.tree.find(CLAIM_REF);
    let ledger = Ledger::on(back.host, back.current);
    // The host's claim and phase are then about to change.
    if is_news(&ledger, back.current) && !ledger.is_adopting() {
        return back.take_keys(|_| Ok(()));
    }
    let claim = match back.host.tree.find(CLAIM_REF) {
        Some(on_host) => in_virtual_names(back, on_host)?.or_else(|| own.cloned()),
        None if !ledger.is_adopting() => None,
        None => own.cloned(),
    };
    back.take_keys(|volume| volume.set(CLAIM_REF, claim))?;
    back.take_status(|_, _| Ok(()))
}

/// The host's claim, if the virtual volume does not say as much yet and the claim is the tenant's.
fn in_virtual_names<'a>(back: &mut WayBack<'a>, on_host: &'a Node<'a>) -> Result<Option<Node<'a>>> {
    let (names, [namespace, name]) = (back.tenant.id.names(Naming::Namespaced), name_of(on_host));
    let host_uid = Some(on_host.text_at("uid")).filter(|uid| !uid.is_empty());
    let is_told = back.current.tree.find(CLAIM_REF).is_some_and(|own| {
        names.to_host(own.text_at("name"), own.text_at("namespace")) == name
            && (host_uid.is_none() || !own.text_at("uid").is_empty())
    });
    if is_told || namespace != names.host_namespace() {
        return Ok(None);
    }
    // A later claim of the same name is not the one that released the volume. Any other uid says so.
    let released_by = host_uid.filter(|_| matches!(back.host.tree.text_at("status.phase"), "Released" | "Failed"));
    let (name, namespace, uid) = match original_of(names, back.request.related, ["v1", CLAIM], name)? {
        Original::Found(claim) => (&*claim.name, &*claim.namespace, released_by.or(host_uid.and(Some(&claim.uid)))),
        Original::Absent => match names.to_virtual(name) {
            Origin::Certain { name, namespace } => (name, namespace, released_by),
            Origin::Uncertain { .. } | Origin::Foreign => return Ok(None),
        },
        Original::Needs(need) => {
            back.notes.needs.push(need);
            return Ok(None);
        }
    };
    let uid = uid.filter(|uid| !uid.is_empty());
    Ok(Some(node!({"apiVersion": "v1", "kind": CLAIM, "name": name, "namespace": namespace, "uid": uid})))
}
