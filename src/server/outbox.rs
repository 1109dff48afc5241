//! Sends what a connection has to say in one system call.
//!
//! h2 flushes after every message, so a response would take two writes, and each wakes the client. That costs 6% more
//! CPU for a typical pod. A pipe of tokio's would do here, but keeps its buffer while a connection is idle.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Poll, Waker},
};

use tokio::{
    io::{AsyncWrite, AsyncWriteExt},
    sync::Notify,
};

/// The most that it takes. The rest of a response stays with its call, where it counts against the limits.
const FULL_BYTES: usize = 64 << 10;
/// Spares a reallocation for the trailers that follow a message.
const SLACK_BYTES: usize = 64;

/// Stands in for a socket's writing half, and collects what is written for [`Outbox::send_to`].
#[derive(Debug, Clone, Default)]
pub struct Outbox(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Debug, Default)]
struct State {
    unsent: Vec<u8>,
    waiting_for_room: Option<Waker>,
    is_shut_down: bool,
}

impl Outbox {
    /// Passes the writes on, until the outbox is shut down and all is sent, or the socket fails.
    pub async fn send_to(&self, mut socket: impl AsyncWrite + Unpin) -> io::Result<()> {
        loop {
            self.0.changed.notified().await;
            let State { unsent, waiting_for_room, is_shut_down } = std::mem::take(&mut *self.state());
            waiting_for_room.into_iter().for_each(Waker::wake);
            socket.write_all(&unsent).await?;
            socket.flush().await?;
            if is_shut_down {
                return socket.shutdown().await;
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl AsyncWrite for Outbox {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let mut state = self.state();
        let before = state.unsent.len();
        let length = slices.iter().map(|slice| slice.len()).sum::<usize>().min(FULL_BYTES - before);
        if before == FULL_BYTES {
            state.waiting_for_room = Some(context.waker().clone());
            return Poll::Pending;
        }
        if state.unsent.capacity() < before + length {
            state.unsent.reserve(length + SLACK_BYTES);
        }
        for slice in slices {
            let room = FULL_BYTES - state.unsent.len();
            state.unsent.extend_from_slice(slice.get(..room).unwrap_or(slice));
        }
        self.0.changed.notify_one();
        Poll::Ready(Ok(length))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    /// Never ready, so that a connection cannot end with its last words unsent. [`Outbox::send_to`] ends instead.
    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        if !std::mem::replace(&mut self.state().is_shut_down, true) {
            self.0.changed.notify_one();
        }
        Poll::Pending
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, duplex};

    use super::*;

    #[tokio::test]
    async fn all_that_is_written_arrives_in_order_before_the_end() {
        let (outbox, (socket, mut peer)) = (Outbox::default(), duplex(1000));
        let written: Vec<u8> = (0..=u8::MAX).cycle().take(5 * FULL_BYTES + 1).collect();
        let write = async {
            let mut outbox = outbox.clone();
            for chunk in written.chunks(777) {
                outbox.write_all(chunk).await.unwrap();
            }
            outbox.shutdown().await
        };
        let send =
            async { tokio::select!(sent = outbox.send_to(socket) => sent.unwrap(), _ = write => unreachable!()) };
        let mut arrived = Vec::new();
        tokio::join!(send, peer.read_to_end(&mut arrived)).1.unwrap();
        assert!(arrived == written);
    }

    #[test]
    fn a_client_that_does_not_read_stops_the_writer_whatever_its_frame_size() {
        for frame in [vec![0; 1000], vec![0; 4 << 20]] {
            let (mut outbox, mut context) = (Outbox::default(), Context::from_waker(Waker::noop()));
            let slices = [IoSlice::new(b"head"), IoSlice::new(&frame)];
            let write = |_| match Pin::new(&mut outbox).poll_write_vectored(&mut context, &slices) {
                Poll::Ready(taken) => taken.ok(),
                Poll::Pending => None,
            };
            assert_eq!((0..100).map_while(write).sum::<usize>(), FULL_BYTES);
            assert_eq!(outbox.state().unsent.len(), FULL_BYTES);
        }
    }
}
