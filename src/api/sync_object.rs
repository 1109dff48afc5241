//! `SyncObject`.

use foldhash::HashMap;
use prost::Message;

use super::{
    Call, Rpc, convert,
    input::{Form, Input},
    proto::{self, Summary, SyncObjectRequest, SyncObjectResponse},
};
use crate::{
    allowance::Allowance,
    context::{Catalog, Inquiry, LookUp, Need, Row, Topic},
    error::{Error, Result},
    exchange::{self, Exchange, Prerequisite, Role, exchange},
    object::{Node, Object, ObjectRef, group_of},
    reconcile::Write,
    rules::Tenant,
};

/// Each topic's `side`, `summary` and `hosts_own`.
const TOPICS: [(Topic, (proto::Side, Summary, bool)); 7] = [
    (Topic::Objects, (proto::Side::Virtual, Summary::Unspecified, false)),
    (Topic::Owners, (proto::Side::Virtual, Summary::Distinct, false)),
    (Topic::Count, (proto::Side::Virtual, Summary::Counted, false)),
    (Topic::HostCount, (proto::Side::Host, Summary::Counted, false)),
    (Topic::HostMetadata, (proto::Side::Host, Summary::Unspecified, false)),
    (Topic::Copies, (proto::Side::Host, Summary::Distinct, false)),
    (Topic::Originals, (proto::Side::Host, Summary::Unspecified, true)),
];

impl Rpc for SyncObjectRequest {
    const NAME: &str = "SyncObject";
    const ANSWER: fn(&Tenant, Self, &Call) -> Result<Self::Response> = sync_object;
    type Response = SyncObjectResponse;

    fn findings(response: &Self::Response) -> impl IntoIterator<Item = &proto::Finding> {
        &response.findings
    }

    fn failed_items(response: &Self::Response) -> impl IntoIterator<Item = &proto::ItemError> {
        &response.refusal
    }
}

/// Says what to do about both sides of an object.
fn sync_object(tenant: &Tenant, request: SyncObjectRequest, call: &Call) -> Result<SyncObjectResponse> {
    let allowance = Allowance::for_request(request.encoded_len());
    let subject = request.subject.ok_or_else(|| Error::invalid("subject", "is required; name the object"))?.into();
    let cluster = convert::cluster(request.cluster)?;
    let virtual_input = request.virtual_object.map(|object| Input::new(object, "virtual_object")).transpose()?;
    let host_input = request.host_object.map(|object| Input::new(object, "host_object")).transpose()?;
    let parse = |side| Input::parse(side).inspect(|object| call.concerns(object));
    let (virtual_object, host_object) =
        (virtual_input.as_ref().map(parse).transpose()?, host_input.as_ref().map(parse).transpose()?);

    let sent = request.look_ups.into_iter().enumerate().map(Sent::read).collect::<Result<Vec<_>>>()?;
    let (objects, looked_up, inquiry) = Sent::parse_all(&sent)?;
    let catalog = Catalog::new(&objects, looked_up).failing(&request.look_up_failure).within(&inquiry);

    let sides = [virtual_object.as_ref(), host_object.as_ref()];
    let related = catalog.related(&allowance);
    let mut asked = exchange::Request::new(tenant, &subject, !request.unused, sides, related, cluster.as_ref())?;
    (asked.is_confirmed, asked.now) = (request.confirmed, (request.now > 0).then_some(request.now));
    asked.is_mirror_only = request.mirror_only;
    let form = virtual_input.as_ref().or(host_input.as_ref()).map_or(Form::Json, Input::form);
    let response = respond(exchange(tenant, &asked)?, form, request.with_objects)?;
    Ok(SyncObjectResponse { look_ups: inquiry.take_made().into_iter().map(Into::into).collect(), ..response })
}

fn respond(exchange: Exchange<'_>, form: Form, with_objects: bool) -> Result<SyncObjectResponse> {
    let (action, settles) = (proto::Action::from(exchange.action()), exchange.settles());
    let Exchange { tenant, request, mut to_host, mut to_virtual, refusal, first, after, mirrors, confirm, .. } =
        exchange;
    let allowance = request.related().allowance;
    let mut writes = Vec::new();
    for answer in [&mut to_host, &mut to_virtual] {
        for write in answer.writes.drain(..) {
            let body = write.body.or_else(|| answer.object.as_ref().map(Node::lend));
            writes.push(convert::write(Write { body, ..write }, form, allowance)?);
        }
    }
    let encode = |object: &Option<Node<'_>>, field| {
        object.as_ref().filter(|_| with_objects).map(|object| form.encode(object, field, 0, allowance)).transpose()
    };
    Ok(SyncObjectResponse {
        action: action.into(),
        writes,
        look_ups: Vec::new(),
        mirrors: convert::each(mirrors),
        first: convert::each(first),
        after: convert::each(after),
        refusal: refusal.map(Into::into),
        confirm,
        virtual_name: request.virtual_name(to_virtual.object.as_ref()).map(Into::into),
        host_name: request.host_name.clone().map(Into::into),
        settles,
        again_after_seconds: exchange.again_after_seconds.unwrap_or_default(),
        virtual_object: encode(&to_virtual.object, "virtual_object")?,
        host_object: encode(&to_host.object, "host_object")?,
        tokens: convert::each(to_host.tokens),
        findings: to_host.findings.into_iter().chain(to_virtual.findings).map(Into::into).collect(),
        revision: Some((&tenant.revision).into()),
    })
}

