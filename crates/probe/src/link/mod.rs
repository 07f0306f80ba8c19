//! The two transports. Each carries a line to the server and brings back the reply; neither knows the handshake.

mod child;
mod headers;
mod http;
mod stdio;

use serde::Serialize;
use serde_json::Value;

pub(crate) use self::headers::{annotation_fault, for_request};
pub(crate) use self::http::Http;
pub(crate) use self::stdio::Stdio;

pub(crate) enum Link {
    Stdio(Stdio),
    Http(Http),
}

/// What a child wrote besides its answers. Each part is bounded.
#[derive(Debug, Default, Serialize)]
pub struct Output {
    /// The end of its stderr.
    pub stderr: String,
    /// The first lines on its stdout that were not JSON-RPC.
    pub noise: Vec<String>,
    /// The first replies that matched no request.
    pub strays: Vec<String>,
}

fn is_reply(message: &Value) -> bool {
    message.get("method").is_none()
        && (message.get("result").is_some() || message["error"].is_object())
}

/// The TypeScript SDK drops a reply with both `result` and `error`, even if one is `null`.
fn is_json_rpc(message: &Value) -> bool {
    let has_both = message.get("result").is_some() && message.get("error").is_some();
    message["jsonrpc"] == "2.0" && !has_both && (is_reply(message) || message["method"].is_string())
}
