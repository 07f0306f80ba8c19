//! A relay's error as an HTTP reply.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use postern_relay::{Code, Error, Problem, Relay};

use crate::messages::{self, Reader};

/// The body is plain text, which Git shows to its user. It holds only what an agent may be told.
pub fn refusal(relay: &Relay, error: Error) -> Response {
    let (status, problem) = disclose(relay, error);
    (status, with_hint(&problem)).into_response()
}

pub fn disclose(relay: &Relay, error: Error) -> (StatusCode, Problem) {
    let has_moved = matches!(error, Error::Moved { .. });
    let problem = relay.disclose(error);
    let status = match problem.code {
        _ if has_moved => StatusCode::SERVICE_UNAVAILABLE,
        Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        Code::Locked => StatusCode::SERVICE_UNAVAILABLE,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::Refused => StatusCode::FORBIDDEN,
        _ => StatusCode::BAD_REQUEST,
    };
    (status, problem)
}

/// Words a problem as a user of Git reads it.
pub fn with_hint(problem: &Problem) -> String {
    format!("{problem}\nhint: {}\n", messages::hint(&problem.hint, Reader::Git))
}
