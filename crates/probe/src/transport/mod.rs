//! The two transports. Each carries a line to the server and brings back the reply; neither knows the handshake.

mod child;
mod event_stream;
mod headers;
mod http;
mod stdio;

use reqwest::header::HeaderMap;
use serde_json::Value;

pub(crate) use self::headers::{annotation_fault, request_headers};
pub(crate) use self::http::Http;
pub(crate) use self::stdio::Stdio;
use crate::Result;

pub(crate) enum Transport {
    Stdio(Stdio),
    Http(Http),
}

impl Transport {
    /// Sends a line that needs no reply. Only HTTP uses the `headers`.
    pub async fn send(&self, line: String, headers: HeaderMap) -> Result<()> {
        match self {
            Self::Stdio(stdio) => {
                stdio.send(line).await;
                Ok(())
            }
            Self::Http(http) => http.send(line, headers).await,
        }
    }

    /// Sends a line, and returns the reply that has `id`. With no `id`, any reply will do.
    pub async fn exchange(
        &self,
        line: String,
        id: Option<&Value>,
        headers: HeaderMap,
    ) -> Result<Value> {
        match self {
            Self::Stdio(stdio) => {
                let reply = stdio.expect_reply(id.cloned());
                stdio.send(line).await;
                reply.await
            }
            Self::Http(http) => http.exchange(line, id, headers).await,
        }
    }

    /// Stops naming the current session, so that the next `initialize` starts another. Only HTTP has sessions.
    pub fn forget_session(&self) {
        if let Self::Http(http) = self {
            http.forget_session();
        }
    }
}
