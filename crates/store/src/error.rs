//! Why the database can't be used.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} was written by a newer Postern", file.display())]
    Newer { file: PathBuf },
    #[error("{} is damaged: {detail}", file.display())]
    Damaged { file: PathBuf, detail: String },
    #[error("another program has kept {} locked", file.display())]
    Busy { file: PathBuf },
    /// The disk is full or has failed, or the file may not be written.
    #[error("{} can't be used: {detail}", file.display())]
    Inaccessible { file: PathBuf, detail: String },
}

impl Error {
    /// The next step for the owner.
    pub fn hint(&self) -> &'static str {
        match self {
            Self::Newer { .. } => "upgrade Postern",
            Self::Damaged { .. } => {
                "mend it or move it aside: until then, agents are served nothing. It holds no commits"
            }
            Self::Busy { .. } => "close any program that has it open, and try again",
            Self::Inaccessible { .. } => {
                "check that the disk has room, and that you may write the file"
            }
        }
    }

    /// Whether the fault is in the file's content, so that trying again can't help.
    pub fn is_lasting(&self) -> bool {
        matches!(self, Self::Newer { .. } | Self::Damaged { .. })
    }

    pub(crate) fn from_sqlite(error: rusqlite::Error, file: &Path) -> Self {
        let file = file.to_owned();
        let detail = error.to_string();
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed) => {
                Self::Busy { file }
            }
            // With no code, a value isn't what its column should hold.
            None
            | Some(
                ErrorCode::DatabaseCorrupt
                | ErrorCode::NotADatabase
                | ErrorCode::ConstraintViolation
                | ErrorCode::Unknown,
            ) => Self::Damaged { file, detail },
            Some(_) => Self::Inaccessible { file, detail },
        }
    }
}

/// Names the file that an error is about.
pub(crate) trait InFile<T> {
    fn in_file(self, file: &Path) -> Result<T>;
}

impl<T> InFile<T> for rusqlite::Result<T> {
    fn in_file(self, file: &Path) -> Result<T> {
        self.map_err(|error| Error::from_sqlite(error, file))
    }
}

impl<T> InFile<T> for io::Result<T> {
    fn in_file(self, file: &Path) -> Result<T> {
        self.map_err(|error| Error::Inaccessible {
            file: file.to_owned(),
            detail: error.to_string(),
        })
    }
}
