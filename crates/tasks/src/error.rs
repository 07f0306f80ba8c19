//! What can go wrong. Callers treat it as one of the relay's errors, which knows what an agent may be told.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Relay(#[from] postern_relay::Error),
    #[error(transparent)]
    Store(#[from] rusqlite::Error),
}

impl From<postern_relay::Problem> for Error {
    fn from(problem: postern_relay::Problem) -> Self {
        Self::Relay(problem.into())
    }
}

impl From<postern_git::Error> for Error {
    fn from(error: postern_git::Error) -> Self {
        Self::Relay(error.into())
    }
}

impl From<Error> for postern_relay::Error {
    fn from(error: Error) -> Self {
        use rusqlite::ErrorCode::{DatabaseBusy, DatabaseCorrupt, NotADatabase};
        let error = match error {
            Error::Relay(error) => return error,
            Error::Store(error) => error,
        };
        let hint = match error.sqlite_error_code() {
            Some(DatabaseBusy) => "close any program that has it open, and try again",
            Some(DatabaseCorrupt | NotADatabase) | None => {
                "mend it or move it aside: until then, agents can send nothing. It holds the conversations, and no commits"
            }
            Some(_) => "check that the disk has room, and that you may write the file",
        };
        Self::setup(
            format!("postern/tasks.sqlite, in the Git directory, can't be used: {error}"),
            hint,
        )
    }
}
