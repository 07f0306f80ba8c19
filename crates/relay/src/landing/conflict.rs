//! Leaving a conflict in the owner's work tree, by the Git command that they would have run themselves.
//!
//! No ref moves, so nothing is journalled. From here on, it is the owner's own merge, to finish or to abort.

use std::path::{Path, PathBuf};

use postern_git::{Branch, Git, Id, Merge, files};

use super::import::Import;
use super::locked::Locked;
use super::worktree::{self, Worktree};
use crate::error::{Code, Error, Result};
use crate::hint::OwnerHint;
use crate::quarantine::Quarantine;

pub enum ConflictingWork<'a> {
    /// A branch, for a merge commit with this message.
    Branch { branch: &'a Branch, tip: Id, message: &'a str },
    /// A commit in the quarantine, to be picked.
    Commit(Id),
}

impl Locked<'_> {
    /// Begins to merge `work` where `base` is checked out, and returns that folder. `merge` is what Git is expected
    /// to write there.
    pub fn leave_conflict(
        &self,
        quarantine: &Quarantine,
        base: &Branch,
        merge: &Merge,
        work: ConflictingWork,
    ) -> Result<PathBuf> {
        let repository = self.repository;
        let worktree = self.worktree_for_conflict(quarantine, base, merge)?;
        let git = Git::owners(&worktree.root).with_owners_environment().holding(self.lock.file());
        let before = repository.refs.tip_of(base)?;
        let complaint = match work {
            ConflictingWork::Branch { branch, tip, message } => {
                self.require_at(branch, tip)?;
                git.begin_merge(branch, message)?
            }
            ConflictingWork::Commit(commit) => {
                let _kept =
                    Import::new(repository, quarantine, commit, repository.branches()?.tips)?;
                git.begin_cherry_pick(commit)?
            }
        };
        let has_begun =
            worktree.is_mid_operation(repository)? || repository.refs.tip_of(base)? != before;
        match complaint {
            Some(complaint) if !has_begun => Err(in_the_way(base, complaint)),
            _ => Ok(worktree.root),
        }
    }

    fn worktree_for_conflict(
        &self,
        quarantine: &Quarantine,
        base: &Branch,
        merge: &Merge,
    ) -> Result<Worktree> {
        let repository = self.repository;
        let found = worktree::with_branch(repository, base)?;
        let found = found.map_err(|obstacle| in_the_way(base, obstacle))?;
        let (Some(worktree), Some(tip)) = (found, repository.refs.tip_of(base)?) else {
            let message =
                format!("the conflict can be left for you only where {base} is checked out");
            return Err(
                Code::Conflict.error(message, OwnerHint::CheckOutBase { base: base.clone() })
            );
        };
        if worktree.is_mid_operation(repository)? {
            let message = format!("a merge or another Git operation is under way on {base}");
            return Err(
                Code::Conflict.error(message, "`git status` says how to finish or abort it")
            );
        }
        let objects = &quarantine.objects;
        let changes = objects.differ().changes(objects.tree_of(tip)?, merge.tree)?;
        if let Some(obstacle) = worktree.find_untracked_in_way(&changes)? {
            return Err(in_the_way(base, obstacle));
        }
        for path in &merge.conflicts {
            if objects.entry(merge.tree, path.as_bytes())?.is_some_and(|entry| entry.is_folder())
                && let Some(file) = find_moved_aside(&worktree.root.join(path))?
            {
                return Err(in_the_way(base, format!("Git may write over {}", file.display())));
            }
        }
        Ok(worktree)
    }
}

/// Where a file meets a folder, Git moves it aside to a name such as `docs~HEAD`, even if an ignored file has that.
fn find_moved_aside(path: &Path) -> Result<Option<PathBuf>> {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return Ok(None);
    };
    let prefix = [name.as_encoded_bytes(), b"~"].concat();
    let is_like_it = |file: &PathBuf| {
        file.file_name().is_some_and(|other| other.as_encoded_bytes().starts_with(&prefix))
    };
    Ok(files::children(folder)?.into_iter().find(is_like_it))
}

fn in_the_way(base: &Branch, what: impl std::fmt::Display) -> Error {
    let hint = "nothing was changed; commit, stash or move what is in the way, and try again";
    Error::setup(format!("the merge into {base} can't begin now\n{what}"), hint)
}
