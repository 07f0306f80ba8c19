//! The tracker as the tools reach it: within a scope and a time limit, and with errors that a model can act on.
//!
//! The scope is checked on the name that was asked for, before any request, and again on the name that the tracker
//! answers with, since renames and transfers are followed.

use std::sync::Arc;
use std::time::Duration;

use postern_report::Labels;
use postern_text::list;
use postern_tracker::{Error, Forge, RepoName, Repository, Tracker};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::tools::error::ToolError;
use crate::tools::tool::{Tool, ToolInfo};

const CALL_TIMEOUT: Duration = Duration::from_secs(180);

pub struct Scope {
    /// The repositories that may be read. If it is empty, any may be.
    pub allowed: Vec<RepoName>,
    /// The repository for a call that names none.
    pub default: Option<RepoName>,
}

/// Words the next step after a failure, given the forge and whether there is a token. The caller supplies it, because
/// only the caller knows how the tracker was configured.
pub type Advice = fn(&Error, Forge, bool) -> String;

pub struct TrackerAccess {
    pub tracker: Tracker,
    pub scope: Scope,
    pub labels: Labels,
    pub advice: Advice,
}

impl TrackerAccess {
    pub fn tool<Input, Output, Work>(
        self: &Arc<Self>,
        info: ToolInfo,
        run: fn(Arc<Self>, Input) -> Work,
    ) -> Tool
    where
        Input: DeserializeOwned + JsonSchema + Send + 'static,
        Output: Serialize + JsonSchema,
        Work: Future<Output = Result<Output, ToolError>> + Send + 'static,
    {
        let access = Arc::clone(self);
        Tool::new(info, move |input, _| {
            let work = tokio::time::timeout(CALL_TIMEOUT, run(Arc::clone(&access), input));
            async {
                let message = format!("the tracker took over {CALL_TIMEOUT:?} in all");
                work.await.map_err(|_| {
                    ToolError::new("timed_out", message, "ask for less, or try again")
                })?
            }
        })
    }

    /// The repository that a call is about, if it is in scope.
    pub fn name(&self, repo: Option<&str>) -> Result<RepoName, ToolError> {
        let invalid = |message| ToolError::new("invalid_input", message, "pass repo as owner/name");
        let name = match repo {
            Some(text) => {
                text.trim().parse::<RepoName>().map_err(|error| invalid(error.to_string()))?
            }
            None => self.scope.default.clone().ok_or_else(|| invalid("repo is missing".into()))?,
        };
        self.admit(&name, || format!("{name} is not among the repositories that may be read"))?;
        Ok(name)
    }

    /// The same repository under its current name, if that is in scope too.
    pub async fn repository(&self, name: &RepoName) -> Result<Repository, ToolError> {
        let found = self.tracker.repository(name).await.map_err(self.failure())?;
        self.admit(&found.name, || format!("{name} is now {}, which may not be read", found.name))?;
        Ok(found)
    }

    pub fn admit(
        &self,
        name: &RepoName,
        message: impl FnOnce() -> String,
    ) -> Result<(), ToolError> {
        let allowed = &self.scope.allowed;
        if allowed.is_empty() || allowed.contains(name) {
            return Ok(());
        }
        let hint = format!("this server reads only {}; its owner can change that", list(allowed));
        Err(ToolError::new("refused", message(), hint))
    }

    pub fn failure(&self) -> impl FnOnce(Error) -> ToolError {
        |error| {
            let code = match error {
                Error::RateLimited { .. } => "rate_limited",
                Error::Unauthorized(_) | Error::BadToken => "unauthorized",
                Error::Forbidden(_) => "forbidden",
                Error::NotFound(_) | Error::Transferred(_) => "not_found",
                Error::Gone { .. } => "gone",
                Error::Query(_) | Error::Rejected(_) => "invalid_input",
                Error::TimedOut(_) => "timed_out",
                Error::Server(_)
                | Error::Unreachable(_)
                | Error::Elsewhere
                | Error::Malformed(_) => "unavailable",
            };
            let hint = (self.advice)(&error, self.tracker.forge(), self.tracker.has_token());
            let failure = ToolError::new(code, &error, hint);
            match error {
                Error::RateLimited { until } => failure.with("reset_at", format!("{until:.0}")),
                _ => failure,
            }
        }
    }
}
