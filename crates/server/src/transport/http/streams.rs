//! HTTP bodies as the blocking readers and writers that the relay takes.

use std::io::{self, Read, Write};
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes};
use futures_util::{StreamExt, stream};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

const DRAIN_TIMEOUT: Duration = Duration::from_secs(20);

/// Lets a blocking thread wait for the network. It gives up when the client stalls or the server is stopping.
pub struct NetworkWaiter {
    runtime: Handle,
    stopping: CancellationToken,
    idle_timeout: Duration,
}

impl NetworkWaiter {
    pub fn new(stopping: &CancellationToken, idle_timeout: Duration) -> Self {
        Self { runtime: Handle::current(), stopping: stopping.clone(), idle_timeout }
    }

    fn wait_for<T>(&self, event: impl Future<Output = T>) -> io::Result<T> {
        let in_time = async { timeout(self.idle_timeout, event).await };
        let outcome = self.runtime.block_on(self.stopping.run_until_cancelled(in_time));
        Ok(outcome.ok_or(io::ErrorKind::ConnectionAborted)??)
    }
}

/// The body of a request.
pub struct RequestReader {
    chunks: BodyDataStream,
    chunk: Bytes,
    waiter: NetworkWaiter,
}

impl RequestReader {
    pub fn new(body: Body, waiter: NetworkWaiter) -> Self {
        Self { chunks: body.into_data_stream(), chunk: Bytes::new(), waiter }
    }

    /// Returns a reply, after which the rest of this body is read and thrown away. Git and Git LFS don't show a reply
    /// if they are cut off while they are still sending.
    pub fn reply_and_drain(self, reply: Vec<u8>) -> Body {
        let drained = async move {
            let draining =
                self.chunks.take_while(|chunk| std::future::ready(chunk.is_ok())).count();
            self.waiter.stopping.run_until_cancelled(timeout(DRAIN_TIMEOUT, draining)).await;
            Vec::new()
        };
        Body::from_stream(stream::iter([reply]).chain(stream::once(drained)).map(io::Result::Ok))
    }
}

impl Read for RequestReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            let Some(chunk) = self.waiter.wait_for(self.chunks.next())? else { return Ok(0) };
            self.chunk = chunk.map_err(io::Error::other)?;
        }
        let taken = self.chunk.split_to(buffer.len().min(self.chunk.len()));
        buffer[..taken.len()].copy_from_slice(&taken);
        Ok(taken.len())
    }
}

/// The body of a reply.
pub struct ReplyWriter {
    sender: mpsc::Sender<Vec<u8>>,
    waiter: NetworkWaiter,
}

impl ReplyWriter {
    /// What is written comes out of the receiver. Only a few chunks are queued, so a slow client slows the writer.
    pub fn new(waiter: NetworkWaiter) -> (Self, mpsc::Receiver<Vec<u8>>) {
        let (sender, chunks) = mpsc::channel(4);
        (Self { sender, waiter }, chunks)
    }
}

impl Write for ReplyWriter {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let sent = self.waiter.wait_for(self.sender.send(data.to_vec()))?;
        sent.map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
