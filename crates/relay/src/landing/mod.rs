//! Landing: the only code that changes the owner's repository (invariants 3, 4 and 5).
//!
//! The steps, in order:
//!
//! 1. Copy the objects in, as a pack that the owner's upkeep leaves alone.
//! 2. Wait for any checkout of the owner's, and journal the intent.
//! 3. If a worktree has the branch, lock its index and check that the paths to change are clean.
//! 4. Lock the ref, checking its old value and that the same worktree has it.
//! 5. Journal that files are about to change, and advance the files, then the index.
//! 6. Move the ref, make the landed ref, and unlock the index.
//! 7. Wait for any command that may have read the old value. If it acted on that, undo the move and go back to 2.
//! 8. Journal the outcome.
//!
//! A failure and a crash take the same way out, in [`recovery`]. What slips past step 7 is found by [`landed`].

mod activity;
mod advance;
mod attempt;
mod import;
mod landed;
mod packs;
mod recovery;
mod rollback;
mod transaction;
mod worktree;

use std::fmt;
use std::sync::{MutexGuard, PoisonError};

use attempt::Setback;
pub use import::Import;
pub use landed::{Disturbance, Disturbed};
use transaction::Transaction;

use crate::error::Result;
use crate::git::Git;
use crate::journal::{Entry, Intent, Journal};
use crate::lock::Lock;
use crate::names::{Branch, Id};
use crate::repository::Repository;
use crate::state;
use crate::submission::{HELD_REFS, LANDED_REFS, Submission};

const LOCK_FILE: &str = "lock";

/// The one lock that orders all Postern processes, with the journal as it stands.
pub struct Locked<'a> {
    pub repository: &'a Repository,
    pub journal: MutexGuard<'a, Journal>,
    lock: Lock,
}

/// A move of a branch.
pub struct Landing<'a> {
    pub branch: &'a Branch,
    /// Where it must be now; `None` for a new branch.
    pub old: Option<Id>,
    /// What to journal once it has moved.
    pub submissions: &'a [Submission],
    pub actor: Actor,
    /// Asked at the last moment, since a landing may have had to wait.
    pub check_allowed: &'a dyn Fn() -> Result<()>,
}

/// Whose act a landing is. Only the owner's may run their filters.
#[derive(Clone, Copy, PartialEq)]
pub enum Actor {
    Agent,
    Owner,
}

/// Why a branch can't move now without disturbing the owner. It names no folder of theirs.
pub struct Obstacle {
    pub path: Option<String>,
    pub detail: &'static str,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(formatter, "{path}: {}", self.detail),
            None => formatter.write_str(self.detail),
        }
    }
}

impl Repository {
    pub(crate) fn lock(&self) -> Result<Locked<'_>> {
        self.check_in_place()?;
        state::create_folder(&self.state_folder())?;
        let lock = Lock::acquire(&self.state_folder().join(LOCK_FILE))?;
        let mut locked = Locked { repository: self, journal: self.read_journal()?, lock };
        locked.settle()?;
        if locked.journal.submissions.is_empty() {
            // If a journal has been lost, its refs keep their numbers.
            let numbers = self.numbered_refs(&[HELD_REFS, LANDED_REFS])?.into_iter();
            locked.journal.first_number = numbers.map(|(number, _)| number).max().unwrap_or(0) + 1;
        }
        Ok(locked)
    }

    /// Whether a landing, or other work under the lock, is going on just now.
    pub fn is_busy(&self) -> bool {
        Lock::is_held(&self.state_folder().join(LOCK_FILE))
    }

    pub(crate) fn read_journal(&self) -> Result<MutexGuard<'_, Journal>> {
        let mut journal = self.journal.lock().unwrap_or_else(PoisonError::into_inner);
        journal.catch_up()?;
        Ok(journal)
    }

    /// The submissions that have a ref under one of `prefixes`, with its commit.
    fn numbered_refs(&self, prefixes: &[&str]) -> Result<Vec<(u64, Id)>> {
        let format = "--format=%(refname:lstrip=3) %(objectname)";
        let listing = self.git.command("for-each-ref").arg(format).args(prefixes).line()?;
        let parse = |line: &str| {
            let (number, id) = line.split_once(' ')?;
            Some((number.parse::<u32>().ok()?.into(), id.parse().ok()?))
        };
        Ok(listing.lines().filter_map(parse).collect())
    }
}

impl Locked<'_> {
    /// Only the processes that change the owner's repository inherit the lock, so that recovery waits just for them.
    fn lend_to(&self, git: Git) -> Git {
        git.holding(self.lock.file())
    }

    fn git(&self) -> Git {
        self.lend_to(self.repository.git.clone())
    }

    /// Gives the last of `submissions` its held ref, at the imported commit, and journals them all.
    pub fn hold(&mut self, import: &mut Import, submissions: &[Submission]) -> Result<()> {
        let repository = self.repository;
        let intent = Intent {
            reference: submissions.last().map(Submission::held_ref).unwrap_or_default(),
            old: None,
            new: import.tip,
            worktree: None,
            submissions: submissions.to_vec(),
        };
        let make_ref = |locked: &mut Self, intent: &Intent| {
            import.complete()?;
            Transaction::prepare(repository, &locked.git(), intent)?.commit()?;
            import.complete().map(Ok)
        };
        self.carry_out(intent, make_ref).map(drop)
    }

    /// Journals new states, and drops the held refs of those that have stopped waiting.
    pub fn record(&mut self, submissions: Vec<Submission>) -> Result<()> {
        let was_waiting = |new: &Submission| {
            self.journal.submissions.get(&new.number).is_some_and(Submission::is_waiting)
        };
        let releases = submissions.iter().any(|new| was_waiting(new) && !new.is_waiting());
        self.journal.append(Entry::Outcome(submissions))?;
        if releases {
            // A ref left behind only keeps some objects alive, and goes with the next release.
            let _ = self.release_held_refs();
        }
        Ok(())
    }

    fn release_held_refs(&self) -> Result<()> {
        let held = self.repository.numbered_refs(&[HELD_REFS])?;
        let known = held.iter().filter_map(|(number, _)| self.journal.submissions.get(number));
        self.delete_refs(known.filter(|it| !it.is_waiting()).map(Submission::held_ref))
    }

    fn delete_refs(&self, references: impl Iterator<Item = String>) -> Result<()> {
        let orders: String = references.map(|reference| format!("delete {reference}\n")).collect();
        self.git()
            .command("update-ref")
            .args(["--no-deref", "--stdin"])
            .input(orders)
            .run()
            .map(drop)
    }

    /// Runs `move_ref` between the journal's intent and its outcome.
    fn carry_out(
        &mut self,
        intent: Intent,
        move_ref: impl FnOnce(&mut Self, &Intent) -> Result<Result<(), Setback>>,
    ) -> Result<Result<(), Setback>> {
        self.journal.append(Entry::Intent(intent.clone()))?;
        match move_ref(self, &intent) {
            Ok(Ok(())) => self.record(intent.submissions).map(Ok),
            Ok(Err(setback)) => {
                self.settle().map(|landed| if landed { Ok(()) } else { Err(setback) })
            }
            Err(error) => match self.settle() {
                Ok(true) => Ok(Ok(())),
                // If it can't be settled now, the intent stays for the next command.
                Ok(false) | Err(_) => Err(error),
            },
        }
    }
}
