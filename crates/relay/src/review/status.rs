//! How things stand: what is shared, which branches agents have, and what needs the owner.

use crate::error::Result;
use crate::landing::{self, Disturbed};
use crate::loss::unless_unreadable;
use crate::mirror::Served;
use crate::repository::Repository;
use crate::running::{self, Running};
use crate::submission::Submission;
use crate::tips::Tips;

pub struct Status {
    pub shares: Vec<Running>,
    /// The branches that agents have been served or have written, and that still exist.
    pub branches: Tips,
    /// The submissions that the owner has yet to decide on, oldest first.
    pub waiting: Vec<Submission>,
    pub disturbed: Vec<Disturbed>,
}

pub fn status(repository: &Repository) -> Result<Status> {
    let waiting = repository.journal.waiting()?;
    let written = repository.journal.written_branches()?;
    let served = unless_unreadable(Served::load(repository))?.tips;
    let mut branches = repository.branches()?.tips;
    branches.retain(|branch, _| served.contains_key(branch) || written.contains(branch));
    Ok(Status {
        shares: running::list(&repository.state_folder())?,
        branches,
        waiting,
        disturbed: landing::check_landings(repository)?,
    })
}
