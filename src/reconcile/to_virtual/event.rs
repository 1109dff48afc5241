//! Events about the tenant's copies, told in the virtual cluster's names.

use crate::{
    context::{Need, Related},
    error::{Error, Reason, Result},
    object::{Edit, Map, Node, Object, ObjectRef, group_of, node},
    reconcile::{Action, Answer, Side, Verb, Write, plan::Plan},
    tenant::{Tenant, keys},
    translate::{Coverage, Lifecycle, Naming},
};

/// What the two Event APIs call the same things.
#[derive(Clone, Copy)]
pub struct Fields {
    subject: &'static str,
    message: &'static str,
}

impl Fields {
    /// `None` if `object` is no Event.
    pub fn of(object: &Object<'_>) -> Option<Self> {
        match (object.group(), object.kind.as_ref()) {
            ("", "Event") => Some(Self { subject: "involvedObject", message: "message" }),
            ("events.k8s.io", "Event") => Some(Self { subject: "regarding", message: "note" }),
            _ => None,
        }
    }
}

pub fn sync<'a>(
    tenant: &Tenant,
    related: Related<'a>,
    fields: Fields,
    event: &'a Object<'a>,
    current: Option<&'a Object<'a>>,
) -> Result<Answer<'a>> {
    let view = event.view();
    let subject = view.at(fields.subject)?;
    let (api_version, kind) = (subject.optional_text("apiVersion")?.unwrap_or("v1"), subject.text("kind")?);
    let on_host = OnHost { name: subject.text("name")?, namespace: tenant.id.namespace(), uid: subject.text("uid")? };
    let naming = Coverage::find(tenant, group_of(api_version), kind)
        .filter(|coverage| coverage.kind.lifecycle != Lifecycle::Workload && coverage.naming.is_namespaced())
        .map(|coverage| coverage.naming);
    let Some(naming) = naming.filter(|_| subject.node().is_some_and(|it| it.text_at("namespace") == on_host.namespace))
    else {
        return Ok(Answer::only(Action::Skip));
    };

    let candidates = ObjectRef::new(api_version, kind, "", "");
    let is_original =
        |object: &&Object<'_>| naming.host_name(&tenant.id, &object.name, &object.namespace) == on_host.name;
    let Some(original) = related.matching(&candidates)?.into_iter().find(is_original) else {
        return Ok(match guess_original(tenant, naming, on_host.name, candidates).map(Need::from) {
            Some(wanted) if !related.covers(&wanted)? => Answer::needing(wanted),
            _ => Answer::only(Action::Skip),
        });
    };

    let mut copy = Node::Map(event.tree.as_map().cloned().unwrap_or_default());
    retell(tenant, fields, event, &on_host, original, &mut event.edit(&mut copy))?;
    let Some(current) = current else {
        let write = Write::to(Side::Virtual, Verb::Create, &copy, None);
        return Ok(Answer::create(copy, vec![write]));
    };
    if [copy.text_at("metadata.namespace"), copy.text_at("metadata.name")] != [&current.namespace, &current.name] {
        let message = "is not the virtual Event of this host Event; ask without `current` to learn its name";
        return Err(Error::new(Reason::NotOurs, "current.metadata.name", message));
    }
    let mut plan = Plan::new(Side::Virtual, current);
    // All that changes when an event repeats.
    plan.step("", |held| {
        ["count", "lastTimestamp", "series", "deprecatedCount", "deprecatedLastTimestamp", fields.message]
            .iter()
            .try_for_each(|field| held.set(field, copy.get(field).cloned()))
    })?;
    Ok(plan.into_answer())
}

/// The object that an event is about, as the host knows it.
struct OnHost<'a> {
    name: &'a str,
    namespace: &'a str,
    uid: &'a str,
}

/// What to look up to find the original of `host_name`: one object where the name tells, all of the kind where it is
/// hashed or ambiguous, and nothing where it cannot be this tenant's.
fn guess_original(tenant: &Tenant, naming: Naming, host_name: &str, all: ObjectRef) -> Option<ObjectRef> {
    const SHORTEST_HASHED: usize = 62;
    let stem = host_name.strip_suffix(tenant.id.name()).and_then(|stem| stem.strip_suffix("-x-"));
    match stem.and_then(|stem| stem.split_once("-x-").filter(|split| Some(*split) == stem.rsplit_once("-x-"))) {
        Some((name, namespace)) => Some(ObjectRef { name: name.into(), namespace: namespace.into(), ..all }),
        None => (stem.is_some() || host_name.len() >= SHORTEST_HASHED || naming == Naming::Short).then_some(all),
    }
}

fn retell<'a>(
    tenant: &Tenant,
    fields: Fields,
    event: &'a Object<'a>,
    on_host: &OnHost<'_>,
    original: &'a Object<'a>,
    copy: &mut Edit<'_, 'a>,
) -> Result<()> {
    let (name, namespace) = (original.name.as_ref(), original.namespace.as_ref());
    let own_name =
        event.name.strip_prefix(on_host.name).map_or_else(|| event.name.to_string(), |rest| [name, rest].concat());
    let mut annotations = event.annotations().cloned().unwrap_or_default();
    annotations
        .retain(|key, _| !key.starts_with(keys::BOOKKEEPING_PREFIX) && !tenant.rules.annotations.exclude.contains(key));
    let present = |map: Option<Map<'a>>| map.filter(|map| !map.is_empty());
    let metadata = node!({
        "annotations": present(Some(annotations)), "labels": present(event.labels().cloned()),
        "name": own_name, "namespace": namespace,
    });
    copy.set("metadata", metadata)?;
    // A second object, which only the host can resolve.
    copy.remove("related")?;
    copy.each(fields.subject, |subject| {
        subject.set("name", name)?;
        subject.set("namespace", namespace)?;
        subject.set("uid", original.view().optional_text("metadata.uid")?)?;
        subject.set("resourceVersion", original.view().optional_text("metadata.resourceVersion")?)
    })?;
    copy.rewrite_text(fields.message, |message| {
        let spellings = [
            ([on_host.namespace, "/", on_host.name].concat(), [namespace, "/", name].concat()),
            ([on_host.name, "_", on_host.namespace].concat(), [name, "_", namespace].concat()),
            (on_host.name.to_owned(), name.to_owned()),
            (on_host.uid.to_owned(), original.uid.to_string()),
        ];
        // A replacement that is no longer than a real uid or name keeps the message from growing without bound.
        let real =
            spellings.into_iter().filter(|(from, to)| from.len() >= SHORTEST_REPLACED && to.len() <= LONGEST_NAME);
        Some(real.fold(message.to_owned(), |message, (from, to)| message.replace(&from, &to)))
    })
}

const SHORTEST_REPLACED: usize = 8;
const LONGEST_NAME: usize = 63 + 1 + 253;
