//! Why a task needs its owner.

use postern_tasks::{CheckState, RunState, Task, TaskState};
use serde::Serialize;

/// The most urgent comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// A submission waits to be accepted or rejected.
    HeldWork,
    /// The task that it comes after has been dropped, so it can't be merged as it is.
    DroppedParent,
    /// The task's run has stopped for the owner, or was cut off before there was anything to review.
    StuckRun,
    /// An agent has written something that the owner hasn't read, without asking for review.
    Question,
    /// An agent asks for review.
    Review,
    /// The task's newest work has failed a check.
    FailedCheck,
}

impl Need {
    /// Returns the one reason under which the task is listed, if it has any.
    pub(crate) fn of(task: &Task) -> Option<Self> {
        if !task.held.is_empty() {
            return Some(Self::HeldWork);
        }
        if task.is_pruned() {
            return None;
        }
        if !task.is_over() && task.is_parent_dropped() {
            return Some(Self::DroppedParent);
        }
        if !task.is_over()
            && let Some(run) = &task.run
        {
            let is_cut_off = run.was_interrupted() && task.state() == TaskState::Open;
            if is_cut_off || (run.status.problem.is_some() && !run.is_stopped) {
                return Some(Self::StuckRun);
            }
            // Whatever it has said or sent so far is about to be outdated.
            if run.status.state == RunState::Working {
                return None;
            }
        }
        // The comment that comes with a request for review is part of that request.
        if task.state() == TaskState::Ready {
            return Some(Self::Review);
        }
        // Merging or closing the task has answered every such request.
        if task.has_unread_question || (task.unread > 0 && !task.is_over()) {
            return Some(Self::Question);
        }
        let has_failed = task
            .checks
            .iter()
            .any(|result| result.state == CheckState::Failed || result.failed_on_older_base);
        if task.state() == TaskState::Open && has_failed {
            return Some(Self::FailedCheck);
        }
        None
    }
}
