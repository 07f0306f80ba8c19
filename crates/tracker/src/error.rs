//! The ways in which a request to a tracker fails. These messages may reach an agent, so none holds a token, a host or a local path.

use std::time::Duration;

use jiff::Timestamp;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the tracker's rate limit is used up until {until:.0}")]
    RateLimited { until: Timestamp },
    #[error("the tracker did not accept the credentials: {0}")]
    Unauthorized(String),
    #[error("the tracker denied permission: {0}")]
    Forbidden(String),
    #[error("{0} was not found")]
    NotFound(String),
    #[error("{what} is gone: {reason}")]
    Gone { what: String, reason: String },
    #[error("#{0} was transferred to another repository")]
    Transferred(u64),
    #[error("the tracker rejected the request: {0}")]
    Rejected(String),
    #[error("the tracker failed: {0}")]
    Server(String),
    #[error("cannot reach the tracker")]
    Unreachable(#[source] reqwest::Error),
    #[error("the tracker did not answer within {0:?}")]
    TimedOut(Duration),
    #[error("the tracker pointed to an address outside its own API, which Postern does not follow")]
    Elsewhere,
    #[error("cannot understand the tracker's answer: {0}")]
    Malformed(String),
    #[error("{0}")]
    Query(String),
    #[error("the token holds characters that cannot be sent")]
    BadToken,
}

impl Error {
    /// Puts `name` in the place of the API's path, in an error that says that something is missing.
    pub(crate) fn with_subject(self, name: String) -> Self {
        match self {
            Self::NotFound(_) => Self::NotFound(name),
            Self::Gone { reason, .. } => Self::Gone { what: name, reason },
            other => other,
        }
    }
}

/// Takes a list that isn't there for an empty one. A repository can have dependencies, issues or pull requests turned off.
pub(crate) fn empty_if_missing<T>(rows: Result<Vec<T>>) -> Result<Vec<T>> {
    match rows {
        Err(Error::NotFound(_)) => Ok(Vec::new()),
        rows => rows,
    }
}
