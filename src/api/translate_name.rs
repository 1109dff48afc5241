//! `TranslateName`.

use super::{Call, Rpc};
use crate::{
    api::proto::{TranslateNameRequest, TranslateNameResponse},
    error::Result,
    rules::Tenant,
    translate::host_ref,
};

impl Rpc for TranslateNameRequest {
    const NAME: &str = "TranslateName";
    const ANSWER: fn(&Tenant, Self, &Call) -> Result<Self::Response> =
        |tenant, request, _| translate_name(tenant, request);
    type Response = TranslateNameResponse;
}

/// What virtual objects are called on the host, in the same order.
fn translate_name(tenant: &Tenant, request: TranslateNameRequest) -> Result<TranslateNameResponse> {
    let host_objects = request.virtual_objects.into_iter().enumerate().map(|(index, virtual_object)| {
        host_ref(tenant, &virtual_object.into(), &format!("virtual_objects[{index}]")).map(Into::into)
    });
    Ok(TranslateNameResponse { host_objects: host_objects.collect::<Result<_>>()? })
}
