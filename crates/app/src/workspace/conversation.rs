//! Reading a task's conversation, and writing to its agent.

use std::ops::RangeInclusive;

use postern_relay::Branch;
use postern_tasks::{Author, Task, TaskEntry, Tasks, Update};

use super::Workspace;
use crate::error::Result;
use crate::views::{CheckView, TaskDetails, TaskView};

impl Workspace {
    /// Reads all of a task. Nothing counts as read until [`Self::mark_read`].
    pub fn task_details(&self, branch: &Branch) -> Result<TaskDetails> {
        let tasks = self.tasks()?;
        let conversation = tasks.read(branch, 0, usize::MAX)?;
        let mut view = TaskView::of(&conversation.task);
        view.checks = CheckView::with_output(&tasks, &conversation.task)?;
        Ok(TaskDetails::new(
            view,
            conversation.task.body(),
            tasks.sandbox_size(&conversation.task)?.0,
            conversation.entries,
            conversation.cursor,
        ))
    }

    /// Records that the owner has been shown the conversation up to `cursor`.
    pub fn mark_read(&self, branch: &Branch, cursor: u64) -> Result<()> {
        self.with_task(branch, |tasks, task| tasks.mark_read(task, cursor))
    }

    /// Sends a comment at once. Returns the task, and the entries that were added.
    pub fn comment(&self, branch: &Branch, comment: &Update) -> Result<(TaskView, Vec<TaskEntry>)> {
        let (task, added) = self.tasks()?.update(branch, &Author::Owner, comment)?;
        Ok((TaskView::of(&task), added))
    }

    /// Whether a run, a connection or a share could bring a comment on the task to an agent just now.
    pub fn has_listener(&self, task: &TaskView) -> Result<bool> {
        Ok(task.has_listener(&self.running_shares()?))
    }

    /// Keeps a comment, to be sent with the rest of a review.
    pub fn add_pending_comment(&self, branch: &Branch, comment: &Update) -> Result<()> {
        self.with_task(branch, |tasks, task| tasks.add_pending(task, comment))
    }

    /// With no text, the comment is deleted.
    pub fn change_pending_comment(
        &self,
        branch: &Branch,
        id: u64,
        text: Option<String>,
    ) -> Result<()> {
        self.with_task(branch, |tasks, task| tasks.change_pending(task, id, text))
    }

    /// Sends the pending comments together.
    pub fn send_review(&self, branch: &Branch, summary: String) -> Result<()> {
        self.with_task(branch, |tasks, task| tasks.send_pending(task, summary))
    }

    /// `shown` has the ids of the thread's first and last comment, as the owner saw it.
    pub fn resolve_thread(
        &self,
        branch: &Branch,
        shown: RangeInclusive<u64>,
        is_resolved: bool,
    ) -> Result<()> {
        self.with_task(branch, |tasks, task| tasks.resolve(task, shown, is_resolved))
    }

    /// `change` names a file with both of its versions.
    pub fn mark_viewed(&self, branch: &Branch, change: &str, is_viewed: bool) -> Result<()> {
        self.with_task(branch, |tasks, task| tasks.set_viewed(task, change, is_viewed))
    }

    fn with_task(
        &self,
        branch: &Branch,
        act: impl FnOnce(&Tasks, &Task) -> postern_tasks::Result<()>,
    ) -> Result<()> {
        let tasks = self.tasks()?;
        let task = tasks.on(branch)?;
        Ok(act(&tasks, &task)?)
    }
}
