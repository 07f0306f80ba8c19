//! Why there is no answer. Some of the text is a model's or a server's, so escape it for a terminal.

use std::path::PathBuf;

use crate::check::{Problem, Refusal};
use crate::limits::{MAX_REPLY_SIZE, SILENCE_TIMEOUT};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the key or token has a character that HTTP forbids")]
    BadCredential,
    #[error("cannot reach the model's server")]
    Unreachable(#[source] reqwest::Error),
    #[error("the model's server answered HTTP {status}: {message}")]
    Status { status: u16, message: String },
    #[error("the model said nothing for {} minutes", SILENCE_TIMEOUT.as_secs() / 60)]
    Silent,
    #[error("the model's reply is over the limit of {} MiB", MAX_REPLY_SIZE >> 20)]
    TooLarge,
    #[error("the model's reply is unusable: {0}")]
    Malformed(&'static str),
    #[error("the model's answer was cut off ({0})")]
    CutOff(String),
    #[error("the model refused to answer")]
    Refused,
    #[error("the model stopped before it had finished ({0})")]
    Stopped(String),
    #[error("the model's answer is empty")]
    Empty,
    #[error("the model had no answer at the limit of {0} turns")]
    Turns(u64),
    #[error("the model had no answer at the limit of {0} tokens")]
    Tokens(u64),
    #[error("the model keeps repeating the same call to {0}")]
    Repeating(String),
    #[error("the answer makes claims that the tracker doesn't support:{}", one_on_each_line(.0))]
    Unsupported(Vec<Problem>),
    #[error("the tracker server failed")]
    Tools(#[from] postern_probe::Error),
    #[error("cannot run `claude`")]
    Program(#[source] std::io::Error),
    #[error("Claude Code failed: {0}")]
    ClaudeCode(String),
    #[error("Claude Code did not start with exactly Postern's tools: {0}")]
    NotIsolated(String),
    #[error("cannot tell from {} which provider Claude Code uses: {reason}", path.display())]
    UnknownProvider { path: PathBuf, reason: String },
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unsupported(problems) => Self::Unsupported(problems),
            Refusal::Empty => Self::Empty,
        }
    }
}

fn one_on_each_line(problems: &[Problem]) -> String {
    problems.iter().map(|problem| format!("\n{problem}")).collect()
}
