//! The owner's handle on a repository: seeing submissions and deciding on them. All of it works while a server runs.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use postern_git::{Branch, Id, Merge};

use crate::branches::Branches;
use crate::consent::WorkVersion;
use crate::error::{Code, Error, Result};
use crate::hint::OwnerHint;
use crate::journal::Position;
use crate::landing::{self, ConflictingWork, Disturbed, Locked};
use crate::loss::unless_unreadable;
use crate::mirror::{self, Screen};
use crate::pattern::Pattern;
use crate::policy::{PathPatterns, Policy};
use crate::quarantine::Quarantine;
use crate::repository::Repository;
use crate::review::{self, BranchStatus, Extent, Status, SubmissionContext};
use crate::running::{self, Running};
use crate::secret::Paused;
use crate::share::{Agent, Depth, Share};
use crate::submission::Submission;
use crate::tips::{Tips, readable_tips};

#[derive(Clone, Copy)]
pub struct Owner<'a>(&'a Repository);

impl<'a> Owner<'a> {
    pub fn of(repository: &'a Repository) -> Self {
        Self(repository)
    }

    /// Settles any landing that a crash cut short, as taking the lock does. With none, it costs one short read.
    pub fn recover(self) -> Result<()> {
        if self.0.journal.ends_in_intent()? { Locked::acquire(self.0).map(drop) } else { Ok(()) }
    }

    /// As [`Self::recover`], but it never waits for work that is going on under the lock.
    pub fn recover_unless_busy(self) -> Result<()> {
        if self.is_busy() { Ok(()) } else { self.recover() }
    }

    /// Whether a landing, or other work under the lock, is going on just now.
    pub fn is_busy(self) -> bool {
        landing::is_locked(self.0)
    }

    pub fn status(self) -> Result<Status> {
        review::status(self.0)
    }

    /// Counts how far each of these branches is from HEAD. That walks their history, so ask only for those that are shown.
    pub fn measure_branches(self, tips: Tips) -> Result<Vec<BranchStatus>> {
        review::measure_branches(self.0, tips)
    }

    /// The landings that a command of the owner's has since worked against, oldest first.
    pub fn disturbed(self) -> Result<Vec<Disturbed>> {
        landing::check_landings(self.0)
    }

    /// The submissions that the owner has yet to decide on, oldest first.
    pub fn waiting(self) -> Result<Vec<Submission>> {
        self.0.journal.waiting()
    }

    pub fn running_shares(self) -> Result<Vec<Running>> {
        running::list(self.0.database().folder())
    }

    /// Each kind of share, as it was last started.
    pub fn last_started_shares(self) -> Result<Vec<Running>> {
        running::last_started(self.0.database())
    }

    /// Remembers that an editor has been set up to start a relay for a branch, so that the branch is kept.
    pub fn note_installed_relay(self, branch: Branch) -> Result<()> {
        self.0.create_state_folder()?;
        running::note_installed_relay(self.0.database(), &branch)
    }

    pub fn installed_relays(self) -> Result<BTreeSet<Branch>> {
        running::installed_relays(self.0.database())
    }

    /// Fails with [`Error::Secrets`] if sharing these tips and their history would give agents a likely secret that they have never had.
    pub fn check_for_secrets(self, tips: Tips, exempt: &PathPatterns) -> Result<()> {
        mirror::check_for_secrets(self.0, tips, Depth::History, exempt)
    }

    /// The branches that a share keeps agents from following, because of a likely secret.
    pub fn paused_in(self, share: &Share, exempt: &PathPatterns) -> Result<Paused> {
        let screen =
            Screen { repository: self.0, depth: share.depth, exempt_paths: &|| exempt.clone() };
        let tips = readable_tips(&self.0.objects(), share.tips_for_any_token(&self.0.branches()?));
        let screened = screen.run(tips, Tips::new());
        unless_unreadable(screened.map(|screened| screened.paused))
    }

    /// Lets agents have these secrets from now on.
    pub fn allow_secrets(self, paused: &Paused) -> Result<()> {
        mirror::allow_secrets(self.0, paused)
    }

    /// Each state that a submission has entered since `position`, in order, and the position after them.
    pub fn news_since(self, position: &Position) -> Result<(Vec<Submission>, Position)> {
        self.0.journal.news_since(position)
    }

    /// Every submission, oldest first.
    pub fn submissions(self) -> Result<Vec<Submission>> {
        Ok(self.0.journal.read()?.submissions.values().cloned().collect())
    }

    /// The submissions that have landed on a branch, even if they were then undone, oldest first.
    pub fn landed_on(self, branch: &Branch) -> Result<Vec<Submission>> {
        Ok(self.0.journal.read()?.landed_on(branch).cloned().collect())
    }

    /// The submission by which an agent first sent a commit, if one did.
    pub fn submission_of(self, commit: Id) -> Result<Option<Submission>> {
        let journal = self.0.journal.read()?;
        Ok(journal.naming([commit]).find(|sent| sent.commits.contains(&commit)).cloned())
    }

    /// The last `count` submissions, newest first, without reading the rest.
    pub fn newest_submissions(self, count: usize) -> Result<Vec<Submission>> {
        self.0.journal.newest(count)
    }

    /// The submission with this number or, with none, the only held one.
    pub fn submission(self, number: Option<u64>) -> Result<Submission> {
        review::choose(self.0, number)
    }

    /// Writes each commit with its diff, oldest first: for a waiting submission, all that accepting it would bring.
    /// A rewrite ends with the commits that it would drop.
    pub fn write_diff(
        self,
        submission: &Submission,
        context: SubmissionContext,
        policy: &Policy,
        output: &mut dyn Write,
    ) -> Result<()> {
        review::write_diff(self.0, submission, context, policy, output)
    }

