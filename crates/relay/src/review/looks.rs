//! Which held submissions the owner has looked at, so that `accept` never takes work that came after (invariant 10).

use postern_git::{CommitSet, Id, base_commits};
use postern_store::{Database, optional, required};
use rusqlite::{Row, params};

use super::extent::{Bounds, SubmissionContext};
use crate::consent::{Consent, WorkVersion, consent};
use crate::error::{Code, Result};
use crate::hint::OwnerHint;
use crate::journal::Index;
use crate::loss::unless_unreadable;
use crate::repository::Repository;
use crate::running;
use crate::submission::{State, Submission};

/// A look at work that an agent then withdraws is never decided on, so they could pile up.
const MAX_LOOKS: usize = 1000;

struct SubmissionLook {
    id: i64,
    number: u64,
    /// Numbers are used again if the journal is lost.
    tip: Id,
    /// A look that was stored without them holds for any.
    forks: Option<CommitSet>,
}

impl SubmissionLook {
    fn is_at(&self, submission: &Submission) -> bool {
        self.number == submission.number && Some(self.tip) == submission.offered()
    }

    /// The submission, until the owner has decided on it or on the work that has superseded it.
    fn undecided<'a>(&self, journal: &'a Index) -> Option<&'a Submission> {
        let seen = journal.submissions.get(&self.number).filter(|seen| self.is_at(seen))?;
        let is_decided = !seen.is_waiting() && journal.succession(seen).any(Submission::is_decided);
        if is_decided { None } else { Some(seen) }
    }
}

/// Returns the looks at submissions, oldest first.
fn load(database: &Database) -> Result<Vec<SubmissionLook>> {
    let read = |row: &Row| {
        Ok(SubmissionLook {
            id: row.get(0)?,
            number: row.get(1)?,
            tip: required(row, 2)?,
            forks: optional(row, 3)?,
        })
    };
    let query = "SELECT id, submission, commit_id, forks FROM looks WHERE task IS NULL ORDER BY id";
    Ok(database.rows(query, [], read)?)
}

fn remove(database: &Database, look: &SubmissionLook) -> Result<()> {
    database.execute("DELETE FROM looks WHERE id = ?", [look.id])?;
    Ok(())
}

/// What accepting the submission would bring just now.
pub fn version_of(repository: &Repository, submission: &Submission) -> Result<WorkVersion> {
    let branches = repository.branches()?;
    let shares = unless_unreadable(running::last_started(repository.database()))?;
    let is_for_agents =
        |branch: &_| shares.iter().any(|last| last.share.is_writable(branch, &branches));
    let target = submission.target.branch();
    let base = target.and_then(|branch| branches.base_tip(branch, is_for_agents));

    let objects = repository.objects();
    let bounds = Bounds::of(
        repository,
        &objects,
        submission,
        SubmissionContext { base, ..SubmissionContext::default() },
    )?;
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
    let database = repository.database();
    let journal = repository.journal.read()?;
    let noted = database.write(|| {
        let looks = load(database)?;
        let is_same = |look: &SubmissionLook| {
            look.number == submission.number
                && look.tip == shown.tip
                && look.forks.as_ref() == Some(&shown.forks)
        };
        if looks.last().is_some_and(is_same) {
            return Ok(false);
        }
        for (age, older) in looks.iter().rev().enumerate() {
            if age + 1 >= MAX_LOOKS
                || older.is_at(submission)
                || older.undecided(&journal).is_none()
            {
                remove(database, older)?;
            }
        }
        database.execute(
            "INSERT INTO looks (submission, kind, commit_id, forks) VALUES (?, 'held', ?, ?)",
            params![submission.number, shown.tip.to_string(), shown.forks.to_string()],
        )?;
        Ok(!looks.iter().any(is_same))
    });
    unless_unreadable(noted)
}

pub fn forget_look(repository: &Repository, submission: &Submission) -> Result<()> {
    let database = repository.database();
    database.write(|| {
        for look in load(database)? {
            if look.is_at(submission) {
                remove(database, &look)?;
            }
        }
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
    let looks = unless_unreadable(load(repository.database()))?;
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
            let read = Some(WorkVersion {
                tip: look.tip,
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
