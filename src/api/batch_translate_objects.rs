//! `BatchTranslateObjects`.

use prost::Message;

use super::{
    Call, convert,
    input::Input,
    translate_object::{Surroundings, translate_within},
};
use crate::{
    api::{
        proto::{BatchResult, BatchTranslateObjectsRequest, BatchTranslateObjectsResponse, batch_result::Outcome},
        refusal::Refusal,
    },
    context::Related,
    error::{Error, Reason, Result},
    tenant::Tenant,
};

const MAX_ITEMS: usize = 1000;
/// Shared context is copied into every answer, so a small batch can ask for a huge response.
const MAX_ANSWER_BYTES: usize = 32 << 20;

/// Translates many objects. A bad item fails alone, and results keep the order.
pub fn batch_translate_objects(
    tenant: &Tenant,
    batch: BatchTranslateObjectsRequest,
    call: &Call,
) -> Result<BatchTranslateObjectsResponse> {
    if batch.requests.len() > MAX_ITEMS {
        let message = format!("{} items is past the limit of {MAX_ITEMS}; split the batch", batch.requests.len());
        return Err(Error::new(Reason::TooLarge, "requests", message));
    }
    let cluster = convert::cluster(batch.cluster)?;
    let related = Input::repeated(batch.related, "related")?;
    let (objects, looked_up) = (Input::parse_repeated(&related)?, convert::each(batch.looked_up));
    let related = Related { objects: &objects, looked_up: &looked_up, shared: None };

    let mut results = Vec::with_capacity(batch.requests.len());
    let mut answer_bytes = 0;
    for (index, request) in batch.requests.into_iter().enumerate().take_while(|_| !call.is_abandoned()) {
        let around = Surroundings { index: Some(index), related: Some(&related), cluster: cluster.as_ref() };
        let answer = check_room(answer_bytes, index).and_then(|()| {
            let response = translate_within(around, tenant, request, &Call::default())?;
            answer_bytes += response.encoded_len();
            check_room(answer_bytes, index).map(|()| response)
        });
        let outcome = answer.map_or_else(|error| Outcome::Error(Refusal::from(error).into()), Outcome::Response);
        results.push(BatchResult { outcome: Some(outcome) });
    }
    Ok(BatchTranslateObjectsResponse { results })
}

fn check_room(answer_bytes: usize, index: usize) -> Result<()> {
    if answer_bytes <= MAX_ANSWER_BYTES {
        return Ok(());
    }
    let message = format!("the batch's answers are past {MAX_ANSWER_BYTES} bytes; send this item in another call");
    Err(Error::new(Reason::TooLarge, format_args!("requests[{index}]"), message))
}
