//! What is wrong with a file's text or with one of its entries, whichever host it is for.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct SyntaxFault {
    pub(crate) line: usize,
    pub(crate) message: String,
}

/// Why an entry doesn't lead to a server.
#[derive(Debug, thiserror::Error)]
pub enum EntryFault {
    /// The text is that of the parser, or of the HTTP client.
    #[error("{0}")]
    Malformed(String),
    #[error("it has neither a `command` nor a `url`")]
    NoAddress,
    #[error("it needs a `type`: \"local\" for a command, or \"remote\" for a URL")]
    NoType,
    #[error("env: the value of {0} must be text, so put it in quotes")]
    VariableNotText(String),
    #[error("it uses HTTP+SSE, and Postern speaks only its successor, Streamable HTTP")]
    UsesSse,
    #[error("{0} is not set")]
    UnsetVariable(String),
    #[error("only the host can fill in ${{{0}}}; ${{env:NAME}} works in both")]
    OnlyHostKnows(String),
    #[error("env_vars: the source of {0} must be \"local\" or \"remote\"")]
    UnknownSource(String),
    #[error("cannot read {}, which a {{file:...}} names: {cause}", path.display())]
    UnreadableFile { path: PathBuf, cause: io::Error },
    #[error("envFile: cannot read {}: {cause}", path.display())]
    UnreadableEnvFile { path: PathBuf, cause: io::Error },
    #[error("envFile: line {line} of {} has a NUL character; save the file as UTF-8", path.display())]
    NulInEnvFile { path: PathBuf, line: usize },
}
