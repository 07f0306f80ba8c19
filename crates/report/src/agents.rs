//! What agents sent through the relay, by agent. Only the JSON report lists what landed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::Window;
use crate::tasks::Task;

/// What a report needs of a repository's journal.
#[derive(Default)]
pub struct Journal {
    /// The name of the repository, for a report with no tracker.
    pub name: String,
    /// Whether an agent has ever sent anything, whatever became of it.
    pub has_submissions: bool,
    /// The submissions that have landed at any time, and were not undone.
    pub landed: Vec<Submission>,
    pub held: Vec<Submission>,
    /// Every task that there has been.
    pub tasks: Vec<Task>,
    /// If the tasks can't be read, having none doesn't mean that agents did nothing.
    pub are_tasks_unreadable: bool,
}

impl Journal {
    pub fn is_empty(&self) -> bool {
        !self.has_submissions && self.tasks.is_empty()
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Submission {
    pub number: u64,
    pub agent: String,
    pub branch: String,
    /// When it landed or was held.
    pub at: Timestamp,
    pub commits: usize,
    /// The subject of its newest commit.
    pub subject: String,
    /// Why it is held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Serialize)]
pub struct Agent<'a> {
    pub name: &'a str,
    /// What landed in the window, newest first.
    pub landed: Vec<&'a Submission>,
    /// What is held now, newest first.
    pub held: Vec<&'a Submission>,
}

impl<'a> Agent<'a> {
    fn new(name: &'a str) -> Self {
        Self { name, landed: Vec::new(), held: Vec::new() }
    }

    pub(crate) fn has_submission_in(&self, window: &Window) -> bool {
        self.landed.iter().chain(&self.held).any(|submission| window.contains(submission.at))
    }
}

/// Returns the agents that have work which landed in `window` or is held, in the order of their names.
pub(crate) fn by_agent<'a>(journal: &'a Journal, window: &Window) -> Vec<Agent<'a>> {
    let mut agents = BTreeMap::new();
    for submission in newest_first(&journal.landed) {
        if window.contains(submission.at) {
            let name = submission.agent.as_str();
            agents.entry(name).or_insert(Agent::new(name)).landed.push(submission);
        }
    }
    for submission in newest_first(&journal.held) {
        let name = submission.agent.as_str();
        agents.entry(name).or_insert(Agent::new(name)).held.push(submission);
    }
    agents.into_values().collect()
}

fn newest_first(submissions: &[Submission]) -> Vec<&Submission> {
    let mut sorted: Vec<&Submission> = submissions.iter().collect();
    sorted.sort_by_key(|submission| Reverse((submission.at, submission.number)));
    sorted
}
