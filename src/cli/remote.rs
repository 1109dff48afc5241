//! `--server`: a blocking gRPC client.

use std::{
    error::Error,
    path::{Path, PathBuf},
    time::Duration,
};

use clap::Args;
use http::Uri;
use tokio::runtime::Runtime;
use tonic::{
    Code, Extensions, Request, Status,
    client::Grpc,
    metadata::{AsciiMetadataValue, MetadataMap},
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint},
};
use tonic_prost::ProstCodec;
use tonic_types::StatusExt;

use super::{
    files,
    outcome::Failure,
    service::{Answer, CallError},
    terminal::{Level, say},
};
use crate::{
    api::{Rpc, proto::SERVICE_NAME},
    tenant::TenantId,
    yaml,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const CALL_TIMEOUT: Duration = Duration::from_mins(2);
/// For a server that is busy, and says when to come back.
const MAX_RETRIES: usize = 10;
const LONGEST_RETRY_DELAY: Duration = Duration::from_secs(5);

#[derive(Debug, Args)]
#[command(next_help_heading = "Server options")]
pub struct RemoteArgs {
    /// Ask a running server, with its rules, instead of answering in-process
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    server: Option<Uri>,
    /// Use TLS, and trust the certificates in this PEM file
    #[arg(long, value_name = "FILE", requires = "server")]
    tls_ca: Option<PathBuf>,
    /// The name in the server's certificate, if it is not the address, as with a port-forward
    #[arg(long, value_name = "NAME", requires = "tls_ca")]
    tls_server_name: Option<String>,
    /// Send the bearer token in this file
    #[arg(long, value_name = "FILE", requires = "server")]
    token_file: Option<PathBuf>,
}

pub struct Remote {
    address: String,
    runtime: Runtime,
    client: Grpc<Channel>,
    metadata: MetadataMap,
}

impl Remote {
    /// `None` without `--server`.
    pub fn connect(args: &RemoteArgs, tenant: &TenantId) -> Result<Option<Self>, Failure> {
        let Some(server) = &args.server else { return Ok(None) };
        let address = server.authority().map(ToString::to_string).unwrap_or_default();
        let (endpoint, metadata) = (endpoint(args, server, &address)?, metadata(args, tenant)?);
        let unreachable =
            |error: &dyn Error| Failure::Refused(format!("cannot reach {address}: {}", root_cause(error)));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| unreachable(&error))?;
        let channel = runtime.block_on(async { tokio::time::timeout(CONNECT_TIMEOUT, endpoint.connect()).await });
        let channel = channel.map_err(|error| unreachable(&error))?.map_err(|error| unreachable(&error))?;
        let client = Grpc::new(channel).max_decoding_message_size(usize::MAX);
        Ok(Some(Self { address, runtime, client, metadata }))
    }

    pub fn call<Q: Rpc>(&self, request: &Q) -> Answer<Q::Response> {
        let mut retries = 0..MAX_RETRIES;
        loop {
            let status = match self.runtime.block_on(self.send(request.clone())) {
                Ok(response) => return Ok(response),
                Err(status) => status,
            };
            match status.get_details_retry_info().and_then(|info| info.retry_delay).zip(retries.next()) {
                Some((delay, _)) => std::thread::sleep(delay.min(LONGEST_RETRY_DELAY)),
                None => return Err(self.explain(&status)),
            }
        }
    }

    async fn send<Q: Rpc>(&self, request: Q) -> Result<Q::Response, Status> {
        let path = format!("/{SERVICE_NAME}/{}", Q::NAME).try_into().map_err(|_| Status::unimplemented(Q::NAME))?;
        let mut client = self.client.clone();
        client.ready().await.map_err(|error| Status::from_error(error.into()))?;
        let request = Request::from_parts(self.metadata.clone(), Extensions::new(), request);
        Ok(client.unary(request, path, ProstCodec::default()).await?.into_inner())
    }

    fn explain(&self, status: &Status) -> CallError {
        let (address, message) = (&self.address, status.message().to_owned());
        match (status.code(), status.get_details_error_info()) {
            (Code::InvalidArgument | Code::FailedPrecondition | Code::ResourceExhausted, Some(info)) => {
                CallError::Refused { reason: info.reason, message }
            }
            (_, Some(info)) => CallError::Fatal(format!("{address} refuses: {message} [{}]", info.reason)),
            (_, None) => {
                let cause = status.source().map_or(message, root_cause);
                CallError::Fatal(format!("no answer from {address}: {cause}; check the address and the TLS options"))
            }
        }
    }
}

fn address(text: &str) -> Result<Uri, &'static str> {
    let uri = if text.contains("://") { text.parse() } else { format!("http://{text}").parse() };
    let is_plain = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.path() == "/";
    uri.ok().filter(is_plain).ok_or("write it like localhost:50051")
}

fn endpoint(args: &RemoteArgs, server: &Uri, address: &str) -> Result<Endpoint, Failure> {
    let misuse = |error: tonic::transport::Error| {
        Failure::Usage(format!("cannot use the server options: {}", root_cause(&error)))
    };
    let with_scheme =
        |scheme| Endpoint::from_shared(format!("{scheme}://{address}")).map(|to| to.timeout(CALL_TIMEOUT));
    let Some(authorities) = &args.tls_ca else {
        if server.scheme_str() == Some("https") {
            return Err(Failure::Usage("https needs --tls-ca, the file of the certificates to trust".into()));
        }
        if args.token_file.is_some() && !matches!(server.host(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            say(Level::Warning, "the token travels unencrypted; use --tls-ca");
        }
        return with_scheme("http").map_err(misuse);
    };
    let mut tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(text_of(authorities)?));
    if let Some(name) = &args.tls_server_name {
        tls = tls.domain_name(name);
    }
    with_scheme("https").and_then(|endpoint| endpoint.tls_config(tls)).map_err(misuse)
}

fn metadata(args: &RemoteArgs, tenant: &TenantId) -> Result<MetadataMap, Failure> {
    let mut entries =
        vec![(TenantId::NAME_KEY, tenant.name().into()), (TenantId::NAMESPACE_KEY, tenant.namespace().into())];
    if let Some(path) = &args.token_file {
        entries.push(("authorization", format!("Bearer {}", text_of(path)?.trim())));
    }
    let mut metadata = MetadataMap::new();
    for (key, value) in entries {
        let value = AsciiMetadataValue::try_from(value);
        let mut value = value.map_err(|_| Failure::Usage("--token-file must hold one token, on one line".into()))?;
        value.set_sensitive(key == "authorization");
        metadata.insert(key, value);
    }
    Ok(metadata)
}

fn text_of(path: &Path) -> Result<String, Failure> {
    Ok(yaml::decode(&files::read(path)?.bytes).text.into_owned())
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
