//! `TranslatorService`: finds the tenant's rules, and hands each RPC to its function.

use std::sync::Arc;

use arc_swap::ArcSwap;
use bytes::Bytes;
use prost::Message;
use tonic::{Request, Response, Status};

use super::{
    exchange::Exchange,
    proto::{self, translator_service_server::TranslatorService},
    refusal::Refusal,
    rpc::{self, Call},
    telemetry::remarks::Remarks,
};
use crate::{error::Result, rules::Rules, tenant::Tenant};

/// A request's message. tonic's decoder would copy it, which doubles the memory of a snapshot, so tonic is given an empty
/// message and this travels beside it, to be decoded in place.
#[derive(Clone)]
pub struct Payload(pub Bytes);

pub struct Translator {
    pub rules: Arc<ArcSwap<Rules>>,
}

impl Translator {
    fn answer<Q: Message + Default, A: Remarks>(
        &self,
        request: Request<Q>,
        handler: impl FnOnce(&Tenant, Q, &Call) -> Result<A>,
    ) -> Result<Response<A>, Status> {
        let (_, mut extensions, _) = request.into_parts();
        let Payload(message) = extensions.remove().ok_or_else(|| Status::from(&Refusal::internal()))?;
        let exchange = extensions.get::<Arc<Exchange>>().ok_or_else(|| Status::from(&Refusal::internal()))?;
        let answer = exchange.tenant().and_then(|id| {
            let request =
                Q::decode(message).map_err(|_| Refusal::unreadable_request("the request is no valid protobuf"))?;
            // Resolved once, so that a call sees one revision even while the rules are reloaded.
            let tenant = self.rules.load().tenant(id)?;
            Ok(handler(&tenant, request, &exchange.call)?)
        });
        let answer = answer.map_err(|refusal| Status::from(exchange.refusal.get_or_init(|| refusal)))?;
        answer.count_remarks();
        Ok(Response::new(answer))
    }
}

#[tonic::async_trait]
impl TranslatorService for Translator {
    async fn translate_object(
        &self,
        request: Request<proto::TranslateObjectRequest>,
    ) -> Result<Response<proto::TranslateObjectResponse>, Status> {
        self.answer(request, rpc::translate_object)
    }

    async fn batch_translate_objects(
        &self,
        request: Request<proto::BatchTranslateObjectsRequest>,
    ) -> Result<Response<proto::BatchTranslateObjectsResponse>, Status> {
        self.answer(request, rpc::batch_translate_objects)
    }

    async fn translate_name(
        &self,
        request: Request<proto::TranslateNameRequest>,
    ) -> Result<Response<proto::TranslateNameResponse>, Status> {
        self.answer(request, |tenant, request, _| rpc::translate_name(tenant, request))
    }

    async fn get_tenant(
        &self,
        request: Request<proto::GetTenantRequest>,
    ) -> Result<Response<proto::GetTenantResponse>, Status> {
        self.answer(request, |tenant, _, _| rpc::get_tenant(tenant))
    }

    async fn compute_pdb_budget(
        &self,
        request: Request<proto::ComputePdbBudgetRequest>,
    ) -> Result<Response<proto::ComputePdbBudgetResponse>, Status> {
        self.answer(request, rpc::compute_pdb_budget)
    }

    async fn check_scheduling(
        &self,
        request: Request<proto::CheckSchedulingRequest>,
    ) -> Result<Response<proto::CheckSchedulingResponse>, Status> {
        self.answer(request, rpc::check_scheduling)
    }
}
