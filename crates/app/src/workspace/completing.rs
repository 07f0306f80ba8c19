//! The names that a shell can complete.
//!
//! Unlike a [`Workspace`](super::Workspace), these make or upgrade no state, settle no landing and make up for no loss,
//! since the owner couldn't be told.

use std::path::Path;

use postern_relay::Repository;
use postern_tasks::{BRANCH_PREFIX, Tasks};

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
    let branches = Repository::open(path)?.list_branches()?;
    Ok(branches.iter().map(|branch| branch.as_str().to_owned()).collect())
}

/// As [`branch_names`], without the agents' own branches, which can't be a task's base.
pub fn base_names(path: &Path) -> Result<Vec<String>> {
    let mut names = branch_names(path)?;
    names.retain(|name| !name.starts_with(BRANCH_PREFIX));
    Ok(names)
}
