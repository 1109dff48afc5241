//! A gRPC client that sends ready-made bytes, so that a call costs it much less than it costs the server.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail};
use bytes::{Bytes, BytesMut};
use h2::client::SendRequest;
use http::{HeaderMap, HeaderValue, Request, Uri, uri::Authority};
use rustls::pki_types::{CertificateDer, ServerName, pem::PemObject};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpStream, lookup_host},
    sync::Mutex,
    time::timeout,
};
use tokio_rustls::TlsConnector;
use tonic::{Code, Status};

const CONNECTIONS_PER_REPLICA: usize = 4;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const WINDOW_BYTES: u32 = 32 << 20;

/// One request, ready to be sent any number of times.
#[derive(Debug, Clone)]
pub struct Call {
    pub path: &'static str,
    pub tenant_namespace: HeaderValue,
    pub tenant_name: HeaderValue,
    /// With its gRPC prefix.
    pub message: Bytes,
}

/// The answer's message with its prefix, or why there is none.
pub type Reply = Result<Bytes, Status>;

#[derive(Clone, Default)]
pub struct Security {
    tls: Option<TlsConnector>,
    authorization: Option<HeaderValue>,
}

impl Security {
    pub fn new(ca: &[u8], token: Option<&str>) -> Result<Self> {
        let mut roots = rustls::RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(ca).flatten());
        if roots.is_empty() {
            bail!("the CA file holds no PEM certificate");
        }
        let builder = rustls::ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let mut config =
            builder.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth();
        config.alpn_protocols = vec![b"h2".into()];
        let authorization = token.map(|token| HeaderValue::try_from(format!("Bearer {}", token.trim())));
        let authorization = authorization.transpose().context("the token file holds no token")?;
        Ok(Self { tls: Some(Arc::new(config).into()), authorization })
    }
}

/// Takes turns among a few connections to each address of a name.
pub struct Client {
    authority: Authority,
    security: Security,
    pub replicas: Vec<SocketAddr>,
    connections: Vec<Connection>,
    turn: AtomicUsize,
}

struct Connection {
    address: SocketAddr,
    sender: Mutex<SendRequest<Bytes>>,
}

impl Client {
    /// An address that refuses is passed over, as `localhost` often has one.
    pub async fn connect(target: &str, security: Security) -> Result<Self> {
        Self::connect_with(CONNECTIONS_PER_REPLICA, target, security).await
    }

    async fn connect_with(connections: usize, target: &str, security: Security) -> Result<Self> {
        let not_found = || format!("cannot find {target}; give it as HOST:PORT");
        let authority = target.parse().with_context(not_found)?;
        let mut client = Self { authority, security, replicas: vec![], connections: vec![], turn: 0.into() };
        let mut outcome = Err(anyhow!(not_found()));
        for address in lookup_host(target).await.with_context(not_found)? {
            let added = client.add_replica(address, connections).await;
            outcome = outcome.or(added.with_context(|| format!("cannot connect to {address}")));
        }
        outcome.map(|()| client)
    }

    /// The same servers over so many other connections to each.
    pub async fn another(&self, connections: usize) -> Result<Self> {
        Self::connect_with(connections, self.authority.as_str(), self.security.clone()).await
    }

    async fn add_replica(&mut self, address: SocketAddr, connections: usize) -> Result<()> {
        for _ in 0..connections {
            let sender = self.dial(address).await?.into();
            self.connections.push(Connection { address, sender });
        }
        self.replicas.push(address);
        Ok(())
    }

    async fn dial(&self, address: SocketAddr) -> Result<SendRequest<Bytes>> {
        let connect = async {
            let socket = TcpStream::connect(address).await?;
            socket.set_nodelay(true)?;
            let Some(tls) = &self.security.tls else { return handshake(socket).await };
            let name = ServerName::try_from(self.authority.host().trim_matches(['[', ']']).to_owned())?;
            handshake(tls.connect(name, socket).await?).await
        };
        timeout(CONNECT_TIMEOUT, connect).await?
    }

    /// Fails if the server says nothing.
    pub async fn send(&self, call: &Call) -> Result<Reply> {
        let turn = self.turn.fetch_add(1, Ordering::Relaxed) % self.connections.len();
        let connection = self.connections.get(turn).context("there is no connection")?;
        match self.send_on(connection, call).await {
            // The connection reached its age before the server saw this call. Every gRPC client sends those again.
            Err(error) if error.downcast_ref().is_some_and(h2::Error::is_go_away) => {
                self.send_on(connection, call).await
            }
            // Too many streams, which gRPC counts as `UNAVAILABLE`.
            Err(error) if error.downcast_ref().and_then(h2::Error::reason) == Some(h2::Reason::REFUSED_STREAM) => {
                Ok(Err(Status::unavailable("")))
            }
            outcome => outcome,
        }
    }

    async fn send_on(&self, connection: &Connection, call: &Call) -> Result<Reply> {
        let mut sender = {
            let mut shared = connection.sender.lock().await;
            if let Ok(sender) = shared.clone().ready().await {
                sender
            } else {
                *shared = Box::pin(self.dial(connection.address)).await?;
                shared.clone()
            }
        };
        let (response, mut upload) = sender.send_request(self.request(call)?, false)?;
        // This fails if the call is already refused, which the response says better.
        _ = upload.send_data(call.message.clone(), true);

        let (head, mut body) = response.await?.into_parts();
        if let Some(status) = status_in(&head.headers) {
            return Ok(Err(status));
        }
        let mut message = BytesMut::new();
        while let Some(chunk) = body.data().await.transpose()? {
            body.flow_control().release_capacity(chunk.len())?;
            message.extend_from_slice(&chunk);
        }
        let status = body.trailers().await?.as_ref().and_then(status_in).context("the answer has no gRPC status")?;
        Ok(if status.code() == Code::Ok { Ok(message.freeze()) } else { Err(status) })
    }

    fn request(&self, call: &Call) -> Result<Request<()>> {
        let scheme = if self.security.tls.is_some() { "https" } else { "http" };
        let uri = Uri::builder().scheme(scheme).authority(self.authority.clone()).path_and_query(call.path).build()?;
        let mut request = Request::post(uri).body(())?;
        let headers = request.headers_mut();
        headers.insert(http::header::CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
        headers.insert(http::header::TE, HeaderValue::from_static("trailers"));
        headers.insert("x-tenant-namespace", call.tenant_namespace.clone());
        headers.insert("x-tenant-name", call.tenant_name.clone());
        headers.extend(self.security.authorization.clone().map(|token| (http::header::AUTHORIZATION, token)));
        Ok(request)
    }
}

async fn handshake(io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> Result<SendRequest<Bytes>> {
    let mut builder = h2::client::Builder::new();
    builder.initial_window_size(WINDOW_BYTES).initial_connection_window_size(WINDOW_BYTES);
    let (sender, connection) = builder.handshake(io).await?;
    tokio::spawn(connection);
    Ok(sender)
}

fn status_in(headers: &HeaderMap) -> Option<Status> {
    match Code::from_bytes(headers.get(Status::GRPC_STATUS)?.as_bytes()) {
        // Thousands of these come each second, and their details are not worth decoding.
        code @ (Code::Ok | Code::Unavailable) => Some(Status::new(code, "")),
        _ => Status::from_header_map(headers),
    }
}
