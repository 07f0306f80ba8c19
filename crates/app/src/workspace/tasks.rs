//! Finding and listing tasks, closing them, and changing their bases.

use postern_relay::Branch;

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

    pub fn close_task(&self, branch: &Branch, reason: &str) -> Result<TaskView> {
        Ok(TaskView::of(&self.tasks()?.close(branch, reason)?))
    }

    pub fn reopen_task(&self, branch: &Branch) -> Result<TaskView> {
        Ok(TaskView::of(&self.tasks()?.reopen(branch)?))
    }

    pub fn retarget_task(&self, branch: &Branch, base: Branch) -> Result<TaskView> {
        Ok(TaskView::of(&self.tasks()?.retarget(branch, base)?))
    }
}
