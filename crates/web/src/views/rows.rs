//! A task as a row of a list, and the group of the inbox that it is in.

use postern_app::views::{Need, TaskView};
use serde::Serialize;

use super::submission::SubmissionRow;
use super::task::{TaskSummary, query_of};
use crate::jobs::Jobs;

/// In the order of the page.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Held,
    Stuck,
    Questions,
    Ready,
    Failed,
    Unsent,
    Working,
    InProgress,
    Done,
}

impl Group {
    pub const ALL: [Self; 9] = [
        Self::Held,
        Self::Stuck,
        Self::Questions,
        Self::Ready,
        Self::Failed,
        Self::Unsent,
        Self::Working,
        Self::InProgress,
        Self::Done,
    ];

    pub fn of(task: &TaskView) -> Self {
        match task.needs {
            Some(Need::HeldWork) => Self::Held,
            Some(Need::DroppedParent | Need::FailedMerge | Need::StuckRun | Need::RevokedToken) => {
                Self::Stuck
            }
            Some(Need::Question) => Self::Questions,
            Some(Need::Review) => Self::Ready,
            Some(Need::FailedCheck) => Self::Failed,
            Some(Need::UnsentReview) => Self::Unsent,
            None if task.is_over() || task.pruned => Self::Done,
            None if task.is_being_worked_on() => Self::Working,
            None => Self::InProgress,
        }
    }
}

#[derive(Serialize)]
pub struct TaskRow {
    #[serde(flatten)]
    summary: TaskSummary,
    group: Group,
    address: String,
    /// The newest of its held submissions.
    submission: Option<SubmissionRow>,
    /// The page is to merge it once its checks have passed.
    is_merging: bool,
}

impl TaskRow {
    pub fn of(task: &TaskView, jobs: &Jobs) -> Self {
        Self {
            summary: TaskSummary::of(task),
            group: Group::of(task),
            address: address_of(task),
            submission: task.held.last().map(SubmissionRow::of),
            is_merging: jobs.is_merging(task),
        }
    }
}

/// Returns the address of the page that has what the owner is likely to want of a task just now.
pub fn address_of(task: &TaskView) -> String {
    if let Some(held) = task.held.last() {
        return format!("changes?number={}", held.number);
    }
    let page = match task.needs {
        Some(Need::Review) if task.unread == 0 => "changes",
        Some(Need::StuckRun) => "agent",
        None if task.is_being_worked_on() => "agent",
        _ => "task",
    };
    format!("{page}?{}", query_of(&task.branch, task.serial))
}