/// One of a request's look-ups.
pub(super) struct Sent {
    look_up: LookUp,
    found: Vec<Input>,
    counts: Vec<usize>,
}

impl Sent {
    /// The virtual objects that were found, what was looked for, and the summaries.
    pub(super) fn parse_all(sent: &[Self]) -> Result<(Vec<Object<'_>>, Vec<Need>, Inquiry<'_>)> {
        let (mut objects, mut looked_up, mut summaries) = (Vec::new(), Vec::new(), Vec::new());
        // An earlier list may be out of date, and an answer that lists only the later look-up must not rest on it.
        let mut latest = HashMap::<_, HashMap<_, _>>::default();
        for (position, LookUp { need, topic }) in sent.iter().map(|it| &it.look_up).enumerate() {
            let ObjectRef { api_version, kind, namespace, name, .. } = &need.objects;
            if *topic == Topic::Objects && need.label_selector.is_empty() {
                let place = [group_of(api_version), kind, namespace, name];
                latest.entry(&need.more).or_default().insert(place, position);
            }
        }
        for (position, Self { look_up, found, counts }) in sent.iter().enumerate() {
            let found = Input::parse_repeated(found)?;
            if look_up.topic == Topic::Objects {
                let with_same_fields = latest.get(&look_up.need.more);
                let is_latest = |it: &Object<'_>| {
                    let again =
                        with_same_fields.and_then(|all| all.get(&[it.group(), &it.kind, &it.namespace, &it.name]));
                    again.is_none_or(|&again| again <= position)
                };
                objects.extend(found.into_iter().filter(is_latest));
                looked_up.push(look_up.need.clone());
            } else {
                let counts = counts.iter().copied().chain(std::iter::repeat(1));
                summaries.push((
                    look_up.clone(),
                    found.into_iter().zip(counts).map(|(object, count)| Row { object, count }).collect(),
                ));
            }
        }
        Ok((objects, looked_up, Inquiry::new(summaries)))
    }

    pub(super) fn read((index, sent): (usize, proto::LookUp)) -> Result<Self> {
        let invalid = |field: &str, message: &str| Error::invalid(format!("look_ups[{index}].{field}"), message);
        let topic = TOPICS.iter().find(|(_, form)| (sent.side(), sent.summary(), sent.hosts_own) == *form);
        let &(topic, (_, summary, _)) =
            topic.ok_or_else(|| invalid("side", "must be as an answer gave it, with its `summary` and `hosts_own`"))?;
        let objects = sent.objects.ok_or_else(|| invalid("objects", "is required; repeat it from the answer"))?;
        let counts = sent.counts.iter().map(|&count| usize::try_from(count).ok()).collect::<Option<Vec<_>>>();
        let counts = counts.filter(|counts| summary != Summary::Counted || counts.len() == sent.found.len());
        let mut look_up = LookUp { need: objects.into(), topic };
        if !matches!(topic, Topic::Objects | Topic::Copies) {
            // A summary has its own fields, which the caller need not repeat.
            look_up.need.is_whole &= topic == Topic::Originals;
            look_up.need.more.clear();
        }
        Ok(Self {
            look_up,
            counts: counts.ok_or_else(|| invalid("counts", "must have one number of 0 or more for each of `found`"))?,
            found: Input::repeated(sent.found, &format!("look_ups[{index}].found"))?,
        })
    }
}

impl From<LookUp> for proto::LookUp {
    fn from(look_up: LookUp) -> Self {
        let (side, summary, hosts_own) =
            TOPICS.iter().find(|(topic, _)| *topic == look_up.topic).map(|&(_, form)| form).unwrap_or_default();
        let (fields, fresh) = (convert::each(look_up.fields()), look_up.is_fresh());
        let objects = Some(proto::ObjectRef { fields, ..look_up.need.into() });
        Self { side: side.into(), objects, summary: summary.into(), fresh, hosts_own, ..Self::default() }
    }
}

impl From<Prerequisite> for proto::Prerequisite {
    fn from(Prerequisite { object, side, role }: Prerequisite) -> Self {
        let side = proto::Side::from(side).into();
        Self { object: Some(object.into()), side, optional: role == Role::Input, used: role == Role::Used }
    }
}
