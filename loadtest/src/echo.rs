//! The floor: a bare tonic server that answers with the object that it was sent.

use anyhow::Result;
use tokio::net::TcpListener;
use tonic::{
    Request, Response, Status,
    transport::{Server, server::TcpIncoming},
};

use crate::proto::{
    TranslateObjectRequest, TranslateObjectResponse,
    translator_service_server::{TranslatorService, TranslatorServiceServer},
};

struct Echo;

#[tonic::async_trait]
impl TranslatorService for Echo {
    async fn translate_object(
        &self,
        request: Request<TranslateObjectRequest>,
    ) -> Result<Response<TranslateObjectResponse>, Status> {
        Ok(Response::new(TranslateObjectResponse { object: request.into_inner().object, ..Default::default() }))
    }
}

pub async fn serve(listener: TcpListener) -> Result<()> {
    let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
    eprintln!("{}", serde_json::json!({"listen": incoming.local_addr()?}));
    Ok(Server::builder().serve_with_incoming(TranslatorServiceServer::new(Echo), incoming).await?)
}
