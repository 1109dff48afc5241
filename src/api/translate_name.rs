//! `TranslateName`.

use crate::{
    api::proto::{TranslateNameRequest, TranslateNameResponse},
    error::Result,
    tenant::Tenant,
    translate::host_ref,
};

/// What virtual objects are called on the host, in the same order.
pub fn translate_name(tenant: &Tenant, request: TranslateNameRequest) -> Result<TranslateNameResponse> {
    let host_objects = request.virtual_objects.into_iter().enumerate().map(|(index, virtual_object)| {
        host_ref(tenant, &virtual_object.into(), &format!("virtual_objects[{index}]")).map(Into::into)
    });
    Ok(TranslateNameResponse { host_objects: host_objects.collect::<Result<_>>()? })
}
