//! What all requests about one repository share.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use postern_app::Workspace;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span, info_span, warn};

use crate::failure::{Failure, Result};
use crate::jobs::Jobs;
use crate::stamp;
use crate::templates::{Layout, Templates};

/// Drawing a large change takes much memory, and the allocator keeps for each thread the most that it has ever needed. So
/// that is left to two threads, which stay.
static DRAWING: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    let a_year = Duration::from_secs(365 * 24 * 3600);
    Builder::new_current_thread().max_blocking_threads(2).thread_keep_alive(a_year).build()
});

/// Which threads a piece of work is for.
#[derive(Clone, Copy)]
pub enum Lane {
    Any,
    Drawing,
}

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
        lane: Lane,
        work: impl FnOnce(&Arc<Self>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let site = Arc::clone(self);
        let span = info_span!("repository", name = %self.workspace.repository().name());
        blocking_in(lane, move || work(&site)).instrument(span).await
    }
}

/// Runs `work` on a thread that may block, and logs any failure that is not the request's own fault.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    blocking_in(Lane::Any, work).await
}

async fn blocking_in<T: Send + 'static>(
    lane: Lane,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let runtime = match lane {
        Lane::Any => Handle::current(),
        Lane::Drawing => {
            DRAWING.as_ref().map_err(|cause| Failure::new(cause, None))?.handle().clone()
        }
    };
    let span = Span::current();
    let outcome = match runtime.spawn_blocking(move || span.in_scope(work)).await {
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
