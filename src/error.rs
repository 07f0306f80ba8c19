//! The one error at the edge: an exit code, a message, its causes, and a hint that names the next step.

use crate::hints;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub struct Error {
    pub exit_code: u8,
    pub message: String,
    pub causes: Vec<String>,
    pub hint: Option<String>,
}

impl Error {
    /// The operation or a check failed: exit 1.
    pub fn failed(message: impl ToString) -> Self {
        Self { exit_code: 1, message: message.to_string(), causes: Vec::new(), hint: None }
    }

    /// Bad usage or settings, or a failed start-up check: exit 2.
    pub fn usage(message: impl ToString) -> Self {
        Self::failed(message).at_start_up()
    }

    /// Makes any failure a failed start-up check.
    pub fn at_start_up(self) -> Self {
        Self { exit_code: 2, ..self }
    }

    /// Adds `cause`, and the chain of errors behind it.
    pub fn because(mut self, cause: &dyn std::error::Error) -> Self {
        self.causes.extend(
            std::iter::successors(Some(cause), |cause| cause.source()).map(ToString::to_string),
        );
        self
    }

    pub fn hint(self, hint: impl ToString) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }
}

impl From<postern_relay::Error> for Error {
    fn from(error: postern_relay::Error) -> Self {
        let failed = Self { hint: hints::next_step(&error), ..Self::failed(&error) };
        match (&error, std::error::Error::source(&error)) {
            (postern_relay::Error::Problem(problem), _)
                if problem.code == postern_relay::Code::InvalidInput =>
            {
                failed.at_start_up()
            }
            (_, Some(cause)) => failed.because(cause),
            (_, None) => failed,
        }
    }
}

impl From<postern_tasks::Error> for Error {
    fn from(error: postern_tasks::Error) -> Self {
        postern_relay::Error::from(error).into()
    }
}

pub trait Context<T> {
    /// Fails with `message`, keeping the original error as its cause.
    fn context(self, message: impl ToString) -> Result<T>;
}

impl<T, E: std::error::Error> Context<T> for std::result::Result<T, E> {
    fn context(self, message: impl ToString) -> Result<T> {
        self.map_err(|cause| Error::failed(message).because(&cause))
    }
}

/// The message and its causes, for a warning.
impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)?;
        self.causes.iter().try_for_each(|cause| write!(formatter, ": {cause}"))
    }
}

impl From<Error> for postern_web::Failure {
    fn from(error: Error) -> Self {
        Self::new(&error, error.hint.as_deref())
    }
}

impl From<postern_web::Failure> for Error {
    fn from(failure: postern_web::Failure) -> Self {
        Self::failed(failure)
    }
}
