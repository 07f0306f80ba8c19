//! The error that every use case returns: a message, its causes, and what is known of the next step.

use std::fmt;
use std::sync::Arc;

use postern_net::BadAddress;
use postern_relay::Code;
use postern_system::environment::UnknownProgramPath;
use postern_system::folders::NoHomeFolder;
use postern_system::text_file::FileError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub struct Error {
    /// The request or the settings are wrong, or a start-up check failed. Otherwise the operation itself failed.
    pub is_usage: bool,
    pub message: String,
    pub causes: Vec<String>,
    /// A next step that is the same for every reader.
    pub hint: Option<String>,
    /// The typed error that this one stands for. Where there is no `hint`, each front end words one from it.
    pub origin: Option<Arc<Origin>>,
}

#[derive(Debug)]
pub enum Origin {
    /// The gate's, or the tasks'.
    Relay(postern_relay::Error),
    /// The workbench's.
    Probe(postern_probe::Error),
}

impl Error {
    /// The operation or a check failed.
    pub fn failed(message: impl ToString) -> Self {
        Self {
            is_usage: false,
            message: message.to_string(),
            causes: Vec::new(),
            hint: None,
            origin: None,
        }
    }

    /// Bad usage or settings, or a failed start-up check.
    pub fn usage(message: impl ToString) -> Self {
        Self::failed(message).at_start_up()
    }

    /// Makes any failure a failed start-up check.
    pub fn at_start_up(self) -> Self {
        Self { is_usage: true, ..self }
    }

    /// Adds `cause`, and the chain of errors behind it.
    pub fn because(mut self, cause: &dyn std::error::Error) -> Self {
        let chain = std::iter::successors(Some(cause), |cause| cause.source());
        self.causes.extend(chain.map(ToString::to_string));
        self
    }

    pub fn hint(self, hint: impl ToString) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }

    /// Returns the typed error behind this one, if that is the gate's or the tasks'.
    pub fn relay_origin(&self) -> Option<&postern_relay::Error> {
        match self.origin.as_deref()? {
            Origin::Relay(error) => Some(error),
            Origin::Probe(_) => None,
        }
    }

    fn with_message_and_causes_of(origin: &dyn std::error::Error) -> Self {
        let error = Self::failed(origin);
        match origin.source() {
            Some(cause) => error.because(cause),
            None => error,
        }
    }

    /// Returns the first line of the message, for the log. The rest may quote the settings, which can hold a secret.
    pub fn headline(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    /// Puts what follows from the error in front of its message.
    pub fn prefixed(self, consequence: impl fmt::Display) -> Self {
        Self { message: format!("{consequence}: {}", self.message), ..self }
    }
}

impl From<postern_relay::Error> for Error {
    fn from(origin: postern_relay::Error) -> Self {
        let mut error = Self::with_message_and_causes_of(&origin);
        if let postern_relay::Error::Problem(problem) = &origin {
            error.is_usage = problem.code == Code::InvalidInput;
        }
        error.origin = Some(Arc::new(Origin::Relay(origin)));
        error
    }
}

impl From<postern_probe::Error> for Error {
    fn from(origin: postern_probe::Error) -> Self {
        let mut error = Self::with_message_and_causes_of(&origin);
        error.origin = Some(Arc::new(Origin::Probe(origin)));
        error
    }
}

impl From<postern_git::Error> for Error {
    fn from(error: postern_git::Error) -> Self {
        postern_relay::Error::from(error).into()
    }
}

impl From<postern_tasks::Error> for Error {
    fn from(error: postern_tasks::Error) -> Self {
        postern_relay::Error::from(error).into()
    }
}

impl From<postern_sandbox::Error> for Error {
    fn from(error: postern_sandbox::Error) -> Self {
        Self::failed(&error).hint(error.cure(postern_sandbox::Purpose::Check))
    }
}

impl From<BadAddress> for Error {
    fn from(cause: BadAddress) -> Self {
        Self::usage(cause)
            .hint("start it with https://, and leave out any user name, password or query")
    }
}

impl From<NoHomeFolder> for Error {
    fn from(cause: NoHomeFolder) -> Self {
        Self::failed(cause).hint("set HOME")
    }
}

impl From<UnknownProgramPath> for Error {
    fn from(cause: UnknownProgramPath) -> Self {
        Self::with_message_and_causes_of(&cause)
    }
}

impl From<FileError> for Error {
    fn from(cause: FileError) -> Self {
        let error = Self::with_message_and_causes_of(&cause);
        match cause {
            FileError::Read { .. } | FileError::Write { .. } => error,
            FileError::PathIsNotUtf8(_) => error.hint("rename it"),
        }
    }
}

/// The message and its causes, on one line.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        for cause in &self.causes {
            write!(formatter, ": {cause}")?;
        }
        Ok(())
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
