//! Running the owner's checks on a task.

use std::path::PathBuf;

use postern_relay::{Branch, Id, Submission};
use postern_system::folders;
use postern_tasks::{CheckState, CheckWatcher, Task, TaskState};
use serde::Serialize;

use super::Workspace;
use crate::error::{Error, Result};
use crate::settings::Settings;

/// Checks that may be run, with the work that they are for.
pub struct CheckPlan {
    task: Task,
    settings: Settings,
}

#[derive(Serialize)]
pub struct CheckOutcome {
    pub name: String,
    pub state: CheckState,
}

impl CheckPlan {
    pub fn task_name(&self) -> &str {
        self.task.name()
    }

    /// The task's held submissions, which are never run.
    pub fn left_out(&self) -> &[Submission] {
        &self.task.held
    }
}

impl Workspace {
    /// `shown` is the tip that the owner has in front of them, if they have one. No other is run (invariant 11).
    pub fn plan_checks(&self, branch: &Branch, shown: Option<Id>) -> Result<CheckPlan> {
        let settings = self.settings()?;
        let tasks = self.tasks_under(&settings)?;
        let task = tasks.at_rest(branch)?;
        if settings.checks.is_empty() {
            let file = Settings::path(&self.repository);
            let example = "[[check]]\nname = \"tests\"\nrun = \"make test\"";
            return Err(Error::usage("the settings have no checks")
                .hint(format!("add one to {}:\n{example}", file.display())));
        }
        if shown.is_some() {
            tasks.require_consent_to_check(&task, shown)?;
        }
        Ok(CheckPlan { task, settings })
    }

    pub fn run_checks(
        &self,
        plan: &CheckPlan,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<Vec<CheckOutcome>> {
        let checks = &plan.settings.checks;
        let tasks = self.tasks_under(&plan.settings)?;
        let passes = tasks.run_checks(&plan.task, checks, &self.checks_folder(), watcher)?;
        let mut outcomes = Vec::new();
        for (check, has_passed) in checks.iter().zip(passes) {
            let state = if has_passed { CheckState::Passed } else { CheckState::Failed };
            outcomes.push(CheckOutcome { name: check.name.clone(), state });
        }
        Ok(outcomes)
    }

    /// Runs the `auto` checks of a ready task that have no result. Returns whether more may come due, as they do when
    /// the base moves. `watch` is given the task's name.
    pub(crate) fn run_due_checks<W: CheckWatcher>(
        &self,
        branch: &Branch,
        watch: impl FnOnce(&str) -> W,
    ) -> Result<bool> {
        let settings = self.settings()?;
        if !settings.has_auto_checks() {
            return Ok(false);
        }
        let tasks = self.tasks_under(&settings)?;
        let task = tasks.at_rest(branch)?;
        if task.state() != TaskState::Ready {
            return Ok(false);
        }
        if task.held.is_empty() && !task.would_conflict() {
            tasks.run_due_checks(&task, &self.checks_folder(), &mut watch(task.name()))?;
        }
        Ok(true)
    }

    /// Returns where checks get their throwaway checkouts. It is outside the repository, since build tools look for
    /// settings in the folders above them.
    fn checks_folder(&self) -> PathBuf {
        folders::postern_cache().unwrap_or_else(|| self.repository.state_folder()).join("checks")
    }
}
