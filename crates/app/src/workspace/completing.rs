//! The names that a shell can complete.
//!
//! Unlike a [`Workspace`](super::Workspace), these make or upgrade no state, settle no landing and make up for no loss,
//! since the owner couldn't be told.

use std::path::Path;

use postern_relay::Repository;
use postern_tasks::Tasks;

use crate::error::Result;
use crate::settings::Settings;

/// Returns the names of the tasks in the repository at or above `path`.
pub fn task_names(path: &Path) -> Result<Vec<String>> {
    let repository = Repository::open(path)?;
    if !repository.has_intact_state()? {
        return Ok(Vec::new());
    }
    let settings = Settings::load(&repository).unwrap_or_default();
    Ok(Tasks::open(&repository, settings.for_tasks())?.names()?)
}

/// Returns the names of the branches in the repository at or above `path`.
pub fn branch_names(path: &Path) -> Result<Vec<String>> {
    let branches = Repository::open(path)?.branch_names()?;
    Ok(branches.iter().map(|branch| branch.as_str().to_owned()).collect())
}
