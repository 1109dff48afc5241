//! A client below gRPC, to send what a generated one cannot: half a message, or a request whose answer is never read.

use std::convert::Infallible;

use bytes::Bytes;
use http_body::Frame;
use http_body_util::StreamBody;
use hyper::client::conn::http2::{Builder, SendRequest};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::{net::TcpStream, sync::mpsc, task::JoinHandle};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Status;

use crate::support::server::{RUNTIME, Refused, Server};

type Chunk = Result<Frame<Bytes>, Infallible>;

/// The five bytes before a message of this size.
pub fn prefix(length: usize) -> Vec<u8> {
    [&[0][..], &u32::try_from(length).unwrap().to_be_bytes()].concat()
}

/// A length-delimited protobuf field.
pub fn field(number: u32, content: &[u8]) -> Vec<u8> {
    let mut wire = Vec::new();
    prost::encoding::bytes::encode(number, &content.to_vec(), &mut wire);
    wire
}

pub struct Wire {
    sender: SendRequest<StreamBody<UnboundedReceiverStream<Chunk>>>,
    connection: JoinHandle<hyper::Result<()>>,
}

impl Wire {
    /// It takes 1 KiB of each response, and never asks for more.
    pub fn connect(server: &Server) -> Self {
        RUNTIME.block_on(async {
            let socket = TcpStream::connect(&server.address).await.unwrap();
            socket.set_nodelay(true).unwrap();
            let socket = TokioIo::new(socket);
            let mut builder = Builder::new(TokioExecutor::new());
            let (sender, connection) = builder.initial_stream_window_size(1024).handshake(socket).await.unwrap();
            Self { sender, connection: tokio::spawn(connection) }
        })
    }

    /// Sends a call's headers.
    pub fn open(&mut self, method: &str, namespace: &str) -> OpenCall {
        self.open_with(method, namespace, &[])
    }

    pub fn open_with(&mut self, method: &str, namespace: &str, headers: &[(&'static str, &str)]) -> OpenCall {
        let (body, chunks) = mpsc::unbounded_channel();
        let mut request = http::Request::post(format!("http://localhost/vtranslate.v1.TranslatorService/{method}"))
            .header("content-type", "application/grpc")
            .header("x-tenant-namespace", namespace)
            .header("x-tenant-name", "test")
            .body(StreamBody::new(chunks.into()))
            .unwrap();
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        OpenCall { body: Some(body), response: RUNTIME.spawn(self.sender.send_request(request)) }
    }

    pub fn is_closed(&self) -> bool {
        self.connection.is_finished() || self.sender.is_closed()
    }
}

pub struct OpenCall {
    body: Option<mpsc::UnboundedSender<Chunk>>,
    response: JoinHandle<hyper::Result<http::Response<hyper::body::Incoming>>>,
}

impl OpenCall {
    pub fn send(self, bytes: impl Into<Bytes>) -> Self {
        // A call that is already refused takes no more.
        _ = self.body.as_ref().unwrap().send(Ok(Frame::data(bytes.into())));
        self
    }

    /// Sends a whole message, and ends the request.
    pub fn finish_with(self, message: &[u8]) -> Self {
        self.send([&prefix(message.len()), message].concat()).finish()
    }

    pub fn finish(self) -> Self {
        Self { body: None, ..self }
    }

    /// Waits for the response's headers, and leaves its body unread.
    pub fn response(self) -> http::Response<hyper::body::Incoming> {
        RUNTIME.block_on(self.response).unwrap().unwrap()
    }

    /// The same, unless they hold a refusal.
    pub fn answer(self) -> Result<http::Response<hyper::body::Incoming>, Refused> {
        let response = self.response();
        Status::from_header_map(response.headers()).map_or(Ok(response), |status| Err(status.into()))
    }
}
