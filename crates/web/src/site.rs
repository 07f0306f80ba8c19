//! What all requests about one repository share.

use std::sync::Arc;

use postern_app::Workspace;
use tokio_util::sync::CancellationToken;

use crate::checks::Runs;
use crate::failure::{Failure, Result};
use crate::stamp;
use crate::templates::{Layout, Templates};

pub struct Site {
    pub workspace: Workspace,
    pub runs: Runs,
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
            broken_settings: self.workspace.settings().err().map(Failure::from),
        }
    }

    pub fn stamp(&self) -> String {
        stamp::of(self.workspace.repository(), &self.runs)
    }

    /// Runs `work` on a thread that may block. It runs to its end even if the browser goes away.
    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Arc<Self>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let site = Arc::clone(self);
        blocking(move || work(&site)).await
    }
}

pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|error| Failure::new(format!("Postern broke off: {error}"), None))?
}
