//! tonic's generated `TranslatorService`, whose handlers call [`crate::api`].

use std::{error::Error as _, sync::Arc};

use arc_swap::ArcSwap;
use bytes::Bytes;
use futures_util::FutureExt;
use http_body_util::{BodyExt, Full};
use tonic::{Code, Request, Response, Status, codec::CompressionEncoding};
use tower::Service;

use self::translator_service_server::{TranslatorService, TranslatorServiceServer};
use super::{
    exchange::{Exchange, Inbound, Reply},
    refusal::Refusal,
    telemetry::metrics::count_remarks,
};
use crate::{
    api::{Rpc, Work, proto},
    rules::Rules,
};

include!(concat!(env!("OUT_DIR"), "/server/vtranslate.v1.rs"));

tokio::task_local! {
    /// The call that this thread works on. A generated service can hand nothing to its codec.
    pub static EXCHANGE: Arc<Exchange>;
}

/// Makes the handlers and the list of methods from the proto's RPCs, which `build.rs` lists.
macro_rules! serve {
    ($($handler:ident($request:ident))*) => {
        #[tonic::async_trait]
        impl TranslatorService for Translator {
            $(async fn $handler(&self, request: Request<proto::$request>) -> Answer<proto::$request> {
                Ok(Response::new(EXCHANGE.with(|exchange| self.answer(request.into_inner(), exchange))?))
            })*
        }

        pub const METHODS: &[(&str, Work)] = &[$((proto::$request::NAME, proto::$request::WORK)),*];
    };
}
include!(concat!(env!("OUT_DIR"), "/rpcs.rs"));

type Answer<Q> = Result<Response<<Q as Rpc>::Response>, Status>;

/// An RPC, as the layers know it.
#[derive(Debug, Clone, Copy)]
pub struct Method {
    /// Its place in [`METHODS`].
    pub index: usize,
    pub name: &'static str,
    pub work: Work,
}

impl Method {
    /// The RPC at an HTTP path, unless that belongs to another service.
    pub fn at(path: &str) -> Option<Self> {
        let wanted = path.strip_prefix('/')?.strip_prefix(proto::SERVICE_NAME)?.strip_prefix('/')?;
        let (index, &(name, work)) = METHODS.iter().enumerate().find(|(_, (name, _))| *name == wanted)?;
        Some(Self { index, name, work })
    }
}

pub struct Translator {
    pub rules: Arc<ArcSwap<Rules>>,
}

impl Translator {
    fn answer<Q: Rpc>(&self, request: Q, exchange: &Exchange) -> Result<Q::Response, Refusal> {
        // Resolved once, so that a call sees one revision even while the rules are reloaded.
        let tenant = self.rules.load().tenant(exchange.tenant()?)?;
        let response = Q::ANSWER(&tenant, request, &exchange.call)?;
        count_remarks::<Q>(&response);
        Ok(response)
    }

    /// Runs a call through tonic, from inflating to encoding, on this thread.
    pub fn serve(self: Arc<Self>, Inbound { exchange, request }: Inbound<Bytes>) -> Result<Reply, Refusal> {
        // Responses stay plain: most clients offer gzip unasked, and it costs more than the translation.
        let mut server = TranslatorServiceServer::from_arc(self)
            .accept_compressed(CompressionEncoding::Gzip)
            // What the call has room for, so a gzip that understates its size is stopped there.
            .max_decoding_message_size(exchange.message_bytes());
        let reply = async {
            let Ok(response) = server.call(request.map(Full::new)).await;
            let (head, body) = response.into_parts();
            if let Some(status) = head.extensions.get() {
                return Err(refusal_in(status));
            }
            let body = body.collect().await.map_err(|_| Refusal::internal())?;
            Ok(Reply { headers: head.headers, trailers: body.trailers().cloned(), body: body.to_bytes() })
        };
        // The request is all here, so nothing in it waits.
        let reply =
            EXCHANGE.sync_scope(Arc::clone(&exchange), || reply.now_or_never()).ok_or_else(Refusal::internal)??;
        exchange.ticket()?.hold(reply.body.len())?;
        Ok(reply)
    }
}

/// Our own refusal, or tonic's with a reason added. By now tonic can object only to a request's compression.
fn refusal_in(status: &Status) -> Refusal {
    match (status.source().and_then(|source| source.downcast_ref()), status.code()) {
        (Some(refusal), _) => Refusal::clone(refusal),
        (None, Code::ResourceExhausted) => Refusal::too_large("the gzip inflates past the size that it declares"),
        (None, Code::Unimplemented) => Refusal::unknown_compression(),
        (None, _) => Refusal::broken_compression(status.message()),
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;

    #[test]
    fn every_rpc_of_the_proto_passes_through_the_layers() {
        let files = prost_types::FileDescriptorSet::decode(proto::DESCRIPTORS).unwrap().file;
        let rpcs = files.iter().flat_map(|file| &file.service).flat_map(|service| &service.method);
        let index = |name| Method::at(&format!("/{}/{name}", translator_service_server::SERVICE_NAME)).unwrap().index;
        assert!(rpcs.map(|rpc| index(rpc.name())).eq(0..METHODS.len()));
    }
}
