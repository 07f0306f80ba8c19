//! The page's one error: a sentence, and the next step.

use axum::http::StatusCode;
use postern_app::error::Error as AppError;
use postern_relay::{Code, Error};
use serde::Serialize;

use crate::hints;

pub type Result<T> = std::result::Result<T, Failure>;

const USUAL_HINT: &str = "try again; if it fails again, see what `postern status` says";

#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub(crate) message: String,
    pub(crate) hint: String,
    #[serde(skip)]
    pub(crate) status: StatusCode,
}

impl Failure {
    pub fn new(message: impl ToString, hint: Option<&str>) -> Self {
        Self {
            message: message.to_string(),
            hint: hint.unwrap_or(USUAL_HINT).to_owned(),
            status: StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    /// Returns the message's first line, for the log. Later lines may quote the settings, which can hold secrets.
    pub(crate) fn headline(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    pub(crate) fn bad_request(cause: impl std::fmt::Display) -> Self {
        let message =
            format!("this is not something that the page asks for: {:.200}", cause.to_string());
        Code::InvalidInput.error(message, "go on from the inbox").into()
    }
}

impl From<AppError> for Failure {
    fn from(error: AppError) -> Self {
        let origin = error.relay_origin();
        let hint = error.hint.clone().or_else(|| origin?.next_step(hints::word));
        let failure = Self::new(&error, hint.as_deref());
        match origin {
            Some(origin) => Self { status: status_of(origin), ..failure },
            None => failure,
        }
    }
}

fn status_of(error: &Error) -> StatusCode {
    match error {
        Error::Problem(problem) if problem.code == Code::NotFound => StatusCode::NOT_FOUND,
        Error::Problem(problem) if problem.code == Code::InvalidInput => StatusCode::BAD_REQUEST,
        Error::Problem(_) | Error::Setup { .. } | Error::Secrets(_) => StatusCode::CONFLICT,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl From<Failure> for AppError {
    fn from(failure: Failure) -> Self {
        Self::failed(failure)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        AppError::from(error).into()
    }
}

impl From<postern_relay::Problem> for Failure {
    fn from(problem: postern_relay::Problem) -> Self {
        Error::from(problem).into()
    }
}

impl From<postern_tasks::Error> for Failure {
    fn from(error: postern_tasks::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<postern_git::Error> for Failure {
    fn from(error: postern_git::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<minijinja::Error> for Failure {
    fn from(error: minijinja::Error) -> Self {
        let hint = "this is a fault in Postern; its commands can still do all of this";
        Self::new(format!("the page can't be drawn: {error}"), Some(hint))
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}
