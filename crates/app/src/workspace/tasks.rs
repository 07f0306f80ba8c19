//! Finding, listing and changing tasks.

use std::cmp::Reverse;

use postern_relay::{Branch, Tips};
use postern_tasks::{Task, TaskEdit, TaskStart, Tasks};
use postern_text::quote;

use super::Workspace;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::views::{BrokenTask, TaskView};

/// The tasks that can be read, and those that can't.
pub struct TaskList {
    pub tasks: Vec<TaskView>,
    pub broken: Vec<BrokenTask>,
}

impl Workspace {
    /// Returns the branch of the task that the owner has named, as in `fix` or `agent/fix`.
    pub fn branch_of_task(&self, name: &str) -> Result<Branch> {
        // If the settings are broken, whatever is then done with the task says so.
        let settings = self.settings().unwrap_or_default();
        Ok(self.tasks_under(&settings)?.branch_named(name)?)
    }

    pub fn task(&self, branch: &Branch) -> Result<TaskView> {
        Ok(TaskView::of(&self.task_with_hint_if_broken(&self.tasks()?, branch)?))
    }

    pub fn list_tasks(&self) -> Result<TaskList> {
        self.readable_tasks(&self.settings_or_defaults())
    }

    /// As [`Self::list_tasks`], after all the tasks that are gone, oldest first.
    pub fn list_all_tasks(&self) -> Result<TaskList> {
        let settings = self.settings_or_defaults();
        let TaskList { tasks: readable, broken } = self.readable_tasks(&settings)?;
        let listed =
            readable.iter().map(|task| &task.branch).chain(broken.iter().map(|task| &task.branch));
        let mut tasks = match self.tasks_under(&settings)?.list_gone(listed) {
            Ok(gone) => gone.iter().map(TaskView::of).collect(),
            // The error is that of a broken task, which is reported anyway.
            Err(_) if !broken.is_empty() => Vec::new(),
            Err(error) => return Err(error.into()),
        };
        tasks.extend(readable);
        Ok(TaskList { tasks, broken })
    }

    /// Lists the tasks. One that can't be read is set apart, and spoils no other.
    pub(super) fn readable_tasks(&self, settings: &Settings) -> Result<TaskList> {
        let tasks = self.tasks_under(settings)?;
        if let Ok(all) = tasks.list() {
            return Ok(TaskList {
                tasks: all.iter().map(TaskView::of).collect(),
                broken: Vec::new(),
            });
        }
        let mut listed = TaskList { tasks: Vec::new(), broken: Vec::new() };
        let tips = self.repository.branches()?.tips;
        for (branch, task) in tasks.list_singly()? {
            match task {
                Ok(task) => listed.tasks.push(TaskView::of(&task)),
                Err(error) => listed.broken.push(self.describe_broken(branch, &tips, error.into())),
            }
        }
        Ok(listed)
    }

    /// Lists all tasks. If one can't be read, the error names it.
    pub(super) fn all_tasks_with_hint_if_broken(&self, tasks: &Tasks) -> Result<Vec<Task>> {
        let error = match tasks.list() {
            Ok(all) => return Ok(all),
            Err(error) => error,
        };
        let tips = self.repository.branches()?.tips;
        for (branch, task) in tasks.list_singly()? {
            if let Err(error) = task {
                let broken = self.describe_broken(branch, &tips, error.into());
                return Err(broken.error.prefixed(format!("{} can't be read", broken.branch)));
            }
        }
        Err(error.into())
    }

    /// Reads a task. If that fails because its branch's commit is missing, the error says how to mend that.
    pub(super) fn task_with_hint_if_broken(&self, tasks: &Tasks, branch: &Branch) -> Result<Task> {
        match tasks.on(branch) {
            Ok(task) => Ok(task),
            Err(error) => {
                let tips = self.repository.branches()?.tips;
                Err(self.describe_broken(branch.clone(), &tips, error.into()).error)
            }
        }
    }

    fn describe_broken(&self, branch: Branch, tips: &Tips, mut error: Error) -> BrokenTask {
        let tip = tips.get(&branch).copied();
        if tip.is_some_and(|tip| !self.repository.objects().has_commit(tip).unwrap_or(false)) {
            let reference = quote(&branch.reference().to_string());
            error = error.hint(format!(
                "Git lacks its branch's commit. Give it another with `git update-ref {reference} COMMIT`, \
                 or run `git update-ref -d {reference}` and then drop the task"
            ));
        }
        BrokenTask { branch, error }
    }

    /// Lists the tasks, pruned ones too, whose branch or title has each of the words. The most recently active is first.
    pub fn find_tasks(&self, words: &str) -> Result<Vec<TaskView>> {
        let mut found = self.list_all_tasks()?.tasks;
        let words = words.to_lowercase();
        found.retain(|task| {
            let text = format!("{} {}", task.branch, task.title).to_lowercase();
            !task.is_idle && words.split_whitespace().all(|word| text.contains(word))
        });
        found.sort_by_key(|task| Reverse((task.active_at, task.serial)));
        Ok(found)
    }

    /// Fails unless the task with this serial is still the one on the branch.
    pub fn require_current_task(&self, branch: &Branch, serial: i64) -> Result<()> {
        Ok(self.tasks_for_records()?.require_current(branch, serial)?)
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
