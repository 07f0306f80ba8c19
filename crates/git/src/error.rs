//! What can go wrong. Any of these may name a path of the owner's machine.

use std::io;
use std::path::PathBuf;

use bytesize::ByteSize;

use crate::names::Id;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("git is not on the PATH")]
    NotInstalled,
    #[error("git {command} failed: {detail}")]
    Failed { command: &'static str, detail: String },
    #[error("cannot use {}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("a transfer broke off")]
    Stream(#[from] io::Error),
    #[error("object {0} is missing")]
    Missing(Id),
    #[error("cannot read Git's objects: {0}")]
    Unreadable(String),
    #[error("an object is crafted to collide under SHA-1")]
    Collision,
    #[error("object {} is over the limit of {limit} for reading or editing", id.short())]
    ObjectTooLarge { id: Id, limit: ByteSize },
    /// A list of paths or commits, or the output of a command, has grown past its limit.
    #[error("this takes more than {limit} of {what}")]
    TooMuch { what: String, limit: ByteSize },
}

impl Error {
    pub(crate) fn unexpected(command: &'static str) -> Self {
        Self::Failed { command, detail: "its output is not what Postern expects".to_owned() }
    }

    pub(crate) fn unreadable(cause: impl ToString) -> Self {
        Self::Unreadable(cause.to_string())
    }
}
