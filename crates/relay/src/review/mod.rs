//! The owner's side: seeing submissions and branches. All of it works while a server runs.

mod decide;
mod diff;
mod looks;
mod workspace;

use crate::error::{Code, Result};
use crate::journal::Journal;
use crate::mirror::Served;
use crate::names::{Branch, Id};
use crate::repository::Repository;
use crate::submission::{State, Submission};
use crate::wording::list;

/// A branch that has been shared, measured against the owner's HEAD.
pub struct BranchStatus {
    pub branch: Branch,
    pub tip: Id,
    pub ahead: usize,
    pub behind: usize,
}

/// The submission with this number or, with none, the only held one.
fn choose(journal: &Journal, number: Option<u64>) -> Result<&Submission> {
    if let Some(number) = number {
        let unknown = || {
            Code::NotFound
                .error(format!("there is no submission {number}"), "`postern log` lists them")
        };
        return journal.submissions.get(&number).ok_or_else(unknown);
    }
    match journal.waiting().filter(|it| it.state == State::Held).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => Err(Code::NotFound
            .error("nothing is held", "name a submission by its number; `postern log` lists them")),
        ref several => {
            let numbers = list(several.iter().map(|it| it.number));
            Err(Code::InvalidInput.error(
                format!("several submissions are held: {numbers}"),
                "name one by its number",
            ))
        }
    }
}

/// Its branch and tip, if it is waiting for the owner.
fn waiting(submission: &Submission) -> Result<(Branch, Id)> {
    let Submission { number, state, .. } = submission;
    match submission.new.filter(|_| submission.is_waiting()) {
        Some(tip) => Ok((submission.branch.parse()?, tip)),
        None => Err(Code::Conflict.error(
            format!("submission {number} is {state}, not held"),
            "`postern status` shows what is held",
        )),
    }
}

impl Repository {
    /// Every submission, oldest first.
    pub fn submissions(&self) -> Result<Vec<Submission>> {
        Ok(self.read_journal()?.submissions.values().cloned().collect())
    }

    /// The last `count` submissions, newest first, without reading the rest.
    pub fn newest_submissions(&self, count: usize) -> Result<Vec<Submission>> {
        self.journal.lock().unwrap_or_else(std::sync::PoisonError::into_inner).newest(count)
    }

    /// The submission with this number or, with none, the only held one.
    pub fn submission(&self, number: Option<u64>) -> Result<Submission> {
        choose(&*self.read_journal()?, number).cloned()
    }

    /// The branches that agents have been served or have written, and that still exist.
    pub fn branch_statuses(&self) -> Result<Vec<BranchStatus>> {
        let (served, journal, head) =
            (Served::load(self)?.tips, self.read_journal()?, self.resolve("HEAD")?);
        let was_written = |branch: &Branch| {
            journal
                .submissions
                .values()
                .any(|it| it.state == State::Landed && it.branch == branch.as_str())
        };
        let shared = self
            .branches()?
            .tips
            .into_iter()
            .filter(|(branch, _)| served.contains_key(branch) || was_written(branch));
        let status = |(branch, tip)| {
            let behind = head.map_or(Ok(0), |head| self.git.count_commits(head, [tip]))?;
            Ok(BranchStatus { branch, tip, ahead: self.git.count_commits(tip, head)?, behind })
        };
        shared.map(status).collect()
    }
}
