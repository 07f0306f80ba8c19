//! Finding, listing and changing tasks.

use std::cmp::Reverse;

use postern_relay::{Branch, Tips};
use postern_tasks::{TaskEdit, TaskStart};
use postern_text::quote;

use super::Workspace;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::views::{BrokenTask, TaskView};

pub(super) struct TaskList {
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
        Ok(TaskView::of(&self.tasks()?.on(branch)?))
    }

    pub fn list_tasks(&self) -> Result<Vec<TaskView>> {
        Ok(self.tasks()?.list()?.iter().map(TaskView::of).collect())
    }

    /// As [`Self::list_tasks`], after all the tasks that are gone, oldest first.
    pub fn list_all_tasks(&self) -> Result<Vec<TaskView>> {
        let tasks = self.tasks()?;
        let listed = tasks.list()?;
        let gone = tasks.list_gone(listed.iter().map(|task| &task.branch))?;
        Ok(gone.iter().chain(&listed).map(TaskView::of).collect())
    }

    /// As [`Self::list_tasks`], but a task that can't be read is set apart, and spoils no other.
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
        let settings = self.settings_or_defaults();
        let TaskList { tasks: mut found, broken } = self.readable_tasks(&settings)?;
        let listed =
            found.iter().map(|task| &task.branch).chain(broken.iter().map(|task| &task.branch));
        match self.tasks_under(&settings)?.list_gone(listed) {
            Ok(gone) => found.extend(gone.iter().map(TaskView::of)),
            // What is wrong with a task that is listed is told in the inbox.
            Err(_) if !broken.is_empty() => {}
            Err(error) => return Err(error.into()),
        }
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
