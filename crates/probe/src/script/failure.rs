//! Why a step failed.

use serde_json::Value;

use super::matching::Difference;
use crate::{Error, Feature};

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Connection(#[from] Error),
    /// A saved value turned out not to fit where the step uses it.
    #[error("{0}")]
    Template(String),
    #[error("the answer is an error, and the step has no `error = true`")]
    UnexpectedError { text: String },
    #[error("the step expects an error, but the answer is not one")]
    UnexpectedSuccess { text: String },
    #[error("the result is not as expected")]
    Differs { differences: Vec<Difference>, result: Value },
    #[error("the answer does not contain {wanted:?}")]
    MissingText { wanted: String, text: String },
    #[error("the result has no `{path}` to save")]
    NothingToSave { path: String, result: Value },
    #[error("the answer does not match the pattern {pattern}")]
    Unmatched { pattern: String, text: String },
    /// `others` are the first of those that came instead.
    #[error("no such notification came in time: {wanted}")]
    NotNotified { wanted: Value, others: Vec<String> },
    #[error("the server asked a question that the step has no `{}` for: {asked}", feature.name())]
    Unanswered { feature: Feature, asked: String },
    #[error("the step has an answer in `{}` that the server never asked for", .0.name())]
    NotAsked(Feature),
}
