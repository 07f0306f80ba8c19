//! The one lock that orders all Postern processes, and what may be done only under it.

use postern_git::{Branch, Git, Id, RefName};

use super::import::Import;
use super::request::Setback;
use super::{recovery, transaction, worktree};
use crate::error::{Code, Result};
use crate::journal::{Intent, JournalEntry};
use crate::lfs::kept;
use crate::lock::Lock;
use crate::repository::Repository;
use crate::submission::{HELD_REFS, LANDED_REFS, Submission};

const LOCK_FILE: &str = "lock";

pub struct Locked<'a> {
    pub repository: &'a Repository,
    pub(super) lock: Lock,
}

pub fn is_locked(repository: &Repository) -> bool {
    Lock::is_held(&repository.state_folder().join(LOCK_FILE))
}

impl<'a> Locked<'a> {
    /// Waits for the lock, and then finishes or undoes any landing that a crash cut short.
    pub fn acquire(repository: &'a Repository) -> Result<Self> {
        repository.create_state_folder()?;
        let lock = Lock::acquire(&repository.state_folder().join(LOCK_FILE))?;
        let locked = Self { repository, lock };
        locked.close_intent().map(|_| locked)
    }

    /// The number for a new submission. If the journal has been lost, its refs keep their numbers.
    pub fn next_number(&self) -> Result<u64> {
        let mut last = self.repository.journal.read()?.submissions.keys().next_back().copied();
        if last.is_none() {
            let refs = [
                self.repository.numbered_refs(HELD_REFS)?,
                self.repository.numbered_refs(LANDED_REFS)?,
            ];
            last = refs.iter().flatten().map(|(number, _)| *number).max();
        }
        Ok(last.unwrap_or(0) + 1)
    }

    /// Only the processes that change the owner's repository inherit the lock, so that recovery waits just for them.
    pub(super) fn git(&self) -> Git {
        self.repository.git.clone().holding(self.lock.file())
    }

    pub(super) fn append(&self, entry: JournalEntry) -> Result<()> {
        self.repository.journal.append(&self.lock, entry)
    }

    /// Fails if the branch has moved since it was read.
    pub fn require_at(&self, branch: &Branch, tip: Id) -> Result<()> {
        if self.repository.refs.tip_of(branch)? == Some(tip) {
            return Ok(());
        }
        Err(Code::StaleHead
            .error(format!("{branch} moved meanwhile"), "nothing was changed; try again"))
    }

    /// Sets `ORIG_HEAD` where `branch` is checked out, so that `git reset --hard ORIG_HEAD` takes its last move back.
    pub fn note_way_back(&self, branch: &Branch, old: Id) -> Result<()> {
        for git_folder in worktree::holders(self.repository, branch)? {
            self.git().set_orig_head(&git_folder, old)?;
        }
        Ok(())
    }

    /// Gives `held` its ref, at the imported commit, and journals it after the submission that it supersedes.
    pub fn hold(
        &self,
        import: &mut Import,
        held: Submission,
        superseded: Option<Submission>,
    ) -> Result<()> {
        let intent = Intent {
            reference: held.held_ref(),
            old: None,
            new: import.tip,
            worktree: None,
            submissions: superseded.into_iter().chain([held]).collect(),
        };
        let make_ref = |intent: &Intent| {
            import.complete()?;
            transaction::prepare(self.repository, &self.git(), intent)?.commit()?;
            import.complete().map(Ok)
        };
        self.carry_out(intent, make_ref).map(drop)
    }

    /// Journals new states, and drops the held refs of those that have stopped waiting.
    pub fn record(&self, submissions: Vec<Submission>) -> Result<()> {
        let journal = self.repository.journal.read()?;
        let was_waiting = |new: &Submission| {
            journal.submissions.get(&new.number).is_some_and(Submission::is_waiting)
        };
        let releases = submissions.iter().any(|new| was_waiting(new) && !new.is_waiting());
        drop(journal);
        self.append(JournalEntry::Outcome(submissions))?;
        if releases {
            // A ref left behind only keeps some objects alive, and goes with the next release.
            if let Err(error) = self.release_held_refs() {
                tracing::warn!(%error, "cannot delete the refs of decided submissions");
            }
        }
        Ok(())
    }

    fn release_held_refs(&self) -> Result<()> {
        let held = self.repository.numbered_refs(HELD_REFS)?;
        let journal = self.repository.journal.read()?;
        let known = held.iter().filter_map(|(number, _)| journal.submissions.get(number));
        let spent: Vec<RefName> =
            known.filter(|submission| !submission.is_waiting()).map(Submission::held_ref).collect();
        drop(journal);
        self.git().delete_refs(spent.into_iter())?;
        kept::release(self.repository)
    }

    /// Runs `move_ref` between the journal's intent and its outcome.
    pub(super) fn carry_out(
        &self,
        intent: Intent,
        move_ref: impl FnOnce(&Intent) -> Result<Result<(), Setback>>,
    ) -> Result<Result<(), Setback>> {
        self.append(JournalEntry::Intent(intent.clone()))?;
        match move_ref(&intent) {
            Ok(Ok(())) => self.record(intent.submissions).map(Ok),
            Ok(Err(setback)) => {
                self.close_intent().map(|landed| if landed { Ok(()) } else { Err(setback) })
            }
            Err(error) => match self.close_intent() {
                Ok(true) => Ok(Ok(())),
                // If it can't be closed now, the intent stays for the next command.
                Ok(false) | Err(_) => Err(error),
            },
        }
    }

    /// Closes the open intent, if there is one, and says whether it had landed.
    fn close_intent(&self) -> Result<bool> {
        let Some(intent) = self.repository.journal.read()?.intent.clone() else { return Ok(false) };
        let has_landed = recovery::finish_or_undo(self.repository, &self.lock, &intent)?;
        self.record(if has_landed { intent.submissions } else { Vec::new() })?;
        Ok(has_landed)
    }
}
