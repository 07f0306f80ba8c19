//! What agents sent through the relay, by agent. Only the JSON report lists what landed.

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
    /// Landed at any time, and not undone.
    pub landed: Vec<Submission>,
    pub held: Vec<Submission>,
    /// Of any time.
    pub tasks: Vec<Task>,
    /// If so, having no tasks doesn't mean that agents did nothing.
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
    /// In the window, newest first.
    pub landed: Vec<&'a Submission>,
    /// Now, newest first.
    pub held: Vec<&'a Submission>,
}

pub(crate) fn by_agent<'a>(journal: &'a Journal, window: &Window) -> Vec<Agent<'a>> {
    let landed = journal.landed.iter().filter(|it| window.contains(it.at)).map(|it| (it, false));
    let mut submissions: Vec<_> = landed.chain(journal.held.iter().map(|it| (it, true))).collect();
    submissions.sort_by_key(|(it, _)| std::cmp::Reverse((it.at, it.number)));
    let mut agents = BTreeMap::new();
    for (submission, held) in submissions {
        let name = &*submission.agent;
        let agent = agents.entry(name).or_insert(Agent { name, landed: vec![], held: vec![] });
        if held { &mut agent.held } else { &mut agent.landed }.push(submission);
    }
    agents.into_values().collect()
}
