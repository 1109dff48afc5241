//! prost as tonic's codec, but a request pays for its memory as it is decoded, and a bad one is the caller's mistake.

mod meter;
mod unreadable;

use std::marker::PhantomData;

use bytes::Buf;
use prost::Message;
use tonic::{
    Status,
    codec::{BufferSettings, Codec, DecodeBuf, Decoder, EncodeBuf, Encoder},
};

use super::service::EXCHANGE;
use crate::api::Rpc;

#[derive(Default)]
pub struct MeteredCodec<Q>(PhantomData<fn() -> Q>);

impl<Q: Rpc> Codec for MeteredCodec<Q> {
    type Encode = Q::Response;
    type Decode = Q;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self::default()
    }

    fn decoder(&mut self) -> Self {
        Self::default()
    }
}

impl<Q: Rpc> Decoder for MeteredCodec<Q> {
    type Item = Q;
    type Error = Status;

    fn decode(&mut self, wire: &mut DecodeBuf<'_>) -> Result<Option<Q>, Status> {
        let wire = wire.copy_to_bytes(wire.remaining());
        Ok(Some(EXCHANGE.with(|exchange| meter::decode(&wire, exchange.ticket()?))?))
    }

    /// With no buffer of its own, tonic takes over the request's and copies nothing. It needs one to inflate.
    fn buffer_settings(&self) -> BufferSettings {
        BufferSettings::new(EXCHANGE.with(|exchange| exchange.inflated_bytes.get().map_or(0, |_| 4096)), 0)
    }
}

impl<Q: Rpc> Encoder for MeteredCodec<Q> {
    type Item = Q::Response;
    type Error = Status;

    fn encode(&mut self, response: Q::Response, wire: &mut EncodeBuf<'_>) -> Result<(), Status> {
        wire.reserve(response.encoded_len());
        response.encode_raw(wire);
        Ok(())
    }

    fn buffer_settings(&self) -> BufferSettings {
        BufferSettings::new(0, 0)
    }
}
