//! A tool's failure, as its caller receives it.

use std::fmt::Display;

use postern_relay::Problem;
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::messages::{self, Reader};

/// Why a call failed, in a form that a program and a model can both act on.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ToolError {
    /// On failure: the kind of failure.
    code: &'static str,
    /// On failure: what went wrong.
    message: String,
    /// On failure: what to do next.
    hint: String,
    #[serde(flatten)]
    #[schemars(skip)]
    details: Box<JsonObject>,
}

impl ToolError {
    pub fn new(code: &'static str, message: impl ToString, hint: impl ToString) -> Self {
        Self { code, message: message.to_string(), hint: hint.to_string(), details: Box::default() }
    }

    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.details.insert(name.to_owned(), value.into());
        self
    }

    pub fn code(&self) -> &'static str {
        self.code
    }

    /// Logs a fault of Postern's own, and tells the caller only that there was one.
    pub fn internal(cause: impl Display) -> Self {
        tracing::error!(%cause, "a tool call broke off");
        Self::new(
            "internal",
            "Postern failed while handling this call",
            "tell the owner: their terminal has the cause",
        )
    }
}

impl From<Problem> for ToolError {
    fn from(Problem { code, message, hint, paths, hunks, number }: Problem) -> Self {
        let mut failure = Self::new(code.as_str(), message, messages::hint(&hint, Reader::Tools));
        if !paths.is_empty() {
            failure = failure.with("paths", paths);
        }
        if !hunks.is_empty() {
            failure = failure.with("hunks", serde_json::json!(hunks));
        }
        if let Some(number) = number {
            failure = failure.with("number", number);
        }
        failure
    }
}
