//! What all requests about one repository share.

use std::sync::Arc;

use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use postern_git::Branch;
use postern_relay::{Owner, Repository};
use postern_tasks::{Task, Tasks};
use tokio_util::sync::CancellationToken;

use crate::checks::Runs;
use crate::failure::{Failure, Result};
use crate::host::Host;

pub struct Site {
    pub repository: Repository,
    pub host: Arc<dyn Host>,
    pub runs: Runs,
    pub stopping: CancellationToken,
    pub templates: Environment<'static>,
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

    pub fn render(&self, template: &str, values: Value) -> Result<String> {
        Ok(self.templates.get_template(template)?.render(values)?)
    }

    /// As [`Self::render`], for a template that extends the layout.
    pub fn render_page(&self, template: &str, values: Value) -> Result<String> {
        let broken_settings = Serde(self.host.settings(&self.repository).err());
        self.render(template, context! { broken_settings, ..values })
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
