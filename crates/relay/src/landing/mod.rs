//! Landing: the only code that changes the owner's repository (invariants 3, 4 and 5).
//!
//! The steps, in order:
//!
//! 1. Copy the objects in. Until a ref names them they are harmless.
//! 2. Journal the intent.
//! 3. If a worktree has the branch, lock its index and check that the paths to change are clean.
//! 4. Lock the ref, checking its old value.
//! 5. Journal that files are about to change, and advance the files, then the index.
//! 6. Move the ref. This is the moment of landing.
//! 7. Unlock the index and journal the outcome.
//!
//! A failure and a crash take the same way out, in [`recovery`].

mod advance;
mod recovery;
mod rollback;
mod transaction;
mod worktree;

use std::fmt;
use std::io::Read;
use std::sync::{MutexGuard, PoisonError};

use advance::Advance;
use transaction::Transaction;

use crate::error::Result;
use crate::git::{Git, revisions};
use crate::journal::{Advancing, Entry, Intent, Journal};
use crate::lock::Lock;
use crate::names::{Branch, Id};
use crate::repository::Repository;
use crate::state;
use crate::submission::Submission;

/// Fewer objects than this are stored loose, so that small landings make no packs. Git's own limit is 100, but it
/// doesn't sync each file.
const UNPACK_LIMIT: u32 = 32;

/// The one lock that orders all Postern processes, with the journal as it stands.
pub struct Locked<'a> {
    pub repository: &'a Repository,
    pub journal: MutexGuard<'a, Journal>,
    _lock: Lock,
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
        state::create_folder(&self.state_folder())?;
        let lock = Lock::acquire(&self.state_folder().join("lock"))?.extend_to_children()?;
        let mut locked = Locked { repository: self, journal: self.read_journal()?, _lock: lock };
        locked.settle()?;
        if locked.journal.submissions.is_empty() {
            // If a journal has been lost, its held refs keep their numbers.
            locked.journal.first_number = locked.held_numbers()?.into_iter().max().unwrap_or(0) + 1;
        }
        Ok(locked)
    }

    pub(crate) fn read_journal(&self) -> Result<MutexGuard<'_, Journal>> {
        let mut journal = self.journal.lock().unwrap_or_else(PoisonError::into_inner);
        journal.catch_up()?;
        Ok(journal)
    }
}

impl Locked<'_> {
    /// Copies what `tip` reaches, and `known` don't, into the owner's repository.
    pub fn import(&self, from: &Git, tip: Id, known: impl IntoIterator<Item = Id>) -> Result<()> {
        let flags = ["--revs", "--stdout", "--quiet", "--delta-base-offset", "--window=0"];
        let mut packer = from
            .command("pack-objects")
            .args(flags)
            .input(revisions([tip], known))
            .long_running()
            .spawn()?;
        let mut header = [0; 12];
        if packer.stdout.read_exact(&mut header).is_err() {
            return Err(packer.finish()?.failure());
        }
        let git = &self.repository.git;
        let is_small =
            u32::from_be_bytes([header[8], header[9], header[10], header[11]]) < UNPACK_LIMIT;
        let receiver = if is_small {
            git.clone()
                .with_setting("core.fsyncMethod", "batch")
                .command("unpack-objects")
                .arg("-q")
        } else {
            if self.repository.config("gc.auto")?.as_deref() != Some("0") {
                // Tidying is no reason to fail a landing.
                let _ = git.consolidate(&self.repository.common);
            }
            git.command("index-pack").arg("--stdin")
        };
        let mut receiver = receiver.long_running().spawn()?;
        receiver.feed(&mut header.chain(&mut packer.stdout))?;
        receiver.finish()?.success()?;
        packer.finish()?.success().map(drop)
    }

    /// Moves `branch` from `old` to `new` and journals `submissions`, or changes nothing.
    pub fn land(
        &mut self,
        branch: &Branch,
        (old, new): (Option<Id>, Id),
        submissions: &[Submission],
        actor: Actor,
    ) -> Result<Result<(), Obstacle>> {
        let worktree = match worktree::with_branch(self.repository, branch)? {
            Ok(worktree) => worktree,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        let advance = match (worktree, old) {
            (None, _) => None,
            (Some(worktree), Some(old)) => {
                Some(Advance::new(self.repository, worktree, (old, new), actor)?)
            }
            (Some(_), None) => {
                return Ok(Err(Obstacle {
                    path: None,
                    detail: "the branch is checked out, with no commit yet",
                }));
            }
        };
        let worktree = advance.as_ref().map(|it| Advancing {
            name: it.worktree.name(),
            filters: actor == Actor::Owner,
            writing: false,
        });
        let intent = Intent {
            reference: branch.reference(),
            old,
            new,
            worktree,
            submissions: submissions.to_vec(),
        };
        self.carry_out(intent, advance.as_ref())
    }

    /// Gives the last of `submissions` its held ref, and journals them all.
    pub fn hold(&mut self, tip: Id, submissions: &[Submission]) -> Result<()> {
        let reference = submissions.last().map(Submission::held_ref).unwrap_or_default();
        let intent = Intent {
            reference,
            old: None,
            new: tip,
            worktree: None,
            submissions: submissions.to_vec(),
        };
        self.carry_out(intent, None).map(drop)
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

    fn held_numbers(&self) -> Result<Vec<u64>> {
        let listing = self
            .repository
            .git
            .command("for-each-ref")
            .args(["--format=%(refname:lstrip=3)", "refs/postern/held"])
            .line()?;
        Ok(listing.lines().filter_map(|number| number.parse::<u32>().ok()).map(u64::from).collect())
    }

    fn release_held_refs(&self) -> Result<()> {
        let git = &self.repository.git;
        let known = self
            .held_numbers()?
            .into_iter()
            .filter_map(|number| self.journal.submissions.get(&number));
        let orders: String = known
            .filter(|it| !it.is_waiting())
            .map(|it| format!("delete {}\n", it.held_ref()))
            .collect();
        git.command("update-ref").args(["--no-deref", "--stdin"]).input(orders).run().map(drop)
    }

    fn carry_out(
        &mut self,
        intent: Intent,
        advance: Option<&Advance>,
    ) -> Result<Result<(), Obstacle>> {
        self.journal.append(Entry::Intent(intent.clone()))?;
        match self.move_ref(intent.clone(), advance) {
            Ok(Ok(())) => self.record(intent.submissions).map(Ok),
            Ok(Err(obstacle)) => self.settle().map(|_| Err(obstacle)),
            Err(error) => match self.settle() {
                Ok(true) => Ok(Ok(())),
                // If it can't be settled now, the intent stays for the next command.
                Ok(false) | Err(_) => Err(error),
            },
        }
    }

    fn move_ref(
        &mut self,
        mut intent: Intent,
        advance: Option<&Advance>,
    ) -> Result<Result<(), Obstacle>> {
        let Some(advance) = advance else {
            return Transaction::prepare(self.repository, &intent)?.commit().map(Ok);
        };
        advance.lock_index()?;
        if let Some(obstacle) = advance.find_obstacle(&intent.reference)? {
            return Ok(Err(obstacle));
        }
        let transaction = Transaction::prepare(self.repository, &intent)?;
        intent.worktree.iter_mut().for_each(|worktree| worktree.writing = true);
        self.journal.append(Entry::Intent(intent))?;
        advance.write()?;
        transaction.commit()?;
        advance.worktree.unlock_index().map(Ok)
    }
}
