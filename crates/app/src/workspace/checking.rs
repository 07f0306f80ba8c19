//! Running the owner's checks on a task.

use postern_relay::{Branch, Id, Submission};
use postern_tasks::{CheckState, CheckWatcher, Task, TaskState};
use serde::Serialize;

use super::Workspace;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::settings::offer::CheckOffer;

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
    /// Fails if the settings have no checks, with the lines that would suit this project.
    pub fn require_checks(&self) -> Result<()> {
        self.require_checks_in(&self.settings()?)
    }

    fn require_checks_in(&self, settings: &Settings) -> Result<()> {
        if !settings.checks.is_empty() {
            return Ok(());
        }
        let file = Settings::path(&self.repository);
        let root = self.repository.root();
        let offer = if postern_sandbox::IS_SUPPORTED {
            CheckOffer::for_project_at(root, &self.repository.ignored_paths()?)
        } else {
            CheckOffer::in_container_for_project_at(root)
        };
        let hint = match offer.kinds.as_slice() {
            [] => format!("add one to {}:", file.display()),
            kinds => format!(
                "this looks like a {} project, so add to {}:",
                kinds.join(" and "),
                file.display()
            ),
        };
        Err(Error::usage("the settings have no checks").hint(format!("{hint}\n{}", offer.lines)))
    }

    /// `shown` is the tip that the owner has in front of them, if they have one. No other is run as them (invariant 11).
    pub fn plan_checks(&self, branch: &Branch, shown: Option<Id>) -> Result<CheckPlan> {
        let settings = self.settings()?.with_whole_sandbox()?;
        let tasks = self.tasks_under(&settings)?;
        tasks.require_sandbox_for(&settings.checks)?;
        let task = tasks.at_rest(branch)?;
        self.require_checks_in(&settings)?;
        if shown.is_some() {
            tasks.require_consent_to_check(&task, shown)?;
        }
        Ok(CheckPlan { task, settings })
    }

    /// Makes the plan's checks start from a clean checkout and an empty home.
    pub fn discard_sandbox(&self, plan: &CheckPlan, watcher: &mut dyn CheckWatcher) -> Result<()> {
        Ok(self.tasks_under(&plan.settings)?.discard_sandbox(&plan.task, watcher)?)
    }

    pub fn run_checks(
        &self,
        plan: &CheckPlan,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<Vec<CheckOutcome>> {
        let checks = &plan.settings.checks;
        let tasks = self.tasks_under(&plan.settings)?;
        let passes = tasks.run_checks(&plan.task, watcher)?;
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
        let tasks = self.tasks_under(&settings.with_whole_sandbox()?)?;
        let task = tasks.at_rest(branch)?;
        if task.state() != TaskState::Ready {
            return Ok(false);
        }
        if task.held.is_empty() && !task.has_conflict_in_stack() {
            tasks.run_due_checks(&task, &mut watch(task.name()))?;
        }
        Ok(true)
    }

    /// Runs the sandboxed checks that have no result.
    pub(crate) fn run_missing_checks(
        &self,
        branch: &Branch,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<()> {
        let tasks = self.tasks_under(&self.settings()?.with_whole_sandbox()?)?;
        Ok(tasks.run_missing_checks(&tasks.at_rest(branch)?, watcher)?)
    }
}
