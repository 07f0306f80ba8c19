//! Commits that leave a branch: keeping a tip that an agent rewrites, and deleting a branch whose work is merged.

use postern_git::{Branch, Id, RefMove, RefName};

use super::locked::Locked;
use super::{activity, worktree};
use crate::error::{Error, Result};
use crate::hint::OwnerHint;
use crate::repository::Repository;
use crate::submission::{LANDED_REFS, REPLACED_REFS};

pub fn require_unused(repository: &Repository, branch: &Branch) -> Result<()> {
    match worktree::with_branch(repository, branch)? {
        Ok(None) => Ok(()),
        Ok(Some(worktree)) => Err(Error::setup(
            format!("{branch} is checked out in {}", worktree.root.display()),
            "switch to another branch there, or remove that worktree, and try again",
        )),
        Err(obstacle) => Err(Error::setup(
            format!("{branch} is in use: {obstacle}"),
            OwnerHint::FinishInWorktree,
        )),
    }
}

impl Locked<'_> {
    /// Keeps `tip`, which submission `number` is about to replace, until its branch is pruned.
    pub fn keep_replaced(&self, number: u64, tip: Id) -> Result<()> {
        let reference = &RefName::numbered(REPLACED_REFS, number);
        // A landing that failed has left its number free.
        let old = self.repository.git.resolve(reference)?;
        let keeping =
            RefMove { reference, old, new: tip, companion: None, note: "postern: replaced" };
        Ok(self.git().prepare(&keeping)?.commit()?)
    }

    /// Deletes the branch if it is at `tip` and no worktree is using it.
    pub fn delete_branch(&self, branch: &Branch, tip: Id) -> Result<()> {
        let repository = self.repository;
        let reference = &branch.reference();
        activity::await_running_commands(repository)?;
        let deletion = self.git().prepare_deletion(reference, tip)?;
        require_unused(repository, branch)?;
        deletion.commit()?;
        // A `git switch` may have read the branch just before it went.
        activity::await_running_commands(repository)?;
        let Err(in_use) = require_unused(repository, branch) else { return Ok(()) };
        let note = "postern: back, since it was just checked out";
        let back = RefMove { reference, old: None, new: tip, companion: None, note };
        self.git().prepare(&back)?.commit()?;
        Err(in_use)
    }

    /// Deletes the refs that keep what has landed on a branch, or was replaced on it.
    pub fn release_refs_of(&self, branch: &Branch) -> Result<()> {
        let mut spent = Vec::new();
        for folder in [LANDED_REFS, REPLACED_REFS] {
            let refs = self.repository.numbered_refs(folder)?;
            let journal = self.repository.journal.read()?;
            let known = refs.iter().filter_map(|(number, _)| journal.submissions.get(number));
            let own = known.filter(|submission| submission.target.branch() == Some(branch));
            spent.extend(own.map(|submission| RefName::numbered(folder, submission.number)));
        }
        Ok(self.git().delete_refs(spent.into_iter())?)
    }
}
