//! `TranslateObject`.

use prost::Message;

use super::{Call, Rpc, convert, input::Input};
use crate::{
    allowance::Allowance,
    api::proto::{self, Direction, TranslateObjectRequest, TranslateObjectResponse},
    context::{Catalog, Cluster},
    error::{Error, Reason, Result},
    object::Text,
    reconcile::{self, Side, reconcile},
    rules::Tenant,
};

impl Rpc for TranslateObjectRequest {
    const NAME: &str = "TranslateObject";
    const ANSWER: fn(&Tenant, Self, &Call) -> Result<Self::Response> = translate_object;
    type Response = TranslateObjectResponse;

    fn findings(response: &Self::Response) -> impl IntoIterator<Item = &proto::Finding> {
        &response.findings
    }
}

/// Says what to write so that both sides of an object agree.
fn translate_object(tenant: &Tenant, request: TranslateObjectRequest, call: &Call) -> Result<TranslateObjectResponse> {
    let allowance = &Allowance::for_request(request.encoded_len());
    translate_within(Surroundings { allowance, index: None, related: None, cluster: None }, tenant, request, call)
}

/// What a request inherits from its batch. One that stands alone has only its allowance.
#[derive(Debug, Clone, Copy)]
pub struct Surroundings<'a> {
    pub allowance: &'a Allowance,
    pub index: Option<usize>,
    pub related: Option<&'a Catalog<'a>>,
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
    let objects = Input::parse_repeated(&related)?;
    let catalog =
        Catalog::new(&objects, convert::each(request.looked_up)).over(around.related).failing(&request.look_up_failure);

    let request = reconcile::Request {
        object,
        destination,
        current,
        related: catalog.related(around.allowance),
        cluster: cluster.as_ref().or(around.cluster),
        explain: request.explain,
    };
    let answer = reconcile(tenant, &request)?;

    let (form, allowance) = (main.form(), around.allowance);
    Ok(TranslateObjectResponse {
        object: answer
            .object
            .map(|tree| form.encode(&tree, "object", main.output_capacity(), allowance))
            .transpose()?,
        action: proto::Action::from(answer.action).into(),
        writes: answer.writes.into_iter().map(|write| convert::write(write, form, allowance)).collect::<Result<_>>()?,
        needs: convert::each(answer.needs),
        references: convert::each(answer.references),
        inputs: convert::each(answer.inputs),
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
