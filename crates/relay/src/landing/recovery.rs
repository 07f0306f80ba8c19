//! Finishing or undoing an intent that has no outcome (invariant 3). The ref decides: if it moved, the landing stands.

use std::sync::PoisonError;

use super::advance::Advance;
use super::worktree::Worktree;
use super::{Actor, Locked};
use crate::error::{Error, Result};
use crate::journal::Intent;
use crate::names::Id;
use crate::repository::Repository;
use crate::state;

impl Repository {
    /// Settles any landing that a crash cut short, as taking the lock does. With none, it costs one short read.
    pub fn recover(&self) -> Result<()> {
        let is_open =
            self.journal.lock().unwrap_or_else(PoisonError::into_inner).ends_in_intent()?;
        if is_open { self.lock().map(drop) } else { Ok(()) }
    }
}

impl Locked<'_> {
    /// Closes the open intent, if there is one, and says whether it had landed.
    pub(super) fn settle(&mut self) -> Result<bool> {
        let Some(intent) = self.journal.intent.clone() else { return Ok(false) };
        let repository = self.repository;
        let landed = has_moved(repository, &intent)?;

        // A ref's lock holds the id that it is to take, and nobody else has this one to write.
        let lock = repository.common.join(format!("{}.lock", intent.reference));
        if !landed
            && state::read(&lock)?
                .is_some_and(|id| Id::from_hex(id.trim_ascii()) == Some(intent.new))
        {
            state::remove(&lock)?;
        }
        if let Some(landed_ref) = intent.landed_ref() {
            state::remove(&repository.common.join(format!("{landed_ref}.lock")))?;
        }
        if let Some(advancing) = &intent.worktree
            && let Some(worktree) = Worktree::named(repository, &advancing.name)?
        {
            worktree.unlock_index()?;
            if let (Some(old), true) = (intent.old, advancing.writing && !landed) {
                let actor = if advancing.filters { Actor::Owner } else { Actor::Agent };
                let advance = Advance::new(self, worktree, (old, intent.new), actor)?;
                let rolled_back = advance.lock_index().and_then(|()| advance.roll_back());
                advance.worktree.unlock_index()?;
                rolled_back.map_err(|error| match error {
                    Error::Problem(_) => error,
                    error => Error::setup(
                        format!("the files of a failed landing can't be put back yet: {error}"),
                        "mend that, or bring back what `git status` shows as deleted with `git restore`; then run `postern status`",
                    ),
                })?;
            }
        }
        self.record(if landed { intent.submissions } else { Vec::new() })?;
        Ok(landed)
    }
}

/// The owner may have committed since: on top of the new value or, if it hasn't moved, of the old.
fn has_moved(repository: &Repository, intent: &Intent) -> Result<bool> {
    let git = &repository.git;
    match (repository.resolve(&intent.reference)?, intent.old) {
        (tip, old) if tip == old => Ok(false),
        (Some(tip), Some(old)) if git.contains(old, intent.new).unwrap_or(false) => {
            // A rewind: the old value has the new one in its history too.
            Ok(git.contains(tip, intent.new)? && !git.contains(tip, old)?)
        }
        (Some(tip), _) => git.contains(tip, intent.new),
        (None, _) => Ok(false),
    }
}