    pub fn extent(
        self,
        submission: &Submission,
        context: SubmissionContext,
        policy: &Policy,
    ) -> Result<Extent> {
        review::extent(self.0, submission, context, policy)
    }

    /// What accepting the submission would bring just now. Ask before showing it, so that a look is never of more.
    pub fn version_of(self, submission: &Submission) -> Result<WorkVersion> {
        review::version_of(self.0, submission)
    }

    /// Records that the owner is reading this version of the submission, and says whether that is news.
    pub fn note_look(self, submission: &Submission, shown: &WorkVersion) -> Result<bool> {
        review::note_look(self.0, submission, shown)
    }

    /// Takes [`Self::note_look`] back, where the diff could not be shown after all.
    pub fn forget_look(self, submission: &Submission) -> Result<()> {
        review::forget_look(self.0, submission)
    }

    /// Lands a held submission. If the branch has moved since, that takes a merge.
    ///
    /// `task_read` gives what the owner last read of the task on a branch. If any, they expect to see what is sent to it.
    pub fn accept(
        self,
        number: Option<u64>,
        task_read: &dyn Fn(&Branch) -> Option<WorkVersion>,
    ) -> Result<Submission> {
        review::accept(&Locked::acquire(self.0)?, number, task_read)
    }

    pub fn reject(self, number: Option<u64>, reason: Option<String>) -> Result<Submission> {
        review::reject(&Locked::acquire(self.0)?, number, reason)
    }

    /// Adds one commit that reverts a landed submission. Rewinding instead would strand every clone.
    pub fn undo(self, number: u64, reason: Option<String>) -> Result<Submission> {
        review::undo(&Locked::acquire(self.0)?, number, reason)
    }

    /// The branches at a moment when nothing is landing, so that the journal has all that is on them.
    pub fn branches_at_rest(self) -> Result<Branches> {
        Locked::acquire(self.0)?.repository.branches()
    }

    /// Waits for the repository's lock, under which tasks' branches are made and deleted.
    pub fn lock_branches(self) -> Result<LockedBranches<'a>> {
        Ok(LockedBranches(Locked::acquire(self.0)?))
    }

    /// Lands a commit that the owner has made in `quarantine`, if `branch` is still at `old`.
    pub fn move_branch(
        self,
        quarantine: &Quarantine,
        branch: &Branch,
        (old, new): (Id, Id),
    ) -> Result<()> {
        let locked = Locked::acquire(self.0)?;
        locked.require_at(branch, old)?;
        review::land(&locked, quarantine, branch, (Some(old), new), &[])
    }

    /// Begins a merge in the work tree that has `base`, if that is still at `base_tip`. Returns the work tree's folder.
    pub fn leave_conflict(
        self,
        quarantine: &Quarantine,
        (base, base_tip): (&Branch, Id),
        merge: &Merge,
        work: ConflictingWork,
    ) -> Result<PathBuf> {
        let locked = Locked::acquire(self.0)?;
        locked.require_at(base, base_tip)?;
        locked.leave_conflict(quarantine, base, merge, work)
    }

    /// Fails if a worktree is using the branch, so that it can't be deleted.
    pub fn require_unused(self, branch: &Branch) -> Result<()> {
        landing::require_unused(self.0, branch)
    }

    /// Returns the branch's tip, unless a landing is under way or was cut short. Whatever has put it there is then either
    /// in the journal or the owner's own doing.
    pub fn tip_unless_landing(self, branch: &Branch) -> Result<Option<Id>> {
        let tip = self.0.refs.tip_of(branch)?;
        if self.is_busy() || self.0.journal.ends_in_intent()? {
            return Ok(None);
        }
        Ok(tip)
    }
}

/// The repository's lock, in the owner's hands. Until it is dropped, nothing lands, and no other Postern makes or deletes a
/// branch. Taking the lock again meanwhile would wait for itself.
pub struct LockedBranches<'a>(Locked<'a>);

impl LockedBranches<'_> {
    /// Makes a branch for agents to write.
    pub fn create_branch(&self, branch: &Branch, start: Id) -> Result<()> {
        let repository = self.0.repository;
        let write = vec![Pattern::from(branch.clone())];
        let agent = Agent { write: Some(write.clone()), ..Agent::on_stdio() };
        let unusable = |problem| Error::setup(problem, "choose another name");
        Share::of(write, Vec::new())
            .authorise(&agent, branch, &repository.branches()?)
            .map_err(unusable)?;
        review::land(&self.0, &Quarantine::for_owner(repository)?, branch, (None, start), &[])
    }

    /// Deletes a branch, if it has a `tip` and is still there, and then the refs that Postern has kept for it.
    pub fn prune_branch(&self, branch: &Branch, tip: Option<Id>) -> Result<()> {
        let repository = self.0.repository;
        let journal = repository.journal.read()?;
        if let Some(Submission { number, .. }) =
            journal.waiting().find(|held| held.target.branch() == Some(branch))
        {
            let hint = OwnerHint::DecideOnHeldWork { number: *number };
            return Err(Code::Conflict
                .error(format!("submission {number} for {branch} is waiting for you"), hint));
        }
        drop(journal);
        match repository.git.resolve(&branch.reference())? {
            // The owner, or another `prune`, has deleted it.
            None => {}
            Some(now) if Some(now) == tip => self.0.delete_branch(branch, now)?,
            Some(_) => {
                let message = format!("{branch} has just got more work");
                return Err(Code::Conflict.error(message, OwnerHint::LookAtNewWork));
            }
        }
        self.0.release_refs_of(branch)
    }
}
