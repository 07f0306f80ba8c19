//! Ending a task without merging it here, and opening it again.

use postern_relay::{Branch, Id};
use postern_tasks::{Task, Tasks};
use serde::Serialize;

use super::Workspace;
use crate::error::Result;
use crate::views::TaskView;

#[derive(Serialize)]
pub struct ClosedTask {
    #[serde(flatten)]
    pub task: TaskView,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deleted: Option<Deleted>,
    /// The names of the tasks that came after it, and that now wait for the owner.
    #[serde(skip)]
    pub stranded: Vec<String>,
}

/// What went with a task. Git keeps the commits until it collects them.
#[derive(Serialize)]
pub struct Deleted {
    pub head: Option<Id>,
    pub rejected: Vec<RejectedWork>,
    pub tokens: Vec<String>,
}

#[derive(Serialize)]
pub struct RejectedWork {
    pub number: u64,
    pub head: Option<Id>,
}

impl Workspace {
    pub fn close_task(&self, branch: &Branch, reason: &str) -> Result<ClosedTask> {
        let tasks = self.tasks()?;
        closed(&tasks, &tasks.close(branch, reason)?)
    }

    /// Marks the task as merged, since its work has gone in some other way.
    pub fn close_task_as_merged(&self, branch: &Branch, reason: &str) -> Result<ClosedTask> {
        let tasks = self.tasks_under(&self.settings()?)?;
        closed(&tasks, &tasks.declare_merged(branch, reason)?)
    }

    /// Closes the task, rejects its held work, and prunes it with its branch. If that stops half-way, it can be done again.
    pub fn drop_task(&self, branch: &Branch, reason: &str) -> Result<ClosedTask> {
        let tasks = self.tasks_under(&self.settings()?)?;
        tasks.require_deletable(&self.task_with_hint_if_broken(&tasks, branch)?)?;
        if tasks.close(branch, reason)?.run.is_some_and(|run| run.is_live) {
            self.stop(branch)?;
        }
        // Nothing more can land from here on.
        let task = tasks.at_rest(branch)?;
        let mut deleted =
            Deleted { head: task.tip, rejected: Vec::new(), tokens: tasks.tokens_of(&task)? };
        for waiting in self.owner().waiting()? {
            if waiting.target.branch() == Some(branch) {
                let reason = if reason.is_empty() { "the task was dropped" } else { reason };
                self.reject(Some(waiting.number), Some(reason.to_owned()))?;
                deleted.rejected.push(RejectedWork { number: waiting.number, head: waiting.new });
            }
        }
        tasks.prune(&tasks.on(branch)?)?;
        if let Err(error) = self.remove_ended_sandboxes() {
            self.reporter
                .warn(error.prefixed("its sandbox stays until `postern prune` removes it"));
        }
        Ok(ClosedTask { deleted: Some(deleted), ..closed(&tasks, &tasks.on(branch)?)? })
    }

    pub fn reopen_task(&self, branch: &Branch) -> Result<TaskView> {
        Ok(TaskView::of(&self.tasks()?.reopen(branch)?))
    }
}

fn closed(tasks: &Tasks, task: &Task) -> Result<ClosedTask> {
    let mut stranded = Vec::new();
    for child in tasks.tell_children(&task.branch)? {
        if child.is_parent_dropped() {
            stranded.push(child.name().to_owned());
        }
    }
    Ok(ClosedTask { task: TaskView::of(task), deleted: None, stranded })
}
