//! Events about the tenant's copies, told in the virtual cluster's names.

use crate::{
    context::{Lookup, Need},
    error::{Error, Reason, Result},
    flows::CLUSTER_EVENTS,
    kinds::{Coverage, Flow, FromHost, Kind},
    object::{Edit, Map, Node, Object, ObjectRef, group_of, node},
    reconcile::{
        Action, Answer, Glossary, Request, Side, Verb, Write,
        originals::{Original, original_of},
        plan::Plan,
    },
    rules::Tenant,
    tenant::keys,
    translate::Purpose,
};

pub static EVENT: Kind = Kind {
    api_version: "v1",
    name: "Event",
    flow: Flow::FromHost(FromHost { sync, source_is_gone: |_| Ok(Answer::only(Action::Skip)) }),
    unread: &["metadata.managedFields"],
    ..Kind::PLAIN
};

/// Another view of the same objects, so a syncer need not watch it.
pub static NEW_EVENT: Kind =
    Kind { api_version: "events.k8s.io/v1", name: "Event", flow: EVENT.flow, demand: |_| None, ..Kind::PLAIN };

/// All that changes when an event repeats, but for its text.
const REPEATS: [&str; 5] = ["count", "lastTimestamp", "series", "deprecatedCount", "deprecatedLastTimestamp"];

/// What the two Event APIs call the same things.
#[derive(Clone, Copy)]
struct Fields {
    subject: &'static str,
    message: &'static str,
}

fn sync<'a>(tenant: &'a Tenant, request: &'a Request<'a>, event: &'a Object<'a>) -> Result<Answer<'a>> {
    let fields = match event.group() {
        "" => Fields { subject: "involvedObject", message: "message" },
        _ => Fields { subject: "regarding", message: "note" },
    };
    let view = event.view();
    let subject = view.at(fields.subject)?;
    let (api_version, kind) = (subject.optional_text("apiVersion")?.unwrap_or("v1"), subject.text("kind")?);
    let on_host = OnHost { name: subject.text("name")?, uid: subject.text("uid")? };
    let within = subject.text("namespace")?;
    let Some(coverage @ Coverage { naming, .. }) = Coverage::find(tenant, group_of(api_version), kind).filter(|it| {
        matches!(it.kind.flow, Flow::ToHost)
            && !it.stays_virtual()
            && within == tenant.id.names(it.naming).host_namespace()
    }) else {
        return Ok(Answer::only(Action::Skip));
    };
    let names = tenant.id.names(naming);
    // An Event that has been told depends on its object no longer, so that object's changes cost no calls for it.
    if let Some(object) = names.to_virtual(on_host.name).certain()
        && let Lookup::Found(told) = told(request, &virtual_event(event, &on_host, object))?
        && request.current.is_none()
        && REPEATS.iter().all(|field| told.tree.get(field) == event.tree.get(field))
    {
        return Ok(Plan::new(Side::Virtual, told).into_answer());
    }

    let original = match original_of(names, request.related, [api_version, kind], on_host.name)? {
        Original::Found(original) if !naming.is_api_service(&original.name, &original.namespace) => original,
        Original::Needs(need) if !naming.is_api_service(&need.objects.name, &need.objects.namespace) => {
            return Ok(Answer::needing(need));
        }
        _ => return Ok(Answer::only(Action::Skip)),
    };

    let mut copy = Node::Map(event.tree.as_map().cloned().unwrap_or_default());
    let object = (&*original.name, naming.namespace(&original.namespace));
    let place = virtual_event(event, &on_host, object);
    let told = told(request, &place)?;
    retell(tenant, event, &place.objects, &mut event.edit(&mut copy))?;
    event.edit(&mut copy).each(fields.subject, |subject| {
        subject.set("name", object.0)?;
        subject.set("namespace", Some(object.1).filter(|namespace| !namespace.is_empty()))?;
        subject.set("uid", original.view().optional_text("metadata.uid")?)?;
        subject.set("resourceVersion", original.view().optional_text("metadata.resourceVersion")?)
    })?;
    let whole = Need { is_whole: true, ..ObjectRef::new(api_version, kind, object.1, object.0).into() };
    // It comes twice when it was first sent trimmed.
    let fullest = request.related.matching(&whole.objects)?.into_iter().max_by_key(|it| it.tree.weight());
    let subject = (coverage, fullest.unwrap_or(original));
    let glossary = Glossary::new(tenant, request, subject, [on_host.name, on_host.uid], Purpose::Placement);
    if let Some(message) = view.optional_text(fields.message)? {
        event.edit(&mut copy).set(fields.message, glossary.reword(message)?)?;
    }
    // A Secret names nothing, and its values are never asked for.
    let may_ask = !original.is("", "Secret") && request.related.failure().is_none();
    if glossary.has_read_subject() && may_ask && !request.related.covers(&whole)? {
        return Ok(Answer::needing(whole));
    }
    let current = match told {
        Lookup::Found(current) => current,
        Lookup::Unknown => return Ok(Answer::needing(place)),
        Lookup::Absent => {
            let write = Write::to(Side::Virtual, Verb::Create, &copy, None);
            return Ok(Answer::create(copy, vec![write]));
        }
    };
    if [copy.text_at("metadata.namespace"), copy.text_at("metadata.name")] != [&current.namespace, &current.name] {
        let message = "is not the virtual Event of this host Event; ask without `current` to learn its name";
        return Err(Error::new(Reason::NotOurs, "current.metadata.name", message));
    }
    let mut plan = Plan::new(Side::Virtual, current);
    plan.step("", |held| {
        REPEATS.iter().chain([&fields.message]).try_for_each(|field| held.set(field, copy.get(field).cloned()))
    })?;
    Ok(plan.into_answer())
}

/// The object that an event is about, as the host knows it.
struct OnHost<'a> {
    name: &'a str,
    uid: &'a str,
}

/// Where the virtual Event belongs, given the virtual name and namespace of its object.
fn virtual_event(event: &Object<'_>, on_host: &OnHost<'_>, (name, namespace): (&str, &str)) -> Need {
    let name = event.name.strip_prefix(on_host.name).map_or_else(|| event.name.to_string(), |it| [name, it].concat());
    let namespace = if namespace.is_empty() { CLUSTER_EVENTS } else { namespace };
    Need { is_whole: true, ..ObjectRef::new(&event.api_version, &event.kind, namespace, &name).into() }
}

/// The virtual Event. An exchange looks it up, as its caller cannot know the name.
fn told<'a>(request: &'a Request<'a>, place: &Need) -> Result<Lookup<&'a Object<'a>>> {
    match &request.current {
        Some(current) => Ok(Lookup::Found(current)),
        None if request.related.takes_surveys() => request.related.get(place),
        None => Ok(Lookup::Absent),
    }
}

fn retell<'a>(tenant: &Tenant, event: &'a Object<'a>, place: &ObjectRef, copy: &mut Edit<'_, 'a>) -> Result<()> {
    let mut annotations = event.annotations().cloned().unwrap_or_default();
    annotations
        .retain(|key, _| !key.starts_with(keys::BOOKKEEPING_PREFIX) && !tenant.rules.annotations.exclude.contains(key));
    let present = |map: Option<Map<'a>>| map.filter(|map| !map.is_empty());
    let metadata = node!({
        "annotations": present(Some(annotations)), "labels": present(event.labels().cloned()),
        "name": place.name.clone(), "namespace": place.namespace.clone(),
    });
    copy.set("metadata", metadata)?;
    // A second object, which only the host can resolve.
    copy.remove("related").map(drop)
}
