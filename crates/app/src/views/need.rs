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
    /// The owner asked the page to merge it after its checks, and that didn't happen.
    FailedMerge,
    /// The task's run has stopped for the owner, or was cut off before there was anything to review.
    StuckRun,
    /// No agent can go on with it, since its token has been revoked.
    RevokedToken,
    /// An agent has written something without asking for review, and the owner has yet to answer or resolve it.
    Question,
    /// An agent asks for review.
    Review,
    /// The task's newest work has failed a check.
    FailedCheck,
    /// The owner has written comments on the page, and not sent them.
    UnsentReview,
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
        if task.is_over() {
            // Merging or closing the task has answered every request for review.
            return task.has_unread_question.then_some(Self::Question);
        }
        if task.is_parent_dropped() {
            return Some(Self::DroppedParent);
        }
        if let Some(failed) = task.failed_merge() {
            let is_other_work_ready =
                task.state() == TaskState::Ready && task.tip != Some(failed.tip);
            if !is_other_work_ready {
                return Some(Self::FailedMerge);
            }
        }
        let unsent_review = (task.pending_comments > 0).then_some(Self::UnsentReview);
        if let Some(run) = &task.run {
            let is_cut_off = run.was_interrupted() && task.state() == TaskState::Open;
            if is_cut_off || (run.status.problem.is_some() && !run.is_stopped) {
                return Some(Self::StuckRun);
            }
            // Whatever it has said or sent so far is about to be outdated.
            if run.status.state == RunState::Working {
                return unsent_review;
            }
        }
        // The comment that comes with a request for review is part of that request.
        if task.state() == TaskState::Ready {
            return Some(Self::Review);
        }
        if task.is_cut_off {
            return Some(Self::RevokedToken);
        }
        if task.has_open_question || task.unread > 0 {
            return Some(Self::Question);
        }
        let has_failed = task
            .checks
            .iter()
            .any(|result| result.state == CheckState::Failed || result.failed_on_older_base());
        if has_failed {
            return Some(Self::FailedCheck);
        }
        unsent_review
    }
}
