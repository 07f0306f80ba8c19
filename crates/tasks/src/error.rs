//! What can go wrong. Callers treat it as one of the relay's errors, which knows what an agent may be told.

use postern_sandbox::Purpose;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Relay(#[from] postern_relay::Error),
    #[error(transparent)]
    Store(#[from] postern_store::Error),
}

impl Error {
    pub(crate) fn of_sandbox(error: &postern_sandbox::Error, purpose: Purpose) -> Self {
        Self::Relay(postern_relay::Error::setup(error, error.cure(purpose)))
    }

    pub(crate) fn is_conflict(&self) -> bool {
        matches!(self, Self::Relay(postern_relay::Error::Problem(problem)) if problem.code == postern_relay::Code::Conflict)
    }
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

impl From<postern_sandbox::Error> for Error {
    fn from(error: postern_sandbox::Error) -> Self {
        Self::of_sandbox(&error, Purpose::Check)
    }
}

impl From<Error> for postern_relay::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Relay(error) => error,
            Error::Store(error) => error.into(),
        }
    }
}
