//! Running a task's checks. Apart from a shell in its sandbox, it is the one way in which an agent's code runs on the
//! owner's machine (invariant 11).

use std::collections::HashSet;

use postern_relay::{CheckoutRequest, Consent, Id, OwnerHint, Quarantine, Scratch};
use postern_sandbox::{Bubblewrap, Purpose, SandboxFolder};

use super::Tasks;
use super::looks::require_consent;
use super::parents::footing_on;
use crate::check::{Check, CheckReport, CheckResult, CheckState};
use crate::entry::{Author, TaskEntry, TaskEntryKind};
use crate::error::Result;
use crate::running::{CheckWatcher, Supervisor, TaskSandbox, open_sandbox, run_unconfined};
use crate::store::Tested;
use crate::task::Task;

/// The code that a task's checks are run on.
struct CheckTarget<'a> {
    task_id: i64,
    checkout: CheckoutRequest<'a>,
    tested: Tested,
    /// The runs whose results won't do. Any other that has tested the same is shared.
    outdated_runs: HashSet<i64>,
}

/// Whether a result that a check has already will do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum EarlierResults {
    Stand,
    RunAgain,
}

impl Tasks<'_> {
    /// Runs each check on the task merged into its base, and returns whether each passed. Held work is never run. Nor is
    /// anything that came after the owner's last look, outside a sandbox. So the task must come from [`Self::at_rest`].
    pub fn run_checks(&self, task: &Task, watcher: &mut dyn CheckWatcher) -> Result<Vec<bool>> {
        self.require_consent_to_check(task, None)?;
        self.run_each(task, &self.settings.checks, EarlierResults::RunAgain, watcher)
    }

    /// Fails, with the cure, if one of `checks` needs a sandbox and there is no program to make one. It changes nothing.
    pub fn require_sandbox_for(&self, checks: &[Check]) -> Result<()> {
        if checks.iter().any(|check| check.is_sandboxed) {
            Bubblewrap::find(&self.repository.private_folders())?;
        }
        Ok(())
    }

    /// If a check would run as the owner, fails unless the task is what they last read and, if they have a tip in front of
    /// them, is at that one.
    pub fn require_consent_to_check(&self, task: &Task, shown: Option<Id>) -> Result<()> {
        if self.settings.checks.iter().all(|check| check.is_sandboxed) {
            return Ok(());
        }
        let has_moved = shown.is_some() && task.tip != shown;
        let consent = if has_moved { Consent::OtherTip } else { self.consent(task)? };
        require_consent(
            task,
            consent,
            OwnerHint::ReadBeforeChecking { task: task.name().to_owned() },
        )?;
        let read_tip = if consent == Consent::Read { task.tip } else { None };
        self.require_consent_to_run_parent(task, read_tip)
    }

    /// A check runs the unmerged tasks below too, so each of them must be what the owner last read of it. One that
    /// they have never read must have gained nothing since `read_tip`, the checked task as they have read that.
    fn require_consent_to_run_parent(&self, task: &Task, read_tip: Option<Id>) -> Result<()> {
        let (Some(awaited), Some(comparison)) = (task.awaited_parent(), &task.comparison) else {
            return Ok(());
        };
        if comparison.footing.below.is_empty() {
            return Ok(());
        }
        let parent = self.at_rest(&awaited.branch)?;
        let hint = OwnerHint::ReadBeforeChecking { task: parent.name().to_owned() };
        if footing_on(&parent) != comparison.footing {
            return require_consent(&parent, Consent::OtherTip, hint);
        }
        if !task.is_parent_dropped() {
            let mut consent = self.consent(&parent)?;
            if let (Consent::NeverLooked, Some(read), Some(tip)) = (consent, read_tip, parent.tip)
                && !self.objects.contains(read, tip)?
            {
                consent = Consent::OtherTip;
            }
            require_consent(&parent, consent, hint)?;
        }
        self.require_consent_to_run_parent(&parent, read_tip)
    }

    /// Runs the checks that are marked `auto` and have no result, whether or not the owner has read the task.
    pub fn run_due_checks(&self, task: &Task, watcher: &mut dyn CheckWatcher) -> Result<()> {
        let mut due = Vec::new();
        for result in &task.checks {
            if result.check.auto && result.state == CheckState::NotRun {
                due.push(result.check.clone());
            }
        }
        self.run_each(task, &due, EarlierResults::Stand, watcher).map(drop)
    }

    /// Runs the sandboxed checks that have no result.
    pub fn run_missing_checks(&self, task: &Task, watcher: &mut dyn CheckWatcher) -> Result<()> {
        let mut missing = Vec::new();
        for result in &task.checks {
            if result.is_missing() {
                missing.push(result.check.clone());
            }
        }
        self.run_each(task, &missing, EarlierResults::Stand, watcher).map(drop)
    }

    pub(super) fn run_each(
        &self,
        task: &Task,
        checks: &[Check],
        earlier_results: EarlierResults,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<Vec<bool>> {
        if checks.is_empty() {
            return Ok(Vec::new());
        }
        self.require_sandbox_for(checks)?;
        let (_, comparison) = task.against_base()?;
        let task_id = self.lasting_id_of(task)?;
        let mut outdated_runs = HashSet::new();
        if earlier_results == EarlierResults::RunAgain {
            let runs = self.store.check_runs(task_id..=task_id)?;
            outdated_runs.extend(
                runs.iter().filter(|(_, run)| run.has_passed.is_some()).map(|(_, run)| run.id),
            );
        }
        let quarantine = Quarantine::for_owner(self.repository)?;
        let checkout = self.checkout_request(task, &quarantine)?;
        let tested = Tested { tree: checkout.tree, base: comparison.ground(), tip: comparison.tip };
        let target = CheckTarget { task_id, checkout, tested, outdated_runs };

        let require_task = || self.require_still_there(task_id, task);
        let mut supervisor = Supervisor::new(watcher, &require_task);
        if !checks[0].is_sandboxed && checks.iter().any(|check| check.is_sandboxed) {
            // If no sandbox can be made, the owner should hear of that before anything runs.
            let folder = self.take_turn(task_id, task, &mut supervisor)?;
            open_sandbox(self.repository, folder, &self.settings.sandbox, Purpose::Check)?;
        }
        let mut passes = Vec::new();
        for check in checks {
            let folder = self.take_turn(task_id, task, &mut supervisor)?;
            supervisor.fail_if_stopped()?;
            supervisor.watcher.started(check);
            let report = match self.shared_report(check, &target)? {
                Some(report) => {
                    supervisor.watcher.printed(report.log.as_bytes());
                    report
                }
                None => self.run_one(check, &target, folder, &mut supervisor)?,
            };
            supervisor.watcher.ended(check, &report);
            passes.push(report.failure.is_none());
        }
        self.trim_sandboxes();
        Ok(passes)
    }

    /// Returns the result that another request has come to meanwhile, if there is one.
    fn shared_report(&self, check: &Check, target: &CheckTarget) -> Result<Option<CheckReport>> {
        let conditions = check.conditions(&self.settings.sandbox);
        for (_, run) in self.store.check_runs(target.task_id..=target.task_id)? {
            if run.is_of(check, &conditions)
                && run.tested.tree == target.tested.tree
                && run.has_passed.is_some()
                && !target.outdated_runs.contains(&run.id)
            {
                return self.store.check_report(run.id);
            }
        }
        Ok(None)
    }

    /// Runs a check. Its result is stored before `folder` is given up, so whoever is waiting for that finds it.
    fn run_one(
        &self,
        check: &Check,
        target: &CheckTarget,
        mut folder: SandboxFolder,
        supervisor: &mut Supervisor,
    ) -> Result<CheckReport> {
        let scratch = Scratch::new(&self.cache_folder().join("checks"))?;
        let conditions = check.conditions(&self.settings.sandbox);
        let run_id = self.store.write(|| {
            self.store.begin_check(
                target.task_id,
                check,
                &conditions,
                target.tested,
                scratch.path(),
            )
        })?;
        if !check.is_sandboxed {
            let report = run_unconfined(
                check,
                &target.checkout,
                &folder,
                &self.sources(),
                scratch.path(),
                supervisor,
            )?;
            folder.measure()?;
            return self.store_result(run_id, check, target, report);
        }
        TaskSandbox::with(
            Purpose::Check,
            folder,
            &target.checkout,
            &self.sources(),
            &self.settings.sandbox,
            supervisor,
            |sandbox, supervisor| {
                let report = match sandbox.set_up(check.timeout, supervisor)? {
                    Some(of_failed_setup) => of_failed_setup,
                    None => sandbox.run(&check.run, check.timeout, supervisor)?,
                };
                self.store_result(run_id, check, target, report)
            },
        )
    }

    fn store_result(
        &self,
        run_id: i64,
        check: &Check,
        target: &CheckTarget,
        mut report: CheckReport,
    ) -> Result<CheckReport> {
        // Compilers print whole paths, and an agent may be shown the log (invariant 7).
        if let Ok(home) = postern_system::folders::home()
            && home.parent().is_some()
        {
            report.log = report.log.replace(&*home.to_string_lossy(), "~");
        }
        let kind = if report.failure.is_none() {
            TaskEntryKind::CheckPassed
        } else {
            TaskEntryKind::CheckFailed
        };
        let mut entry = TaskEntry::new(Author::Owner, kind, &check.name);
        entry.commit = Some(target.tested.tip);
        self.follow_journal()?;
        self.store.write(|| {
            if self.store.end_check(run_id, &report)? {
                self.store.add(target.task_id, &entry)?;
            }
            Ok(())
        })?;
        Ok(report)
    }

    /// Returns what came of a check, once it has a result.
    pub fn report_of(&self, result: &CheckResult) -> Result<Option<CheckReport>> {
        let Some(run_id) = result.run else {
            return Ok(None);
        };
        self.store.check_report(run_id)
    }

    /// As [`Self::report_of`], or else how the same work failed the check before the base moved.
    pub fn last_report_of(&self, result: &CheckResult) -> Result<Option<CheckReport>> {
        match result.older_failure {
            Some(run_id) => self.store.check_report(run_id),
            None => self.report_of(result),
        }
    }
}
