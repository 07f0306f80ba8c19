//! Errors, split by who may read them.
//!
//! A [`Problem`] is written for whoever asked, and holds nothing of the owner's machine. Every other [`Error`] may,
//! so agents never see one (invariant 7).

use std::io;
use std::path::{Path, PathBuf};

use crate::wording::some_of;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Problem(#[from] Problem),
    /// Something that only the owner can mend.
    #[error("{message}")]
    Setup { message: String, hint: String },
    #[error("the repository at {} has been moved or removed", root.display())]
    Moved { root: PathBuf },
    #[error("cannot use {}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("git {command} failed: {detail}")]
    Git { command: &'static str, detail: String },
    #[error("a transfer broke off")]
    Stream(#[from] io::Error),
}

impl Error {
    pub(crate) fn setup(message: impl ToString, hint: impl ToString) -> Self {
        Self::Setup { message: message.to_string(), hint: hint.to_string() }
    }

    pub(crate) fn unexpected(command: &'static str) -> Self {
        Self::Git { command, detail: "its output is not what Postern expects".to_owned() }
    }

    /// The next step, where one is known.
    pub fn hint(&self) -> Option<&str> {
        match self {
            Self::Problem(Problem { hint, .. }) | Self::Setup { hint, .. } => Some(hint),
            Self::Moved { .. } => Some("move it back, or start Postern again where it is now"),
            Self::File { .. } | Self::Git { .. } | Self::Stream(_) => None,
        }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub code: Code,
    pub message: String,
    pub hint: String,
    /// The paths in conflict.
    pub paths: Vec<String>,
    /// The submission that this is about, if it has a number.
    pub number: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    StaleHead,
    Conflict,
    Held,
    Refused,
    Rejected,
    Superseded,
    Undone,
    Damaged,
    TooLarge,
    Locked,
    NotFound,
    InvalidInput,
    Internal,
}

impl Code {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::StaleHead => "stale_head",
            Self::Conflict => "conflict",
            Self::Held => "held",
            Self::Refused => "refused",
            Self::Rejected => "rejected",
            Self::Superseded => "superseded",
            Self::Undone => "undone",
            Self::Damaged => "damaged",
            Self::TooLarge => "too_large",
            Self::Locked => "locked",
            Self::NotFound => "not_found",
            Self::InvalidInput => "invalid_input",
            Self::Internal => "internal",
        }
    }

    pub fn problem(self, message: impl ToString, hint: impl ToString) -> Problem {
        Problem {
            code: self,
            message: message.to_string(),
            hint: hint.to_string(),
            paths: Vec::new(),
            number: None,
        }
    }

    pub(crate) fn error(self, message: impl ToString, hint: impl ToString) -> Error {
        self.problem(message, hint).into()
    }
}

/// A conflict in `paths`, of which the message names the first few.
pub(crate) fn conflict(subject: &str, mut paths: Vec<String>, hint: impl ToString) -> Error {
    let named = some_of(&paths);
    paths.truncate(100);
    Problem { paths, ..Code::Conflict.problem(format!("{subject} in {named}"), hint) }.into()
}

pub(crate) trait At<T> {
    /// Names the file that an I/O error is about.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::File { path: path.to_owned(), source })
    }
}
