//! A task as its owner sees it. What agents see is in `postern_server::tasks::json`, and shares no code with this.

use jiff::Timestamp;
use postern_git::DiffSize;
use postern_relay::{Branch, Id, Submission};
use postern_tasks::{CheckState, FailedMerge, KeptBecause, Task, TaskState};
use serde::{Serialize, Serializer};

use super::check::CheckView;
use super::need::Need;
use super::run::{RunStanding, RunView};
use super::share::ShareView;
use crate::error::Error;

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskView {
    pub name: String,
    pub branch: Branch,
    pub base: Option<Branch>,
    /// The name of the task that must be merged before it.
    pub after: Option<String>,
    pub title: String,
    pub state: TaskState,
    pub needs: Option<Need>,
    /// `None` if the branch has been deleted, or all of its work is held.
    pub head: Option<Id>,
    /// Its held submissions, oldest first.
    #[serde(serialize_with = "as_numbers")]
    pub held: Vec<Submission>,
    /// Whether merging it would conflict.
    pub conflicts: bool,
    pub agent: Option<String>,
    pub active_at: Option<Timestamp>,
    /// How many of its commits the base lacks.
    pub commits: usize,
    pub size: DiffSize,
    pub conflicting_paths: Vec<String>,
    /// The remote's copy of its base that has all of its work, while the base itself doesn't.
    pub merged_on: Option<String>,
    /// How many comments of agents the owner has not been shown.
    pub unread: usize,
    pub checks: Vec<CheckView>,
    pub run: Option<RunView>,
    /// Its branch has been cleared away. `commits` and `size` are then those with which it ended.
    pub pruned: bool,
    /// Its branch lacks the latest of the task that it came after, or has commits which that no longer has.
    #[serde(skip)]
    pub is_behind_parent: bool,
    #[serde(skip)]
    pub is_parent_dropped: bool,
    #[serde(skip)]
    pub progress: TaskProgress,
    /// Some of its work has reached its base's history, and the base's files lack it.
    #[serde(skip)]
    pub has_lost_work: bool,
    /// Why pruning leaves its branch, if it is merged.
    #[serde(skip)]
    pub kept_because: Option<KeptBecause>,
    /// It is only a branch that agents may write, and nobody has done anything on it.
    #[serde(skip)]
    pub is_idle: bool,
    /// The number that tells it from other tasks of the same name, once anything is stored of it.
    #[serde(skip)]
    pub serial: Option<i64>,
    /// One of its unread comments didn't come with a request for review.
    #[serde(skip)]
    pub has_unread_question: bool,
    /// A later task has its name.
    #[serde(skip)]
    pub is_former: bool,
    /// How many comments the owner has written on the page and not sent.
    #[serde(skip)]
    pub pending_comments: usize,
    /// The owner has commented since its newest held submission came.
    #[serde(skip)]
    pub is_asked_to_change: bool,
    /// Its agent's token has been revoked, and it has no other.
    #[serde(skip)]
    pub is_cut_off: bool,
    #[serde(skip)]
    pub failed_merge: Option<Box<FailedMerge>>,
}

/// A task of which no more than this can be read.
#[derive(Serialize)]
pub struct BrokenTask {
    pub branch: Branch,
    #[serde(serialize_with = "as_text")]
    pub error: Error,
}

/// How far a task's branch has got towards its base.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskProgress {
    /// The base has all that is on the branch.
    InBase,
    /// A remote's copy of the base has all of it, and the base doesn't yet.
    InRemoteBase,
    /// It has commits to merge.
    Ahead,
    NoCommits,
    /// The branch doesn't exist until a held submission is accepted.
    OnlyHeldWork,
    BranchDeleted,
    Pruned,
    NoBase,
}

impl TaskView {
    pub(crate) fn of(task: &Task) -> Self {
        let comparison = task.comparison.as_ref();
        let conflicting_paths = comparison.and_then(|comparison| comparison.conflicts.clone());
        let mut view = Self {
            name: task.name().to_owned(),
            branch: task.branch.clone(),
            base: task.base.clone(),
            after: task.awaited_parent().map(|parent| parent.name.clone()),
            title: task.title().to_owned(),
            state: task.state(),
            needs: Need::of(task),
            head: task.tip,
            held: task.held.clone(),
            conflicts: task.would_conflict(),
            agent: task.agent().map(str::to_owned),
            active_at: task.active_at(),
            commits: comparison.map_or(0, |comparison| comparison.commits),
            size: comparison.map(|comparison| comparison.size).unwrap_or_default(),
            conflicting_paths: conflicting_paths.unwrap_or_default(),
            merged_on: task.merged_on().map(str::to_owned),
            unread: task.unread,
            checks: task.checks.iter().map(CheckView::of).collect(),
            run: task.run.as_ref().map(RunView::of),
            pruned: task.is_pruned(),
            is_behind_parent: task.is_behind_parent,
            is_parent_dropped: task.is_parent_dropped(),
            progress: TaskProgress::of(task),
            has_lost_work: task.has_lost_work(),
            kept_because: task.kept,
            is_idle: !task.has_news() && task.pending_comments == 0,
            serial: task.serial(),
            has_unread_question: task.has_unread_question,
            is_former: task.is_former(),
            pending_comments: task.pending_comments,
            is_asked_to_change: task.is_asked_to_change,
            is_cut_off: task.is_cut_off,
            failed_merge: task.failed_merge().cloned().map(Box::new),
        };
        if view.pruned {
            view.after = None;
            view.commits = task.final_commit_count();
            view.size = task.size_of_work().unwrap_or_default();
        }
        view
    }

    /// Whether the branch has commits that its base lacks. Only then do its size, conflicts and checks matter.
    pub fn has_unmerged_work(&self) -> bool {
        matches!(self.progress, TaskProgress::Ahead | TaskProgress::InRemoteBase)
    }

    /// Whether it is merged or closed, so that its agent has been told to stop.
    pub fn is_over(&self) -> bool {
        matches!(self.state, TaskState::Merged | TaskState::Closed)
    }

    pub fn is_being_worked_on(&self) -> bool {
        !self.is_over() && self.run.as_ref().is_some_and(|run| run.standing == RunStanding::Working)
    }

    /// Whether a run, a connection or one of these shares could bring a comment to an agent.
    pub fn has_listener(&self, shares: &[ShareView]) -> bool {
        self.run.as_ref().is_some_and(|run| run.is_live)
            || shares.iter().any(|share| share.serves(&self.branch))
    }

    /// The names of its checks that are in `state`.
    pub fn checks_in(&self, state: CheckState) -> Vec<&str> {
        let in_state = self.checks.iter().filter(|check| check.state == state);
        in_state.map(|check| check.name.as_str()).collect()
    }
}

impl TaskProgress {
    fn of(task: &Task) -> Self {
        if task.is_pruned() && task.held.is_empty() {
            return Self::Pruned;
        }
        if task.is_branch_merged() {
            return Self::InBase;
        }
        if task.tip.is_none() {
            return if task.held.is_empty() { Self::BranchDeleted } else { Self::OnlyHeldWork };
        }
        match &task.comparison {
            None => Self::NoBase,
            Some(comparison) if comparison.merged_on.is_some() => Self::InRemoteBase,
            Some(comparison) if comparison.commits > 0 => Self::Ahead,
            Some(_) => Self::NoCommits,
        }
    }
}

fn as_numbers<S: Serializer>(held: &[Submission], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(held.iter().map(|submission| submission.number))
}

fn as_text<S: Serializer>(error: &Error, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(error)
}
