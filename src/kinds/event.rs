//! Events about the tenant's copies, told in the virtual cluster's names.

use crate::{
    context::Need,
    error::{Error, Reason, Result},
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
    ..Kind::PLAIN
};

pub static NEW_EVENT: Kind = Kind { api_version: "events.k8s.io/v1", name: "Event", flow: EVENT.flow, ..Kind::PLAIN };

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
    let on_host = OnHost { name: subject.text("name")?, namespace: tenant.id.namespace(), uid: subject.text("uid")? };
    let coverage = Coverage::find(tenant, group_of(api_version), kind)
        .filter(|coverage| matches!(coverage.kind.flow, Flow::ToHost) && coverage.naming.is_namespaced());
    let Some(coverage @ Coverage { naming, .. }) =
        coverage.filter(|_| subject.node().is_some_and(|it| it.text_at("namespace") == on_host.namespace))
    else {
        return Ok(Answer::only(Action::Skip));
    };

    let original = match original_of(tenant.id.names(naming), request.related, [api_version, kind], on_host.name)? {
        Original::Found(original) if !naming.is_api_service(&original.name, &original.namespace) => original,
        Original::Needs(need) if !naming.is_api_service(&need.objects.name, &need.objects.namespace) => {
            return Ok(Answer::needing(need));
        }
        _ => return Ok(Answer::only(Action::Skip)),
    };

    let mut copy = Node::Map(event.tree.as_map().cloned().unwrap_or_default());
    retell(tenant, fields, event, &on_host, original, &mut event.edit(&mut copy))?;
    let whole =
        Need { is_whole: true, ..ObjectRef::new(api_version, kind, &original.namespace, &original.name).into() };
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
    let Some(current) = &request.current else {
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
    })
}
