//! Which held submissions the owner has looked at, so that `accept` never takes work that came after (invariant 10).

use std::path::PathBuf;

use postern_git::Id;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Result};
use crate::journal::Index;
use crate::repository::Repository;
use crate::submission::{State, Submission};
use crate::{lock, state};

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
}

impl Look {
    fn at(submission: &Submission) -> Self {
        Self { number: submission.number, tip: submission.offered() }
    }

    /// The submission, until the owner has decided on it or on the work that has superseded it.
    fn undecided<'a>(&self, journal: &'a Index) -> Option<&'a Submission> {
        let seen = journal.submissions.get(&self.number).filter(|it| Self::at(it) == *self)?;
        (seen.is_waiting() || !journal.succession(seen).any(Submission::is_decided)).then_some(seen)
    }
}

fn file(repository: &Repository) -> PathBuf {
    repository.state_folder().join("looks.json")
}

/// Says whether it is the first look.
pub fn note_look(repository: &Repository, submission: &Submission) -> Result<bool> {
    if !matches!(submission.state, State::Held | State::Superseded) {
        return Ok(false);
    }
    lock::update(&file(repository), |Looks { looks }| {
        let (journal, look) = (repository.journal.read()?, Look::at(submission));
        let is_first = !looks.contains(&look);
        looks.retain(|it| *it != look && it.undecided(&journal).is_some());
        looks.push(look);
        looks.drain(..looks.len().saturating_sub(MOST_KEPT));
        Ok(is_first)
    })
}

pub fn forget_look(repository: &Repository, submission: &Submission) -> Result<()> {
    lock::update(&file(repository), |Looks { looks }| {
        looks.retain(|it| *it != Look::at(submission));
        Ok(())
    })
}

/// Fails if `held` isn't what the owner read. Where they didn't name it, they mean whatever they read last.
/// `has_read_task` says that they have read the rest of its branch, which this then came after.
pub fn check_read(
    repository: &Repository,
    held: &Submission,
    is_named: bool,
    has_read_task: bool,
) -> Result<()> {
    let Looks { looks } = state::load(&file(repository))?.unwrap_or_default();
    if looks.contains(&Look::at(held)) {
        return Ok(());
    }
    let journal = repository.journal.read()?;
    let mut undecided = looks.iter().rev().filter_map(|look| look.undecided(&journal));
    let earlier = undecided.find(|seen| is_same_work(seen, held) && seen.number < held.number);
    let last = looks.last().filter(|_| !is_named).and_then(|look| look.undecided(&journal));
    let seen = match earlier.or(last) {
        Some(seen) => format!("submission {}", seen.number),
        None if has_read_task => held.target.as_str().to_owned(),
        None => return Ok(()),
    };
    let number = held.number;
    Err(Code::Conflict.error(
        format!(
            "you read {seen}, but this would accept submission {number}, which you haven't read"
        ),
        format!("nothing was changed; read it with `postern diff {number}`, then accept it"),
    ))
}

fn is_same_work(one: &Submission, other: &Submission) -> bool {
    (&one.agent, &one.target) == (&other.agent, &other.target)
}
