//! The next step after each failure of a server that the workbench is trying.

use postern_probe::Error as ProbeError;
use postern_text::nearest;

/// The error code for a request that needs a feature which the client didn't offer.
const MISSING_CAPABILITY: i32 = -32021;
const HOW_TO_ANSWER: &str = "answer at a terminal, or in a script for `postern mcp test`, with its `elicitation`, `sampling` or `roots`";

/// Returns the next step after `error`.
pub fn hint(error: &ProbeError) -> String {
    let hint = match error {
        ProbeError::Unlisted { name, known, .. } => return suggest(name, known),
        ProbeError::UnknownParameter { name, known, .. } => return suggest(name, known),
        ProbeError::Start { .. } => {
            "check that the program is executable and on PATH, and that each of its arguments is a word of its own"
        }
        ProbeError::Unreachable(cause) if format!("{cause:?}").contains("InvalidCertificate") => {
            "to trust a certificate of your own, name it in SSL_CERT_FILE; Postern's docs/connecting.md shows how to make one"
        }
        ProbeError::Unreachable(_) => "check that the server is running, and its address",
        ProbeError::Status { status, .. } => match status.as_u16() {
            401 | 403 => "send a valid token with --header 'Authorization: Bearer TOKEN'",
            _ => "check that the URL is a Streamable HTTP endpoint; most end in /mcp",
        },
        ProbeError::Ended(_) => {
            "check that the server starts by itself, and keeps reading its input"
        }
        ProbeError::SessionEnded => {
            "a server must keep a session from one request to the next; check that it isn't restarting, and that each request reaches the same process"
        }
        ProbeError::TimedOut { .. } => {
            "a server must write each reply on one line, and flush it; if it is just slow, allow more time with --timeout"
        }
        ProbeError::BadReply { .. } => {
            r#"a reply needs "jsonrpc":"2.0", its request's id, and just one of result and error"#
        }
        ProbeError::TooLarge => "ask for less at a time",
        ProbeError::Version { .. } => "choose another revision with --protocol",
        ProbeError::WrongType { .. } => "`postern mcp list` shows each parameter's type",
        ProbeError::MissingArgument { name, .. } => return format!("add {name}=VALUE"),
        ProbeError::Rejected(_) => "mend the server's result, which --trace shows whole",
        ProbeError::BadHeaderAnnotation { .. } => "`postern mcp check` says how to mend it",
        ProbeError::NotResumed(_) => {
            "a server that gives its events ids must answer a GET that has Last-Event-ID"
        }
        ProbeError::Unanswered(_) => HOW_TO_ANSWER,
        ProbeError::Refused { error, .. } if error["code"] == MISSING_CAPABILITY => HOW_TO_ANSWER,
        ProbeError::Refused { .. }
        | ProbeError::Unusable { .. }
        | ProbeError::UnknownQuestion(_)
        | ProbeError::Invalid(_) => "add --trace to see the messages",
    };
    hint.to_owned()
}

/// Suggests the `known` name that is nearest to what was `typed`, or else lists them.
pub fn suggest(typed: &str, known: &[String]) -> String {
    match nearest(typed, known.iter().map(String::as_str)) {
        Some(name) => format!("did you mean {name}?"),
        None if known.is_empty() => "it has none at all".to_owned(),
        None => format!("choose from {}", postern_probe::excerpt(&known.join(", "))),
    }
}
