//! `BatchTranslateObjects`.

use prost::Message;

use super::{
    Call, Rpc, Work, convert,
    input::Input,
    translate_object::{Surroundings, translate_within},
};
use crate::{
    allowance::Allowance,
    api::proto::{
        BatchResult, BatchTranslateObjectsRequest, BatchTranslateObjectsResponse, Finding, ItemError,
        batch_result::Outcome,
    },
    context::Catalog,
    error::{Error, Reason, Result},
    rules::Tenant,
};

const MAX_ITEMS: usize = 1000;
/// Shared context is copied into every answer, so a small batch can ask for a huge response.
const MAX_ANSWER_BYTES: usize = 32 << 20;

impl Rpc for BatchTranslateObjectsRequest {
    const NAME: &str = "BatchTranslateObjects";
    const WORK: Work = Work::Product;
    const ANSWER: fn(&Tenant, Self, &Call) -> Result<Self::Response> = batch_translate_objects;
    type Response = BatchTranslateObjectsResponse;

    fn findings(batch: &Self::Response) -> impl IntoIterator<Item = &Finding> {
        batch.results.iter().flat_map(|result| match &result.outcome {
            Some(Outcome::Response(response)) => &*response.findings,
            _ => &[],
        })
    }

    fn failed_items(batch: &Self::Response) -> impl IntoIterator<Item = &ItemError> {
        batch.results.iter().filter_map(|result| match &result.outcome {
            Some(Outcome::Error(error)) => Some(error),
            _ => None,
        })
    }
}

/// Translates many objects. A bad item fails alone, and results keep the order.
fn batch_translate_objects(
    tenant: &Tenant,
    batch: BatchTranslateObjectsRequest,
    call: &Call,
) -> Result<BatchTranslateObjectsResponse> {
    if batch.requests.len() > MAX_ITEMS {
        let message = format!("{} items is past the limit of {MAX_ITEMS}; split the batch", batch.requests.len());
        return Err(Error::new(Reason::TooLarge, "requests", message));
    }
    let allowance = &Allowance::for_request(batch.encoded_len());
    let cluster = convert::cluster(batch.cluster)?;
    let related = Input::repeated(batch.related, "related")?;
    let objects = Input::parse_repeated(&related)?;
    let related = Catalog::new(&objects, convert::each(batch.looked_up));

    let mut results = Vec::with_capacity(batch.requests.len());
    let mut answer_bytes = 0;
    for (index, request) in batch.requests.into_iter().enumerate().take_while(|_| !call.is_abandoned()) {
        let around = Surroundings { allowance, index: Some(index), related: Some(&related), cluster: cluster.as_ref() };
        let has_room = |answer_bytes| index == 0 || (answer_bytes <= MAX_ANSWER_BYTES && !allowance.is_spent());
        let answer = has_room(answer_bytes).then(|| translate_within(around, tenant, request, &Call::default()));
        answer_bytes += answer.iter().flatten().map(Message::encoded_len).sum::<usize>();
        let answer = answer.filter(|_| has_room(answer_bytes)).unwrap_or_else(|| Err(no_room(index)));
        let outcome = answer.map_or_else(|error| Outcome::Error(error.into()), Outcome::Response);
        results.push(BatchResult { outcome: Some(outcome) });
    }
    Ok(BatchTranslateObjectsResponse { results })
}

fn no_room(index: usize) -> Error {
    let message = "the items before it took all the work or output that one call may have; send it in another call";
    Error::new(Reason::TooLarge, format_args!("requests[{index}]"), message)
}
