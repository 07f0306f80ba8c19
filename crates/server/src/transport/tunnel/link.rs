//! A link that is up: the far end's streams, each served as an HTTP connection.

use std::convert::Infallible;
use std::future::{pending, poll_fn};
use std::time::Duration;

use tokio::io::{AsyncWrite, AsyncWriteExt, BufReader, Join, ReadHalf, WriteHalf};
use tokio_util::compat::{Compat, FuturesAsyncReadCompatExt, TokioAsyncReadCompatExt};

use super::commands::RemoteShell;
use super::error::LinkError;
use super::fragments::FragmentLimit;
use super::messages::{self, CloneReady};
use super::wire::{CHUNK, Wire};
use crate::transport::http::HttpServer;

/// The far end carries 64 connections at once. The rest of these are for its report, for commands, and for streams that are closing.
const MAX_STREAMS: usize = 80;
/// What may wait to be read, in all streams together. Each has 256 KiB of it, and a fast one may borrow what is left.
const RECEIVE_WINDOW: usize = 24 << 20;
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(3);
/// For the last replies to pass through the far end, before it is told to leave.
const FLUSH_TIME: Duration = Duration::from_millis(100);

type Frames = Join<FragmentLimit<ReadHalf<Box<dyn Wire>>>, WriteHalf<Box<dyn Wire>>>;

/// Dropping it closes the pipes, which ends the far end.
pub struct Link(yamux::Connection<Compat<Frames>>);

impl Link {
    pub(super) fn over(wire: Box<dyn Wire>) -> Self {
        let mut config = yamux::Config::default();
        config.set_max_num_streams(MAX_STREAMS);
        config.set_max_connection_receive_window(Some(RECEIVE_WINDOW));
        config.set_split_send_size(CHUNK);
        let (input, output) = tokio::io::split(wire);
        let frames = tokio::io::join(FragmentLimit::new(input), output);
        Self(yamux::Connection::new(frames.compat(), config, yamux::Mode::Server))
    }

    /// Serves until the link fails, or until `stop` resolves and the replies that are under way have gone out.
    /// `on_ready` is called once the clone can be used.
    pub async fn serve(
        mut self,
        server: HttpServer,
        on_ready: impl FnOnce(CloneReady, RemoteShell),
        stop: impl Future<Output = ()>,
    ) -> Result<(), LinkError> {
        tokio::select! {
            Err(failure) = self.carry(&server, on_ready) => return Err(failure),
            () = stop => {}
        }
        let stopped = async {
            server.stop().await;
            tokio::time::sleep(FLUSH_TIME).await;
        };
        tokio::select! {
            () = async { while self.next_stream().await.is_ok() {} } => Ok(()),
            () = stopped => Ok(()),
        }
    }

    async fn carry(
        &mut self,
        server: &HttpServer,
        on_ready: impl FnOnce(CloneReady, RemoteShell),
    ) -> Result<Infallible, LinkError> {
        let (report, heartbeats) = tokio::io::split(self.next_stream().await?);
        let (shell, mut requests) = RemoteShell::new();
        let listening = async {
            let mut report = BufReader::new(report);
            // If the link has failed, the other task knows why.
            if let Ok(line) = messages::read_line(&mut report).await {
                on_ready(messages::decode(&line)?, shell);
            }
            pending().await
        };
        let carrying = async {
            loop {
                tokio::select! {
                    stream = self.next_stream() => server.serve_connection(stream?).await,
                    Some(request) = requests.recv() => {
                        let stream = poll_fn(|context| self.0.poll_new_outbound(context)).await?;
                        // If nobody wants it any more, dropping it is all that is needed.
                        let _ = request.send(stream);
                    }
                }
            }
        };
        tokio::select! {
            failure = listening => failure,
            failure = carrying => failure,
            never = send_heartbeats(heartbeats) => match never {},
        }
    }

    /// No stream's bytes move unless this is being awaited.
    async fn next_stream(&mut self) -> Result<Compat<yamux::Stream>, LinkError> {
        let stream = poll_fn(|context| self.0.poll_next_inbound(context)).await;
        Ok(stream.ok_or(LinkError::Closed)??.compat())
    }
}

async fn send_heartbeats(mut stream: impl AsyncWrite + Unpin) -> Infallible {
    loop {
        tokio::time::sleep(HEARTBEAT_INTERVAL).await;
        let _ = stream.write_all(b"\n").await;
    }
}
