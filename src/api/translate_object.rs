//! `TranslateObject`.

use super::{
    Call, convert,
    input::{Form, Input},
};
use crate::{
    api::proto::{self, Direction, TranslateObjectRequest, TranslateObjectResponse},
    context::{Cluster, Related},
    error::{Error, Reason, Result},
    object::Text,
    reconcile::{self, Side, Write, reconcile},
    tenant::Tenant,
};

const WRITE_BODY_CAPACITY: usize = 512;

/// Says what to write so that both sides of an object agree.
pub fn translate_object(
    tenant: &Tenant,
    request: TranslateObjectRequest,
    call: &Call,
) -> Result<TranslateObjectResponse> {
    translate_within(Surroundings::default(), tenant, request, call)
}

/// What a request inherits from its batch; nothing when it stands alone.
#[derive(Debug, Clone, Copy, Default)]
pub struct Surroundings<'a> {
    pub index: Option<usize>,
    pub related: Option<&'a Related<'a>>,
    pub cluster: Option<&'a Cluster>,
}

impl Surroundings<'_> {
    /// The path of one of the request's fields from the call's root.
    fn path_of(&self, field: &'static str) -> Text<'static> {
        self.index.map_or(field.into(), |index| format!("requests[{index}].{field}").into())
    }

    /// The same for an error that names its field from the request's root.
    fn place(&self, error: Error) -> Error {
        match self.index {
            Some(index) => error.within(format_args!("requests[{index}]")),
            None => error,
        }
    }
}

pub fn translate_within(
    around: Surroundings<'_>,
    tenant: &Tenant,
    request: TranslateObjectRequest,
    call: &Call,
) -> Result<TranslateObjectResponse> {
    let destination = destination(request.direction).map_err(|error| around.place(error))?;
    let cluster = convert::cluster(request.cluster).map_err(|error| around.place(error))?;
    let object = request.object.map(|object| Input::new(object, around.path_of("object"))).transpose()?;
    let current = request.current.map(|current| Input::new(current, around.path_of("current"))).transpose()?;
    let Some(main) = object.as_ref().or(current.as_ref()) else {
        let message = "is missing; send the source object, or `current` alone when the source is gone";
        return Err(Error::new(Reason::UnreadableObject, around.path_of("object"), message));
    };
    let parse_side = |side| Input::parse(side).inspect(|object| call.concerns(object));
    let (object, current) =
        (object.as_ref().map(parse_side).transpose()?, current.as_ref().map(parse_side).transpose()?);
    let related = Input::repeated(request.related, &around.path_of("related"))?;
    let (objects, looked_up) = (Input::parse_repeated(&related)?, convert::each(request.looked_up));

    let request = reconcile::Request {
        object,
        destination,
        current,
        related: Related { objects: &objects, looked_up: &looked_up, shared: around.related },
        cluster: cluster.as_ref().or(around.cluster),
        explain: request.explain,
    };
    let answer = reconcile(tenant, &request)?;

    let form = main.form();
    Ok(TranslateObjectResponse {
        object: answer.object.map(|tree| form.encode(&tree, "object", main.output_capacity())).transpose()?,
        action: proto::Action::from(answer.action).into(),
        writes: answer.writes.into_iter().map(|write| encode_write(write, form)).collect::<Result<_>>()?,
        needs: convert::each(answer.needs),
        references: convert::each(answer.references),
        tokens: convert::each(answer.tokens),
        findings: convert::each(answer.findings),
        changes: convert::each(answer.changes),
        revision: Some((&tenant.revision).into()),
    })
}

fn destination(direction: i32) -> Result<Side> {
    match Direction::try_from(direction) {
        Ok(Direction::Unspecified | Direction::ToHost) => Ok(Side::Host),
        Ok(Direction::ToVirtual) => Ok(Side::Virtual),
        Err(_) => Err(Error::invalid("direction", "must be DIRECTION_TO_HOST or DIRECTION_TO_VIRTUAL")),
    }
}

fn encode_write(write: Write<'_>, form: Form) -> Result<proto::Write> {
    Ok(proto::Write {
        side: proto::Side::from(write.side).into(),
        verb: proto::Verb::from(write.verb).into(),
        target: Some(write.target.into()),
        subresource: write.subresource.to_owned(),
        body: write.body.map(|body| form.encode(&body, "writes.body", WRITE_BODY_CAPACITY)).transpose()?,
    })
}
