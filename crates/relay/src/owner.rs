//! The owner's handle on a repository: seeing submissions and deciding on them. All of it works while a server runs.

use std::io::Write;

use crate::error::Result;
use crate::landing::{self, Locked};
use crate::policy::Policy;
use crate::repository::Repository;
use crate::review::{self, Status};
use crate::submission::Submission;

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

    /// Whether a landing, or other work under the lock, is going on just now.
    pub fn is_busy(self) -> bool {
        landing::is_locked(self.0)
    }

    pub fn status(self) -> Result<Status> {
        review::status(self.0)
    }

    /// Every submission, oldest first.
    pub fn submissions(self) -> Result<Vec<Submission>> {
        Ok(self.0.journal.read()?.submissions.values().cloned().collect())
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
        policy: &Policy,
        output: &mut dyn Write,
    ) -> Result<()> {
        review::write_diff(self.0, submission, policy, output)
    }

    /// Records that the owner is reading this submission, and says whether that is news.
    pub fn note_look(self, submission: &Submission) -> Result<bool> {
        review::note_look(self.0, submission)
    }

    /// Takes [`Self::note_look`] back, where the diff could not be shown after all.
    pub fn forget_look(self, submission: &Submission) -> Result<()> {
        review::forget_look(self.0, submission)
    }

    /// Lands a held submission. If the branch has moved since, that takes a merge.
    pub fn accept(self, number: Option<u64>) -> Result<Submission> {
        review::accept(&Locked::acquire(self.0)?, number)
    }

    pub fn reject(self, number: Option<u64>, reason: Option<String>) -> Result<Submission> {
        review::reject(&Locked::acquire(self.0)?, number, reason)
    }

    /// Adds one commit that reverts a landed submission. Rewinding instead would strand every clone.
    pub fn undo(self, number: u64) -> Result<Submission> {
        review::undo(&Locked::acquire(self.0)?, number)
    }
}
