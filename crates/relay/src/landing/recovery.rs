//! Finishing or undoing an intent that has no outcome (invariant 3). The ref decides: if it moved, the landing stands.

use postern_git::{Id, files};

use super::advance::Advance;
use super::rollback;
use super::worktree::Worktree;
use crate::error::{Error, Result};
use crate::hint::OwnerHint;
use crate::journal::Intent;
use crate::lock::Lock;
use crate::repository::Repository;

/// Clears away the locks that the intent has left, puts files back unless it has landed, and says whether it has.
pub fn finish_or_undo(repository: &Repository, lock: &Lock, intent: &Intent) -> Result<bool> {
    let has_landed = has_moved(repository, intent)?;
    // A ref's lock holds the id that it is to take, and nobody else has this one to write.
    let ref_lock = repository.common.join(format!("{}.lock", intent.reference));
    let is_own = |content: Vec<u8>| Id::from_hex(content.trim_ascii()) == Some(intent.new);
    if !has_landed && files::read(&ref_lock)?.is_some_and(is_own) {
        files::remove(&ref_lock)?;
    }
    if let Some(landed_ref) = intent.landed_ref() {
        files::remove(&repository.common.join(format!("{landed_ref}.lock")))?;
    }
    if let Some(advancing) = &intent.worktree
        && let Some(worktree) = Worktree::named(repository, &advancing.name)?
    {
        worktree.unlock_index()?;
        if advancing.is_writing
            && !has_landed
            && let Some(old) = intent.old
        {
            let advance = Advance::new(
                repository,
                lock,
                worktree,
                (old, intent.new),
                advancing.may_run_filters,
            )?;
            let rolled_back = advance.lock_index().and_then(|()| rollback::roll_back(&advance));
            advance.worktree.unlock_index()?;
            rolled_back.map_err(|error| match error {
                Error::Problem(_) => error,
                error => Error::setup(
                    format!("the files of a failed landing can't be put back yet: {error}"),
                    OwnerHint::RestoreFiles,
                ),
            })?;
        }
    }
    Ok(has_landed)
}

/// The owner may have committed since: on top of the new value or, if it hasn't moved, of the old.
fn has_moved(repository: &Repository, intent: &Intent) -> Result<bool> {
    let objects = repository.objects();
    Ok(match (repository.git.resolve(&intent.reference)?, intent.old) {
        (tip, old) if tip == old => false,
        (Some(tip), Some(old)) if objects.contains(old, intent.new).unwrap_or(false) => {
            // A rewind: the old value has the new one in its history too.
            objects.contains(tip, intent.new)? && !objects.contains(tip, old)?
        }
        (Some(tip), _) => objects.contains(tip, intent.new)?,
        (None, _) => false,
    })
}
