//! Finding, listing and changing tasks.

use postern_relay::Branch;
use postern_tasks::{TaskEdit, TaskStart};

use super::Workspace;
use crate::error::Result;
use crate::views::TaskView;

impl Workspace {
    /// Returns the branch of the task that the owner has named, as in `fix` or `agent/fix`.
    pub fn branch_of_task(&self, name: &str) -> Result<Branch> {
        // If the settings are broken, whatever is then done with the task says so.
        let settings = self.settings().unwrap_or_default();
        Ok(self.tasks_under(&settings)?.branch_named(name)?)
    }

    pub fn task(&self, branch: &Branch) -> Result<TaskView> {
        Ok(TaskView::of(&self.tasks()?.on(branch)?))
    }

    pub fn list_tasks(&self) -> Result<Vec<TaskView>> {
        self.task_views(&self.settings_or_defaults())
    }

    /// As [`Self::list_tasks`], after all the tasks that are gone, oldest first.
    pub fn list_all_tasks(&self) -> Result<Vec<TaskView>> {
        let tasks = self.tasks()?;
        let listed = tasks.list()?;
        Ok(tasks.list_gone(&listed)?.iter().chain(&listed).map(TaskView::of).collect())
    }

    /// Returns whether anything has changed, too.
    pub fn edit_task(&self, branch: &Branch, edit: &TaskEdit) -> Result<(TaskView, bool)> {
        let (task, has_changed) = self.tasks()?.edit(branch, edit)?;
        Ok((TaskView::of(&task), has_changed))
    }

    pub fn retarget_task(&self, branch: &Branch, start: &TaskStart) -> Result<TaskView> {
        Ok(TaskView::of(&self.tasks()?.retarget(branch, start)?))
    }
}
