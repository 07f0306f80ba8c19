//! What agents sent through the relay, by agent, and how their tasks stand.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::Window;

/// What a report needs of a repository's journal.
#[derive(Default)]
pub struct Journal {
    /// The name of the repository, for a report with no tracker.
    pub name: String,
    /// Landed at any time, and not undone.
    pub landed: Vec<Submission>,
    pub held: Vec<Submission>,
    /// Merged at any time.
    pub merged_tasks: Vec<Task>,
    /// Those whose next step is the owner's.
    pub waiting_tasks: Vec<Task>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Task {
    pub name: String,
    pub title: String,
    pub agent: String,
    /// When it was merged, or last active.
    pub at: Timestamp,
}

/// Each list is newest first.
#[derive(Serialize)]
pub struct Tasks<'a> {
    /// In the window.
    pub merged: Vec<&'a Task>,
    /// Now.
    pub waiting: Vec<&'a Task>,
}

pub(crate) fn tasks<'a>(journal: &'a Journal, window: &Window) -> Tasks<'a> {
    let mut merged: Vec<_> =
        journal.merged_tasks.iter().filter(|it| window.contains(it.at)).collect();
    let mut waiting: Vec<_> = journal.waiting_tasks.iter().collect();
    for list in [&mut merged, &mut waiting] {
        list.sort_by_key(|it| std::cmp::Reverse(it.at));
    }
    Tasks { merged, waiting }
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
