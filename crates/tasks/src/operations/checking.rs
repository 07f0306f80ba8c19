//! Running a task's checks. It is the one way in which an agent's code runs on the owner's machine (invariant 11).

use std::path::Path;

use postern_git::files::At;
use postern_relay::{Code, Consent, Id, OwnerHint, Quarantine, Scratch};

use super::Tasks;
use super::looks::require_consent;
use super::replaying::merged_tree;
use crate::check::{Check, CheckResult, CheckState};
use crate::entry::{Author, TaskEntry, TaskEntryKind};
use crate::error::Result;
use crate::runner::{self, CheckWatcher};
use crate::store::Tested;
use crate::task::Task;

const CHECKOUT_FOLDER: &str = "checkout";

/// The code that a task's checks are run on.
struct CheckTarget {
    task_id: i64,
    /// It holds the tested tree, which no commit may have.
    quarantine: Quarantine,
    tested: Tested,
}

impl Tasks<'_> {
    /// Runs each check on the task merged into its base, and returns whether each passed. Held work is never run, and
    /// nor is anything that came after the owner's last look. So the task must come from [`Self::at_rest`].
    pub fn run_checks(
        &self,
        task: &Task,
        checks: &[Check],
        folder: &Path,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<Vec<bool>> {
        self.require_consent_to_check(task, None)?;
        self.run_each(task, checks, folder, watcher)
    }

    /// Fails unless the task is what the owner last read and, if they have a tip in front of them, is at that one.
    pub fn require_consent_to_check(&self, task: &Task, shown: Option<Id>) -> Result<()> {
        let has_moved = shown.is_some() && task.tip != shown;
        let consent = if has_moved { Consent::OtherTip } else { self.consent(task)? };
        require_consent(
            task,
            consent,
            OwnerHint::ReadBeforeChecking { task: task.name().to_owned() },
        )
    }

    /// Runs the checks that are marked `auto` and have no result, whether or not the owner has read the task.
    pub fn run_due_checks(
        &self,
        task: &Task,
        folder: &Path,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<()> {
        let mut due = Vec::new();
        for result in &task.checks {
            if result.check.auto && result.state == CheckState::NotRun {
                due.push(result.check.clone());
            }
        }
        if !due.is_empty() {
            self.run_each(task, &due, folder, watcher)?;
        }
        Ok(())
    }

    /// Gives each check a checkout of its own under `folder`, so that none can change what the next one tests.
    fn run_each(
        &self,
        task: &Task,
        checks: &[Check],
        folder: &Path,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<Vec<bool>> {
        let (_, comparison) = task.against_base()?;
        let id = match task.record.id {
            Some(id) => id,
            None => self.store.write(|| self.store.change(&task.branch, |id, _| Ok(id)))?,
        };
        let quarantine = Quarantine::for_owner(self.repository)?;
        let tested = Tested {
            tree: merged_tree(&quarantine, task)?,
            base: comparison.base,
            tip: comparison.tip,
        };
        let target = CheckTarget { task_id: id, quarantine, tested };
        let mut passes = Vec::new();
        for check in checks {
            passes.push(self.run_one(check, &target, folder, watcher)?);
        }
        Ok(passes)
    }

    /// Runs a check and stores its result. Returns whether it passed.
    fn run_one(
        &self,
        check: &Check,
        target: &CheckTarget,
        folder: &Path,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<bool> {
        let scratch = Scratch::new(folder)?;
        let run_id = self.store.write(|| {
            self.store.begin_check(target.task_id, check, target.tested, scratch.path())
        })?;
        watcher.started(check);
        let checkout = scratch.path().join(CHECKOUT_FOLDER);
        target.quarantine.check_out(target.tested.tree, &checkout)?;
        let temporary = scratch.path().join("tmp");
        std::fs::create_dir(&temporary).at(&temporary)?;
        let Some(run) = runner::run(check, &checkout, &temporary, watcher).at(&checkout)? else {
            let message = format!("{} was interrupted", check.name);
            return Err(Code::Conflict.problem(message, "it has no result; run it again").into());
        };

        let has_passed = run.failure.is_none();
        let kind = if has_passed { TaskEntryKind::CheckPassed } else { TaskEntryKind::CheckFailed };
        let mut entry = TaskEntry::new(Author::Owner, kind, &check.name);
        entry.commit = Some(target.tested.tip);
        self.follow_journal()?;
        let log = self.without_paths(&run.log, scratch.path());
        self.store.write(|| {
            if self.store.end_check(run_id, has_passed, &log)? {
                self.store.add(target.task_id, &entry)?;
            }
            Ok(())
        })?;
        watcher.ended(check, run.failure.as_deref());
        Ok(has_passed)
    }

    /// Returns the end of what a check printed, once it has a result.
    pub fn log_of(&self, result: &CheckResult) -> Result<Option<String>> {
        let Some(run_id) = result.run else {
            return Ok(None);
        };
        self.store.check_log(run_id)
    }

    /// Takes the owner's paths out of a log. Compilers print whole paths, and an agent may be shown it (invariant 7).
    fn without_paths(&self, log: &str, scratch: &Path) -> String {
        let mut log = log
            .replace(&*scratch.join(CHECKOUT_FOLDER).to_string_lossy(), ".")
            .replace(&*scratch.to_string_lossy(), "..")
            .replace(&*self.repository.root().to_string_lossy(), "REPOSITORY");
        if let Ok(home) = postern_system::folders::home()
            && home.parent().is_some()
        {
            log = log.replace(&*home.to_string_lossy(), "~");
        }
        log
    }
}
