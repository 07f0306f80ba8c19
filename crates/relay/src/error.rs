//! Errors, split by who may read them.
//!
//! A [`Problem`] is written for whoever asked, and holds nothing of the owner's machine. Every other [`Error`] may,
//! so agents never see one (invariant 7).

use std::io;
use std::path::PathBuf;

use bytesize::ByteSize;
use postern_git::BadName;
use postern_text::some_of;

use crate::hint::{Hint, OwnerHint};
use crate::secret::Paused;

const MAX_CONFLICT_PATHS: usize = 100;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Problem(#[from] Problem),
    /// Something that only the owner can mend.
    #[error("{message}")]
    Setup { message: String, hint: Hint },
    #[error("the repository at {} has been moved or removed", root.display())]
    Moved { root: PathBuf },
    #[error("{0}")]
    Secrets(Paused),
    #[error(transparent)]
    Git(postern_git::Error),
    #[error(transparent)]
    Database(#[from] postern_store::Error),
    #[error("a transfer broke off")]
    Stream(#[from] io::Error),
}

impl Error {
    pub fn setup(message: impl ToString, hint: impl Into<Hint>) -> Self {
        Self::Setup { message: message.to_string(), hint: hint.into() }
    }

    /// Returns the owner's next step, where one is known. `word` puts a typed step in the front end's own words.
    pub fn next_step(&self, word: fn(OwnerHint) -> String) -> Option<String> {
        match self.hint()? {
            Hint::Text(text) => Some(text),
            Hint::Owner(hint) => Some(word(*hint)),
            // The rest are steps for an agent.
            _ => None,
        }
    }

    fn hint(&self) -> Option<Hint> {
        match self {
            Self::Problem(problem) => Some(problem.hint.clone()),
            Self::Setup { hint, .. } => Some(hint.clone()),
            Self::Secrets(_) => Some(OwnerHint::RemoveOrAllowSecret.into()),
            Self::Moved { .. } => {
                Some("move it back, or start Postern again where it is now".into())
            }
            Self::Database(error) => Some(error.hint().into()),
            Self::Git(_) | Self::Stream(_) => None,
        }
    }
}

impl From<postern_git::Error> for Error {
    fn from(error: postern_git::Error) -> Self {
        use postern_git::Error as Git;
        match error {
            Git::NotInstalled => Self::setup(error, "install Git 2.39 or later"),
            Git::Stream(error) => Self::Stream(error),
            Git::Collision => Code::Refused.error(error, "leave it out"),
            Git::ObjectTooLarge { .. } => Code::TooLarge.error(error, Hint::UseGitForLargeFile),
            Git::TooMuch { .. } => Code::TooLarge.error(error, "do it in smaller parts"),
            Git::Failed { .. } | Git::File { .. } | Git::Missing(_) | Git::Unreadable(_) => {
                Self::Git(error)
            }
        }
    }
}

impl From<BadName> for Error {
    fn from(BadName { message, hint }: BadName) -> Self {
        Code::InvalidInput.error(message, hint)
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub code: Code,
    pub message: String,
    pub hint: Hint,
    /// The paths in conflict.
    pub paths: Vec<String>,
    /// The first of the places in conflict, for a merge that an agent has asked for.
    pub hunks: Box<[ConflictHunk]>,
    /// The submission that this is about, if it has a number.
    pub number: Option<u64>,
}

/// Lines that the two sides of a merge have changed in different ways.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct ConflictHunk {
    pub path: String,
    /// As the agent's branch has them.
    pub yours: String,
    pub theirs: String,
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

    pub fn problem(self, message: impl ToString, hint: impl Into<Hint>) -> Problem {
        Problem {
            code: self,
            message: message.to_string(),
            hint: hint.into(),
            paths: Vec::new(),
            hunks: Box::default(),
            number: None,
        }
    }

    pub fn error(self, message: impl ToString, hint: impl Into<Hint>) -> Error {
        self.problem(message, hint).into()
    }
}

/// A conflict in `paths`, of which the message names the first few.
pub fn conflict(subject: &str, mut paths: Vec<String>, hint: impl Into<Hint>) -> Error {
    let named = some_of(&paths);
    paths.truncate(MAX_CONFLICT_PATHS);
    Problem { paths, ..Code::Conflict.problem(format!("{subject} in {named}"), hint) }.into()
}

pub fn too_large(limit: ByteSize) -> Error {
    Code::TooLarge.error(
        format!(
            "this submission is over the limit of {limit}, or would unpack to over four times that"
        ),
        "send fewer commits at a time, or leave out large files",
    )
}

pub fn lfs_is_off() -> Error {
    Code::NotFound.error("the owner has turned Git LFS off", Hint::DoWithoutLfs)
}

pub fn builds_on_the_unknown() -> Error {
    Code::StaleHead.error(
        "this submission builds on objects that are neither in it nor shared",
        "the owner may have rewritten the branch; fetch or clone again, rebase your commits onto its head, and send them",
    )
}
