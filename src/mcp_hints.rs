//! The next step after each failure of a server that the workbench is trying.

use postern_probe::Error as Cause;
use postern_text::nearest;

/// The error code for a request that needs a feature which the client didn't offer.
const MISSING_CAPABILITY: i32 = -32021;
const ANSWERING: &str = "answer at a terminal, or in a script for `postern mcp test`, with its `elicitation`, `sampling` or `roots`";

pub fn hint(cause: &Cause) -> String {
    let hint = match cause {
        Cause::Unlisted { name, known, .. } => return suggest(name, known),
        Cause::UnknownParameter { name, known, .. } => return suggest(name, known),
        Cause::Start { .. } => {
            "check that the program is executable and on PATH, and that each of its arguments is a word of its own"
        }
        Cause::Unreachable(cause) if format!("{cause:?}").contains("InvalidCertificate") => {
            "to trust a certificate of your own, name it in SSL_CERT_FILE; docs/remote.md shows how to make one"
        }
        Cause::Unreachable(_) => "check that the server is running, and its address",
        Cause::Status { status, .. } => match status.as_u16() {
            401 | 403 => "send a valid token with --header 'Authorization: Bearer TOKEN'",
            _ => "check that the URL is a Streamable HTTP endpoint; most end in /mcp",
        },
        Cause::Ended(_) => "check that the server starts by itself, and keeps reading its input",
        Cause::Silent { .. } => {
            "a server must write each reply on one line, and flush it; if it is just slow, allow more time with --timeout"
        }
        Cause::BadReply { .. } => {
            r#"a reply needs "jsonrpc":"2.0", its request's id, and just one of result and error"#
        }
        Cause::TooLarge => "ask for less at a time",
        Cause::Version { .. } => "choose another revision with --protocol",
        Cause::WrongType { .. } => "`postern mcp list` shows each parameter's type",
        Cause::MissingArgument { name, .. } => return format!("add {name}=VALUE"),
        Cause::Rejected(_) => "mend the server's result, which --trace shows whole",
        Cause::BadHeaderAnnotation { .. } => "`postern mcp check` says how to mend it",
        Cause::NotResumed(_) => {
            "a server that gives its events ids must answer a GET that has Last-Event-ID"
        }
        Cause::Unanswered(_) => ANSWERING,
        Cause::Refused { error, .. } if error["code"] == MISSING_CAPABILITY => ANSWERING,
        Cause::Refused { .. }
        | Cause::Unusable { .. }
        | Cause::UnknownQuestion(_)
        | Cause::Invalid(_) => "add --trace to see the messages",
    };
    hint.to_owned()
}

pub fn suggest(typed: &str, known: &[String]) -> String {
    match nearest(typed, known.iter().map(String::as_str)) {
        Some(name) => format!("did you mean {name}?"),
        None if known.is_empty() => "it has none at all".to_owned(),
        None => format!("choose from {}", postern_probe::excerpt(&known.join(", "))),
    }
}
