//! Agents' tasks, and which of them belong to a window.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde::Serialize;

use crate::Window;

/// A task as it stands today. Its counts are of its whole life.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Task {
    pub name: String,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged_at: Option<Timestamp>,
    /// When the owner closed the task. A merged task has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped_because: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active_at: Option<Timestamp>,
    /// Each time that an agent worked on it, or the owner decided on a submission to it.
    #[serde(skip)]
    pub worked_at: Vec<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<TaskNeed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<TaskSize>,
    /// How often the owner answered the agent's work with comments, a rejection or an undo. All that the owner says before
    /// the agent sends more work, or asks for review again, is one round.
    pub review_rounds: usize,
    /// The checks that have a result. For a task that has ended, these are the last results on its final commit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<TaskCheck>,
    /// The model's tokens that the task's run used, input and output together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
    /// The numbers of its held submissions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub held: Vec<u64>,
    /// The submissions that the owner rejected or undid, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub turned_down: Vec<TurnedDown>,
}

/// Why a task's next step is the owner's. These are the cases of the app's `Need`, which this crate is below.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskNeed {
    HeldWork,
    DroppedParent,
    FailedMerge,
    StuckRun,
    RevokedToken,
    Question,
    Review,
    FailedCheck,
    UnsentReview,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct TaskSize {
    pub files: u64,
    pub additions: u64,
    pub deletions: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct TaskCheck {
    pub name: String,
    pub passed: bool,
}

/// A submission that the owner rejected, or undid after it had landed.
#[derive(Clone, Debug, Serialize)]
pub struct TurnedDown {
    pub number: u64,
    pub at: Timestamp,
    pub undone: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// Under what a report lists a task. The first that applies is taken.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It was merged in the window.
    Merged,
    /// The owner closed it in the window.
    Dropped,
    /// It needs the owner now, whatever the window.
    Waiting,
    /// It was worked on in the window, and has not ended.
    InProgress,
    /// It was worked on in the window, and was merged or dropped at another time.
    EndedOutsidePeriod,
}

#[derive(Serialize)]
pub struct ReportedTask<'a> {
    pub outcome: Outcome,
    #[serde(flatten)]
    pub task: &'a Task,
}

/// A task in one of the JSON report's short lists.
#[derive(Serialize)]
struct TaskMention<'a> {
    name: &'a str,
    title: &'a str,
    agent: &'a str,
    /// When it was merged, or last active.
    at: Timestamp,
}

/// The tasks in a report. Each list is newest first.
#[derive(Serialize)]
pub struct Tasks<'a> {
    /// The tasks that were merged in the window.
    merged: Vec<TaskMention<'a>>,
    /// The tasks that need the owner now, for anything but held work. A merged task may be here too.
    waiting: Vec<TaskMention<'a>>,
    /// Every task that has a line in the report, once.
    pub all: Vec<ReportedTask<'a>>,
}

impl Task {
    fn ended_at(&self) -> Option<Timestamp> {
        self.merged_at.or(self.dropped_at)
    }

    /// Whether the task ended or was worked on in `window`.
    pub(crate) fn has_news_in(&self, window: &Window) -> bool {
        self.ended_at().is_some_and(|at| window.contains(at))
            || self.worked_at.iter().any(|at| window.contains(*at))
    }

    /// Returns `None` if the task has no place in a report on `window`.
    fn outcome_in(&self, window: &Window) -> Option<Outcome> {
        if self.merged_at.is_some_and(|at| window.contains(at)) {
            return Some(Outcome::Merged);
        }
        if self.dropped_at.is_some_and(|at| window.contains(at)) {
            return Some(Outcome::Dropped);
        }
        if self.needs.is_some() {
            return Some(Outcome::Waiting);
        }
        if !self.has_news_in(window) {
            return None;
        }
        match self.ended_at() {
            Some(_) => Some(Outcome::EndedOutsidePeriod),
            None => Some(Outcome::InProgress),
        }
    }

    fn mention(&self, at: Option<Timestamp>) -> Option<TaskMention<'_>> {
        let agent = self.agent.as_deref()?;
        Some(TaskMention { name: &self.name, title: &self.title, agent, at: at? })
    }
}

impl<'a> Tasks<'a> {
    pub(crate) fn new(tasks: &'a [Task], window: &Window) -> Self {
        let mut merged = Vec::new();
        let mut waiting = Vec::new();
        let mut all = Vec::new();
        for task in tasks {
            let Some(outcome) = task.outcome_in(window) else { continue };
            all.push(ReportedTask { outcome, task });
            if outcome == Outcome::Merged {
                merged.extend(task.mention(task.merged_at));
            }
            if task.needs.is_some_and(|need| need != TaskNeed::HeldWork) {
                waiting.extend(task.mention(task.active_at));
            }
        }
        merged.sort_by_key(|mention| Reverse(mention.at));
        waiting.sort_by_key(|mention| Reverse(mention.at));
        all.sort_by_key(|ReportedTask { task, .. }| Reverse(task.ended_at().or(task.active_at)));
        Self { merged, waiting, all }
    }
}
