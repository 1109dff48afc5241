//! Reads a call's one message.

use std::pin::pin;

use bytes::Bytes;
use http_body::Body;
use http_body_util::BodyExt;

use super::PREFIX_BYTES;
use crate::server::refusal::Refusal;

const NOT_ONE_MESSAGE: &str = "the request must be exactly one whole gRPC message";

/// The message with its prefix. `make_room` is given the declared size before anything is allocated for it.
pub async fn receive(
    body: impl Body<Data = Bytes>,
    make_room: impl FnOnce(usize) -> Result<(), Refusal>,
) -> Result<Bytes, Refusal> {
    let mut body = pin!(body);
    let mut next_chunk = async || match body.frame().await {
        Some(frame) => frame.map(|frame| frame.into_data().ok()).map_err(|_| Refusal::abandoned()),
        None => Ok(None),
    };
    let cut_short = || Refusal::unreadable_request(NOT_ONE_MESSAGE);

    let mut message = Bytes::new();
    let [compressed, length @ ..] = loop {
        if let Some(prefix) = message.first_chunk::<PREFIX_BYTES>() {
            break *prefix;
        }
        let chunk = next_chunk().await?.ok_or_else(cut_short)?;
        message = if message.is_empty() { chunk } else { [message, chunk].concat().into() };
    };
    if compressed != 0 {
        return Err(Refusal::compressed_request());
    }
    let length = u32::from_be_bytes(length) as usize;
    make_room(length)?;

    let total = PREFIX_BYTES + length;
    if message.len() < total {
        let mut whole = Vec::with_capacity(total);
        whole.extend_from_slice(&message);
        while whole.len() < total {
            let chunk = next_chunk().await?.filter(|chunk| whole.len() + chunk.len() <= total);
            whole.extend_from_slice(&chunk.ok_or_else(cut_short)?);
        }
        message = whole.into();
    }
    // Reading to the end lets the stream close cleanly, without a reset.
    while message.len() == total {
        match next_chunk().await? {
            None => return Ok(message),
            Some(chunk) if chunk.is_empty() => {}
            Some(_) => break,
        }
    }
    Err(Refusal::unreadable_request(NOT_ONE_MESSAGE))
}

#[cfg(test)]
mod tests {
    use http_body::Frame;
    use http_body_util::StreamBody;

    use super::*;

    const MESSAGE: &[u8] = b"\0\0\0\0\x07message";

    async fn receive_in_chunks(bytes: &'static [u8], size: usize) -> Result<Bytes, Refusal> {
        let frames = bytes.chunks(size).chain([&[][..]]).map(|chunk| Ok::<_, ()>(Frame::data(Bytes::from(chunk))));
        receive(StreamBody::new(tokio_stream::iter(frames)), |_| Ok(())).await
    }

    #[tokio::test]
    async fn a_message_is_the_same_however_it_is_cut() {
        for size in 1..=MESSAGE.len() {
            assert_eq!(receive_in_chunks(MESSAGE, size).await.unwrap(), MESSAGE);
        }
    }

    #[tokio::test]
    async fn anything_but_one_whole_message_is_refused() {
        let bodies: [&[u8]; 4] = [b"", b"\0\0\0", b"\0\0\0\0\x07mess", b"\0\0\0\0\x02hi\0\0\0\0\0"];
        for body in bodies {
            for size in 1..=12 {
                assert_eq!(receive_in_chunks(body, size).await.unwrap_err().reason, "UNREADABLE_REQUEST");
            }
        }
        assert_eq!(receive_in_chunks(b"\x01\0\0\0\0", 5).await.unwrap_err().reason, "COMPRESSED_REQUEST");
    }
}
