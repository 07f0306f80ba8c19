//! What can go wrong between a client and a server. Much of the text is the server's, so escape it for a terminal.

use std::process::ExitStatus;
use std::time::Duration;

use serde_json::Value;

use crate::Feature;

/// The size limit for one message from a server.
pub(crate) const MAX_MESSAGE_BYTES: usize = 256 << 20;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot start {program}")]
    Start { program: String, source: std::io::Error },
    #[error("cannot reach the server")]
    Unreachable(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error("the server answered HTTP {status}{}{body}", if body.is_empty() { "" } else { ": " })]
    Status { status: reqwest::StatusCode, body: String },
    #[error("the server ended without answering{}", .0.map(|status| format!(" ({status})")).unwrap_or_default())]
    Ended(Option<ExitStatus>),
    #[error("the server ended its stream without answering, and would not resume it (HTTP {0})")]
    NotResumed(reqwest::StatusCode),
    /// The server answered 404 to a message that named its session, and did nothing with the message.
    #[error("the server has ended its session (HTTP 404)")]
    SessionEnded,
    #[error("the server did not answer {request} within {limit:?}")]
    TimedOut { request: String, limit: Duration },
    #[error("the server sent a message over the limit of {} MiB", MAX_MESSAGE_BYTES >> 20)]
    TooLarge,
    /// A JSON-RPC error reply. `error` is the whole error object.
    #[error("the server refused {method}: {} (code {})", error["message"].as_str().unwrap_or("no reason given"), error["code"])]
    Refused { method: String, error: Value },
    #[error("the server's answer to {method} is unusable: {reason}")]
    Unusable { method: String, reason: String },
    #[error("the server's reply {fault}: {reply}")]
    BadReply { fault: String, reply: String },
    #[error("the server speaks protocol {offered}, not {wanted}")]
    Version { wanted: String, offered: String },
    /// A result that Postern could read, with each of its faults.
    #[error("clients reject this result:\n{}", .0.join("\n"))]
    Rejected(Vec<String>),
    #[error("the server asked for {}, and got no answer", .0.name())]
    Unanswered(Feature),
    #[error("the server asked for {0}, which is not something that MCP lets it ask")]
    UnknownQuestion(String),
    #[error("clients must not call {tool} over HTTP: {reason}")]
    BadHeaderAnnotation { tool: String, reason: String },
    #[error("the server has no {kind} named {name}")]
    Unlisted { kind: &'static str, name: String, known: Vec<String> },
    /// `owner` is a tool, a prompt or a form, or a parameter that has fields.
    #[error("{owner} has no parameter named {name}")]
    UnknownParameter { owner: String, name: String, known: Vec<String> },
    #[error("{prompt} needs a value for {name}")]
    MissingArgument { prompt: String, name: String },
    /// A value that its schema forbids.
    #[error("{0}")]
    Invalid(String),
    #[error("{name} takes {expected}, but was given {given:?}")]
    WrongType { name: String, expected: String, given: String },
}

impl Error {
    pub(crate) fn unusable(method: &str, reason: impl ToString) -> Self {
        Self::Unusable { method: method.to_owned(), reason: reason.to_string() }
    }

    /// Wraps a failure to send or receive. The URL is left out, since its query may hold a key.
    pub(crate) fn unreachable(error: reqwest::Error) -> Self {
        Self::Unreachable(error.without_url().into())
    }
}
