//! Merging a task into its base.

use std::path::PathBuf;

use postern_relay::{Branch, Id};
use postern_tasks::{
    CheckState, CheckWatcher, MergeMethod, MergeQueue, MergeRequest, RunState, TaskState,
    UnsandboxedChecks,
};
use serde::Serialize;

use super::Workspace;
use crate::error::Result;
use crate::views::TaskView;

/// A commit message for the owner to edit.
pub struct MergeDraft {
    pub message: String,
    /// The work that it describes.
    pub tip: Option<Id>,
}

#[derive(Serialize)]
pub struct MergeOutcome {
    /// As it stands now.
    #[serde(flatten)]
    pub task: TaskView,
    /// Where the base was.
    pub old: Id,
    /// Where the base is.
    pub new: Id,
    /// What was done, as a sentence.
    #[serde(skip)]
    pub summary: String,
    /// The checks that had no result when the merge was forced.
    #[serde(skip)]
    pub checks_not_run: Vec<String>,
}

/// A merge that waits in a work tree for the owner.
pub struct ConflictOutcome {
    pub task: TaskView,
    pub folder: PathBuf,
    pub paths: Vec<String>,
    /// Git has it as a cherry-pick, and not as a merge.
    pub is_squash: bool,
    pub has_stopped_run: bool,
}

/// Why an owner who is there to ask should be asked before a merge.
pub struct MergeDoubt {
    pub task: TaskView,
    pub is_unread: bool,
    pub is_unfinished: bool,
}

impl MergeOutcome {
    pub fn can_be_pruned(&self) -> bool {
        self.task.held.is_empty() && self.task.kept_because.is_none()
    }
}

impl Workspace {
    /// Orders the tasks for merging, parents first. Give the queue to [`Self::end_merging`] afterwards.
    pub fn queue_for_merging(&self, named: &[Branch]) -> Result<MergeQueue> {
        Ok(self.tasks_under(&self.settings()?)?.queue_for_merging(named)?)
    }

    /// Tells the agents of the tasks that still wait what has become of those before them.
    pub fn end_merging(&self, queue: MergeQueue) -> Result<()> {
        let branches = queue.release();
        let tasks = self.tasks()?;
        for branch in &branches {
            tasks.tell_children(branch)?;
        }
        Ok(())
    }

    /// Leaves out the tasks whose merge is sure to be refused, or to do nothing.
    pub fn doubts_about_merging(&self, queue: &MergeQueue) -> Result<Vec<MergeDoubt>> {
        let tasks = self.tasks()?;
        let mut doubts = Vec::new();
        for branch in &queue.branches {
            let task = tasks.on(branch)?;
            let view = TaskView::of(&task);
            let consent = tasks.consent(&task)?;
            let is_blocked = task
                .awaited_parent()
                .is_some_and(|parent| !queue.branches.contains(&parent.branch));
            if view.is_over()
                || !view.has_unmerged_work()
                || is_blocked
                || consent.objection().is_some()
            {
                continue;
            }
            let is_working = view.run.as_ref().is_some_and(|run| run.state == RunState::Working);
            let is_unread = !tasks.has_been_read(&task)?;
            let is_unfinished = view.state != TaskState::Ready || is_working;
            if is_unread || is_unfinished {
                doubts.push(MergeDoubt { task: view, is_unread, is_unfinished });
            }
        }
        Ok(doubts)
    }

    /// If the task conflicts, begins its merge where the base is checked out. Otherwise it does nothing.
    ///
    /// Its run is stopped then. That would resolve the same conflict too, and its commits would keep the task open.
    pub fn leave_conflict(&self, request: &MergeRequest) -> Result<Option<ConflictOutcome>> {
        let left = self.tasks_under(&self.settings()?)?.leave_conflict(request)?;
        let Some(left) = left else {
            return Ok(None);
        };
        let mut has_stopped_run = false;
        if left.task.run.as_ref().is_some_and(|run| run.is_live) {
            match self.stop(&request.branch) {
                Ok(_) => has_stopped_run = true,
                Err(error) => self.reporter.warn(error),
            }
        }
        Ok(Some(ConflictOutcome {
            task: TaskView::of(&left.task),
            folder: left.folder,
            paths: left.paths,
            is_squash: left.is_squash,
            has_stopped_run,
        }))
    }

    /// Runs the checks that have no result, if nothing else would stop the merge.
    pub fn run_checks_for_merge(
        &self,
        request: &MergeRequest,
        unsandboxed: UnsandboxedChecks,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<()> {
        let settings = self.settings()?;
        let may_run_any = settings.checks.iter().any(|check| unsandboxed.allows(check));
        if request.ignores_checks || !may_run_any {
            return Ok(());
        }
        Ok(self.tasks_under(&settings.with_whole_sandbox()?)?.run_checks_for_merge(
            request,
            unsandboxed,
            watcher,
        )?)
    }

    /// Fails as the merge would, so that nobody edits a message in vain. `None` if the task is merged already.
    pub fn draft_merge_message(&self, request: &MergeRequest) -> Result<Option<MergeDraft>> {
        let tasks = self.tasks_under(&self.settings()?)?;
        let task = tasks.mergeable(request)?;
        if task.is_branch_merged() {
            return Ok(None);
        }
        let message = match &request.message {
            Some(given) => given.clone(),
            None if request.method == MergeMethod::Squash => tasks.squash_message(&task)?,
            None => tasks.merge_message(&task),
        };
        Ok(Some(MergeDraft { message, tip: task.tip }))
    }

    pub fn merge(&self, request: &MergeRequest) -> Result<MergeOutcome> {
        let tasks = self.tasks_under(&self.settings()?)?;
        let merged = tasks.merge(request)?;
        let mut checks_not_run = Vec::new();
        if merged.old != merged.new {
            checks_not_run
                .extend(merged.task.checks_in(CheckState::NotRun).into_iter().map(str::to_owned));
        }
        // It is merged, so failing to read it again must not fail the merge.
        let task = match tasks.on(&request.branch) {
            Ok(task) => TaskView::of(&task),
            Err(_) => TaskView::of(&merged.task),
        };
        Ok(MergeOutcome {
            task,
            old: merged.old,
            new: merged.new,
            summary: merged.describe(),
            checks_not_run,
        })
    }
}
