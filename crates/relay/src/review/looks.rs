//! Which held submissions the owner has looked at, so that `accept` never takes work that came after (invariant 10).

use serde::{Deserialize, Serialize};

use crate::error::{Code, Result};
use crate::journal::Journal;
use crate::names::Id;
use crate::repository::Repository;
use crate::submission::{State, Submission};
use crate::{lock, state};

const FILE: &str = "looks.json";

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
    fn undecided<'a>(&self, journal: &'a Journal) -> Option<&'a Submission> {
        let seen = journal.submissions.get(&self.number).filter(|it| Self::at(it) == *self)?;
        let mut succession =
            std::iter::successors(Some(seen), |it| journal.submissions.get(&it.superseded_by?));
        let is_decided = |it: &Submission| {
            it.changed_at.is_some()
                && matches!(it.state, State::Landed | State::Rejected | State::Undone)
        };
        (!succession.any(is_decided)).then_some(seen)
    }
}

impl Repository {
    /// Records that the owner is reading this submission.
    pub fn note_look(&self, submission: &Submission) -> Result<()> {
        if !matches!(submission.state, State::Held | State::Superseded) {
            return Ok(());
        }
        let (journal, look) = (self.read_journal()?, Look::at(submission));
        lock::update(&self.state_folder().join(FILE), |Looks { looks }| {
            let still_matters = |it: &Look| {
                let is_waiting =
                    journal.submissions.get(&it.number).is_some_and(Submission::is_waiting);
                is_waiting
                    || it.undecided(&journal).is_some_and(|seen| !is_same_work(seen, submission))
            };
            looks.retain(|it| *it != look && still_matters(it));
            looks.push(look);
            Ok(())
        })
    }

    /// Fails if `held` isn't what the owner read. Where they didn't name it, they mean whatever they read last.
    pub(super) fn check_read(
        &self,
        journal: &Journal,
        held: &Submission,
        is_named: bool,
    ) -> Result<()> {
        let Looks { looks } = state::load(&self.state_folder().join(FILE))?.unwrap_or_default();
        if looks.contains(&Look::at(held)) {
            return Ok(());
        }
        let mut undecided = looks.iter().rev().filter_map(|look| look.undecided(journal));
        let earlier = undecided.find(|seen| is_same_work(seen, held) && seen.number < held.number);
        let last = looks.last().filter(|_| !is_named).and_then(|look| look.undecided(journal));
        let Some(seen) = earlier.or(last) else { return Ok(()) };
        let number = held.number;
        Err(Code::Conflict.error(
            format!("you read submission {}, but this would accept submission {number}, which you haven't read", seen.number),
            format!("nothing was changed; read it with `postern diff {number}`, then accept it"),
        ))
    }
}

fn is_same_work(one: &Submission, other: &Submission) -> bool {
    (&one.agent, &one.branch) == (&other.agent, &other.branch)
}
