//! What all requests about one repository share.

use std::sync::Arc;

use postern_app::Workspace;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span, info_span, warn};

use crate::failure::{Failure, Result};
use crate::jobs::Jobs;
use crate::stamp;
use crate::templates::{Layout, Templates};

pub struct Site {
    pub workspace: Workspace,
    pub jobs: Jobs,
    pub stopping: CancellationToken,
    pub templates: Templates,
    /// The path that its pages are under.
    pub root: String,
}

impl Site {
    /// Returns what every page's layout needs. Call it before reading what the page shows, since it takes the stamp.
    pub fn layout(&self) -> Layout {
        Layout {
            stamp: self.stamp(),
            task: None,
            broken_settings: self.workspace.settings().err().map(Failure::from),
        }
    }

    pub fn stamp(&self) -> String {
        stamp::of(&self.workspace, &self.jobs)
    }

    /// Runs `work` on a thread that may block. It runs to its end even if the browser goes away.
    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Arc<Self>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let site = Arc::clone(self);
        let span = info_span!("repository", name = %self.workspace.repository().name());
        blocking(move || work(&site)).instrument(span).await
    }
}

/// Runs `work` on a thread that may block, and logs any failure that is not the request's own fault.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let span = Span::current();
    let outcome = match tokio::task::spawn_blocking(move || span.in_scope(work)).await {
        Ok(outcome) => outcome,
        Err(panic) => Err(Failure::new(format!("Postern broke off: {panic}"), None)),
    };
    if let Err(failure) = &outcome
        && failure.status.is_server_error()
    {
        warn!(error = %failure.headline(), "a request failed");
    }
    outcome
}
