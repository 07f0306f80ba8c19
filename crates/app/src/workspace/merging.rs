//! Merging a task into its base.

use postern_relay::Id;
use postern_tasks::{CheckState, CheckWatcher, MergeMethod, MergeRequest};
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

impl MergeOutcome {
    pub fn can_be_pruned(&self) -> bool {
        self.task.held.is_empty() && self.task.kept_because.is_none()
    }
}

impl Workspace {
    /// Runs the sandboxed checks that have no result, if nothing else would stop the merge.
    pub fn run_checks_for_merge(
        &self,
        request: &MergeRequest,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<()> {
        let settings = self.settings()?;
        if request.ignores_checks || !settings.checks.iter().any(|check| check.is_sandboxed) {
            return Ok(());
        }
        Ok(self
            .tasks_under(&settings.with_whole_sandbox()?)?
            .run_checks_for_merge(request, watcher)?)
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
            summary: merged.describe(request.method),
            checks_not_run,
        })
    }
}
