//! Between two turns: running the checks, and waiting until there is something to tell the agent.

use std::sync::atomic::Ordering;
use std::time::Duration;

use postern_tasks::{CheckResult, RunActionKind, RunState, Task, Tasks};
use postern_text::{count, quote};

use super::opening::advice_on;
use super::{OpenSite, Runner};
use crate::error::{Error, Result};
use crate::running::checks::{CheckNews, RunningChecks};
use crate::running::feedback::FeedbackSearch;
use crate::running::halt::Halt;
use crate::views::WAITING_NOTE;

/// What an idle agent has left running may still fill the disk.
const TICK: Duration = Duration::from_secs(10);

impl Runner<'_> {
    pub(super) fn feedback_search<'s>(&'s self, tasks: &'s Tasks<'s>) -> FeedbackSearch<'s> {
        FeedbackSearch {
            workspace: self.workspace,
            tasks,
            exempt_paths: &self.settings.policy.exempt_paths,
            is_in_own_sandbox: self.is_in_own_sandbox(),
        }
    }

    /// Returns once a turn is due.
    pub(super) fn wait_for_feedback(&mut self, open: &mut OpenSite) -> Result<Task, Halt> {
        let mut checks: Option<RunningChecks> = None;
        loop {
            self.has_news.store(false, Ordering::SeqCst);
            let settings_problem = self.reload_settings(open).err();
            let task = self.collect_feedback(open)?;
            checks.take_if(|running| Some(running.tip) != task.tip);
            let memory = &self.ledger.memory;
            // Checks that are under way may have more to add, but the owner doesn't wait for them.
            let is_due =
                !memory.pending.is_empty() && (checks.is_none() || memory.unattended_turns == 0);
            let is_at_limit = memory.unattended_turns >= self.settings.run.max_turns();

            if let Some(problem) = settings_problem {
                self.wait_in_state(Some(problem));
            } else if is_due && is_at_limit {
                self.wait_in_state(Some(self.too_many_turns()));
            } else if is_due && open.is_outdated {
                return Err(Halt::Outdated);
            } else if is_due {
                if open.base != task.base {
                    self.renew_gate(open, &task)?;
                }
                return Ok(task);
            } else if checks.is_none() {
                checks = self.start_checks(&task);
                match checks {
                    Some(_) => self.ledger.set_state(RunState::Working, None),
                    None => self.wait_in_state(None),
                }
            }
            self.wait_for_news(open, &mut checks)?;
        }
    }

    fn collect_feedback(&mut self, open: &OpenSite) -> Result<Task, Halt> {
        let tasks = self.tasks()?;
        let mut memory = self.ledger.memory.clone();
        let task = self.feedback_search(&tasks).collect(&self.branch, &mut memory)?;
        self.require_workable(&task, Some(open))?;
        self.ledger.memory = memory;
        Ok(task)
    }

    pub(super) fn wait_in_state(&mut self, problem: Option<Error>) {
        let before = self.ledger.status.clone();
        self.ledger.set_state(RunState::Waiting, problem.as_ref());
        if self.ledger.status == before {
            return;
        }
        match problem {
            Some(problem) => self.ledger.warn(&problem),
            None => self.ledger.note(WAITING_NOTE),
        }
    }

    fn too_many_turns(&self) -> Error {
        let turns = count(self.ledger.memory.unattended_turns as usize, "turn");
        Error::failed(format!(
            "the agent has had {turns} in a row with no word from you, and still has more to mend"
        ))
        .hint(format!("a comment lets it go on: postern comment {} TEXT", quote(&self.task_name)))
    }

    /// Each tip is checked once. When only the base has moved, that is left to `merge`, or to checks that are `auto`.
    fn start_checks(&self, task: &Task) -> Option<RunningChecks> {
        let tip = task.tip?;
        let has_missing = task.checks.iter().any(CheckResult::is_missing);
        let can_be_checked = task.has_work()
            && task.held.is_empty()
            && !task.has_conflict_in_stack()
            && !task.is_parent_dropped();
        if !has_missing || !can_be_checked || self.ledger.memory.checked_tip == Some(tip) {
            return None;
        }
        Some(RunningChecks::start(self.workspace, &self.branch, tip, self.inbox.bell()))
    }

    /// Returns once the task may have changed, or the checks have ended.
    fn wait_for_news(
        &mut self,
        open: &mut OpenSite,
        checks: &mut Option<RunningChecks>,
    ) -> Result<(), Halt> {
        loop {
            if let Some(running) = checks
                && self.follow_checks(running)
            {
                *checks = None;
                return Ok(());
            }
            if self.has_news.load(Ordering::SeqCst) {
                return Ok(());
            }
            let event = self.next_message(open, TICK)?;
            self.require_agent(open, event)?;
        }
    }

    /// Returns whether they have all ended.
    fn follow_checks(&mut self, running: &RunningChecks) -> bool {
        for news in running.take_news() {
            match news {
                CheckNews::Started { name } => {
                    self.ledger.note(&format!("Running the check {name}."))
                }
                CheckNews::Ended { name, report } => {
                    self.ledger.note(&match &report.failure {
                        None => format!("The check {name} passed."),
                        Some(failure) => format!("The check {name} failed ({failure})."),
                    });
                    if let Some(advice) = advice_on(&report.lacks) {
                        self.ledger.record(RunActionKind::Warning, &advice);
                    }
                }
                CheckNews::AllEnded(outcome) => {
                    if let Err(error) = outcome {
                        self.ledger.warn(&error.prefixed("the checks could not be run"));
                    }
                    self.ledger.memory.checked_tip = Some(running.tip);
                    return true;
                }
            }
        }
        false
    }
}
