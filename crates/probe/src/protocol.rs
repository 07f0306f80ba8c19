//! MCP's revisions, and the rules of JSON-RPC that tell one kind of message from another.

use std::str::FromStr;

use serde_json::Value;

/// The revisions that open with `initialize`, newest first.
pub(crate) const LEGACY_VERSIONS: [&str; 4] =
    ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// The revision that has no handshake: each request carries it.
pub(crate) const MODERN_VERSION: &str = "2026-07-28";

/// The methods during which a server may ask questions and report progress.
pub(crate) const CALL_METHODS: [&str; 3] = ["tools/call", "resources/read", "prompts/get"];

pub(crate) const METHOD_NOT_FOUND: i32 = -32601;
pub(crate) const UNSUPPORTED_VERSION: i32 = -32022;
/// The code with which a client answers when its user turns a request down.
pub(crate) const USER_REJECTED: i32 = -1;

/// The era or revision that a connection is to use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    /// `Legacy`, then `Modern` if the server refuses that.
    Auto,
    /// Open with `initialize`, insisting on the revision if there is one.
    Legacy(Option<&'static str>),
    Modern,
}

impl FromStr for Protocol {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(version) = LEGACY_VERSIONS.into_iter().find(|version| *version == text) {
            return Ok(Self::Legacy(Some(version)));
        }
        match text {
            "auto" => Ok(Self::Auto),
            "legacy" => Ok(Self::Legacy(None)),
            "modern" | MODERN_VERSION => Ok(Self::Modern),
            _ => {
                let legacy_versions = LEGACY_VERSIONS.join(", ");
                Err(format!("use auto, legacy, modern, {MODERN_VERSION}, {legacy_versions}"))
            }
        }
    }
}

/// Whether `message` has a result or an error, even if it is not valid JSON-RPC.
pub(crate) fn is_reply(message: &Value) -> bool {
    message.get("method").is_none()
        && (message.get("result").is_some() || message["error"].is_object())
}

/// Whether clients take `message` for a request, a notification or a reply.
pub(crate) fn is_json_rpc(message: &Value) -> bool {
    // The TypeScript SDK drops a reply with both `result` and `error`, even if one is `null`.
    if message.get("result").is_some() && message.get("error").is_some() {
        return false;
    }
    message["jsonrpc"] == "2.0" && (is_reply(message) || message["method"].is_string())
}

pub(crate) fn is_notification(message: &Value) -> bool {
    has_method(message) && message.get("id").is_none()
}

/// Returns the id that a reply to `message` must have. A server can't be held to the id of a malformed request.
pub(crate) fn request_id(message: &Value) -> Option<&Value> {
    if !has_method(message) || !message.get("params").is_none_or(Value::is_object) {
        return None;
    }
    message.get("id").filter(|id| id.is_string() || id.is_i64())
}

fn has_method(message: &Value) -> bool {
    message["jsonrpc"] == "2.0" && message["method"].is_string()
}
