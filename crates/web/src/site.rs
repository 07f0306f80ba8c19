//! What all requests about one repository share.

use std::sync::Arc;

use postern_git::Branch;
use postern_relay::{Owner, Repository};
use postern_tasks::{Task, Tasks};
use tokio_util::sync::CancellationToken;

use crate::checks::Runs;
use crate::failure::{Failure, Result};
use crate::host::Host;
use crate::stamp;
use crate::templates::{Layout, Templates};

pub struct Site {
    pub repository: Repository,
    pub host: Arc<dyn Host>,
    pub runs: Runs,
    pub stopping: CancellationToken,
    pub templates: Templates,
    /// The path that its pages are under.
    pub root: String,
}

impl Site {
    pub fn owner(&self) -> Owner<'_> {
        Owner::of(&self.repository)
    }

    /// Broken settings must not keep the owner from reading or commenting. Each page says what is wrong with them.
    pub fn tasks(&self) -> Result<Tasks<'_>> {
        let settings = self.host.settings(&self.repository).unwrap_or_default();
        Ok(Tasks::open(&self.repository, settings.tasks)?)
    }

    pub fn task(&self, branch: &Branch) -> Result<(Tasks<'_>, Task)> {
        let tasks = self.tasks()?;
        let task = tasks.on(branch)?;
        Ok((tasks, task))
    }

    /// Returns what every page's layout needs. Call it before reading what the page shows, since it takes the stamp.
    pub fn layout(&self) -> Layout {
        Layout {
            stamp: stamp::of(&self.repository, &self.runs),
            broken_settings: self.host.settings(&self.repository).err(),
        }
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
