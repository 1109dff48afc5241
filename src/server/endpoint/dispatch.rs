//! Hands a message that has fully arrived to its RPC's function.
//!
//! tonic's generated service would copy the message, which doubles the memory of a snapshot, and could only be run
//! as a future.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::{BufMut, Bytes};
use prost::Message;

use super::PREFIX_BYTES;
use crate::{
    error::Error,
    server::{
        method::Method,
        proto::GetTenantRequest,
        refusal::Refusal,
        rpc::{self, Call},
        telemetry::remarks::Remarks,
    },
    tenant::Tenant,
};

/// From a request's message to its response's, which has its prefix.
pub fn dispatch(method: Method, tenant: &Tenant, call: &Call, message: Bytes) -> Result<Vec<u8>, Refusal> {
    match method {
        Method::TranslateObject => answer(message, |request| rpc::translate_object(tenant, request, call)),
        Method::BatchTranslateObjects => answer(message, |request| rpc::batch_translate_objects(tenant, request, call)),
        Method::TranslateName => answer(message, |request| rpc::translate_name(tenant, request)),
        Method::GetTenant => answer(message, |GetTenantRequest {}| rpc::get_tenant(tenant)),
        Method::ComputePdbBudget => answer(message, |request| rpc::compute_pdb_budget(tenant, request, call)),
        Method::CheckScheduling => answer(message, |request| rpc::check_scheduling(tenant, request, call)),
    }
}

/// A panic costs this call alone.
fn answer<Q: Message + Default, A: Message + Remarks>(
    message: Bytes,
    handler: impl FnOnce(Q) -> Result<A, Error>,
) -> Result<Vec<u8>, Refusal> {
    let answer = AssertUnwindSafe(|| {
        let request =
            Q::decode(message).map_err(|_| Refusal::unreadable_request("the request is no valid protobuf"))?;
        let response = handler(request)?;
        response.count_remarks();
        with_prefix(&response).ok_or_else(Refusal::internal)
    });
    catch_unwind(answer).unwrap_or_else(|_| Err(Refusal::internal()))
}

fn with_prefix(response: &impl Message) -> Option<Vec<u8>> {
    const NOT_COMPRESSED: u8 = 0;
    let length = response.encoded_len();
    let mut wire = Vec::with_capacity(PREFIX_BYTES + length);
    wire.put_u8(NOT_COMPRESSED);
    wire.put_u32(length.try_into().ok()?);
    response.encode_raw(&mut wire);
    Some(wire)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::proto::GetTenantResponse;

    #[test]
    fn a_panic_costs_one_call() {
        let call = |panics: bool| {
            answer(Bytes::new(), |GetTenantRequest {}| {
                assert!(!panics);
                Ok(GetTenantResponse::default())
            })
        };
        assert_eq!(call(true), Err(Refusal::internal()));
        assert_eq!(call(false).unwrap(), [0; PREFIX_BYTES]);
    }
}
