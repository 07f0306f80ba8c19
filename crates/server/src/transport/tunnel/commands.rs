//! Running a command in the sandbox, through a link that is up.
//!
//! The near end opens a stream for each, and sends one line of JSON. The rest of the stream is the command's stdin one way,
//! and its output the other. A line of its stderr has `#` in front. Closing the stream ends it, with all that it started.

use std::collections::BTreeMap;
use std::io;

use serde::Serialize;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};
use tokio_util::compat::{Compat, FuturesAsyncReadCompatExt};

pub(super) type StreamRequests = mpsc::Receiver<oneshot::Sender<yamux::Stream>>;

#[derive(Serialize)]
pub struct RemoteCommand {
    /// What follows `sh -c`. It runs in the clone.
    pub words: Vec<String>,
    /// They are added to the sandbox's own.
    pub variables: BTreeMap<String, String>,
}

#[derive(Clone)]
pub struct RemoteShell(mpsc::Sender<oneshot::Sender<yamux::Stream>>);

impl RemoteShell {
    pub(super) fn new() -> (Self, StreamRequests) {
        let (sender, requests) = mpsc::channel(1);
        (Self(sender), requests)
    }

    /// Whether its link has ended.
    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }

    pub async fn start(
        &self,
        command: &RemoteCommand,
    ) -> io::Result<impl AsyncRead + AsyncWrite + Send + Unpin + use<>> {
        let (sender, opened) = oneshot::channel();
        self.0.send(sender).await.map_err(|_| io::ErrorKind::BrokenPipe)?;
        let mut stream: Compat<yamux::Stream> =
            opened.await.map_err(|_| io::ErrorKind::BrokenPipe)?.compat();
        let mut line = serde_json::to_vec(command)?;
        line.push(b'\n');
        stream.write_all(&line).await?;
        stream.flush().await?;
        Ok(stream)
    }
}
