//! Which held submissions the owner has looked at, so that `accept` never takes work that came after (invariant 10).

use std::path::PathBuf;

use postern_git::{CommitSet, Id, base_commits};
use serde::{Deserialize, Serialize};

use super::extent::{Bounds, Context};
use crate::consent::{Consent, WorkVersion, consent};
use crate::error::{Code, Result};
use crate::hint::OwnerHint;
use crate::journal::Index;
use crate::repository::Repository;
use crate::submission::{State, Submission};
use crate::{lock, running, state};

/// A look at work that an agent then withdraws is never decided on, so they could pile up.
const MOST_KEPT: usize = 1000;

/// The oldest first.
#[derive(Default, Serialize, Deserialize)]
struct Looks {
    looks: Vec<Look>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Look {
    number: u64,
    /// Numbers are used again if the journal is lost.
    tip: Option<Id>,
    /// A look that was stored without them holds for any.
    #[serde(default)]
    forks: Option<CommitSet>,
}

impl Look {
    fn is_at(&self, submission: &Submission) -> bool {
        self.number == submission.number && self.tip == submission.offered()
    }

    /// The submission, until the owner has decided on it or on the work that has superseded it.
    fn undecided<'a>(&self, journal: &'a Index) -> Option<&'a Submission> {
        let seen = journal.submissions.get(&self.number).filter(|seen| self.is_at(seen))?;
        (seen.is_waiting() || !journal.succession(seen).any(Submission::is_decided)).then_some(seen)
    }
}

fn file(repository: &Repository) -> PathBuf {
    repository.state_folder().join("looks.json")
}

/// What accepting the submission would bring just now.
pub fn version_of(repository: &Repository, submission: &Submission) -> Result<WorkVersion> {
    let branches = repository.branches()?;
    let shares = running::last_started(repository)?;
    let is_for_agents =
        |branch: &_| shares.iter().any(|last| last.share.is_writable(branch, &branches));
    let target = submission.target.branch();
    let base = target.and_then(|branch| branches.base_tip(branch, is_for_agents));

    let objects = repository.objects();
    let bounds =
        Bounds::of(repository, &objects, submission, Context { base, ..Context::default() })?;
    let commits = objects.commits([bounds.tip], bounds.range().known.iter().copied())?;
    let forks = base_commits(&commits).into_iter().collect();
    Ok(WorkVersion { tip: bounds.tip, forks, base: target.cloned() })
}

/// Says whether the owner had not been shown this version before.
pub fn note_look(
    repository: &Repository,
    submission: &Submission,
    shown: &WorkVersion,
) -> Result<bool> {
    if !matches!(submission.state, State::Held | State::Superseded) {
        return Ok(false);
    }
    let look =
        Look { number: submission.number, tip: Some(shown.tip), forks: Some(shown.forks.clone()) };
    lock::update(&file(repository), |Looks { looks }| {
        let journal = repository.journal.read()?;
        let is_new = !looks.contains(&look);
        looks.retain(|older| !older.is_at(submission) && older.undecided(&journal).is_some());
        looks.push(look);
        looks.drain(..looks.len().saturating_sub(MOST_KEPT));
        Ok(is_new)
    })
}

pub fn forget_look(repository: &Repository, submission: &Submission) -> Result<()> {
    lock::update(&file(repository), |Looks { looks }| {
        looks.retain(|look| !look.is_at(submission));
        Ok(())
    })
}

/// Fails if `held` isn't what the owner read. Where they didn't name it, they mean whatever they read last.
/// `task_read` is what they last read of the rest of its branch, which this then came after.
pub fn check_read(
    repository: &Repository,
    held: &Submission,
    is_named: bool,
    task_read: Option<WorkVersion>,
) -> Result<()> {
    let now = version_of(repository, held)?;
    let Looks { looks } = state::load(&file(repository))?.unwrap_or_default();
    let journal = repository.journal.read()?;
    let undecided =
        || looks.iter().rev().filter_map(|look| Some((look, look.undecided(&journal)?)));
    let mut last = undecided().find(|(look, _)| look.is_at(held));
    if last.is_none() {
        last = undecided().find(|(_, seen)| is_same_work(seen, held) && seen.number < held.number);
    }
    if last.is_none() && !is_named {
        last = looks.last().and_then(|look| Some((look, look.undecided(&journal)?)));
    }

    let (read, its_name) = match last {
        Some((look, seen)) => {
            let read = look.tip.map(|tip| WorkVersion {
                tip,
                forks: look.forks.clone().unwrap_or_else(|| now.forks.clone()),
                base: seen.target.branch().cloned(),
            });
            (read, format!("submission {}", seen.number))
        }
        None => (task_read, held.target.as_str().to_owned()),
    };
    let number = held.number;
    let given = consent(read.as_ref(), &now);
    let Some(objection) = given.objection() else { return Ok(()) };
    let message = match given {
        Consent::OtherForks => format!("submission {number} {objection}"),
        _ => format!(
            "you read {its_name}, but this would accept submission {number}, which you haven't read"
        ),
    };
    let hint = OwnerHint::ReadSubmission { number };
    Err(Code::Conflict.error(message, hint))
}

fn is_same_work(one: &Submission, other: &Submission) -> bool {
    (&one.agent, &one.target) == (&other.agent, &other.target)
}
