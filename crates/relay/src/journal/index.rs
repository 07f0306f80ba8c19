//! The whole journal in memory, arranged so that a landing never reads through every submission.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use postern_git::{Branch, Id};

use super::entry::{Intent, JournalEntry};
use crate::submission::{State, Submission};

#[derive(Default)]
pub struct Index {
    /// How much of the file has been read.
    pub(super) length: u64,
    /// The latest state of each.
    pub submissions: BTreeMap<u64, Submission>,
    /// An intent with no outcome yet.
    pub intent: Option<Intent>,
    waiting: BTreeSet<u64>,
    by_key: HashMap<String, Vec<u64>>,
    by_commit: HashMap<Id, Vec<u64>>,
    landed: HashMap<Branch, BTreeSet<u64>>,
}

impl Index {
    /// Those that the owner has yet to decide on, oldest first.
    pub fn waiting(&self) -> impl DoubleEndedIterator<Item = &Submission> {
        self.numbered(self.waiting.clone())
    }

    /// The one that is held of an agent's for a branch.
    pub fn held(&self, agent: &str, branch: &Branch) -> Option<&Submission> {
        self.waiting().rfind(|waiting| {
            waiting.state == State::Held
                && waiting.agent == agent
                && waiting.target.branch() == Some(branch)
        })
    }

    /// Those that have landed on a branch, even if they were then undone, oldest first.
    pub fn landed_on(&self, branch: &Branch) -> impl DoubleEndedIterator<Item = &Submission> {
        self.landed
            .get(branch)
            .into_iter()
            .flatten()
            .filter_map(|number| self.submissions.get(number))
    }

    pub fn written_branches(&self) -> BTreeSet<Branch> {
        self.landed.keys().cloned().collect()
    }

    /// Those with this [`Submission::key`], oldest first.
    pub fn with_key(&self, key: &str) -> impl DoubleEndedIterator<Item = &Submission> {
        self.numbered(self.by_key.get(key).into_iter().flatten().copied().collect())
    }

    /// Those that have had any of `ids` as a tip, a commit or an original id, oldest first.
    pub fn naming(
        &self,
        ids: impl IntoIterator<Item = Id>,
    ) -> impl DoubleEndedIterator<Item = &Submission> {
        self.numbered(
            ids.into_iter().filter_map(|id| self.by_commit.get(&id)).flatten().copied().collect(),
        )
    }

    /// `first`, then the submission that superseded it, and so on.
    pub fn succession<'a>(&'a self, first: &'a Submission) -> impl Iterator<Item = &'a Submission> {
        std::iter::successors(Some(first), |earlier| self.submissions.get(&earlier.superseded_by?))
    }

    fn numbered(&self, numbers: BTreeSet<u64>) -> impl DoubleEndedIterator<Item = &Submission> {
        numbers.into_iter().filter_map(|number| self.submissions.get(&number))
    }

    /// Takes in an entry that ends at `length` in the file.
    pub(super) fn apply(&mut self, entry: JournalEntry, length: u64) {
        self.length = length;
        self.intent = match entry {
            JournalEntry::Intent(intent) => Some(intent),
            JournalEntry::Outcome(changed) => {
                changed.into_iter().for_each(|submission| self.insert(submission));
                None
            }
        };
    }

    fn insert(&mut self, submission: Submission) {
        let number = submission.number;
        if submission.is_waiting() {
            self.waiting.insert(number);
        } else {
            self.waiting.remove(&number);
        }
        if submission.state == State::Landed
            && let Some(branch) = submission.target.branch()
        {
            self.landed.entry(branch.clone()).or_default().insert(number);
        }
        self.by_key.entry(submission.key.clone()).or_default().push(number);
        for id in submission.ids().chain(&submission.new) {
            self.by_commit.entry(*id).or_default().push(number);
        }
        self.submissions.insert(number, submission);
    }
}
